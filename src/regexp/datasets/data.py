"""Examples, and a data set that is ready to train on."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

Fitted = dict[str, Any]
"""What preprocessing learned from the training rows, as JSON."""

PLANE_STEPS = 96


@dataclass(frozen=True, eq=False)
class RowIndex:
    """What is known of each example besides its values, for splitting and for reports."""

    names: np.ndarray
    """Its position in the user's file, or the path of its image."""
    groups: np.ndarray
    """A number that it shares with its copies and with the other rows of its subject."""
    times: np.ndarray | None = None

    @classmethod
    def plain(cls, count: int) -> "RowIndex":
        return cls(np.arange(count), np.arange(count))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, rows: np.ndarray) -> "RowIndex":
        times = None if self.times is None else self.times[rows]
        return RowIndex(self.names[rows], self.groups[rows], times)

    def __add__(self, other: "RowIndex") -> "RowIndex":
        times = None if self.times is None else np.r_[self.times, other.times]
        return RowIndex(np.r_[self.names, other.names], np.r_[self.groups, other.groups], times)

    @cached_property
    def shared_groups(self) -> np.ndarray | None:
        """The groups, or None if every row is a group of its own."""
        return self.groups if len(np.unique(self.groups)) < len(self) else None

    @cached_property
    def starts(self) -> np.ndarray:
        """For each row, the first time of its group."""
        assert self.times is not None
        first = np.full(self.groups.max(initial=0) + 1, np.inf)
        np.minimum.at(first, self.groups, self.times)
        return np.asarray(first[self.groups])


@dataclass(frozen=True, slots=True)
class ImageOnDisk(ABC):
    """Stands in an array of inputs for an image of bytes, which is read when a batch needs it."""

    digest: bytes
    shape: tuple[int, ...]

    @abstractmethod
    def pixels(self) -> np.ndarray: ...


def is_on_disk(x: np.ndarray) -> bool:
    return x.ndim == 1 and x.dtype == object


def pixels_of(x: np.ndarray) -> np.ndarray:
    """Returns inputs as numbers, wherever they are."""
    return np.stack([image.pixels() for image in x]) if is_on_disk(x) else x


def digests_of(x: np.ndarray) -> list[bytes]:
    """Returns a hash of each example's values."""
    if is_on_disk(x):
        return [image.digest for image in x]
    return [hashlib.sha256(each.tobytes()).digest() for each in x]


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs with their targets. Data sets may share them, so the arrays must not be changed."""

    x: np.ndarray
    """The inputs [example, ...]. Images are [example, channel, row, column], or `ImageOnDisk`."""
    y: np.ndarray
    """Class numbers [example], or soft labels or regression targets [example, output]."""
    weight: np.ndarray | None = None
    """For points of a lattice, their probabilities."""
    index: RowIndex | None = None
    origin: str | None = None
    """What the inputs were computed from, which then stands for them in the fingerprint."""

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        index = None if self.index is None else self.index[rows]
        return Examples(self.x[rows], self.y[rows], index=index)

    def __add__(self, other: "Examples") -> "Examples":
        index = None if self.index is None else self.index + other.rows
        return Examples(np.r_[self.x, other.x], np.r_[self.y, other.y], index=index)

    @cached_property
    def rows(self) -> RowIndex:
        """The index, or one by which the examples are independent and in no order of time."""
        return RowIndex.plain(len(self)) if self.index is None else self.index

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, computed once for all the data sets that share these examples."""
        digest, x = hashlib.sha256(), self.x
        if self.origin or is_on_disk(x):
            x = np.frombuffer(
                self.origin.encode() if self.origin else b"".join(digests_of(x)), "u1"
            )
        for array in (x, self.y, self.weight):
            if array is not None:
                digest.update(repr(array.shape).encode())
                digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()


@dataclass(frozen=True)
class Data:
    """The three splits, encoded for a model.

    `x` is float32, or uint8 for pixels. `y` is int64 for class numbers, and otherwise float32.
    """

    train: Examples
    val: Examples
    test: Examples
    classes: tuple[str, ...]
    fitted: Fitted
    stand_in: bool = False
    notes: tuple[str, ...] = ()
    plane: np.ndarray | None = None
    """For data with two features, the inputs at a grid of points over them."""
    drawing: dict[str, np.ndarray] = field(default_factory=dict)
    """What figures show of the data itself."""
    val_is_given: bool = False
    """Whether the validation split came with the data, so that a search needs no folds."""

    @property
    def input_shape(self) -> tuple[int, ...]:
        x = self.train.x
        return tuple(x[0].shape if is_on_disk(x) else x.shape[1:])

    @property
    def outputs(self) -> int:
        return len(self.classes) or int(self.train.y.shape[1])

    @property
    def nbytes(self) -> int:
        return sum(split.x.nbytes + split.y.nbytes for split in (self.train, self.val, self.test))

    @cached_property
    def fingerprint(self) -> str:
        splits = [split.fingerprint for split in (self.train, self.val, self.test)]
        content = json.dumps([self.classes, self.fitted, splits], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:16]
