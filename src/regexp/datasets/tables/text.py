"""Decide which spellings of a name or a value count as the same."""

import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow
import pyarrow.compute

TYPED_POINT = "\u2396"
"""The point of a number stored as a number, which no decimal convention may reinterpret."""

_INVISIBLE = str.maketrans(TYPED_POINT, ".", "\0\x1a\u00ad\u200b\ufeff")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_AS_ON_A_KEYBOARD = _FULL_WIDTH | str.maketrans("‘’“”–—−", "''\"\"---")


def spelled(value: object) -> str:
    """Writes a typed value, as a workbook or a DataFrame holds it, as a cell of text."""
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating | Decimal):
        return str(value).removesuffix(".0").replace(".", TYPED_POINT)
    return str(value, "utf-8", "replace") if isinstance(value, bytes) else str(value)


def spelled_floats(values: np.ndarray) -> np.ndarray:
    """Does what `spelled` does, for a whole column and many times faster."""
    text = pyarrow.array(values).cast(pyarrow.string())
    text = pyarrow.compute.replace_substring(text, ".", TYPED_POINT).to_numpy(zero_copy_only=False)
    # Arrow starts to write exponents at other sizes than Python does.
    is_unusual = (values != 0) & ~((abs(values) >= 1e-3) & (abs(values) < 1e6))
    text[is_unusual] = [spelled(value) for value in values[is_unusual]]
    return np.asarray(text)


def tidy(text: str) -> str:
    """Removes what a reader cannot see: invisible characters and surplus spaces."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def fold(text: str) -> str:
    """Returns a key that is the same for any letter case and typography."""
    return tidy(text).translate(_AS_ON_A_KEYBOARD).casefold()
