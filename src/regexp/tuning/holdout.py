"""Keep one test set from the start of a comparison to its end, so that tuning never sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regexp.datasets.data import Data
from regexp.errors import RegexpError
from regexp.stack.components import Settings

SPLIT_KEYS = {"val_size", "folds", "fold", "withhold_test"}
"""The settings of the data that a comparison varies itself. None of them moves a test row."""


def moving_settings(spec: Settings, others: Sequence[Settings]) -> dict[str, Any]:
    """Returns the settings of `spec`'s data that differ in any of `others`, by their full keys."""
    return {
        f"dataset.{key}": value
        for key, value in spec["dataset"].items()
        if key not in SPLIT_KEYS and any(other["dataset"][key] != value for other in others)
    }


def check_same_test_set(first: Data, final: Data) -> None:
    """Raises if the final runs would test on other rows than the search left aside.

    It compares the targets, since the inputs are encoded by what the training rows hold.
    """
    before, after = _test_targets(first), _test_targets(final)
    tolerance = 1e-3 * np.asarray(first.fitted.get("y_std", 1))
    if before.shape != after.shape or (np.abs(before - after) > tolerance).any():
        raise RegexpError(
            "The test set has changed since the search began, so tuning may have seen its rows. If "
            "the data's files were edited, repeat the command. A data set of your own must choose "
            "its test rows by its `seed` alone."
        )


def _test_targets(data: Data) -> np.ndarray:
    scaled = data.test.y.astype(np.float64)
    return np.asarray(scaled * data.fitted.get("y_std", 1) + data.fitted.get("y_mean", 0))
