"""Other kinds of model, as references: a constant guess, a linear model and gradient boosting."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regexp.analysis.evaluation import BOOSTING, GUESS, LINEAR
from regexp.analysis.metrics import METRICS
from regexp.datasets.data import Data
from regexp.tuning.scoring import Scorer, in_users_units
from regexp.tuning.splits import Split
from regexp.tuning.trials import Folds, HeldOut

PENALTIES = tuple(10.0**power for power in (3, 2.5, 2, 1.5, 1, 0.5, 0, -1, -2, -3))
MAX_TREES, MAX_CLASSES, MAX_FEATURES = 500, 20, 2000

Reference = Callable[[Data, Sequence[Split]], np.ndarray]
"""Tunes a model on the splits, fits it to the data's training rows, and predicts its test rows."""


@dataclass
class References:
    folds: Folds
    scorer: Scorer
    metric: str

    def __post_init__(self) -> None:
        self._linear_predictions: dict[tuple[HeldOut, float], np.ndarray] = {}

    def suited_to(self, data: Data) -> dict[str, Reference]:
        """Leaves out all but the guess for images, sequences and very wide or many-class tables."""
        if "image_shape" in data.fitted:  # Trees are slow and poor on a backbone's features.
            return ({LINEAR: self.linear} if data.classes else {}) | {GUESS: self.guess}
        is_table = len(data.input_shape) == 1 and data.input_shape[0] <= MAX_FEATURES
        if not is_table or data.outputs > (MAX_CLASSES if data.classes else 1):
            return {GUESS: self.guess}
        return {LINEAR: self.linear, BOOSTING: self.boosting, GUESS: self.guess}

    def guess(self, data: Data, splits: Sequence[Split]) -> np.ndarray:
        """Predicts the classes' shares of the training rows, or the mean target."""
        if self.scorer.class_weights is None:
            constant = in_users_units(data.train.y.mean(0), data)
        else:
            counts = np.bincount(data.train.y, minlength=data.outputs) + 0.5
            constant = counts * self.scorer.class_weights / (counts @ self.scorer.class_weights)
        return np.broadcast_to(constant, (len(data.test), len(constant)))

    def linear(self, data: Data, splits: Sequence[Split]) -> np.ndarray:
        """Fits logistic or ridge regression, with the penalty that validates best."""
        from sklearn.linear_model import LogisticRegression, Ridge

        def predictions(data: Data, penalty: float) -> np.ndarray:
            model = LogisticRegression(C=1 / penalty) if data.classes else Ridge(penalty)
            return self._predicted(model, data)

        def validation_rank(penalty: float) -> tuple[float, float]:
            parts = []
            for split in splits:
                if (key := (split.held_out, penalty)) not in self._linear_predictions:
                    self._linear_predictions[key] = predictions(self.folds.data(key[0]), penalty)
                parts.append(self._linear_predictions[key][self.folds.rows(split)])
            found = self.folds.targets(splits), np.concatenate(parts)
            score = METRICS[self.metric].sign * self.scorer.score(self.metric, *found)
            return np.nan_to_num(score, nan=np.inf), self.scorer.score("loss", *found)

        return predictions(data, min(PENALTIES, key=validation_rank))

    def boosting(self, data: Data, splits: Sequence[Split]) -> np.ndarray:
        """Fits gradient boosting, with as many trees as validate best on the first split."""
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        kind = HistGradientBoostingClassifier if data.classes else HistGradientBoostingRegressor
        inner, trees = self.folds.data(splits[0].held_out), 1
        val = inner.test[self.folds.rows(splits[0])]
        val = val[np.isin(val.y, inner.train.y)] if data.classes else val
        if len(val) and inner.train.y.min() < inner.train.y.max():
            model = kind(max_iter=MAX_TREES, early_stopping=True, random_state=0)
            self._fit(model, inner, X_val=val.x, y_val=val.y.ravel())
            trees = max(1, int(np.argmax(model.validation_score_)))
        return self._predicted(kind(max_iter=trees, early_stopping=False, random_state=0), data)

    def _fit(self, model: Any, data: Data, **arguments: np.ndarray) -> None:
        weights, y = self.scorer.class_weights, data.train.y.ravel()
        if weights is not None and weights.std():
            arguments["sample_weight"] = weights[y]
            if "y_val" in arguments:
                arguments["sample_weight_val"] = weights[arguments["y_val"]]
        with warnings.catch_warnings(action="ignore"):  # A very weak penalty may not converge.
            model.fit(_rows(data.train.x), y, **arguments)

    def _predicted(self, model: Any, data: Data) -> np.ndarray:
        if data.train.y.min() == data.train.y.max():  # An early period may have only one class.
            return self.guess(data, ())
        self._fit(model, data)
        if not data.classes:
            return in_users_units(model.predict(data.test.x).reshape(-1, 1), data)
        # A class that the training rows lack keeps the guess's small chance, so its loss is finite.
        probabilities = np.array(self.guess(data, ()))
        known = probabilities[0, model.classes_].sum()
        probabilities[:, model.classes_] = known * model.predict_proba(_rows(data.test.x))
        return probabilities


def _rows(x: np.ndarray) -> np.ndarray:
    """Of the features of several views of an image, returns those of the plain one."""
    return x[:, 0] if x.ndim == 3 else x
