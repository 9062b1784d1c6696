"""Tell a row of names from a row of values, and name the columns of a file that has no header."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from regexp.datasets.tables.text import fold
from regexp.datasets.tables.values import GAPS_AMONG_NUMBERS, read_values

Header = bool | Literal["auto"]

MAX_RUN_BY_CHANCE = 3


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
    rows = [row for row in (first, *below) if len(row) == len(first)]
    text = np.array([[fold(cell) for cell in row] for row in rows], object)
    missing, by_point, by_comma = read_values(text)
    is_number = ~np.isnan(np.fmin(by_point, by_comma))
    is_word = ~is_number & ~missing & ~np.isin(text, list(GAPS_AMONG_NUMBERS))
    is_numeric = is_number[1:].sum(0) > is_word[1:].sum(0)
    if (is_word[0] & is_numeric).any():
        return False
    mostly_recurs = bool((text[1:] == text[0]).any(0).mean() > 0.5)
    # The default header of pandas counts 0, 1, 2, and a header of days or years counts too.
    numbers = by_point[0, is_number[0]]
    if len(numbers) >= max(2, len(first) - 1) and (np.diff(numbers) == 1).all():
        return mostly_recurs and len(numbers) <= MAX_RUN_BY_CHANCE
    return mostly_recurs or bool((is_number[0] & is_numeric).any())
