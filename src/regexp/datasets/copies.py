"""Finds the examples that are copies of each other, as opposed to rows that agree by chance."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from regexp.datasets.data import Examples, digests_of

MIN_DIFFERENT_EXAMPLES = 10
"""In data with fewer different examples than this, repeats are all there can be."""
MAX_CHANCE = 0.05
"""A row is rare if chance would be expected to repeat it less often than this."""


def copy_groups(splits: Sequence[Examples]) -> np.ndarray:
    """Returns a number for each example of all the splits, which only its copies share.

    Images and sequences are copies if they are equal. Rows of a table must also have the same
    target, and hold values so rare that chance does not explain their agreement.
    """
    is_table, alone = splits[0].x.ndim == 2, np.arange(sum(map(len, splits)))
    groups = _equal_rows(_columns(splits), len(alone)) if is_table else _equal_arrays(splits)
    different = groups.max() + 1
    if different == len(groups) or different < MIN_DIFFERENT_EXAMPLES:
        return alone
    if not is_table:
        return groups
    return np.where(_are_copied(splits, groups)[groups], groups, different + alone)


def _equal_arrays(splits: Sequence[Examples]) -> np.ndarray:
    digests = [digest for split in splits for digest in digests_of(split.x)]
    return _codes(np.array(digests, dtype=object))


def _equal_rows(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Numbers the different rows from 0, in the order in which they first appear."""
    groups = np.zeros(rows, int)
    for column in columns:
        groups = _codes(groups * rows + _codes(column))
        if groups.max() + 1 == rows:
            break
    return groups


def _are_copied(splits: Sequence[Examples], groups: np.ndarray) -> np.ndarray:
    """Says for each group of equal rows whether its rows are copies."""
    _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    # Each different row counts once, so that copies do not make their own values look common.
    columns = [_codes(column[first_rows]).astype(np.int32) for column in _columns(splits)]
    expected, is_repeated = _expected_repeats(columns), sizes > 1
    is_rare = expected < MAX_CHANCE
    # Among many rare rows, a few pairs still agree by chance.
    repeats, by_chance = is_repeated[is_rare].sum(), expected[is_rare].sum() / 2
    if repeats <= by_chance + 4 * np.sqrt(by_chance):
        return np.zeros(len(sizes), bool)
    # Related columns make chance repeat more rows than expected, but only where rows are crowded.
    # Copying repeats the isolated rows just as often.
    is_isolated = is_rare & _are_isolated(columns)
    if is_isolated.any() and is_repeated[is_isolated].mean() < is_repeated[is_rare].mean() / 2:
        return np.zeros(len(sizes), bool)
    return np.asarray((expected < 1) & ~_is_blank_record(columns, sizes))


def _expected_repeats(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Returns how often chance would repeat each row if the columns were independent."""
    expected = np.full(len(columns[0]), float(len(columns[0])))
    for values in columns:
        counts = np.bincount(values)
        share_of_others = (counts[values] - 1) / (len(values) - 1)
        # The more values a column has, the less likely is one that no other row has.
        expected *= np.where(share_of_others, share_of_others, 1 / len(counts) ** 2)
    return expected


def _are_isolated(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Says which rows differ from all others even without the two columns with most values."""
    similar = _equal_rows(sorted(columns, key=np.max)[:-2], len(columns[0]))
    return np.asarray(np.bincount(similar)[similar] == 1)


def _is_blank_record(columns: Sequence[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """Marks a row of ordinary values that fills much of the table, such as one of all zeros.

    New data will hold that row too, so every split needs its share of it.
    """
    row = sizes.argmax()
    stands_out = sizes[row] > max(sizes.sum() / 10, (sizes - 1).sum() - sizes[row])
    is_ordinary = np.median([(values == values[row]).mean() for values in columns]) > 1 / 10
    return np.asarray((np.arange(len(sizes)) == row) & stands_out & is_ordinary)


def _columns(splits: Sequence[Examples]) -> Iterator[np.ndarray]:
    """Yields each column of the inputs and then of the targets, over all the splits."""
    for arrays in ([split.x for split in splits], [split.y for split in splits]):
        for parts in zip(*(np.atleast_2d(array.T) for array in arrays), strict=True):
            yield np.concatenate(parts)


def _codes(values: np.ndarray) -> np.ndarray:
    """Numbers the different values from 0. Missing values are equal to each other."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])
