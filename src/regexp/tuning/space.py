"""Which settings to try for a method: a grid first, then rounds around the best so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

LR, DECAY, EPOCHS = "optimizer.lr", "regularizer.l2.lam", "trainer.epochs"
DECAY_RANGE = (1e-4, 1e-1)
WIDENING_STEPS = 3
LENGTH_STEP = 3

Trial = dict[str, float]


@dataclass(frozen=True)
class Axis:
    key: str
    low: float
    high: float
    ceiling: float = math.inf

    def spread(self, count: int) -> list[float]:
        if count == 1:
            return [rounded(math.sqrt(self.low * self.high))]
        return [rounded(value) for value in np.geomspace(self.low, self.high, count)]


@dataclass(frozen=True)
class Effort:
    """How many trials to make, which is the same for every method."""

    strengths: int
    learning_rates: int
    decays: Sequence[float]
    rounds: int
    round_size: int

    @property
    def grid_size(self) -> int:
        return self.strengths * self.learning_rates * len(self.decays)


@dataclass(frozen=True)
class Space:
    strengths: list[Axis]
    lr: Axis | None
    tunes_decay: bool
    """Whether L2 decay is tuned beside the method."""
    epochs: int | None = None
    """The length of training to start from, if it is tuned."""

    @property
    def keys(self) -> list[str]:
        return [axis.key for axis in self._axes] + [DECAY] * self.tunes_decay + list(self._length)

    @property
    def _length(self) -> Trial:
        return {EPOCHS: self.epochs} if self.epochs else {}

    @property
    def _axes(self) -> list[Axis]:
        return [*self.strengths, *([self.lr] if self.lr else [])]

    def grid(self, effort: Effort) -> list[Trial]:
        """Returns the first trials. With fewer axes, the first axis gets more values instead."""
        if not self._axes:
            return [dict.fromkeys(self.keys, 0.0) | self._length]
        (first, *others), values = self._axes, {}
        extra = self.strengths[1:]
        if self.lr in others and self.lr:
            values[LR] = self.lr.spread(effort.learning_rates)
        if extra:  # A second strength replaces the decay here. The later rounds explore the decay.
            values[extra[0].key] = extra[0].spread(len(effort.decays))
            values |= {axis.key: axis.spread(1) for axis in extra[1:]}
        if self.tunes_decay:
            values[DECAY] = [0.0] if extra else list(effort.decays)
        values = {
            first.key: first.spread(effort.grid_size // math.prod(map(len, values.values())))
        } | values
        trials = (dict(zip(values, each, strict=True)) for each in product(*values.values()))
        return [{key: (trial | self._length)[key] for key in self.keys} for trial in trials]

    def around(self, best: Trial, tried: Sequence[Trial], count: int) -> list[Trial]:
        """Returns new trials near `best`, and past any edge of the tried range that it is near.

        The first two train for longer and for shorter, and change nothing else.
        """
        boxes = [
            _box(axis, best[axis.key], [each[axis.key] for each in tried]) for axis in self._axes
        ]
        if self.tunes_decay:
            decay = best[DECAY]
            boxes.append((decay / 5, decay * 5) if decay else DECAY_RANGE)
        new = [best | {EPOCHS: epochs} for epochs in self._other_lengths(best, tried)][:count]
        for index in range(len(tried), len(tried) + 50 * count):
            place = _spread_point(index, len(boxes))
            values = [
                rounded(low * (high / low) ** t)
                for (low, high), t in zip(boxes, place, strict=True)
            ]
            trial = best | dict(zip(self.keys, values, strict=False))
            if self.tunes_decay and not best[DECAY] and index % 2:
                trial[DECAY] = 0.0
            if len(new) < count and trial not in (*tried, *new):
                new.append(trial)
        return new

    def _other_lengths(self, best: Trial, tried: Sequence[Trial]) -> list[int]:
        """Returns the next lengths on a fixed ladder, so that such trials can share a stack."""
        if not self.epochs:
            return []
        rung = round(math.log(best[EPOCHS] / self.epochs, LENGTH_STEP))
        lengths = (math.ceil(self.epochs * LENGTH_STEP ** (rung + step)) for step in (1, -1))
        return [each for each in lengths if all(trial[EPOCHS] != each for trial in tried)]


def _box(axis: Axis, best: float, tried: Sequence[float]) -> tuple[float, float]:
    step = (axis.high / axis.low) ** (1 / 6)
    down = step ** (WIDENING_STEPS if best < min(tried) * math.sqrt(step) else 1)
    up = step ** (WIDENING_STEPS if best > max(tried) / math.sqrt(step) else 1)
    return best / down, min(best * up, axis.ceiling)


def _spread_point(index: int, dimensions: int) -> list[float]:
    """Returns a point of a low-discrepancy sequence, which covers the unit cube evenly."""
    steps = ((math.sqrt(5) - 1) / 2, *map(math.sqrt, (2, 3, 7, 11, 13, 19, 23)))
    return [(index * steps[axis % len(steps)]) % 1 for axis in range(dimensions)]


def rounded(value: float) -> float:
    return float(f"{value:.3g}")
