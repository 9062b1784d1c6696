"""Scores predictions against their targets, and fits the temperature that calibrates logits."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from regexp.datasets.data import Data, Examples

MIN_TEMPERATURE, MAX_TEMPERATURE = 0.2, 20.0
MIN_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Targets:
    y: np.ndarray
    """Class numbers [example], or a regression's values [example, output] in the user's units."""
    weight: np.ndarray
    fold: np.ndarray
    """Examples have the same number here if the same model predicts them."""

    @classmethod
    def plain(cls, y: np.ndarray) -> "Targets":
        return cls(y, np.ones(len(y)), np.zeros(len(y), int))

    @classmethod
    def of(cls, split: Examples, data: Data) -> "Targets":
        return cls.plain(split.y if data.classes else in_users_units(split.y, data))

    @classmethod
    def joined(cls, parts: list["Targets"]) -> "Targets":
        """Joins the targets of several folds."""
        y, weight = np.concatenate([p.y for p in parts]), np.concatenate([p.weight for p in parts])
        return cls(y, weight, np.repeat(range(len(parts)), [len(part.y) for part in parts]))

    def __getitem__(self, rows: np.ndarray) -> "Targets":
        return Targets(self.y[rows], self.weight[rows], self.fold[rows])


def in_users_units(values: np.ndarray, data: Data) -> np.ndarray:
    scale, shift = data.fitted.get("y_std", 1), data.fitted.get("y_mean", 0)
    return np.asarray(values.astype(float) * scale + shift)


@dataclass(frozen=True)
class Scorer:
    """Predictions are probabilities [example, class], or a regression's values."""

    class_weights: np.ndarray | None
    """What each class counts in the loss. A regression has None."""
    rare_class: int = 0
    scale: np.ndarray | float = 1.0
    """A regression's loss is that of the target divided by this."""
    variance: float = 1.0

    @classmethod
    def of(cls, data: Data, y: np.ndarray, is_balanced: bool) -> "Scorer":
        """Counts the classes in `y`, the targets of all rows that a search may use."""
        if not data.classes:
            scale = np.asarray(data.fitted.get("y_std", 1.0))
            return cls(None, scale=scale, variance=float(data.train.y.var(0).sum()) or 1.0)
        counts = np.bincount(y, minlength=len(data.classes))
        balanced = counts.sum() / np.count_nonzero(counts) / counts.clip(1)
        rare = np.where(counts, counts, np.inf).argmin()
        return cls(balanced if is_balanced else np.ones(len(counts)), int(rare))

    def by_example(self, metric: str, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Returns the `loss` or the `error` of each example."""
        if self.class_weights is None:
            squared = np.square((predictions - y) / self.scale).sum(1)
            return np.asarray(squared / (2 if metric == "loss" else self.variance))
        if metric == "error":
            return np.asarray(predictions.argmax(1) != y, float)
        chances = predictions[np.arange(len(y)), y].clip(MIN_PROBABILITY)
        return np.asarray(-self.class_weights[y] * np.log(chances))

    def score(self, metric: str, targets: Targets, predictions: np.ndarray) -> float:
        """Returns a metric, or NaN if these examples lack a class that it needs."""
        y, weight = targets.y, targets.weight
        if metric in ("loss", "error"):
            return float(np.average(self.by_example(metric, y, predictions), weights=weight))
        from sklearn import config_context, metrics

        with (
            warnings.catch_warnings(action="ignore"),
            config_context(skip_parameter_validation=True),
        ):
            if metric == "auc":
                # With two classes, each has the same area against the other.
                present = np.unique(y)[1:] if predictions.shape[1] == 2 else np.unique(y)
                areas = [_area(y == each, predictions[:, each], targets) for each in present]
                return float(np.nanmean(areas))
            if metric == "recall":
                pair = y == self.rare_class, predictions.argmax(1) == self.rare_class
                return float(
                    metrics.recall_score(*pair, sample_weight=weight, zero_division=np.nan)
                )
            function = {
                "balanced_accuracy": metrics.balanced_accuracy_score,
                "rmse": metrics.root_mean_squared_error,
                "mae": metrics.mean_absolute_error,
                "r2": metrics.r2_score,
            }[metric]
            chosen = predictions if self.class_weights is None else predictions.argmax(1)
            return float(function(y, chosen, sample_weight=weight))

    def calibrated(self, outputs: np.ndarray, targets: Targets) -> tuple[np.ndarray, float]:
        """Returns the predictions for a network's outputs, and the temperature that they have."""
        if self.class_weights is None:
            return outputs, np.nan
        logits, count = np.ascontiguousarray(outputs.T, float), len(outputs)
        # Labels are smoothed as in Platt's method, or rows with no mistake would ask for T = 0.
        wanted = (count * logits[targets.y, np.arange(count)] + 2 * logits.mean(0)) / (count + 2)
        weight = self.class_weights[targets.y]

        def slope(inverse: float) -> float:
            """Returns the loss's derivative by 1 / T, which only rises."""
            return float(((softmax(inverse * logits, 0) * logits).sum(0) - wanted) @ weight)

        low, high = 1 / MAX_TEMPERATURE, 1 / MIN_TEMPERATURE
        if slope(low) >= 0 or slope(high) <= 0:
            inverse = low if slope(low) >= 0 else high
        else:
            inverse = brentq(slope, low, high, rtol=1e-3)
        return softmax(inverse * logits, 0).T, float(f"{1 / inverse:.3g}")


def _area(is_positive: np.ndarray, chances: np.ndarray, targets: Targets) -> float:
    """Returns the AUC: the share of pairs of a positive and a negative that are in the right order.

    Only pairs within a fold count. Each fold has its own model, and comparing across them would
    give even a constant guess an area far from one half.
    """
    from sklearn.metrics import roc_auc_score

    positives = np.bincount(targets.fold, targets.weight * is_positive)
    negatives = np.bincount(targets.fold, targets.weight * ~is_positive)
    if not (pairs := positives @ negatives):
        return np.nan
    # One call is faster than one for each fold. With each fold lifted above the one before, the
    # number of pairs across folds that are in the right order is known, and can be taken out.
    area = roc_auc_score(is_positive, chances + 2.0 * targets.fold, sample_weight=targets.weight)
    across = positives @ (negatives.cumsum() - negatives)
    return float((area * positives.sum() * negatives.sum() - across) / pairs)
