"""Read a CSV, Excel or Parquet file, or a DataFrame, into text cells under a header."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regexp.datasets.tables.layout import Row, choose_layout, is_footnote, under_header
from regexp.datasets.tables.text import TYPED_POINT, tidy
from regexp.errors import UsageError, suggestion

MAX_BYTES, MAX_CELLS = 100_000_000, 10_000_000
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Cells:
    source: str
    names: list[str]
    lines: np.ndarray
    text: np.ndarray
    """[row, column]"""
    delimiter: str = ""
    notes: tuple[str, ...] = ()


def read_cells(path: Path, known: str | None, sheet: str | None = None) -> Cells:
    """The header is the row that names the column `known`."""
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return as_cells(_parquet(path), str(path))
        is_book = path.suffix.lower() in SPREADSHEETS
        return _find_table(path, _sheets(path, sheet) if is_book else _delimited(path), known)
    except UsageError:
        raise
    except Exception as error:  # each reader has its own errors for a damaged file
        raise UsageError(
            f"Cannot read {path} as a table ({error}). Save it again as CSV, Excel or Parquet."
        ) from None


def as_cells(frame: pd.DataFrame, source: str) -> Cells:
    in_index: list[Any] = [n for n in frame.index.names if n is not None and n not in frame]
    frame = frame.reset_index(in_index) if in_index else frame
    names = [tidy(str(name)) for name in frame.columns]
    return Cells(source, names, np.arange(1, len(frame) + 1), _as_text(frame))


def _as_text(frame: pd.DataFrame) -> np.ndarray:
    text = np.empty(frame.shape, object)
    for index, (_, column) in enumerate(frame.items()):
        # As Python floats, 32-bit numbers would gain digits that nobody wrote.
        values = column.to_numpy(None if column.dtype == np.float32 else object)
        text[:, index] = [_spelled(value) for value in values]
    text[frame.isna().to_numpy(bool)] = ""
    return text


def _spelled(value: object) -> str:
    if isinstance(value, float | np.floating | Decimal):
        return str(value).removesuffix(".0").replace(".", TYPED_POINT)
    return str(value, "utf-8", "replace") if isinstance(value, bytes) else str(value)


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    shape = pyarrow.parquet.read_metadata(path)
    _check_size(path, shape.num_rows * shape.num_columns)
    return pd.read_parquet(path)


def _sheets(path: Path, sheet: str | None) -> dict[str, Iterable[Row]]:
    with pd.ExcelFile(path, engine="calamine") as book:
        names = [str(name) for name in book.sheet_names]
        if sheet and sheet not in names:
            raise UsageError(f"{path} has no sheet {sheet}. {suggestion(sheet, names)}")
        frames = {
            name: pd.read_excel(book, name, header=None, dtype=object, keep_default_na=False)
            for name in ([sheet] if sheet else names)
        }
    return {f"sheet {n}": enumerate(_as_text(f).tolist(), 1) for n, f in frames.items()}


def _delimited(path: Path) -> dict[str, Iterable[Row]]:
    from charset_normalizer import from_path

    decoded = from_path(
        path, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=1
    ).best()
    if decoded is None:
        raise UsageError(f"Cannot read {path} as text. Save it as CSV in UTF-8, Excel or Parquet.")
    lines = io.StringIO(str(decoded), newline=None).readlines()
    csv.field_size_limit(MAX_BYTES)  # with the wrong delimiter, a whole line is one field

    def rows(delimiter: str) -> Iterator[Row]:
        reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1

    return {delimiter: rows(delimiter) for delimiter in DELIMITERS}


def _find_table(path: Path, layouts: dict[str, Iterable[Row]], known: str | None) -> Cells:
    layout, header, below = choose_layout(path, layouts, known)
    rows = list(islice(below, MAX_CELLS // len(header) + 1))
    _check_size(path, len(rows) * len(header))
    notes: list[str] = []
    while rows and is_footnote(rows[-1][1], header) and "\n" not in rows[-1][1][0]:
        notes = [f"Left out the footnote from line {rows.pop()[0]} of {path} on."]
    text = np.array([under_header(path, row, header, layout) for row in rows], object)
    names, lines = [tidy(name) for name in header], np.array([line for line, _ in rows], int)
    return Cells(str(path), names, lines, text.reshape(-1, len(header)), layout, (*notes,))


def _check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise UsageError(f"{path} is over the limit of {MAX_CELLS:,} cells. Use a sample of it.")
