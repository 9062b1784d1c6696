"""Recognize a column of dates, and read a column as the times that put the rows in order."""

import re

import numpy as np
import pandas as pd

from regexp.datasets.tables.columns import MOSTLY, Column
from regexp.datasets.tables.text import fold
from regexp.errors import UsageError

DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d{4}-(0[1-9]|1[0-2])"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([ t].*)?"
)
YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b(.*)")


def holds_dates(column: Column) -> bool:
    cells = column.text[~column.missing][:200]
    if column.is_numeric or not len(cells):
        return False
    return bool(np.mean([bool(DATE.fullmatch(fold(cell))) for cell in cells]) >= MOSTLY)


def read_times(columns: list[Column], mark: str) -> list[np.ndarray]:
    """Reads one column of several files as numbers that grow with time. A gap becomes -inf."""
    if columns[0].is_numeric:
        return [np.nan_to_num(column.numbers(mark), nan=-np.inf) for column in columns]
    cells = np.concatenate([np.where(column.missing, "", column.text) for column in columns])
    which, spellings = pd.factorize(cells)
    readings = [each[which] for each in _readings([fold(cell) for cell in spellings])]
    in_order = [times for times in readings if (times[1:] >= times[:-1]).all()]
    orders = {np.argsort(times, kind="stable").tobytes() for times in readings}
    if len(orders) > 1 and len(in_order) != 1:
        raise UsageError(
            f"{columns[0].cite(~columns[0].missing)}, where the day or the month could be first. "
            "Write dates as in 2024-01-31, or add dataset.time=none."
        )
    parts = np.split((in_order or readings)[0], np.cumsum([len(c.text) for c in columns])[:-1])
    for column, times in zip(columns, parts, strict=True):
        if (unreadable := np.isinf(times) & ~column.missing).any():
            raise UsageError(
                f"{column.cite(unreadable)}, which is no date or number. Mend or empty that "
                "cell, or add dataset.time=none."
            )
    return parts


def _readings(cells: list[str]) -> list[np.ndarray]:
    """Returns seconds since 1970, in two ways if either the day or the month could be first."""
    matches = [YEAR_LAST.fullmatch(cell) for cell in cells]
    places = [place for place in (1, 2) if all(int(m[place]) <= 12 for m in matches if m)]
    readings = []
    for month in places if any(matches) and places else [1]:
        iso = [
            f"{_whole_year(m[3])}-{m[month]:0>2}-{m[3 - month]:0>2}{m[4]}" if m else cell
            for m, cell in zip(matches, cells, strict=True)
        ]
        dates = pd.to_datetime([s.upper() for s in iso], format="mixed", errors="coerce", utc=True)
        seconds = (dates - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()
        readings.append(np.nan_to_num(seconds, nan=-np.inf))
    return readings


def _whole_year(year: str) -> str:
    """Puts a year of two digits between 1969 and 2068, as POSIX does."""
    return year if len(year) == 4 else ("20" if year < "69" else "19") + year
