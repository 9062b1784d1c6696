"""Tell a row of names from a row of values, and name the columns of a file that has no header."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from regexp.datasets.tables.text import fold
from regexp.datasets.tables.values import GAPS_AMONG_NUMBERS, MISSING

Header = bool | Literal["auto"]

NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*(e[-+]?[0-9]+)?")


def numbered_names(count: int) -> list[str]:
    """Names columns V1, V2 and so on, as R does."""
    return [f"V{number}" for number in range(1, count + 1)]


def position_of(name: str, count: int) -> int | None:
    """Returns the index that a column's number stands for: 1 is the first, and -1 the last."""
    if not re.fullmatch("-?[1-9][0-9]*", name) or abs(number := int(name)) > count:
        return None
    return number - 1 if number > 0 else count + number


def holds_values(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Says whether the row `first` is like the rows below it, and so is no header."""
    alike = [[fold(cell) for cell in row] for row in below if len(row) == len(first)]
    if not alike:
        return False
    columns = list(zip(map(fold, first), zip(*alike, strict=True), strict=True))
    over_numbers = [top for top, cells in columns if _are_numbers(cells)]
    if not all(NUMBER.fullmatch(top) or _is_gap(top) for top in over_numbers):
        return False
    mostly_recurs = 2 * sum(top in cells for top, cells in columns) > len(columns)
    # The default header of pandas counts 0, 1, 2, and a header of days or years counts too.
    numbers = [int(top) for top, _ in columns if top.isdecimal()]
    counts_up = len(numbers) >= max(2, len(first) - 1) and all(
        after == before + 1 for before, after in pairwise(numbers)
    )
    return mostly_recurs or (any(over_numbers) and not counts_up)


def _is_gap(cell: str) -> bool:
    return cell in MISSING or cell in GAPS_AMONG_NUMBERS


def _are_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not _is_gap(cell)]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in filled) > len(filled)
