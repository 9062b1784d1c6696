"""Read the sheets of a workbook, after measuring them.

The reader sets aside memory for every cell up to a sheet's last value, so a tiny file with one
stray value in a far corner would end the process. The sheets are therefore measured first.
"""

import io
import re
import struct
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum

from regexp.datasets.tables.files import File
from regexp.datasets.tables.layout import Row
from regexp.datasets.tables.text import fold, spelled
from regexp.errors import UsageError, suggestion

MAX_UNPACKED_BYTES, CHUNK_BYTES = 400_000_000, 1_000_000
# A cell that has only a format closes its tag at once, and takes no memory.
XLSX_CELL = re.compile(rb' r="([A-Z]+)([0-9]+)"[^>/]*>(?!</)')
XLSB_RANGE = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[ />])([^>]*)>")
ODS_REPEATS = re.compile(rb'-repeated="([0-9]+)"')

Extent = tuple[int, int]
"""How many rows and columns a sheet spans."""


def read_sheets(
    file: File, content: bytes, sheet: str | None, known: str | None
) -> dict[str, Iterator[Row]]:
    """Returns the rows of `sheet`, or of every sheet. The header holds the name `known`."""
    if content.startswith(b"PK"):
        _check_size(file, ZipFile(io.BytesIO(content)), sheet)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if sheet and sheet not in names:
            raise UsageError(f"{file} has no sheet {sheet}. {suggestion(sheet, names)}")
        # The library cannot tell which cells of an OpenDocument sheet are merged.
        has_merges = b"opendocument.spreadsheet" not in content[:100]
        sheets, cells = {}, 0
        for name in [sheet] if sheet else names:
            found = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            if found.end:
                cells += _checked(file, cells, (found.end[0] + 1, found.end[1] + 1))
            merges = found.merged_cell_ranges if has_merges else []
            sheets[name] = _rows(found.to_python(skip_empty_area=False), merges, known)
    return sheets


def _rows(values: list[list[Any]], merges: list[Any], known: str | None) -> Iterator[Row]:
    """Yields rows of text. Below the header, a merged cell holds for every row that it spans."""
    for (top, column), (bottom, _) in merges:
        if top < min(bottom, len(values)) and column < len(values[top]):
            is_header = known and fold(known) in (fold(str(cell)) for cell in values[top])
            for row in [] if is_header else values[top + 1 : bottom + 1]:
                row[column] = values[top][column]
    for line, row in enumerate(values, 1):
        yield line, [spelled(value) for value in row]


def _check_size(file: File, archive: ZipFile, sheet: str | None) -> None:
    members = [name for name in archive.namelist() if name.endswith((".xml", ".bin"))]
    skipped = _other_sheets(archive, sheet) if sheet and "xl/workbook.xml" in members else set()
    members = [name for name in members if PurePosixPath(name).name not in skipped]
    file.check_bytes(sum(archive.getinfo(name).file_size for name in members), MAX_UNPACKED_BYTES)
    cells = 0
    for name in members:
        if name == "content.xml":
            measure = _ods_extents
        elif PurePosixPath(name).parent.name == "worksheets":
            measure = _xlsb_extents if name.endswith(".bin") else _xlsx_extents
        else:
            continue
        with archive.open(name) as stream:
            cells += max((_checked(file, cells, extent) for extent in measure(stream)), default=0)


def _checked(file: File, other_cells: int, extent: Extent) -> int:
    """Returns the number of cells in `extent`, if they fit beside those of the other sheets."""
    rows, columns = extent
    file.check_cells(
        other_cells + rows * columns,
        f"A sheet reaches row {rows:,} and column {columns:,}. Delete any stray cells far from the "
        "table, choose one sheet with dataset.sheet, or use a sample of it.",
    )
    return rows * columns


def _other_sheets(archive: ZipFile, sheet: str) -> set[str]:
    """Returns the names of the files in an .xlsx that hold the sheets other than `sheet`."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    others = [each for each in book.iterfind(".//{*}sheet") if each.get("name") != sheet]
    ids = {value for each in others for key, value in each.items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    return {PurePosixPath(link.get("Target", "")).name for link in links if link.get("Id") in ids}


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yields XML in pieces that cut no tag in two."""
    rest = b""
    while chunk := stream.read(CHUNK_BYTES):
        whole, end, rest = (rest + chunk).rpartition(b">")
        yield whole + end


def _xlsx_extents(stream: IO[bytes]) -> Iterator[Extent]:
    """Yields the extent of the values so far, so that the caller can stop early."""
    columns = 0
    for chunk in _chunks(stream):
        if cells := XLSX_CELL.findall(chunk):
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            yield int(cells[-1][1]), columns


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(letters[::-1]))


def _xlsb_extents(stream: IO[bytes]) -> Iterator[Extent]:
    """Yields the used range that a binary sheet declares in its first records."""
    if found := XLSB_RANGE.search(stream.read(1000)):
        _, last_row, _, last_column = struct.unpack("<4I", found[1])
        yield last_row + 1, last_column + 1


def _ods_extents(stream: IO[bytes]) -> Iterator[Extent]:
    """Yields the extent of the values so far. One tag may stand for many rows or cells."""
    row = column = rows = columns = 0
    for chunk in _chunks(stream):
        for kind, attributes in ODS_TAG.findall(chunk):
            repeats = int(found[1]) if (found := ODS_REPEATS.search(attributes)) else 1
            if kind == b"-cell":
                column += repeats
                if b"value-type" in attributes:
                    rows, columns = row, max(columns, column)
            elif kind == b"-row":
                row, column = row + repeats, 0
            else:
                yield rows, columns
                row = rows = columns = 0
        yield rows, columns
