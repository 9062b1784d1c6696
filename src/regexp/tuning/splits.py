"""Which rows validate and which test: folds within the search, and folds around the whole of it."""

import math
from dataclasses import dataclass

import numpy as np

from regexp.datasets.base import Corpus, Dataset, strata_of
from regexp.datasets.data import Data, Examples
from regexp.datasets.folds import fold_numbers, rows_of_folds, units_of
from regexp.datasets.splitting import count_of, hold_out
from regexp.stack.components import Settings, build

FOLDS, TIME_FOLDS, MAX_EARLIER_PERIODS = 5, 9, 3
STOPPING_SHARE = 0.2
"""Early stopping watches this share of its training rows, and never the rows that score it."""
MAX_VALIDATION_ROWS, MAX_VALIDATION_FLOATS = 10_000, 1_000_000


@dataclass(frozen=True, order=True)
class Split:
    """A model that is trained without the folds `held_out`, and validated on `fold`."""

    held_out: tuple[int, ...]
    fold: int


@dataclass(frozen=True)
class Pool:
    """The rows that a search may use, and the fold of each. The fold -1 only trains."""

    dataset: Dataset
    corpus: Corpus
    examples: Examples
    numbers: np.ndarray

    @classmethod
    def of(cls, settings: Settings, folds: int) -> "Pool":
        """With no folds, the data set's own validation split is the fold 0."""
        dataset: Dataset = build([settings])
        corpus = dataset.corpus()
        if folds and dataset.train_size is None and corpus.val is None:
            examples = corpus.pool
        else:
            train, val = dataset.split(corpus, np.random.default_rng([dataset.seed, 1]))
            examples, numbers = train + val, np.repeat([-1, 0], [len(train), len(val)])
        if folds:
            strata = strata_of(examples, corpus.classes)
            numbers = fold_numbers(strata, examples.rows, folds, dataset.seed)
        return cls(dataset, corpus, examples, numbers)

    def rows(self, held_out: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the training rows, shuffled, and the rows to predict."""
        train, held = rows_of_folds(self.numbers, self.examples.rows, list(held_out))
        generator = np.random.default_rng([self.dataset.seed, 5])
        most = min(MAX_VALIDATION_ROWS, MAX_VALIDATION_FLOATS // max(len(self.corpus.classes), 1))
        return generator.permutation(train), np.sort(generator.permutation(held)[:most])

    def data(self, held_out: tuple[int, ...], stops_early: bool = False) -> Data:
        """Returns data whose test split is the folds `held_out`."""
        train, held = (self.examples[rows] for rows in self.rows(held_out))
        generator = np.random.default_rng([self.dataset.seed, 6])
        count = max(1, count_of(STOPPING_SHARE, len(train))) if stops_early else 0
        strata = strata_of(train, self.corpus.classes)
        # Where all training rows have one group or one time, any of them may be watched.
        index = train.index if len(np.unique(units_of(train.rows))) > 1 else None
        rest, val = hold_out(strata, generator, count, index)
        return self.dataset.prepared(self.corpus, train[rest], train[val], held, generator)


def fold_count(examples: Examples) -> int:
    """Returns into how many folds these examples are cut."""
    units = len(np.unique(units_of(examples.rows)))
    if examples.rows.times is None:
        return max(3, min(FOLDS, units))
    return max(2, min(TIME_FOLDS, units - 1))


def outer_folds(pool: Pool) -> list[int]:
    """Returns the folds that test. With times these are the later half, which have a past."""
    folds = pool.numbers.max() + 1
    return list(range(0 if pool.examples.rows.times is None else folds // 2, folds))


def validation_splits(pool: Pool, test_fold: int | None, rows: int) -> list[Split]:
    """Returns the splits of a search that must not see `test_fold`, enough to validate `rows`."""
    folds = int(pool.numbers.max()) + 1
    if pool.examples.rows.times is not None:
        earlier = range((folds if test_fold is None else test_fold) - 1, -1, -1)
        splits = [Split((fold,), fold) for fold in earlier[:MAX_EARLIER_PERIODS]]
    elif test_fold is None:
        splits = [Split((fold,), fold) for fold in range(folds)]
    else:
        # A model that leaves out the folds i and j validates on j for the test fold i, and on i for
        # the test fold j. Folds that pair up come first, so that two searches share each model.
        others = sorted(set(range(folds)) - {test_fold}, key=lambda fold: fold ^ test_fold)
        splits = [Split(tuple(sorted((test_fold, fold))), fold) for fold in others]
    return enough_for(pool, splits, rows)


def enough_for(pool: Pool, splits: list[Split], rows: int) -> list[Split]:
    """Returns as many of the first splits as have about this many validation rows."""
    size = np.mean([(pool.numbers == split.fold).sum() for split in splits])
    return splits[: math.ceil(rows / max(size, 1))]
