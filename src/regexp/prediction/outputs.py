"""Turns a model's outputs into classes of the user's own type, and into columns of a table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd


def typed_classes(names: Sequence[str], are_text: bool) -> np.ndarray:
    """Returns the classes as integers, booleans or floats if they all are, and else as text."""
    if not are_text and names:
        if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names):
            return np.array(names, int)
        if sorted(name.lower() for name in names) == ["false", "true"]:
            return np.array([name.lower() == "true" for name in names])
        if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?", name) for name in names):
            return np.array(names, float)
    return np.array(names, object)


def prediction_columns(outputs: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """Returns the column `prediction`, and one for the probability of each class.

    `outputs` are probabilities [row, class], or a regression's values [row, output].
    """
    values = outputs.astype(np.float32)  # The digits past these are only rounding.
    if not classes:
        names = [f"prediction_{number}" for number in range(values.shape[1])]
        return pd.DataFrame(values, columns=names if names[1:] else ["prediction"])
    table = pd.DataFrame(values, columns=[f"probability_{name}" for name in classes])
    table.insert(0, "prediction", np.array(classes, object)[outputs.argmax(1)])
    return table
