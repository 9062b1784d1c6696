"""The normalization of images, and the base of the published image data sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from regexp.datasets.base import Corpus, Dataset
from regexp.datasets.data import Data, Examples, Fitted, is_on_disk, pixels_of
from regexp.datasets.sources import DataSource, data_folder
from regexp.datasets.splitting import split_rows
from regexp.errors import UsageError
from regexp.stack.fields import Whole

STAND_IN_TRAIN, STAND_IN_OTHERS = 96, 32
SAMPLE_ON_DISK = 1000
"""The statistics of images on disk come from this many of them."""


def normalization(dataset: Dataset, images: np.ndarray) -> Fitted:
    """Returns the `mean` and `std` of each channel that the data set's settings ask for."""
    if is_on_disk(images):
        count = SAMPLE_ON_DISK if dataset.standardize else 1
        images = pixels_of(images[:: math.ceil(len(images) / count)])
    channels = images.shape[1]
    given = {key: list(values) for key in ("mean", "std") if (values := getattr(dataset, key))}
    for key, values in given.items():
        if len(values) != channels:
            raise UsageError(f"dataset.{key} needs one value a channel, which is {channels} here.")
    if dataset.standardize and len(given) < 2:
        return channel_statistics(images) | given
    return {"mean": [0.0] * channels, "std": [1.0] * channels} | given if given else {}


def channel_statistics(images: np.ndarray) -> Fitted:
    """Returns each channel's mean and standard deviation, with bytes on the scale [0, 1].

    They are rounded, because their last digits differ between processors and would change run ids.
    """
    if images.dtype != np.uint8:
        planes = images.swapaxes(0, 1)
        return {
            "mean": [float(f"{plane.mean(dtype=float):.7g}") for plane in planes],
            "std": [float(f"{plane.std(dtype=float):.7g}") or 1.0 for plane in planes],
        }
    levels, means, deviations = np.arange(256) / 255, [], []
    for channel in range(images.shape[1]):
        chunks = np.array_split(images[:, channel], -(-len(images) // 1000))
        counts = np.sum([np.bincount(chunk.ravel(), minlength=256) for chunk in chunks], axis=0)
        mean = np.average(levels, weights=counts)
        variance = np.average((levels - mean) ** 2, weights=counts)
        means.append(round(float(mean), 6))
        deviations.append(round(float(np.sqrt(variance)), 6) or 1.0)
    return {"mean": means, "std": deviations}


@dataclass(frozen=True, kw_only=True)
class PublishedImages(Dataset):
    stand_in: bool = False
    """Use a few generated images of the same shape, for trying things out with no download."""
    autoencode: bool = False
    """Make each image its own target, with pixels in [0, 1]."""
    classes: Sequence[Whole] | None = None
    """Keep only the classes with these numbers."""

    source: ClassVar[DataSource]
    shape: ClassVar[tuple[int, int, int]]
    class_count: ClassVar[int]

    def corpus(self) -> Corpus:
        kept = tuple(sorted({*(self.classes or range(self.class_count))}))
        if len(kept) < 2 or kept[-1] >= self.class_count:
            raise UsageError(f"dataset.classes needs two or more of 0 to {self.class_count - 1}.")
        classes = tuple(map(str, kept))
        if self.stand_in:
            pool = self._generated(STAND_IN_TRAIN + STAND_IN_OTHERS, len(kept), seed=1)
            test = self._generated(STAND_IN_OTHERS, len(kept), seed=2)
            return Corpus(pool, test, classes, stand_in=True)
        only = kept if self.classes else None
        return Corpus(*_published_splits(self.source, data_folder(), only), classes)

    def split(self, corpus: Corpus, generator: np.random.Generator) -> tuple[Examples, Examples]:
        if not self.stand_in:
            return super().split(corpus, generator)
        pool, val_size = corpus.pool, STAND_IN_OTHERS if self.val_size else 0
        train, val = split_rows(pool.y, generator, None, val_size, self.folds, self.fold)
        return pool[train[: self.train_size]], pool[val]

    def fit(self, train: Examples) -> Fitted:
        return normalization(self, train.x)

    def prepared(self, *arguments: Any) -> Data:
        data = super().prepared(*arguments)
        if not self.autoencode:
            return data
        train, val = _as_own_targets(data.train), _as_own_targets(data.val)
        test = _shared_as_own_targets(data.test)
        return replace(data, train=train, val=val, test=test, classes=())

    def _generated(self, count: int, classes: int, seed: int) -> Examples:
        """Draws images that show a blocky pattern for each class, under noise."""
        channels, height, width = self.shape
        blocks = np.random.default_rng(0).integers(128, size=(self.class_count, channels, 4, 4))
        patterns = blocks.repeat(height // 4, axis=2).repeat(width // 4, axis=3)
        labels = np.arange(count) % classes
        noise = np.random.default_rng([self.seed, seed]).integers(128, size=(count, *self.shape))
        return Examples((patterns[labels] + noise).astype(np.uint8), labels)


@lru_cache(maxsize=2)
def _published_splits(
    source: DataSource, _folder: Path, classes: tuple[int, ...] | None
) -> tuple[Examples, Examples]:
    """Returns the same two objects to every seed, so that the test set is held and hashed once."""
    arrays = source.load()
    train, test = (Examples(arrays[f"{s}_x"], arrays[f"{s}_y"]) for s in ("train", "test"))
    return (_only(train, classes), _only(test, classes)) if classes else (train, test)


def _only(split: Examples, classes: tuple[int, ...]) -> Examples:
    rows = np.isin(split.y, classes)
    return Examples(split.x[rows], np.searchsorted(classes, split.y[rows]))


def _as_own_targets(split: Examples) -> Examples:
    return Examples(split.x, split.x.reshape(-1, np.prod(split.x.shape[1:])) / np.float32(255))


_shared_as_own_targets = lru_cache(maxsize=1)(_as_own_targets)
