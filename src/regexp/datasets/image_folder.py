"""Images in a folder for each class, with or without folders for the splits."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from regexp.datasets import own, pixels
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.folder_layout import find_layout, find_test_images, notes_on_shared_folders
from regexp.datasets.image_files import ENDINGS, read_image
from regexp.datasets.images import normalization
from regexp.datasets.own import Labeled, OwnData
from regexp.errors import UsageError

MAX_BYTES = 2_000_000_000
HIDDEN = (".", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")

Listing = tuple[Path, tuple[tuple[Path, Any], ...]]
"""A folder, and the files below it with their versions."""


@dataclass(frozen=True, kw_only=True)
class ImageFolder(OwnData):
    """A raw example is bytes [3, size, size], or a record if any image has more than 8 bits.

    A record holds the `pixels` as floats and the `dtype` of their file, since the scale of each
    data type is known only once the training split is.
    """

    size: Annotated[int, Field(ge=4, le=1024)]
    """Each image is scaled, and cropped about its center, to this many pixels a side."""

    def read(self) -> tuple[Labeled, Labeled | None]:
        test = (
            None if self.test_path is None else self._listing(self.test_path, "dataset.test_path")
        )
        return _read_folders(self._listing(self.path, "dataset.path"), test, self.size)

    def _listing(self, path: str, key: str) -> Listing:
        root, most = own.existing(path, key), MAX_BYTES // (3 * self.size**2)
        files = sorted(islice(_visible_files(root), most + 1))
        if len(files) > most:
            raise UsageError(f"{root} is over the limit of {most:,} images of this dataset.size.")
        return root, tuple((file, own.version_of(file)) for file in files)

    def fit(self, train: Examples) -> Fitted:
        if not train.x.dtype.names:
            return normalization(self, train.x)
        ranges = {}
        for name in sorted(set(train.x["dtype"].tolist()) - {"uint8"}):
            ranges[name] = pixels.pixel_range(train.x["pixels"][train.x["dtype"] == name])
        return {"ranges": ranges} | normalization(self, self.encode(train.x, {"ranges": ranges}))

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        if not x.dtype.names:
            return x
        ranges = {"uint8": pixels.BYTES, "uint16": [0, 2**16 - 1]} | fitted.get("ranges", {})
        encoded = np.empty(x["pixels"].shape, np.float32)
        for index, (image, name) in enumerate(x):
            # A data type that training never saw, and that has no set range, speaks for itself.
            scale = ranges.get(name) or pixels.pixel_range(image)
            encoded[index] = pixels.on_unit_scale(image, scale)
        return encoded

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        """Reads the images at the paths in `rows`."""
        paths = [rows] if isinstance(rows, str | Path) else rows
        return _raw_examples([Path(path) for path in paths], self.size)

    def input_at(self, path: Path, fitted: Fitted) -> tuple[Any, pd.DataFrame]:
        files = sorted(_visible_files(path)) if path.is_dir() else [path]
        images = [file for file in files if file.suffix.lower() in ENDINGS]
        return images, pd.DataFrame({"path": list(map(str, images))})


def _visible_files(root: Path) -> Iterator[Path]:
    for entry in root.iterdir():
        if entry.exists() and not entry.name.startswith(HIDDEN):
            yield from _visible_files(entry) if entry.is_dir() else [entry]


@lru_cache(maxsize=2)
def _read_folders(main: Listing, test: Listing | None, size: int) -> tuple[Labeled, Labeled | None]:
    def images(listing: Listing) -> list[Path]:
        return [path for path, _ in listing[1] if path.suffix.lower() in ENDINGS]

    # A test folder that lies inside the main one is no class of it.
    is_inside = test and main[0].resolve() in test[0].resolve().parents
    taken = {path.resolve() for path in images(test)} if test and is_inside else set()
    layout = find_layout(
        main[0], [p for p in images(main) if not taken or p.resolve() not in taken]
    )
    notes = notes_on_shared_folders(layout)
    if test:
        if "test" in layout:
            notes.append(f"dataset.test_path replaces the test folder in {main[0]}.")
        layout |= find_test_images(test[0], images(test), {name for _, name in layout["train"]})
    paths = [path for found in layout.values() for path, _ in found]
    files = {path for listing in (main, test) if listing for path, _ in listing[1]}
    notes += _notes_on_unused(sorted(p for p in files - set(paths) if p.resolve() not in taken))
    starts = np.cumsum([len(found) for found in layout.values()])[:-1]
    x = dict(zip(layout, np.split(_raw_examples(paths, size), starts), strict=True))
    splits = {
        split: Labeled(
            x=x[split],
            targets=np.array([name for _, name in found], object),
            names=np.array([str(path) for path, _ in found], object),
        )
        for split, found in layout.items()
    }
    train = replace(splits["train"], notes=tuple(notes), val=splits.get("val"))
    return train, splits.get("test")


def _notes_on_unused(files: Sequence[Path]) -> list[str]:
    others = [path for path in files if path.suffix.lower() not in ENDINGS]
    images = [path for path in files if path.suffix.lower() in ENDINGS]
    notes = [
        f"Left out {len(others):,} files that are not images, such as {p}." for p in others[:1]
    ]
    if images:
        folders = own.listed(list(dict.fromkeys(str(path.parent) for path in images)))
        notes.append(
            f"Left out {len(images):,} images that have no class in a split that is used: those in "
            f"{folders}."
        )
    return notes


def _raw_examples(paths: Sequence[Path], size: int) -> np.ndarray:
    images = []
    with ThreadPoolExecutor() as pool:
        for image in pool.map(partial(read_image, size=size), paths):
            if image.dtype != np.uint8 and 4 * image.size * len(paths) > MAX_BYTES:
                pool.shutdown(cancel_futures=True)
                raise UsageError(
                    f"{len(paths):,} images of more than 8 bits are over the limit of "
                    f"{MAX_BYTES / 1e9:g} GB. Lower dataset.size."
                )
            images.append(image)
    if all(image.dtype == np.uint8 for image in images):
        return np.ascontiguousarray(np.stack(images))
    record = np.dtype([("pixels", np.float32, (3, size, size)), ("dtype", "U8")])
    return np.array([(image, image.dtype.name) for image in images], record)
