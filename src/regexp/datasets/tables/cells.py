"""Read a table's file, or a DataFrame, into text cells under a header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from regexp.datasets.tables import files
from regexp.datasets.tables.arff import is_arff, read_arff
from regexp.datasets.tables.files import File
from regexp.datasets.tables.headers import Header
from regexp.datasets.tables.layout import (
    SPACE,
    WHITESPACE,
    Layout,
    Row,
    choose_layout,
    has_row_names,
    is_footnote,
    under_header,
)
from regexp.datasets.tables.text import TYPED_POINT, spelled, spelled_floats, tidy
from regexp.datasets.tables.workbooks import read_sheets
from regexp.errors import UsageError

DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Cells:
    source: str
    names: list[str]
    lines: np.ndarray
    text: np.ndarray
    """The cells, by row and then by column."""
    delimiter: str = ""
    has_header: bool = True
    nominal: frozenset[str] = frozenset()
    """The columns that the file itself declares to be categories."""
    notes: tuple[str, ...] = ()
    strings: frozenset[str] = frozenset()
    """The columns that the file itself declares to be text, though they may look like numbers."""


def read_cells(
    file: File, known: str | None, sheet: str | None = None, header: Header = "auto"
) -> Cells:
    """Reads a file in any of the formats. Its header is the row that names the column `known`."""
    try:
        content, suffix = file.unpack()
        if content.startswith(files.PARQUET):
            return as_cells(_parquet(file, content), str(file))
        if content.startswith((files.ZIP, files.OLD_EXCEL)):
            sheets = read_sheets(file, content, sheet, known)
            layouts = {f"sheet {name}": rows for name, rows in sheets.items()}
        else:
            lines = _lines(file.decode(content), suffix)
            if is_arff(lines):
                return _collect(file, read_arff(lines))
            layouts = _delimited(lines)
        return _collect(file, choose_layout(file.path, layouts, known, header))
    except UsageError:
        raise
    except Exception as error:  # Each reader has its own errors for a damaged file.
        raise UsageError(
            f"Cannot read {file} as a table ({error}). Save it again as CSV, Excel or Parquet."
        ) from None


def as_cells(frame: pd.DataFrame, source: str) -> Cells:
    """Writes a DataFrame as text. A level of its index becomes a column if it has a name."""
    in_index: list[Any] = [n for n in frame.index.names if n is not None and n not in frame]
    frame = frame.reset_index(in_index) if in_index else frame
    names = [tidy(str(name)) for name in frame.columns]
    text = np.empty(frame.shape, object)
    for index, (_, column) in enumerate(frame.items()):
        if column.dtype in (np.float32, np.float64):
            text[:, index] = spelled_floats(column.to_numpy())
        else:
            text[:, index] = [spelled(value) for value in column.to_numpy(object)]
    text[frame.isna().to_numpy(bool)] = ""
    has_header = not pd.api.types.is_integer_dtype(frame.columns)
    columns = dict(zip(names, (column for _, column in frame.items()), strict=True))
    return Cells(
        source=source,
        names=names,
        lines=np.arange(1, len(frame) + 1),
        text=text,
        has_header=has_header,
        nominal=frozenset(name for name, each in columns.items() if each.dtype == "category"),
        strings=frozenset(n for n, each in columns.items() if _holds_strings(each.dropna())),
    )


def as_frame(text: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """Returns cells as the user would write them."""
    columns = (
        pd.Series(each, dtype="string[pyarrow]").str.replace(TYPED_POINT, ".") for each in text.T
    )
    return pd.concat(columns, axis=1).set_axis(list(names), axis=1)


def _holds_strings(column: "pd.Series[Any]") -> bool:
    return len(column) > 0 and isinstance(column.iloc[0], str)


def _parquet(file: File, content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    shape = pyarrow.parquet.read_metadata(io.BytesIO(content))
    file.check_cells(shape.num_rows * shape.num_columns)
    return pd.read_parquet(io.BytesIO(content)).rename(columns=str)


def _lines(text: str, suffix: str) -> list[str]:
    if suffix in (".data", ".test"):
        # In the UCI archive's C4.5 files, a period ends the row, and a bar starts a comment.
        text = re.sub(r"(?<=[A-Za-z]\.)\|[0-9]+(?=\r?$)", "", text, flags=re.MULTILINE)
    return io.StringIO(text, newline=None).readlines()


def _delimited(lines: list[str]) -> dict[str, Iterator[Row]]:
    """Returns the rows by each delimiter. A line is split only when its row is asked for."""
    csv.field_size_limit(files.MAX_BYTES)  # With the wrong delimiter, a whole line is one field.

    def rows(lines: Iterable[str], delimiter: str, skips_spaces: bool = True) -> Iterator[Row]:
        reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=skips_spaces), 1
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1

    # NumPy puts # before its header, and R puts a backslash before a quote within quotes.
    spaced = (
        line.removeprefix("# ").replace("\t", " ").replace('\\"', '""').strip() for line in lines
    )
    return {delimiter: rows(lines, delimiter) for delimiter in DELIMITERS} | {
        WHITESPACE: rows(spaced, " "),
        SPACE: rows(lines, " ", skips_spaces=False),
    }


def _collect(file: File, layout: Layout) -> Cells:
    header, notes = layout.header, list[str]()
    rows = list(islice(layout.rows, files.MAX_CELLS // len(header) + 1))
    file.check_cells(len(rows) * len(header))
    while rows and is_footnote(rows[-1][1], header) and "\n" not in rows[-1][1][0]:
        notes = [f"Left out the footnote from line {rows.pop()[0]} of {file} on."]
    if layout.has_header and has_row_names(rows, header):
        header = ["", *header]
    text = np.array([under_header(file.path, row, header, layout.name) for row in rows], object)
    return Cells(
        source=str(file),
        names=[tidy(name) for name in header],
        lines=np.array([line for line, _ in rows], int),
        text=text.reshape(-1, len(header)),
        delimiter=layout.name,
        has_header=layout.has_header,
        nominal=layout.nominal,
        notes=tuple(notes),
    )
