"""Folds for cross-validation that keep a group's rows together, and that train on the past."""

import warnings

import numpy as np

from regexp.datasets.data import RowIndex
from regexp.errors import UsageError

MAX_GROUPS_TO_BALANCE = 1000
"""StratifiedGroupKFold is slow on more groups than this, and their sizes then even out anyway."""


def units_of(index: RowIndex) -> np.ndarray:
    """Returns a value that is equal for rows that no split may part: their group or their time."""
    return index.groups if index.times is None else index.starts


def too_few_units(index: RowIndex, purpose: str) -> UsageError:
    key, kind = ("group", "groups") if index.times is None else ("time", "different times")
    if index.times is None and index.shared_groups is None:
        return UsageError(f"{len(index)} examples are too few {purpose}. Get more.")
    return UsageError(
        f"The data has too few {kind} {purpose}: the {len(index):,} rows that are not kept for "
        f"testing have {len(np.unique(units_of(index)))}. Split by another column, or at random "
        f"with dataset.{key}=none."
    )


def fold_numbers(strata: np.ndarray, index: RowIndex, folds: int, seed: int) -> np.ndarray:
    """Returns the fold in which each row is held out.

    With times, the folds are successive periods. The first period only trains, and has the number
    -1. A group belongs to the period in which it starts.
    """
    from sklearn import model_selection

    units = units_of(index)
    _, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    if len(first_rows) < folds + (index.times is not None):
        raise too_few_units(index, f"for {folds} folds")
    shuffled = {"shuffle": True, "random_state": seed % 2**32}
    if np.bincount(strata[first_rows]).max() < folds:
        strata = np.zeros_like(strata)
    if index.times is not None:
        splits = model_selection.TimeSeriesSplit(folds).split(first_rows)
    elif len(first_rows) < min(len(units), MAX_GROUPS_TO_BALANCE):
        splitter = model_selection.StratifiedGroupKFold(folds, **shuffled)
        splits, unit_of_row = splitter.split(strata, strata, units), np.arange(len(units))
    else:
        splitter = model_selection.StratifiedKFold(folds, **shuffled)
        splits = splitter.split(first_rows, strata[first_rows])
    numbers = np.full(unit_of_row.max() + 1, -1)
    with warnings.catch_warnings(action="ignore"):  # A rare class may be absent from some folds.
        for fold, (_, held_out) in enumerate(splits):
            numbers[held_out] = fold
    return numbers[unit_of_row]


def rows_of_folds(
    numbers: np.ndarray, index: RowIndex, held_out: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows that may train, and the rows of the folds `held_out`."""
    is_held_out = np.isin(numbers, held_out)
    may_train = ~is_held_out if index.times is None else _before(index, is_held_out)
    return np.flatnonzero(may_train), np.flatnonzero(is_held_out)


def latest_rows(index: RowIndex, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows that may train, and about `count` rows that all come after them."""
    if not count:
        return np.arange(len(index)), np.arange(0)
    starts = np.sort(index.starts)
    # Rows with one time stay together, and the earliest always train.
    is_latest = (index.starts >= starts[-min(count, len(starts))]) & (index.starts > starts[0])
    return np.flatnonzero(_before(index, is_latest)), np.flatnonzero(is_latest)


def _before(index: RowIndex, is_held_out: np.ndarray) -> np.ndarray:
    assert index.times is not None
    return np.asarray(index.times < index.times[is_held_out].min(initial=np.inf))
