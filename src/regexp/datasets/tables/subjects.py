"""Recognize a column that says whom a row is about, such as a patient's id."""

import re

import numpy as np
import pandas as pd

from regexp.datasets.tables.columns import Column
from regexp.datasets.tables.dates import holds_dates
from regexp.datasets.tables.indexes import ID_NAME
from regexp.datasets.tables.text import fold

MIN_SUBJECTS = 5
MIN_OTHER_IDS = 10
"""A column such as `region_id` that has fewer values than this is a category."""
SUBJECT_NAME = re.compile(
    r"id|name|(subj(ect)?|patient|participant|person|user|customer|client|speaker)"
    r"[\W_]*(id|no|nr|num(ber)?|code|name)?\.?",
    re.IGNORECASE,
)
NUMBERED = re.compile(r"(?P<stem>\S+)[-_/.#:](?P<counter>[a-z]{0,9}\d{1,3}|[a-z])(\.[a-z]\w{1,3})?")


def subjects_of(column: Column, by_stem: bool) -> np.ndarray:
    """Returns whom each row is about, as text. It is empty where the cell is."""
    values = column.categories(as_written=False)
    if column.is_numeric and not column.is_word.any():  # One file may write 7 and another 7.0.
        return np.array([re.sub(r"\.0+$", "", value) for value in values], object)
    if not by_stem:
        return values
    return np.array([m["stem"] if (m := NUMBERED.fullmatch(v)) else v for v in values], object)


def shares_stems(column: Column) -> bool:
    """Says whether the values are a subject's id and a counter, as in S01_1, S01_2 and S02_1."""
    cells = column.text[~column.missing]
    if column.is_numeric or holds_dates(column) or len(set(cells)) <= len(cells) / 2:
        return False
    matches = [match for cell in set(cells) if (match := NUMBERED.fullmatch(fold(cell)))]
    stems, counters = ({match[part] for match in matches} for part in ("stem", "counter"))
    # A counter starts again for each subject. An order's number after its year does not.
    are_numbered = len(matches) > 0.9 * len(set(cells)) and len(counters) <= len(matches) / 3
    return are_numbered and MIN_SUBJECTS <= len(stems) < len(matches)


def repeated_share(column: Column) -> float:
    """Returns the share of rows that repeat an earlier row's id, or 0 if the column has no ids."""
    is_subject, by_stem = SUBJECT_NAME.fullmatch(column.name), shares_stems(column)
    if not (is_subject or by_stem or ID_NAME.fullmatch(column.name)):
        return 0
    subjects = subjects_of(column, by_stem)[~column.missing]
    count = len(pd.unique(subjects))
    if count < (MIN_SUBJECTS if is_subject or by_stem else MIN_OTHER_IDS):
        return 0
    return (len(subjects) - count) / len(column.text)
