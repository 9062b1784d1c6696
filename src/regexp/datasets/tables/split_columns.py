"""Choose the columns by which a table is split: one for the group, and one for the time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from regexp.datasets.own import MIN_EXAMPLES, Labeled
from regexp.datasets.tables.columns import Column, Columns
from regexp.datasets.tables.dates import holds_dates, read_times
from regexp.datasets.tables.indexes import leading_index
from regexp.datasets.tables.subjects import repeated_share, shares_stems, subjects_of
from regexp.errors import UsageError
from regexp.quoting import as_override

AUTO, NONE = "auto", "none"
MIN_DATES, MAX_MISSING_DATES = 10, 0.05
MANY_REPEATS = 0.1
BIRTH_NAME = re.compile(r".*birth.*|(.*[\W_])?(dob|born)([\W_].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class SplitColumns:
    group: str | None
    time: str | None
    are_guessed: bool

    @classmethod
    def chosen(
        cls, table: Columns, candidates: Sequence[Column], group: str | None, time: str | None
    ) -> "SplitColumns":
        """Takes the columns that the keys name. If neither key names one, it looks for them."""
        named = [None if key in (AUTO, NONE, None) else table[key].name for key in (group, time)]
        if any(named):
            return cls(named[0], named[1], are_guessed=False)
        return cls(
            _only("group", _id_columns(candidates)) if group == AUTO else None,
            _only("time", _date_columns(candidates)) if time == AUTO else None,
            are_guessed=True,
        )

    def leaves_out(self, column: Column) -> bool:
        """Says whether a column serves only to split. A time that is a number is a feature too."""
        return column.name == self.group or (column.name == self.time and not column.is_numeric)

    def applied(
        self, tables: Sequence[Columns], examples: Sequence[Labeled], mark: str
    ) -> list[Labeled]:
        """Gives the examples of the training file, and of any test file, their groups and times."""
        found = list(examples)
        if self.group:
            found = self._with_groups(self._columns(self.group, tables, found), found)
        if self.time:
            found = self._with_times(self._columns(self.time, tables, found), found, mark)
        return found

    def _columns(
        self, name: str, tables: Sequence[Columns], examples: Sequence[Labeled]
    ) -> list[Column]:
        """Returns the column of each file. A test file may lack one that was only guessed."""
        pairs = zip(tables, (np.asarray(each.names) for each in examples), strict=True)
        return [table[name][rows] for table, rows in pairs if name in table or not self.are_guessed]

    def _with_groups(self, columns: list[Column], examples: list[Labeled]) -> list[Labeled]:
        by_stem, name = shares_stems(columns[0]), columns[0].name
        groups = [subjects_of(column, by_stem) for column in columns]
        main, *tests = (replace(e, groups=g) for e, g in zip_longest(examples, groups))
        whose = f"'{name}', without its last part," if by_stem else f"'{name}'"
        count = len(set(groups[0]) - {""})
        main = main.noting(
            f"{whose} names {count:,} groups. Each stays on one side of every split, so errors are "
            f"those on new groups{self._remedy('group')}."
        )
        if len(groups) > 1 and (shared := pd.Index(groups[0]).isin(set(groups[1]) - {""})).any():
            if self.are_guessed:
                raise UsageError(
                    f"The test file shares values of '{name}' with the training file. If the "
                    f"model is for new ones, add {as_override('dataset.group', name)}, which "
                    "leaves out their training rows. If it is for the same, add dataset.group=none."
                )
            main = _without(main, shared, "group", "whose group is also in the test file")
        return [main, *tests]

    def _with_times(
        self, columns: list[Column], examples: list[Labeled], mark: str
    ) -> list[Labeled]:
        times, name = read_times(columns, mark), columns[0].name
        main, *tests = (replace(e, times=t) for e, t in zip_longest(examples, times))
        test_times = np.concatenate([[np.inf], *times[1:]])
        test_start = test_times[test_times > -np.inf].min()
        if (is_later := times[0] > test_start).any():
            if self.are_guessed:
                note = f"The test file is not later by '{name}', so time plays no part in splits."
                return [examples[0].noting(note), *examples[1:]]
            main = _without(main, is_later, "time", "that are later than the test file's first")
        if self.group and self.are_guessed and _span_the_time(main):
            raise UsageError(
                f"Each '{self.group}' has rows over much of the time in '{name}', so no split "
                f"tests on groups that are both new and later. To predict for new groups, add "
                f"{as_override('dataset.group', self.group)}. To predict the future of these, add "
                f"{as_override('dataset.time', name)}."
            )
        undated = " Rows with no time count as the earliest." * bool(np.isinf(times[0]).any())
        note = f"'{name}' is the time. Every split trains on the past{self._remedy('time')}."
        return [main.noting(note + undated), *tests]

    def _remedy(self, key: str) -> str:
        return f"; if not, add dataset.{key}=none" * self.are_guessed


def _id_columns(columns: Sequence[Column]) -> list[Column]:
    index = leading_index(columns)
    shares = {column: repeated_share(column) for column in columns if column not in index}
    enough = MANY_REPEATS if max(shares.values(), default=0) > MANY_REPEATS else 0
    # An id and a name that go together are one choice.
    by_grouping = {
        pd.factorize(subjects_of(column, shares_stems(column)))[0].tobytes(): column
        for column in reversed(shares)
        if shares[column] > enough
    }
    return list(by_grouping.values())[::-1]


def _date_columns(columns: Sequence[Column]) -> list[Column]:
    """Leaves out dates that cannot say when a row was recorded."""
    return [
        column
        for column in columns
        if holds_dates(column) and not BIRTH_NAME.fullmatch(column.name)
        if column.missing.mean() <= MAX_MISSING_DATES and len(set(column.text)) >= MIN_DATES
    ]


def _only(key: str, columns: Sequence[Column]) -> str | None:
    if len(columns) > 1:
        choices = ", ".join(as_override(f"dataset.{key}", column.name) for column in columns)
        raise UsageError(
            f"Several columns of {columns[0].source} could be the {key} by which to split it. "
            f"Add one of {choices} or dataset.{key}=none."
        )
    return columns[0].name if columns else None


def _without(examples: Labeled, mask: np.ndarray, key: str, which: str) -> Labeled:
    if (~mask).sum() < MIN_EXAMPLES:
        raise UsageError(
            f"Too few training rows are left without those {which}. Add dataset.{key}=none, or "
            "leave out dataset.test_path."
        )
    return examples[~mask].noting(f"Left out the {mask.sum():,} training rows {which}.")


def _span_the_time(examples: Labeled) -> bool:
    """Says whether so few groups start late that the later rows could not test."""
    assert examples.times is not None and examples.groups is not None
    starts = pd.Series(examples.times).groupby(examples.groups).transform("min")
    return bool((starts > np.median(examples.times)).mean() < 0.25)
