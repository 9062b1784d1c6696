"""Find the delimiter, the header and the rows of data among a file's lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

from regexp.datasets.tables.headers import Header, holds_values, numbered_names, position_of
from regexp.datasets.tables.text import fold, tidy
from regexp.errors import UsageError

HEADER_WITHIN = 50
WHITESPACE, SPACE = "whitespace", " "
"""Runs of spaces and tabs line up columns. Two single spaces enclose an empty cell."""
PADDED_NUMBERS = re.compile(r"[0-9.] {2,}-?[0-9]")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


@dataclass(frozen=True)
class Layout:
    name: str
    """The delimiter, or the sheet."""
    header: list[str]
    rows: Iterator[Row]
    has_header: bool = True
    nominal: frozenset[str] = frozenset()


def choose_layout(
    path: Path, layouts: Mapping[str, Iterable[Row]], known: str | None, has_header: Header
) -> Layout:
    """Picks the way to split a file whose header names `known`, or else whose rows line up best."""
    filled = {
        name: (row for row in rows if any(map(str.strip, row[1]))) for name, rows in layouts.items()
    }
    tops = {name: list(islice(rows, HEADER_WITHIN)) for name, rows in filled.items()}
    for name in {WHITESPACE, SPACE} & set(tops):
        if 2 * _aligned(tops[name]) <= len(tops[name]):
            del tops[name]
    headers = {n: _header_naming(known, top, has_header) for n, top in tops.items()}
    named = [name for name, header in headers.items() if header is not None]
    if len(sheets := [name for name in named if name.startswith("sheet")]) > 1:
        raise UsageError(f"In {path}, {' and '.join(sheets)} both fit. Add dataset.sheet=NAME.")
    # Commas lose a tie, as they also occur in numbers and text.
    name = max(named or tops, key=lambda name: (_score(name, tops[name]), name != ","))
    if not (top := tops[name]):
        raise UsageError(f"{path} is empty.")
    rest: Iterable[Row] = filled[name]
    if name == "\t":
        width = _usual(len(cells) for _, cells in top)
        top, rest = list(_single_tabs(top, width)), _single_tabs(rest, width)
    if (start := headers[name]) is None:
        start = _first_row(top)
        if has_header is False or (has_header == "auto" and _holds_values(top, start)):
            names = numbered_names(_usual(len(cells) for _, cells in top[start:]))
            return Layout(name, names, chain(top[start:], rest), has_header=False)
    (_, header), *below = top[start:]
    # Files joined end to end repeat the header, but a row may equal a header of numbers by chance.
    repeated = header if any(map(str.isalpha, "".join(header))) else None
    return Layout(name, header, (row for row in chain(below, rest) if row[1] != repeated))


def _single_tabs(rows: Iterable[Row], width: int) -> Iterator[Row]:
    """Drops the second tabs that someone typed after short values, to line up the columns."""
    for line, cells in rows:
        is_padded = len(cells) > width and _filled(cells) == width
        yield line, [cell for cell in cells if cell.strip()] if is_padded else cells


def _score(name: str, rows: Sequence[Row]) -> float:
    """Rates a delimiter by the rows that it lines up. Spaces also occur in text, so count less."""
    if name == "\t":
        # A tab may stand before the last column only, with the others lined up by spaces.
        rows = [row for row in rows if not PADDED_NUMBERS.search(row[1][0])]
    return _aligned(rows) * (0.8 if name in (WHITESPACE, SPACE) else 1)


def _header_naming(known: str | None, rows: list[Row], has_header: Header) -> int | None:
    """Returns the index of the row that has `known` as a name, if there is one."""
    if known is None or has_header is False:
        return None
    wanted = fold(known)
    for index in _wide(rows):
        header = rows[index][1]
        if len(header) > 1 and wanted in (names := [fold(cell) for cell in header]):
            if has_header is True:
                return index
            if position_of(wanted, len(header)) is not None:
                is_first = index == _first_row(rows)
                return index if is_first and not _holds_values(rows, index) else None
            at = names.index(wanted)
            below = [cells[at : at + 1] for _, cells in rows[index + 1 :] if cells != header]
            # What recurs in its column is a value, such as a class, and not a name.
            return None if [header[at]] in below else index
    return None


def _holds_values(rows: list[Row], index: int) -> bool:
    return holds_values(rows[index][1], [cells for _, cells in rows[index + 1 :]])


def _first_row(rows: Sequence[Row]) -> int:
    """Returns the index of the first row that is as wide as the table, and so is no title."""
    usual, wide = _usual(len(cells) for _, cells in rows), _wide(rows)
    return next((index for index in wide if abs(len(rows[index][1]) - usual) <= 1), wide[0])


def _wide(rows: Sequence[Row]) -> list[int]:
    """Lists the rows that fill over half the usual number of cells, as a title does not."""
    filled = [_filled(cells) for _, cells in rows]
    usual = _usual(filled)
    # The header over an index of several levels starts with as many empty cells.
    return [
        index
        for index, (_, cells) in enumerate(rows)
        if 2 * filled[index] > usual or (filled[index] > 1 and _ends_in_names(cells, usual))
    ]


def _ends_in_names(cells: Sequence[str], width: int) -> bool:
    return len(cells) == width and all(map(str.strip, cells[-_filled(cells) :]))


def _usual(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _aligned(rows: Sequence[Row]) -> int:
    """Counts the rows that split into the same number of cells. It is -1 if there are no rows."""
    lengths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(lengths.values(), default=0 if rows else -1)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_footnote(cells: list[str], header: list[str]) -> bool:
    if _filled(cells) > 1:
        return False
    is_words = any(map(str.isalpha, "".join(cells)))
    return len(cells) < _filled(header) or (is_words and _filled(header) > 2)


def has_row_names(rows: Sequence[Row], header: list[str]) -> bool:
    """Says whether each row starts with a name of its own that the header skips, as in R."""
    longer = sum(len(cells) == len(header) + 1 for _, cells in rows)
    if longer <= 0.9 * len(rows) or not any(cells[-1].strip() for _, cells in rows):
        return False
    names = [cells[0] for _, cells in rows]
    # An index of pandas may start again, where R's row names all differ.
    steps = sum(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(names))
    return len(set(names)) == len(names) or steps > 0.9 * len(names)


def under_header(path: Path, row: Row, header: list[str], delimiter: str) -> list[str]:
    """Returns a cell for each name, or refuses a row whose cells would be shifted."""
    line, cells = row
    if "\n" in "".join(cells) and any(_holds_rows(cell, header, delimiter) for cell in cells):
        raise UsageError(
            f'Line {line} of {path} opens a quote (") that takes in the rows below it. Close or '
            "remove that quote."
        )
    if len(cells) == len(header):
        return cells
    if any(map(tidy, cells[len(header) :])) or any(map(tidy, header[len(cells) :])):
        raise UsageError(
            f"Line {line} of {path} has {len(cells)} cells, and the table {len(header)} columns. "
            "Mend it: a value that holds the delimiter needs quotes, and a missing one needs NA."
        )
    return [*cells, *[""] * len(header)][: len(header)]


def _holds_rows(cell: str, header: list[str], delimiter: str) -> bool:
    whole_lines = cell.split("\n")[1:-1]
    like_rows = sum(line.count(delimiter) == len(header) - 1 > 0 for line in whole_lines)
    return 2 * like_rows > len(whole_lines)
