"""Decide which columns a model should see, and whether as numbers or as categories."""

from collections.abc import Collection, Sequence

import numpy as np

from regexp.datasets.tables.columns import Column
from regexp.datasets.tables.dates import holds_dates
from regexp.datasets.tables.encoding import MAX_CATEGORIES
from regexp.datasets.tables.indexes import ID_NAME, MADE_UP_NAME, is_id, leading_index
from regexp.errors import UsageError

MAX_NOTES = 20


def choose_features(
    columns: Sequence[Column], categorical: Collection[str], kept: Collection[str], source: str
) -> tuple[dict[str, bool], list[str]]:
    """Returns whether each useful column is numeric, and notes on the choices made."""
    numeric, left_out, doubts, gaps = {}, [], [], []
    index = {column.name for column in leading_index(columns)}
    for column in columns:
        if column.name in categorical:
            numeric[column.name] = False
        elif reason := _why_left_out(column, column.name in index, column.name in kept):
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


def _why_left_out(column: Column, is_index: bool, is_kept: bool) -> str | None:
    if is_kept and column.is_numeric:
        return None
    if is_index and column.is_numeric and not MADE_UP_NAME.fullmatch(column.name):
        return f"it is a saved index; if it is a feature, add {column.named_in('keep')}"
    return "it is a saved index" if is_index else _why_useless(column)


def _why_useless(column: Column) -> str | None:
    if column.missing.all():
        return "it is empty"
    if column.is_numeric:
        numbers = column.either_reading
        if len(numbers) == len(column.text) and numbers.min() == numbers.max():
            return "it is constant"
        return "it is an id" if is_id(column) else None
    cells = column.text[~column.missing]
    distinct = len(set(cells))
    if distinct == 1 and len(cells) == len(column.text):
        return "it is constant"
    if holds_dates(column):
        return "it holds dates; give a number, such as an age, instead"
    if distinct > max(20, len(cells) / 2) or distinct == len(column.text):
        if ID_NAME.fullmatch(column.name):
            return "it is an id"
        words = column.cite(column.is_word) if column.is_word.any() else "It has many spellings"
        return f"it is an id or free text. {words}; to use numbers, leave only them in the cells"
    return None


def _number_doubts(column: Column) -> list[str]:
    name, numbers, as_codes = column.name, column.either_reading, column.named_in("categorical")
    if len(numbers) > 2 and (np.diff(np.sort(numbers)) == 1).all():
        return [f"'{name}' counts up by one; if it is an id, add {column.named_in('drop')}."]
    if column.unit:
        return [f"'{name}' is taken as a quantity in {column.unit}; if not, add {as_codes}."]
    if ID_NAME.fullmatch(name) or column.is_zero_padded.any():
        return [f"'{name}' is taken as a quantity; for codes, add {as_codes}."]
    return []


def _text_doubts(column: Column) -> list[str]:
    if column.is_number.any() and column.is_word.any() and not column.is_nominal:
        mixed = f"{column.cite(column.is_word)}, so the numbers there are taken as categories."
        return [mixed, *column.doubts()]
    if (count := len(column.spellings)) > MAX_CATEGORIES:
        kept = f"The model is told only of the {MAX_CATEGORIES} commonest."
        return [f"'{column.name}' has {count:,} different values. {kept}", *column.doubts()]
    return column.doubts()
