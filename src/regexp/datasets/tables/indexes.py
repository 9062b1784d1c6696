"""Recognize the columns that only label the rows: an index that pandas or R saved, or an id.

Rows are often saved one class after another, so such a column would give the answer away.
"""

import re
from collections.abc import Sequence

import numpy as np

from regexp.datasets.tables.columns import MOSTLY, Column

MAX_LEVELS = 20
"""Whole numbers with more different values than this are not a rating."""
# These are the names that regexp, pandas, Arrow and R make up for a column that had none.
MADE_UP_NAME = re.compile(
    r"unnamed [0-9]+|Unnamed(: |\.\.)[0-9.]+|level_0|__index_level_[0-9]+__|\.\.\.[0-9]+"
    r"|(?i:row[._]?names?)"
)
ID_NAME = re.compile(r"(.*[\W_])?(?i:id|uuid)|.*[a-z](ID|Id)")
COUNTER_NAME = re.compile(
    r"(.*[\W_])?(key|no|nr|num|number)\.?|unnamed.*|#|index(_[xy])?|level_[0-9]|idx|obs|case"
    r"|row(id|num|number)?|serial|record|sample|subject|patient|participant",
    re.IGNORECASE,
)
INDEX_NAME = re.compile(r"(?i:unnamed.*|index(_[xy])?|idx)|level_[0-9]")


def leading_index(columns: Sequence[Column]) -> list[Column]:
    """Returns the columns at the left of a table that are its saved index, of any depth."""
    index: list[Column] = []
    for column in columns:
        if not _is_index(column, bool(index), others=len(columns) - len(index) - 1):
            break
        index.append(column)
    return index


def _is_index(column: Column, follows_index: bool, others: int) -> bool:
    name, numbers = column.name, column.either_reading
    if MADE_UP_NAME.fullmatch(name) or (follows_index and re.fullmatch("level_[0-9]", name)):
        return True
    if name == "index" and not column.is_numeric:
        return True
    if not column.is_number.all() or not _could_number_rows(numbers):
        return False
    if name == "index":
        return len(np.unique(numbers)) > MAX_LEVELS
    if others > 1 and not follows_index and _numbers_every_row(numbers):
        return True
    # R names an unnamed column X or V1, but so may a user name the only feature.
    if re.fullmatch(r"X(\.[0-9])?|V1", name) and others > 1:
        is_distinct = len(np.unique(numbers)) == len(numbers) > MAX_LEVELS
        # A sample of the rows keeps their numbers, with gaps and in any order.
        is_sample = is_distinct and numbers.max() <= 5 * len(numbers)
        return bool(is_sample or (numbers.min() <= 1 and _counts_rows(numbers)))
    return False


def is_id(column: Column) -> bool:
    """Says whether a numeric column is an id. It goes by the name, since years count up too."""
    numbers = column.either_reading
    if ID_NAME.fullmatch(column.name):
        return len(np.unique(numbers)) > len(numbers) / 2 or _counts_rows(numbers)
    if not COUNTER_NAME.fullmatch(column.name) or (numbers != numbers.round()).any():
        return False
    min_length = 2 if INDEX_NAME.fullmatch(column.name) else MAX_LEVELS
    return len(np.unique(numbers)) == len(numbers) or _counts_rows(numbers, min_length)


def _could_number_rows(numbers: np.ndarray) -> bool:
    return bool(((numbers == numbers.round()) & (numbers >= 0)).all())


def _numbers_every_row(numbers: np.ndarray) -> bool:
    """Says whether the numbers count up from 0 or 1 and, unlike a visit's, never start again."""
    return bool(numbers[0] <= 1 and (np.diff(numbers) > 0).all() and _counts_rows(numbers))


def _counts_rows(numbers: np.ndarray, min_length: int = MAX_LEVELS) -> bool:
    """Says whether the numbers count up by one, though they may skip some or start again."""
    is_long = len(np.unique(numbers)) > min_length
    return is_long and bool(np.mean(np.diff(numbers) == 1) >= MOSTLY)
