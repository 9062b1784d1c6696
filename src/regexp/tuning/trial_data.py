"""The data of a trial. Folds are brought to one shape, so that their runs can share a stack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from regexp.datasets.data import Data, Examples
from regexp.tuning.splits import Pool

MIN_SHARE_KEPT = 0.85

Key = TypeVar("Key")


class Shape(NamedTuple):
    train: int
    val: int
    test: int
    features: int

    @classmethod
    def of(cls, data: Data) -> "Shape":
        return cls(len(data.train), len(data.val), len(data.test), data.input_shape[0])


@dataclass(frozen=True, kw_only=True)
class TrialData:
    """Stands for the data set in a trial's spec, so that any process can make the data again."""

    source: dict[str, Any]
    folds: int
    held_out: Sequence[int]
    stops_early: bool
    shape: Sequence[int]

    def load(self) -> Data:
        pool = Pool.of(self.source, self.folds)
        return reshaped(pool.data(tuple(self.held_out), self.stops_early), Shape(*self.shape))


def common_shapes(shapes: Mapping[Key, Shape]) -> dict[Key, Shape]:
    """Gives one shape to the folds whose training sets are of nearly one size."""
    waiting, common = sorted(shapes, key=lambda key: -shapes[key].train), dict[Key, Shape]()
    while waiting:
        alike = [k for k in waiting if shapes[k].train >= MIN_SHARE_KEPT * shapes[waiting[0]].train]
        train, val, test, features = zip(*(shapes[key] for key in alike), strict=True)
        common |= dict.fromkeys(alike, Shape(min(train), min(val), max(test), max(features)))
        waiting = waiting[len(alike) :]
    return common


def reshaped(data: Data, shape: Shape) -> Data:
    """Drops the last training rows, repeats test rows, and adds features that are always zero."""

    def fitted(split: Examples, count: int) -> Examples:
        rows = np.resize(np.arange(len(split)), count)
        x, missing = split.x[rows], shape.features - data.input_shape[0]
        return Examples(np.pad(x, [(0, 0), (0, missing)]) if missing else x, split.y[rows])

    train, val, test = map(fitted, (data.train, data.val, data.test), shape)
    return replace(data, train=train, val=val, test=test, plane=None, drawing={})
