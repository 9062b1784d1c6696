"""Find the columns that are the target under other labels, or in another unit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

MIN_ROWS = 20
"""In fewer rows than this, a column can agree with the target by chance."""
MIN_CORRELATION = 0.99999


def target_copies(features: Mapping[str, np.ndarray], targets: np.ndarray) -> list[str]:
    """Returns the names of such features, unless that would leave none."""
    found = [name for name, values in features.items() if _is_a_copy(values, targets)]
    return found if len(found) < len(features) else []


def _is_a_copy(values: np.ndarray, targets: np.ndarray) -> bool:
    present = values != "" if values.dtype == object else ~np.isnan(values)
    if present.sum() < max(MIN_ROWS, len(values) / 2):
        return False
    values, targets = values[present], targets[present]
    if targets.ndim == 1:
        # Numbered in the order of their first rows, two labelings of one thing are equal.
        ours, theirs = pd.factorize(values)[0], pd.factorize(targets)[0]
        return bool(ours.any() and np.array_equal(ours, theirs))
    if values.dtype == object or not (values.std() and targets.std()):
        return False
    return bool(abs(np.corrcoef(values, targets[:, 0])[0, 1]) >= MIN_CORRELATION)
