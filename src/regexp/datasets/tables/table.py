"""A table with a target column: CSV, TSV, Excel or Parquet."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from regexp.datasets import own
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.own import Labelled, OwnData, Task
from regexp.datasets.tables.cells import MAX_BYTES, as_cells, read_cells
from regexp.datasets.tables.columns import Column, Columns
from regexp.datasets.tables.encoding import encode_columns, fit_columns, unseen_categories
from regexp.datasets.tables.features import choose_features
from regexp.datasets.tables.targets import choose_target, example_rows
from regexp.datasets.tables.text import fold
from regexp.errors import UsageError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """The settings that decide what a file's cells mean."""

    target: str | None
    task: Task
    drop: tuple[str, ...]
    categorical: tuple[str, ...]
    decimal: str
    sheet: str | None


@dataclass(frozen=True, kw_only=True)
class Table(OwnData):
    target: str | None
    task: Task
    drop: Sequence[str]
    categorical: Sequence[str]
    decimal: Literal["auto", "point", "comma"]
    sheet: str | None

    def read(self) -> tuple[Labelled, Labelled | None]:
        return self._read()[1:]

    def _read(self) -> tuple[dict[str, bool], Labelled, Labelled | None]:
        given = {"dataset.path": self.path, "dataset.test_path": self.test_path}
        paths = [
            own.existing(path, key, MAX_BYTES) for key, path in given.items() if path is not None
        ]
        reading = Reading(
            self.target, self.task, (*self.drop,), (*self.categorical,), self.decimal, self.sheet
        )
        return _read_files(reading, tuple((path, own.version_of(path)) for path in paths))

    def fit(self, train: Examples) -> Fitted:
        numeric = self._read()[0]
        fitted: Fitted = {"columns": fit_columns(train.x, list(numeric), list(numeric.values()))}
        if len(numeric) == 2:
            fitted["axis_names"] = list(numeric)
        return fitted | own.target_statistics(train)

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        return encode_columns(x, fitted["columns"])

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        """`rows` is a file, a DataFrame or a list of dicts, with the columns by name."""
        numeric = {column["name"]: "mean" in column for column in fitted["columns"]}
        if isinstance(rows, str | Path):
            path = own.existing(str(rows), "predict", MAX_BYTES)
            sheet = self.sheet if path.resolve() == Path(self.path).resolve() else None
            table, decimal = (
                Columns(read_cells(path, next(iter(numeric)), sheet)),
                str(self.decimal),
            )
        else:
            table, decimal = Columns(as_cells(pd.DataFrame(rows), "the input")), "auto"
        columns = {name: table[name] for name in numeric}
        mark = table.decimal_mark(decimal, (columns[name] for name in numeric if numeric[name]))
        x = _inputs(columns, numeric, self.categorical, mark)
        for name, value in unseen_categories(x, fitted["columns"]):
            log.warning("The model has no input for '%s' under '%s', and ignores it.", value, name)
        return x


@lru_cache(maxsize=2)
def _read_files(
    reading: Reading, files: tuple[tuple[Path, Any], ...]
) -> tuple[dict[str, bool], Labelled, Labelled | None]:
    """Whether each feature is numeric, and the examples. The first file decides every type."""
    table, *tests = [Columns(read_cells(path, reading.target, reading.sheet)) for path, _ in files]
    if reading.target is None:
        raise UsageError(f"Say what to predict with dataset.target. {table.suggestion('')}")
    column = table[reading.target]
    categorical = {table[name].name for name in reading.categorical}
    as_written = column.name in categorical
    rows, notes = example_rows(table, column, as_written)
    if len(set(column.text[rows])) < 2 and (notes or not rows.any()):
        cause = "has fewer than two different targets." if len(rows) else "has only a header."
        raise UsageError(" ".join([table.source, cause, *notes]))
    unwanted = {column, *(table[name] for name in reading.drop)}
    candidates = [each[rows] for each in table.all if each not in unwanted]
    numeric, feature_notes = choose_features(candidates, categorical, table.source)

    def select(table: Columns, rows: np.ndarray) -> tuple[np.ndarray, Column, str]:
        """The inputs, the target's cells and the decimal mark."""
        columns = {name: table[name][rows] for name in numeric}
        targets = table[column.name][rows]
        quantities = [columns[name] for name in numeric if numeric[name]]
        quantities += [targets] if targets.is_numeric and not as_written else []
        mark = table.decimal_mark(reading.decimal, quantities)
        return _inputs(columns, numeric, categorical, mark), targets, mark

    x, targets, mark = select(table, rows)
    target = choose_target(targets, reading.task, as_written, mark)
    notes = [*table.notes, *notes, *feature_notes, *target.notes]
    main, given_test = Labelled(x, target.read(targets, mark), (*notes,)), None
    for test in tests:
        rows, notes = example_rows(test, test[column.name], as_written)
        if not rows.any():
            raise UsageError(
                f"{test.source} has no row with a target. Leave out dataset.test_path."
            )
        x, targets, mark = select(test, rows)
        given_test = Labelled(x, target.read(targets, mark), (*test.notes, *notes))
    return numeric, main, given_test


def _inputs(
    columns: dict[str, Column], numeric: dict[str, bool], categorical: Collection[str], mark: str
) -> np.ndarray:
    as_written = {fold(name) for name in categorical}
    inputs = [
        column.numbers(mark) if numeric[name] else column.categories(fold(name) in as_written)
        for name, column in columns.items()
    ]
    return np.stack(inputs, axis=1)
