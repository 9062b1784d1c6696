"""The design of a comparison: how its data is split, and the words that say so."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regexp.analysis.labels import counted
from regexp.datasets.data import Data
from regexp.datasets.tables.table import Table
from regexp.stack.components import Settings, build
from regexp.tuning.scoring import Scorer
from regexp.tuning.search import TestFold
from regexp.tuning.setup import SearchSettings
from regexp.tuning.splits import Pool, Split, enough_for, fold_count, outer_folds, validation_splits

FIRST_ROWS = 150
"""No trial is stopped before it has been validated on about this many rows."""
SIZE_KEYS = ("dataset.train_size", "dataset.val_size", "dataset.test_size")


@dataclass(frozen=True)
class Design:
    data: Data
    """The data as a plain run would split it."""
    source: Settings
    """The data set whose training and validation rows the search may use."""
    folds: int
    """Into how many folds those rows are cut, or 0 for the data set's own validation split."""
    pool: Pool
    is_nested: bool
    """Whether the folds also take turns as the test set."""
    has_given_test: bool
    validation_rows: int
    is_balanced: bool
    """Whether every class counts the same in the loss."""

    @classmethod
    def chosen(
        cls, spec: Settings, data: Data, search: SearchSettings, given: set[str]
    ) -> "Design":
        """`given` holds the keys that the command sets."""
        source, folds = spec["dataset"], 0
        is_cut = "path" in source and not len(build([source | {"test_size": 0}]).corpus().test)
        is_small = sum(map(len, (data.train, data.val, data.test))) <= search.nested_rows
        is_nested = is_cut and is_small and not data.val_is_given and given.isdisjoint(SIZE_KEYS)
        is_nested &= not search.combine  # All rows choose what to combine, so they cannot test it.
        source = source | {"test_size": 0} if is_nested else source
        if is_nested or not (data.val_is_given or len(data.val) >= search.validation_rows):
            folds = fold_count(Pool.of(source, 0).examples)
        pool, is_balanced = Pool.of(source, folds), spec["trainer"]["class_weight"] == "balanced"
        rows = search.validation_rows
        return cls(data, source, folds, pool, is_nested, not is_cut, rows, is_balanced)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.of(self.data, self.pool.examples.y, self.is_balanced)

    @property
    def test_folds(self) -> list[int]:
        return outer_folds(self.pool) if self.is_nested else []

    @cached_property
    def splits(self) -> dict[TestFold, list[Split]]:
        folds = [*self.test_folds, None]
        return {fold: validation_splits(self.pool, fold, self.validation_rows) for fold in folds}

    @property
    def first_splits(self) -> dict[TestFold, list[Split]]:
        return {fold: enough_for(self.pool, own, FIRST_ROWS) for fold, own in self.splits.items()}

    @property
    def examples(self) -> int:
        return len(self.pool.examples) + (0 if self.is_nested else len(self.data.test))

    def description(self, dataset: str) -> list[str]:
        """Returns a sentence on the data, and a few on its split."""
        data, reader = self.data, self.pool.dataset
        task = f"{len(data.classes):,} classes" if data.classes else "a regression"
        origin, ties = self.source.get("path", dataset), []
        if isinstance(reader, Table):
            reading = reader.reading()
            origin, by = f"{origin}, with the target '{reading.target}'", reading.split_by
            ties += [f"Rows with the same '{by.group}' stay together."] if by.group else []
            is_timed = self.pool.examples.rows.times is not None
            ties += [f"Every model trains on rows earlier by '{by.time}'."] if is_timed else []
            if by.group and not self.is_nested and np.ptp(data.test.rows.groups) == 0:
                ties.append("One group is the whole test set, so the results hold for it alone.")
        return [
            f"Data: {origin}; {self.examples:,} rows, {task}.{self._on_classes()}",
            " ".join([self._split(), *ties]),
        ]

    def _on_classes(self) -> str:
        if not self.data.classes:
            return ""
        rare = self.scorer.rare_class
        share = np.mean(self.pool.examples.y == rare)
        weights = " Every class counts the same in the loss." * self.is_balanced
        name = self.data.classes[rare]
        return f" Recall is that of the rarest class, '{name}' ({share:.1%}).{weights}"

    def _split(self) -> str:
        count, tested = len(self.splits[None]), np.isin(self.pool.numbers, self.test_folds)
        if self.is_nested:
            which = "every row is" if tested.all() else f"the last {tested.sum():,} rows are each"
            return (
                f"Split: {which} tested once, in {counted(len(self.test_folds), 'fold')}, by a "
                "search that saw none of that fold."
            )
        how = counted(count, "fold") if self.folds else f"{len(self.data.val):,} rows"
        which = "came with the data" if self.has_given_test else "were set aside"
        return (
            f"Split: the test is on {len(self.data.test):,} rows that {which}. The search "
            f"validates on {how} of the others."
        )

    def table(self) -> pd.DataFrame:
        """Returns split.csv: each row's fold, which is -1 where it only trains, and its group."""
        index, numbers = self.pool.examples.rows, self.pool.numbers
        is_validated = np.isin(numbers, [s.fold for own in self.splits.values() for s in own])
        uses = np.where(is_validated, "validation", "train")
        uses = np.where(np.isin(numbers, self.test_folds), "test", uses)
        table = pd.DataFrame({"row": index.names, "split": uses, "fold": numbers})
        parts = [table.assign(group=index.groups)]
        if not (self.is_nested or self.has_given_test):
            test = self.data.test.rows
            rows = {"row": test.names, "split": "test", "fold": -1, "group": test.groups}
            parts.append(pd.DataFrame(rows))
        return pd.concat(parts).sort_values("row", kind="stable")
