"""Turn columns into a model's inputs, by what the training rows alone show."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

MAX_CATEGORIES = 50

Column = dict[str, Any]


def fit_columns(
    x: np.ndarray, names: Sequence[str], numeric: Sequence[bool], standardize: bool = True
) -> list[Column]:
    """Returns, as JSON, each numeric column's statistics and each other column's categories."""
    columns: list[Column] = []
    for values, name, is_number in zip(x.T, names, numeric, strict=True):
        if is_number:
            values = values.astype(float)
            seen = values[~np.isnan(values)]
            mean, std = (float(seen.mean()), float(seen.std())) if len(seen) else (0.0, 0.0)
            # Rounding gives a constant column a tiny deviation, which must not be magnified.
            std = std if std > 1e-12 * abs(mean) else 0.0
            column = {"name": name, "mean": mean, "std": std, "gaps": len(seen) < len(values)}
            columns.append(column if standardize else column | {"standardize": False})
        else:
            common = Counter(sorted(values)).most_common(MAX_CATEGORIES)
            columns.append({"name": name, "categories": sorted(value for value, _ in common)})
    return columns


def encode_columns(x: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    """Returns the inputs. A missing number becomes the mean and a flag. A category is one-hot."""
    inputs = []
    for values, column in zip(x.T, columns, strict=True):
        if "categories" in column:
            inputs += [values == category for category in column["categories"]]
            continue
        numbers = values.astype(float)
        filled = np.where(np.isnan(numbers), column["mean"], numbers)
        if column.get("standardize", True):
            filled = np.nan_to_num((filled - column["mean"]) / (column["std"] or np.inf))
        inputs.append(filled)
        if column["gaps"]:
            inputs.append(np.isnan(numbers))
    return np.stack(inputs, axis=1).astype(np.float32)


def unseen_categories(x: np.ndarray, columns: Sequence[Column]) -> list[tuple[str, str]]:
    """Returns the name of each column with categories that the model lacks, and one of them."""
    return [
        (column["name"], min(unseen))
        for values, column in zip(x.T, columns, strict=True)
        if "categories" in column and (unseen := set(values) - {"", *column["categories"]})
    ]
