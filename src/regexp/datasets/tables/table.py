"""The data set for a table with a target column, in a text file, a workbook or Parquet."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from regexp.datasets import own
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.own import Labeled, OwnData, Task
from regexp.datasets.tables.cells import Cells, as_cells, as_frame, read_cells
from regexp.datasets.tables.columns import CellError, Columns
from regexp.datasets.tables.encoding import encode_columns, fit_columns, unseen_categories
from regexp.datasets.tables.files import File
from regexp.datasets.tables.headers import Header
from regexp.datasets.tables.reading import Reading, Schema, Settings, read_files
from regexp.datasets.tables.sentinels import Missing, Sentinels
from regexp.errors import UsageError, suggestion

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Table(OwnData):
    target: str | None
    """The name of the column to predict, or its number: 1 is the first, and -1 the last."""
    task: Task
    drop: Sequence[str]
    categorical: Sequence[str]
    decimal: Literal["auto", "point", "comma"]
    sheet: str | None
    header: Header = "auto"
    missing: Missing = "auto"
    """The numbers that stand for a missing value, such as -999."""
    group: str | None = "auto"
    """The column whose equal values stay on one side of every split, or `none`."""
    time: str | None = "auto"
    """The column by which every split trains on the past, or `none`."""
    keep: Sequence[str] = ()
    """Columns to keep as features although they look like an index, a group or the target."""

    def read(self) -> tuple[Labeled, Labeled | None]:
        reading = self.reading()
        return reading.main, reading.test

    def reading(self) -> Reading:
        given = {"dataset.path": self.path, "dataset.test_path": self.test_path}
        files = tuple(_file(path, key) for key, path in given.items() if path is not None)
        settings = Settings(
            target=self.target,
            task=self.task,
            drop=tuple(self.drop),
            categorical=tuple(self.categorical),
            decimal=self.decimal,
            sheet=self.sheet,
            header=self.header,
            missing="auto" if self.missing == "auto" else tuple(self.missing),
            group=self.group,
            time=self.time,
            keep=tuple(self.keep),
        )
        return read_files(settings, files, tuple(own.version_of(file.path) for file in files))

    def fit(self, train: Examples) -> Fitted:
        reading = self.reading()
        schema, names = reading.schema, list(reading.schema.numeric)
        columns = fit_columns(train.x, names, list(schema.numeric.values()), bool(self.standardize))
        for column, values in zip(columns, train.x.T, strict=True):
            if column["name"] in schema.as_written:
                column["as_written"] = True
            elif "mean" in column and self.missing == "auto":
                column["sentinels"] = schema.sentinels[column["name"]].as_json(values.astype(float))
        fitted: Fitted = {"columns": columns}
        if len(names) == 2:
            fitted["axis_names"] = names
        if reading.target_is_text:
            fitted["classes_are_text"] = True
        if reading.numbered:
            fitted["numbered"] = {"columns": reading.numbered, "target": reading.target}
        return fitted | own.target_statistics(train)

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        return encode_columns(x, fitted["columns"])

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        """Reads a file, a DataFrame or a list of dicts as the training file was read."""
        schema, cells = self._stored_schema(fitted), self._new_cells(rows, fitted)
        table = Columns(cells if fitted.get("numbered") else replace(cells, has_header=True))
        if missing := [name for name in schema.numeric if name not in table]:
            hint = suggestion(missing[0], set(cells.names) - set(schema.numeric))
            raise UsageError(
                f"There is no column '{missing[0]}' in {cells.source}. The model needs "
                f"{own.listed(list(schema.numeric))}. {hint if '?' in hint else ''}".strip()
            )
        columns = {name: table[name] for name in schema.numeric}
        decimal = self.decimal if isinstance(rows, str | Path | Cells) else "auto"
        try:
            mark = table.decimal_mark(decimal, (columns[name] for name in schema.sentinels))
            x = schema.inputs(columns, mark)
        except CellError as error:
            remedy = "Write a number there that reads in one way only, or remove that row."
            raise UsageError(f"{error.finding} {remedy}") from None
        for note in cells.notes:
            log.warning(note)
        for name, value in unseen_categories(x, fitted["columns"]):
            log.warning("The model has no input for '%s' under '%s', and ignores it.", value, name)
        return x

    def input_at(self, path: Path, fitted: Fitted) -> tuple[Any, pd.DataFrame]:
        cells = self._new_cells(path, fitted)
        return cells, as_frame(cells.text, cells.names)

    def _new_cells(self, rows: Any, fitted: Fitted) -> Cells:
        numbered = fitted.get("numbered")
        if isinstance(rows, Cells):
            return rows
        if isinstance(rows, str | Path):
            file = _file(str(rows), "input")
            sheet = self.sheet if file.path.resolve() == Path(self.path).resolve() else None
            header = False if numbered else self.header
            cells = read_cells(file, fitted["columns"][0]["name"], sheet, header)
        else:
            cells = as_cells(pd.DataFrame([rows] if _is_one_row(rows) else rows), "the input")
        return _in_training_order(cells, **numbered) if numbered and not cells.has_header else cells

    def _stored_schema(self, fitted: Fitted) -> Schema:
        columns = {column["name"]: column for column in fitted["columns"]}
        listed = {"missing": () if self.missing == "auto" else self.missing}
        marked = [name for name, column in columns.items() if column.get("as_written")]
        return Schema(
            numeric={name: "mean" in column for name, column in columns.items()},
            # Runs of version 0.2.0 did not mark their columns.
            as_written=marked or self.categorical,
            sentinels={
                name: Sentinels(**column.get("sentinels", listed))
                for name, column in columns.items()
                if "mean" in column
            },
        )


def _file(path: str, key: str) -> File:
    # File enforces the limit on size, since it also applies to what the file unpacks to.
    return File(own.existing(path, key, max_bytes=sys.maxsize), key)


def _is_one_row(rows: Any) -> bool:
    return isinstance(rows, pd.Series | dict) and not any(np.ndim(v) for _, v in rows.items())


def _in_training_order(cells: Cells, columns: list[str], target: str) -> Cells:
    """Names the cells after a training file that had no header. The target may be absent."""
    # A delimiter at the end of each line adds an empty column.
    width = len(cells.names) - (len(cells.names) > len(columns) and not any(cells.text[:, -1]))
    for names in (columns, [name for name in columns if name != target]):
        if width == len(names):
            return replace(cells, names=names, text=cells.text[:, :width])
    raise UsageError(
        f"There are {len(cells.names)} columns in {cells.source}. Give the {len(columns)} columns "
        "of the training file in their order, with or without the target."
    )
