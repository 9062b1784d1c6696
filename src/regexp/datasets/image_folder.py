"""Images in a folder for each class, or listed in a table with their classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from regexp.datasets import image_list, own, pixels
from regexp.datasets.cached_images import raw_examples
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.folder_layout import find_layout, find_test_images, notes_on_shared_folders
from regexp.datasets.image_files import ENDINGS
from regexp.datasets.images import normalization
from regexp.datasets.own import Labeled, OwnData
from regexp.datasets.tables.files import MAX_BYTES, TABLES, File
from regexp.errors import UsageError
from regexp.progress import tracked

MAX_FILES = 2_000_000
IMAGES_AT_ONCE = 128
HIDDEN = (".", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")

Listing = tuple[Path, tuple[tuple[Path, Any], ...]]
"""A folder, and the files below it with their versions."""


@dataclass(frozen=True, kw_only=True)
class ImageFolder(OwnData):
    """`path` is a folder, or a table of paths. `raw_examples` says what an example is."""

    size: Annotated[int, Field(ge=4, le=1024)]
    """Each image is scaled, and cropped about its center, to this many pixels a side."""
    target: str | None = None
    """For a table, its column of classes."""
    group: str | None = "auto"
    """For a table, a column whose images stay on one side of every split."""

    def read(self) -> tuple[Labeled, Labeled | None]:
        given = {"dataset.path": self.path, "dataset.test_path": self.test_path}
        paths = {key: path for key, path in given.items() if path is not None}
        # A frozen backbone needs the pixels only once, so they need no place in memory.
        decoding = self.size, self.feature_extractor is not None
        if _is_a_table(Path(self.path)):
            files = [File(own.existing(p, key, MAX_BYTES), key) for key, p in paths.items()]
            versions = tuple(own.version_of(file.path) for file in files)
            lists = _read_lists((*files,), versions, self.target, self.group)
            images = tuple(own.version_of(path) for each in lists for path in each.x)
            return _with_pixels(lists, images, *decoding)
        if self.target or self.group not in ("auto", "none", None):
            raise UsageError(
                "dataset.target and dataset.group name columns. Give dataset.path a CSV file with "
                "each image's path, class and group, or leave them out."
            )
        main, *test = (_listing(path, key) for key, path in paths.items())
        return _read_folders(main, test[0] if test else None, *decoding)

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
        return raw_examples(_as_paths(rows), self.size)

    def in_parts(self, rows: Any) -> Iterator[Any]:
        paths = _as_paths(rows)
        for place, _ in enumerate(tracked(paths or [None], len(paths), "Predicting")):
            if place % IMAGES_AT_ONCE == 0:
                yield paths[place : place + IMAGES_AT_ONCE]

    def input_at(self, path: Path, fitted: Fitted) -> tuple[Any, pd.DataFrame]:
        if _is_a_table(path):
            return image_list.listed_paths(File(path, "input"))
        files = sorted(_visible_files(path)) if path.is_dir() else [path]
        images = [file for file in files if file.suffix.lower() in ENDINGS]
        return images, pd.DataFrame({"path": list(map(str, images))})


def _as_paths(rows: Any) -> list[Path]:
    return [Path(path) for path in ([rows] if isinstance(rows, str | Path) else rows)]


def _is_a_table(path: Path) -> bool:
    return not path.expanduser().is_dir() and path.suffix.lower() in (*TABLES, ".txt")


@lru_cache(maxsize=2)
def _read_lists(
    files: tuple[File, ...], _versions: object, target: str | None, group: str | None
) -> tuple[Labeled, ...]:
    return tuple(image_list.read_lists(files, target, group))


@lru_cache(maxsize=2)
def _with_pixels(
    lists: tuple[Labeled, ...], _versions: object, size: int, on_disk: bool
) -> tuple[Labeled, Labeled | None]:
    x = np.split(
        raw_examples([p for each in lists for p in each.x], size, on_disk), [len(lists[0].x)]
    )
    main, *test = (
        replace(each, x=images, names=each.x.astype(str).astype(object))
        for each, images in zip(lists, x, strict=False)
    )
    return main, test[0] if test else None


def _listing(path: str, key: str) -> Listing:
    root = own.existing(path, key)
    files = sorted(islice(_visible_files(root), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise UsageError(f"{root} is over the limit of {MAX_FILES:,} files. Use a part of it.")
    return root, tuple((file, own.version_of(file)) for file in files)


def _visible_files(root: Path) -> Iterator[Path]:
    for entry in root.iterdir():
        if entry.exists() and not entry.name.startswith(HIDDEN):
            yield from _visible_files(entry) if entry.is_dir() else [entry]


@lru_cache(maxsize=2)
def _read_folders(
    main: Listing, test: Listing | None, size: int, on_disk: bool
) -> tuple[Labeled, Labeled | None]:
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
    x = dict(zip(layout, np.split(raw_examples(paths, size, on_disk), starts), strict=True))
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
