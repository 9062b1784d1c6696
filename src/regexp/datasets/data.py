"""Examples, and a data set that is ready to train on."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

Fitted = dict[str, Any]
"""What preprocessing learned from the training rows, as JSON."""

PLANE_STEPS = 96


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs with their targets. Data sets may share them, so the arrays must not be changed."""

    x: np.ndarray
    """The inputs [example, ...]. Images are [example, channel, row, column]."""
    y: np.ndarray
    """Class numbers [example], or soft labels or regression targets [example, output]."""
    weight: np.ndarray | None = None
    """For points of a lattice, their probabilities."""

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.x[rows], self.y[rows])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, computed once for all the data sets that share these examples."""
        digest = hashlib.sha256()
        for array in (self.x, self.y, self.weight):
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
        return tuple(self.train.x.shape[1:])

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
