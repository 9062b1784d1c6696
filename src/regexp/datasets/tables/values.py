"""Read text cells as numbers, with a decimal point and with a decimal comma."""

import re

import numpy as np
import pandas as pd

from regexp.datasets.tables.text import TYPED_POINT, fold

BLOCK = 500_000
STRING = pd.StringDtype("pyarrow")
MISSING = ["", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "?", "-", "--", ".", r"\n"]
GAPS_AMONG_NUMBERS = {
    *("none", "missing", "unknown", "(null)", "?.", "#div/0!", "#num!", "#value!", "#ref!")
} | {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "nan")}
"""These are missing values in a column of numbers. Among words, None is a value like Mild."""
SYMBOLS = "%$€£¥ "
PLAIN = rf"-?[0-9.,{TYPED_POINT}]*(e[+-]?[0-9]+)?"
SPACED = re.compile(r"[0-9]{1,3}([ '][0-9]{3})+([.,][0-9]*)?")
WITH_UNIT = re.compile(r"-?[0-9][0-9.,]*(?P<unit>(\s|[^\W\d]|°)[^\d\s.,-]{1,8})")
# T separates thousands (or lakhs, as in 1,23,456), and D is the decimal mark.
_WHOLE = "[0-9]+|[1-9][0-9]{0,2}([T][0-9]{3})+|[1-9][0-9]?([T][0-9]{2})+[T][0-9]{3}"
_NUMBER = f"-?(({_WHOLE})([D][0-9]*)?|[D][0-9]+)(e[+-]?[0-9]+)?"


def read_values(text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns whether each cell is missing, and its number by either decimal mark, or NaN.

    It goes by blocks of cells, since a call into pandas for each column is slow on a wide table.
    """
    blocks = map(_read_block, np.array_split(text.ravel(), text.size // BLOCK + 1))
    missing, by_point, by_comma = (
        np.concatenate(parts).reshape(text.shape) for parts in zip(*blocks, strict=True)
    )
    return missing, by_point, by_comma


def shared_unit(cells: np.ndarray) -> str:
    """Returns the unit that follows a number in every cell, as in 5 mg, or else an empty string."""
    found = len(cells) and WITH_UNIT.fullmatch(cells[0].strip())
    unit = found["unit"].strip() if found else ""
    others = (WITH_UNIT.fullmatch(cell.strip()) for cell in cells)
    return unit if unit and all(each and each["unit"].strip() == unit for each in others) else ""


def _read_block(text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cells = pd.Series(text, dtype=STRING)
    missing = cells.isin(MISSING).to_numpy(bool, copy=True)
    dressed = ~cells.str.fullmatch(PLAIN).to_numpy(bool)
    which, spellings = pd.factorize(cells[dressed])
    folded = [fold(spelling) for spelling in spellings.tolist()]
    missing[dressed] = pd.Index(folded).isin(MISSING)[which]
    cells[dressed] = pd.array([_bare(each) for each in folded], STRING).take(which)
    return missing, _numbers(cells, ".", ","), _numbers(cells, ",", ".")


def _bare(text: str) -> str:
    """Removes currency, and spaces between thousands. Accountants write -5 as (5) or 5-."""
    text, sign = text.strip(SYMBOLS), ""
    if text.startswith("(") and text.endswith(")"):
        text, sign = text[1:-1], "-"
    elif text.startswith("-"):
        text, sign = text[1:], "-"
    elif text.endswith("-"):
        text, sign = text[:-1], "-"
    text = text.removeprefix("+").strip(SYMBOLS)
    return sign + (re.sub("[ ']", "", text) if SPACED.fullmatch(text) else text)


def _numbers(cells: "pd.Series[str]", mark: str, thousands: str) -> np.ndarray:
    pattern = _NUMBER.replace("D", mark + TYPED_POINT).replace("T", thousands)
    readable = cells.str.fullmatch(pattern).to_numpy(bool)
    plain = cells[readable].str.replace(thousands, "").str.replace(mark, ".")
    numbers = np.full(len(cells), np.nan)
    numbers[readable] = plain.str.replace(TYPED_POINT, ".").astype("float64[pyarrow]")
    return np.where(np.isfinite(numbers), numbers, np.nan)
