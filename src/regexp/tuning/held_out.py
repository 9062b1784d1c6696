"""Scores predictions on the test rows, pooled over the folds, in blocks that give an interval."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from regexp.analysis.metrics import FOR_A_REGRESSION, FOR_CLASSES
from regexp.datasets.data import Data, RowIndex
from regexp.datasets.folds import units_of
from regexp.prediction.outputs import prediction_columns
from regexp.tuning.scoring import Scorer, Targets

BLOCKS, BLOCKS_IN_TIME = 50, 20
"""Errors that are near in time are alike, so blocks of time are longer."""
MAX_PROBABILITY_COLUMNS = 100


class HeldOutRows:
    def __init__(self, folds: Mapping[int, Data], scorer: Scorer, metric: str) -> None:
        self._folds, self._scorer, self._metric = folds, scorer, metric
        first = next(iter(folds.values()))
        self._classes, self._lattice = first.classes, first.test.weight
        self.block_folds: list[int] = []
        blocks = []
        for fold, data in folds.items():
            own = _blocks(data.test.rows, len(folds))
            blocks.append(len(self.block_folds) + own)
            self.block_folds += [fold] * (own.max() + 1)
        self._blocks = np.concatenate(blocks)
        self._targets = Targets.joined([Targets.of(data.test, data) for data in folds.values()])
        if self._lattice is not None:
            # A point of a lattice counts once for each class, with the chance of meeting that pair.
            weight = (self._lattice[:, None] * first.test.y).ravel()
            self._blocks, self.block_folds = np.zeros(len(weight), int), [0]
            y = np.resize(np.arange(first.outputs), len(weight))
            self._targets = Targets(y, weight, self._blocks)

    def __len__(self) -> int:
        return sum(len(data.test) for data in self._folds.values())

    def least_half_widths(self) -> dict[str, float]:
        """Returns how narrow an interval may be, for the metrics that count rows.

        Two models that agree on n rows may still differ on 3 / n of all rows: the rule of three.
        For the AUC it is the most that one row of the rare class can change.
        """
        if self._lattice is not None or not self._classes:
            return {}
        counts = np.bincount(self._targets.y, minlength=len(self._classes))
        classes, fewest = np.count_nonzero(counts), counts[counts > 0].min()
        widths = {
            "error": 3 / len(self),
            "recall": 3 / max(counts[self._scorer.rare_class], 1),
            "balanced_accuracy": 3 / (classes * fewest),
            "auc": 2 / (classes * fewest),
        }
        return {metric: min(float(width), 1) for metric, width in widths.items()}

    def scores(self, members: np.ndarray) -> dict[str, np.ndarray]:
        """Scores the mean of the predictions `members` [seed, row, output]: [seed, block].

        How the single members differ shows how much the seeds matter to their mean.
        """
        if self._lattice is not None:
            members = members.repeat(len(self._classes), axis=1)
        ensemble, found = members.mean(0), {}
        for metric in FOR_CLASSES if self._classes else FOR_A_REGRESSION:
            if metric not in ("loss", "error", self._metric):
                found[metric] = np.full((1, 1), self._scorer.score(metric, self._targets, ensemble))
                continue
            table = self._by_block(metric, ensemble)[None]
            if len(members) > 1:
                alone = np.stack([self._by_block(metric, member) for member in members])
                table = table + alone - alone.mean(0)
            found[metric] = table
        return found

    def _by_block(self, metric: str, predictions: np.ndarray) -> np.ndarray:
        """Returns the jackknife's pseudo-values, whose spread gives the metric's interval."""
        scorer, targets, count = self._scorer, self._targets, len(self.block_folds)
        whole = scorer.score(metric, targets, predictions)
        if count == 1:
            return np.array([whole])
        if metric in ("loss", "error"):
            deviations = scorer.by_example(metric, targets.y, predictions) - whole
            others = len(deviations) - np.bincount(self._blocks)
            without = whole - np.bincount(self._blocks, deviations) / others
        else:
            masks = (self._blocks != block for block in range(count))
            without = np.array([scorer.score(metric, targets[m], predictions[m]) for m in masks])
        influence = (count - 1) * (whole - np.nan_to_num(without, nan=whole))
        return np.asarray(whole + influence - influence.mean())

    def table(self, predictions: np.ndarray) -> pd.DataFrame | None:
        """Returns predictions.csv. A lattice has no rows to list."""
        if self._lattice is not None or self._targets.y[0].size > MAX_PROBABILITY_COLUMNS:
            return None
        tests, y = [data.test for data in self._folds.values()], self._targets.y
        columns = prediction_columns(predictions, self._classes)
        targets = [np.array(self._classes, object)[y]] if self._classes else y.T.astype(np.float32)
        table = pd.DataFrame(
            {
                "row": np.concatenate([test.rows.names for test in tests]),
                "fold": np.repeat(list(self._folds), [len(test) for test in tests]),
                **dict(zip(_target_names(len(targets)), targets, strict=True)),
            }
        )
        shown = columns if len(self._classes) <= MAX_PROBABILITY_COLUMNS else columns.iloc[:, :1]
        return table.join(shown).sort_values("row", kind="stable")


def _target_names(count: int) -> Sequence[str]:
    return ["target"] if count == 1 else [f"target_{number}" for number in range(count)]


def _blocks(index: RowIndex, folds: int) -> np.ndarray:
    """Numbers the blocks of one fold. A block holds whole groups, or a stretch of time."""
    units = np.unique(units_of(index), return_inverse=True)[1]
    if index.times is not None and not units.any():  # One time alone shows no change over time.
        units = np.unique(index.groups, return_inverse=True)[1]
    if folds == 1 and not units.any():  # A test on one group still depends on its rows.
        units = np.arange(len(index))
    count = units.max() + 1
    if index.times is None:
        units = np.random.default_rng(0).permutation(count)[units]
    blocks = min(count, (BLOCKS if index.times is None else BLOCKS_IN_TIME) // folds)
    return np.asarray(units * blocks // count)
