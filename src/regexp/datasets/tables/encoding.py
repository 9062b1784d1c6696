"""Turn columns into a model's inputs, by what the training rows alone show."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

MAX_CATEGORIES = 50

Column = dict[str, Any]


def fit_columns(x: np.ndarray, names: Sequence[str], numeric: Sequence[bool]) -> list[Column]:
    columns: list[Column] = []
    for values, name, is_number in zip(x.T, names, numeric, strict=True):
        if is_number:
            values = values.astype(float)
            seen = values[~np.isnan(values)]
            mean, std = (float(seen.mean()), float(seen.std())) if len(seen) else (0.0, 0.0)
            std = std if std > 1e-12 * abs(mean) else 0.0  # a constant, but for rounding
            columns.append(
                {"name": name, "mean": mean, "std": std, "gaps": len(seen) < len(values)}
            )
        else:
            common = Counter(sorted(values)).most_common(MAX_CATEGORIES)
            columns.append({"name": name, "categories": sorted(value for value, _ in common)})
    return columns


def encode_columns(x: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    """A number is standardised; a missing one is the mean, with a flag. A category is one-hot."""
    inputs = []
    for values, column in zip(x.T, columns, strict=True):
        if "categories" in column:
            inputs += [values == category for category in column["categories"]]
            continue
        numbers = values.astype(float)
        inputs.append(np.nan_to_num((numbers - column["mean"]) / (column["std"] or np.inf)))
        if column["gaps"]:
            inputs.append(np.isnan(numbers))
    return np.stack(inputs, axis=1).astype(np.float32)


def unseen_categories(x: np.ndarray, columns: Sequence[Column]) -> list[tuple[str, str]]:
    """For each column that has any, its name and the first."""
    return [
        (column["name"], min(unseen))
        for values, column in zip(x.T, columns, strict=True)
        if "categories" in column and (unseen := set(values) - {"", *column["categories"]})
    ]
