"""Recognize numbers such as -999 that stand for a missing value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Missing = Sequence[float] | Literal["auto"]

_NINES = [float("9" * digits + end) for digits in range(2, 11) for end in ("", ".9", ".99")]
CODES = np.array([*_NINES, *(-code for code in _NINES), -999.25, -32767, -32768, 65535])
MIN_SPIKE, MIN_OTHER_VALUES, MIN_STEPS, MIN_RATIO = 5, 10, 5, 1000


@dataclass(frozen=True)
class Sentinels:
    """Says which numbers in a column are missing values, in its own file and in later ones."""

    low: float = -np.inf
    high: float = np.inf
    """The range of the column's measurements. A code far outside it is a missing value."""
    missing: Sequence[float] = ()
    measured: Sequence[float] = ()
    """The codes that are known to be the one or the other, wherever they lie."""

    def mask(self, numbers: np.ndarray) -> np.ndarray:
        codes = [code for code in np.unique(numbers[np.isin(numbers, CODES)]) if self.is_far(code)]
        return np.isin(numbers, [*self.missing, *codes]) & ~np.isin(numbers, self.measured)

    def remove(self, numbers: np.ndarray) -> np.ndarray:
        return np.where(self.mask(numbers), np.nan, numbers)

    def is_far(self, code: float, widths: float = 1) -> bool:
        """Says whether `code` lies outside the range by more than `widths` times its width."""
        # A true 99 is far more common than a true 999.
        widths = 3 if abs(code) < 100 else widths
        # However large the positive values are, the negative ones may come nowhere near the code.
        if code < (1 + 2 * widths) * min(self.low, 0):
            return True
        gap = max(self.low - code, code - self.high)
        return gap > max(widths * (self.high - self.low), abs(code) / 4)

    def as_json(self, train: np.ndarray) -> dict[str, float | list[float]]:
        """Returns arguments that judge new codes by `train`, and known ones as before."""
        seen = train[~np.isnan(train)]
        low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        by_range = Sentinels(low, high)
        exceptions = {
            "missing": [c for c in self.missing if c not in CODES or not by_range.is_far(c)],
            "measured": [code for code in self.measured if by_range.is_far(code)],
        }
        return {"low": low, "high": high} | {k: codes for k, codes in exceptions.items() if codes}


def find_sentinels(numbers: np.ndarray, setting: Missing, is_target: bool) -> Sentinels:
    """Judges each code in a column by the other values there, unless `setting` lists the codes."""
    if setting != "auto":
        return Sentinels(missing=list(setting))
    missing = _unusual_codes(numbers[~np.isin(numbers, CODES) & ~np.isnan(numbers)], is_target)
    numbers = numbers[~np.isin(numbers, missing)]
    is_code = np.isin(numbers, CODES)
    others, repeats = np.unique(numbers[~is_code & ~np.isnan(numbers)], return_counts=True)
    codes, counts = np.unique(numbers[is_code], return_counts=True)
    if not len(others):
        return Sentinels(measured=codes.tolist())
    low, high, measured = float(others[0]), float(others[-1]), []
    # Among prices such as 49 and 199, a 999 is one more price.
    are_prices = bool(np.mean(np.floor(others) % 10 == 9) > 0.5)
    usual_repeats = repeats[others != 0].max(initial=1)
    for code, count in sorted(zip(codes.tolist(), counts, strict=True), key=lambda c: abs(c[0])):
        is_far = Sentinels(low, high).is_far(code, widths=1 if count > 1 else 2)
        if code < 0:
            is_missing = is_far or (code < -100 and count >= MIN_SPIKE * usual_repeats)
        else:
            is_missing = is_far and len(others) > 1 and not are_prices
        if is_missing:
            missing.append(code)
        else:
            measured.append(code)
            low, high = min(low, code), max(high, code)
    return Sentinels(low, high, missing, measured)


def _unusual_codes(numbers: np.ndarray, is_target: bool) -> list[float]:
    """Finds the codes that no list holds, such as -200 or 1e20. They recur at a column's ends."""
    values, counts = np.unique(numbers, return_counts=True)
    if len(values) <= MIN_OTHER_VALUES:
        return []
    # A long tail, as of incomes, is no code, because its largest value does not recur.
    codes = [
        float(values[end])
        for end in (0, -1)
        if counts[end] > 1 and abs(values[end]) > MIN_RATIO * np.abs(np.delete(values, end)).max()
    ]
    is_the_only_negative = values[0] < 0 <= values[1]
    if is_the_only_negative and counts[0] > 1 and values[0] % 1 == 0 and values[0] not in codes:
        step = np.median(np.diff(values[1 : MIN_OTHER_VALUES + 1]))
        # A target's code costs its rows, so it must lie farther out than a feature's.
        far = values[-1] - values[1] if is_target else MIN_STEPS * step
        is_oddly_whole = np.mean(values % 1 == 0) < 0.5
        if values[1] - values[0] > far or (is_oddly_whole and not is_target):
            codes.append(float(values[0]))
    return codes
