"""Decide which columns a model should see, and whether as numbers or as categories."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from regexp.datasets.tables.columns import MOSTLY, Column
from regexp.datasets.tables.text import fold
from regexp.errors import UsageError

MAX_NOTES = 20
ID_NAME = re.compile(r"(.*[\W_])?(?i:id|uuid)|.*[a-z](ID|Id)")
COUNTER_NAME = re.compile(
    r"(.*[\W_])?(key|no|nr|number)\.?|unnamed.*|#|index|idx|row|obs|case|record|sample|subject"
    r"|patient|participant",
    re.IGNORECASE,
)
DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([ t].*)?"
)


def choose_features(
    columns: Sequence[Column], categorical: Collection[str], source: str
) -> tuple[dict[str, bool], list[str]]:
    """Whether each useful column is numeric, and notes on what the user may want otherwise."""
    numeric, left_out, doubts, gaps = {}, [], [], []
    for column in columns:
        if column.name in categorical:
            numeric[column.name] = False
        elif reason := _why_useless(column):
            left_out.append(f"Left out the column '{column.name}': {reason}.")
        else:
            numeric[column.name] = column.is_numeric
            doubts += _number_doubts(column) if column.is_numeric else _text_doubts(column)
            if count := (~column.is_number if column.is_numeric else column.missing).sum():
                gaps.append(
                    f"'{column.name}' lacks {count:,} of its values; the model is told which."
                )
    notes = [*left_out, *doubts, *gaps]
    if more := notes[MAX_NOTES:]:
        notes[MAX_NOTES:] = [f"There are {len(more):,} more notes like these on other columns."]
    if not numeric:
        raise UsageError(" ".join([f"{source} has no column to predict from.", *notes]))
    return numeric, notes


def _why_useless(column: Column) -> str | None:
    if column.missing.all():
        return "it is empty"
    if column.is_numeric:
        numbers = _either_reading(column)
        if len(numbers) == len(column.text) and numbers.min() == numbers.max():
            return "it is constant"
        return "it is an id" if _is_id(column.name, numbers) else None
    cells = column.text[~column.missing]
    distinct = len(set(cells))
    if distinct == 1 and len(cells) == len(column.text):
        return "it is constant"
    if np.mean([bool(DATE.fullmatch(fold(cell))) for cell in cells[:200]]) >= MOSTLY:
        return "it holds dates; give a number, such as an age, instead"
    if distinct > max(20, len(cells) / 2) or distinct == len(column.text):
        if ID_NAME.fullmatch(column.name):
            return "it is an id"
        words = column.cite(column.is_word) if column.is_word.any() else "It has many spellings"
        return f"it is an id or free text. {words}; to use numbers, leave only them in the cells"
    return None


def _either_reading(column: Column) -> np.ndarray:
    """Good enough to tell values apart before the decimal mark is known."""
    return np.asarray(np.fmin(column.by_point, column.by_comma)[column.is_number])


def _is_id(name: str, numbers: np.ndarray) -> bool:
    """By its name, since years or doses may be as distinct and consecutive as any id."""
    if ID_NAME.fullmatch(name):
        return len(np.unique(numbers)) > len(numbers) / 2
    is_whole = bool((numbers == numbers.round()).all())
    is_named = bool(COUNTER_NAME.fullmatch(name))
    return is_named and is_whole and len(np.unique(numbers)) == len(numbers)


def _number_doubts(column: Column) -> list[str]:
    name, numbers = column.name, _either_reading(column)
    if len(numbers) > 2 and (np.diff(np.sort(numbers)) == 1).all():
        return [f"'{name}' counts up by one; if it is an id, add dataset.drop=[{name}]."]
    if column.unit:
        mend = f"if not, add dataset.categorical=[{name}]"
        return [f"'{name}' is taken as a quantity in {column.unit}; {mend}."]
    if ID_NAME.fullmatch(name) or column.is_zero_padded.any():
        return [f"'{name}' is taken as a quantity; for codes, add dataset.categorical=[{name}]."]
    return []


def _text_doubts(column: Column) -> list[str]:
    if column.is_number.any():
        mixed = f"{column.cite(column.is_word)}, so the numbers there are taken as categories."
        return [mixed, *column.doubts()]
    return column.doubts()
