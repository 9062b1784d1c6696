"""Seeded, stratified splits that keep each group of rows on one side, or that go by time."""

from collections.abc import Sequence

import numpy as np

from regexp.datasets.data import RowIndex
from regexp.datasets.folds import fold_numbers, latest_rows, rows_of_folds, too_few_units
from regexp.errors import UsageError


def stratified_order(strata: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Shuffles the rows so that every stretch of them holds the classes in their proportions."""
    shuffled = generator.permutation(len(strata))
    by_stratum = np.argsort(strata[shuffled], kind="stable")
    counts = np.unique(strata, return_counts=True)[1]
    rank = np.arange(len(strata)) - np.repeat(counts.cumsum() - counts, counts)
    size = np.repeat(counts, counts)
    position = np.empty(len(strata))
    # The only example of a class goes last, which is into the training split.
    position[by_stratum] = np.where(size > 1, (rank + 0.5) / size, 1)
    return shuffled[np.argsort(position, kind="stable")]


def count_of(size: float, total: int) -> int:
    """Returns the number of rows that `size` means: itself, or below 1 that share of `total`."""
    return int(size) if size >= 1 else round(size * total)


def partition(
    strata: np.ndarray,
    generator: np.random.Generator,
    sizes: Sequence[int],
    groups: np.ndarray | None = None,
    spare_groups: int = 1,
) -> list[np.ndarray]:
    """Returns the rows of a part of each size, and then the rest, each in stratified order.

    Rows with the same number in `groups` go into the same part, whose size is then the nearest
    that whole groups allow. The rest keeps `spare_groups` of them, if there are enough.
    """
    order, ends = stratified_order(strata, generator), np.cumsum(sizes)
    if groups is None:
        return np.split(order, ends)
    _, first_rows, group_of_row, counts = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    group_order = stratified_order(strata[first_rows], generator)
    # A group that would overfill a part by itself goes last, which is into the rest.
    group_order = group_order[np.argsort(counts[group_order] > max(sizes), kind="stable")]
    middles = counts[group_order].cumsum() - counts[group_order] / 2
    part_of_group, start = np.full(len(counts), len(sizes)), 0
    for part, (size, end) in enumerate(zip(sizes, np.searchsorted(middles, ends), strict=True)):
        # Each part that is to have rows gets a group, and leaves one for each later part.
        end = max(start + bool(size), min(end, len(counts) - len(sizes) + part + 1 - spare_groups))
        part_of_group[group_order[start:end]], start = part, end
    parts = part_of_group[group_of_row[order]]
    return [order[parts == part] for part in range(len(sizes) + 1)]


def hold_out(
    strata: np.ndarray,
    generator: np.random.Generator,
    count: int,
    index: RowIndex | None,
    spare_groups: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows that may train, shuffled, and about `count` that are held out."""
    if index is not None and index.times is not None:
        rest, latest = latest_rows(index, count)
        return generator.permutation(rest), latest
    groups = None if index is None else index.shared_groups
    held_out, rest = partition(strata, generator, [count], groups, spare_groups)
    return rest, held_out


def split_rows(
    strata: np.ndarray,
    generator: np.random.Generator,
    train_size: int | None,
    val_size: float,
    folds: int | None,
    fold: int,
    index: RowIndex | None = None,
) -> list[np.ndarray]:
    """Returns the training rows and the validation rows, which `train_size` does not change."""
    total, groups = len(strata), None if index is None else index.shared_groups
    if folds is None:
        rest, val = hold_out(strata, generator, count_of(val_size, total), index)
        if index is not None and groups is not None and not len(rest):
            raise too_few_units(index, "to both train and validate")
    elif index is not None and index.times is not None and fold < folds:
        rest, val = rows_of_folds(fold_numbers(strata, index, folds, seed=0), index, [fold])
        rest = generator.permutation(rest)
    else:
        different = total if groups is None else len(np.unique(groups))
        if fold >= folds or folds > different:
            raise UsageError(
                f"There is no dataset.fold={fold} among dataset.folds={folds} of {different} "
                "different examples. Folds count from 0, and each needs an example."
            )
        sizes = [total // folds + (index < total % folds) for index in range(folds - 1)]
        parts = partition(strata, generator, sizes, groups)
        val, rest = parts.pop(fold), np.concatenate(parts)
    if len(rest) < (train_size or 2):
        raise UsageError(
            f"The data has {total:,} examples. Validation takes {len(val):,}, which leaves "
            f"fewer than {train_size or 2:,}. Lower dataset.train_size or dataset.val_size."
        )
    return [rest[:train_size], val]
