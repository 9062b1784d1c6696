"""What the trainer asks of a data set, and the splitting that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from regexp.datasets.data import PLANE_STEPS, Data, Examples, Fitted
from regexp.datasets.splitting import split_rows
from regexp.errors import UsageError
from regexp.stack.components import build
from regexp.stack.fields import BelowOne, Count, Fraction, Positive, Whole

Size = Annotated[Whole | BelowOne, Field(description="a number of examples, or a fraction below 1")]


@dataclass(frozen=True)
class Corpus:
    """A data set as it comes, before splitting and preprocessing."""

    pool: Examples
    """The examples to train and validate on."""
    test: Examples
    classes: tuple[str, ...]
    """The names of the classes. A regression has none."""
    stand_in: bool = False
    bayes_margin: Callable[[np.ndarray], np.ndarray] | None = None
    """Computes log P(1|x) - log P(0|x), where the distribution is known."""
    notes: tuple[str, ...] = ()
    val: Examples | None = None
    """A validation split that came with the data, and is not in the pool."""


@dataclass(frozen=True, kw_only=True)
class Dataset(ABC):
    """The base of every data set. A subclass supplies `corpus`, and `load` does the rest."""

    train_size: Count | None = None
    val_size: Size = 0.2
    label_noise: Fraction = 0.0
    """The fraction of training labels that are drawn anew, from all classes."""
    seed: Whole = 0
    """Decides the data and its split. The run's own seed does not, so seeds compare in pairs."""
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: Whole = 0
    """With `folds`, which of them is the validation split."""
    standardize: bool | Literal["auto"] = "auto"
    """Give inputs mean 0 and standard deviation 1 over the training split. `auto` means true."""
    mean: Sequence[FiniteFloat] | None = None
    """For images, each channel's mean on the scale [0, 1], in place of the training split's."""
    std: Sequence[Positive] | None = None
    """Likewise, each channel's standard deviation."""
    feature_extractor: dict[str, Any] | None = None
    """Planning sets this for a frozen backbone: the settings of the `Features` of the images."""

    @abstractmethod
    def corpus(self) -> Corpus:
        """Reads or draws the examples."""

    def fit(self, train: Examples) -> Fitted:
        """Learns the preprocessing from the training split.

        Training applies the keys `mean` and `std` to the inputs, after augmentation. The keys
        `y_mean` and `y_std` standardize the targets.
        """
        return {}

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        """Turns raw examples into the model's inputs."""
        return x if x.dtype == np.uint8 and x.ndim == 4 else x.astype(np.float32)

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        """Turns what a user wants predictions for into raw examples."""
        return np.asarray(rows)

    def in_parts(self, rows: Any) -> Iterator[Any]:
        """Cuts what a user wants predictions for into parts whose inputs fit in memory."""
        yield rows

    def input_at(self, path: Path, fitted: Fitted) -> tuple[Any, pd.DataFrame]:
        """Returns the examples in a file, for `new_examples`, and the columns that name them."""
        from regexp.datasets.array_files import read_inputs

        x = read_inputs(path)
        return x, pd.DataFrame({"row": range(len(x))})

    def load(self) -> Data:
        """Splits the corpus, and prepares the splits for a model."""
        corpus = self.corpus()
        generator = np.random.default_rng([self.seed, 1])
        train, val = self.split(corpus, generator)
        return self.prepared(corpus, train, val, corpus.test, generator)

    def prepared(
        self,
        corpus: Corpus,
        train: Examples,
        val: Examples,
        test: Examples,
        generator: np.random.Generator,
    ) -> Data:
        """Adds any label noise, and encodes the splits by what the training split shows."""
        train = self._with_label_noise(train, corpus.classes, generator)
        fitted = self.fit(train)
        if (self.mean or self.std) and "mean" not in fitted:
            raise UsageError("dataset.mean and dataset.std are for images. Leave them out.")
        grid, drawing = self._drawing(corpus, train)
        data = Data(
            train=self._encoded(train, fitted),
            val=self._encoded(val, fitted),
            test=self._encoded(test, fitted),
            classes=corpus.classes,
            fitted=fitted,
            stand_in=corpus.stand_in,
            notes=corpus.notes,
            plane=None if grid is None else self.encode(grid, fitted),
            drawing=drawing,
            val_is_given=corpus.val is not None,
        )
        return build([self.feature_extractor]).of_data(data) if self.feature_extractor else data

    def split(self, corpus: Corpus, generator: np.random.Generator) -> tuple[Examples, Examples]:
        """Returns the training and validation splits."""
        pool, strata = corpus.pool, strata_of(corpus.pool, corpus.classes)
        if corpus.val is not None:
            return pool[split_rows(strata, generator, self.train_size, 0, None, 0)[0]], corpus.val
        sizes = self.train_size, self.val_size, self.folds, self.fold
        train, val = split_rows(strata, generator, *sizes, pool.index)
        return pool[train], pool[val]

    def _encoded(self, split: Examples, fitted: Fitted) -> Examples:
        y = (split.y - fitted["y_mean"]) / fitted["y_std"] if "y_std" in fitted else split.y
        y = y.astype(np.int64 if y.ndim == 1 else np.float32, copy=False)
        x = self.encode(split.x, fitted)
        # A split that needs no encoding stays one object, which all seeds and folds then share.
        return split if x is split.x and y is split.y else replace(split, x=x, y=y)

    def _with_label_noise(
        self, train: Examples, classes: tuple[str, ...], generator: np.random.Generator
    ) -> Examples:
        if not self.label_noise:
            return train
        if not classes:
            raise UsageError("dataset.label_noise needs classes, and this is a regression. Use 0.")
        rows = generator.permutation(len(train))[: round(self.label_noise * len(train))]
        labels = train.y.copy()
        labels[rows] = generator.integers(len(classes), size=len(rows))
        return replace(train, y=labels)

    def _drawing(
        self, corpus: Corpus, train: Examples
    ) -> tuple[np.ndarray | None, dict[str, np.ndarray]]:
        """For one or two features, returns a grid over them and what figures show of the data."""
        if train.x.shape[1:] not in ((1,), (2,)) or train.x.dtype.kind != "f":
            return None, {}
        drawing = {"points": train.x.astype(np.float32), "labels": train.y.astype(np.float32)}
        if train.x.shape[1] == 1 or not corpus.classes:
            return None, drawing
        low, high = np.nanmin(train.x, 0), np.nanmax(train.x, 0)
        margin = 0.06 * (high - low)
        drawing["axes"] = np.linspace(low - margin, high + margin, PLANE_STEPS).T
        grid = lattice(*drawing["axes"])
        if corpus.bayes_margin:
            drawing["bayes_margin"] = corpus.bayes_margin(grid).astype(np.float16)
            bayes_error = corpus.test.y.min(1) @ np.asarray(corpus.test.weight)
            drawing["bayes_error"] = np.array([bayes_error])
        return grid, drawing


def strata_of(examples: Examples, classes: Sequence[str]) -> np.ndarray:
    """Returns what a split keeps in proportion: the class numbers, or zeros for a regression."""
    return examples.y if classes else np.zeros(len(examples), int)


def lattice(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    """Returns every pair [len(x2) * len(x1), 2], with x1 changing fastest."""
    return np.stack(np.meshgrid(x1, x2), axis=-1).reshape(-1, 2)
