"""The wave with the features 1, x, x² and so on, on which a linear model fits a polynomial."""

from dataclasses import dataclass, replace

import numpy as np

from regexp.datasets.data import Data, Examples, Fitted
from regexp.datasets.wave import Wave
from regexp.stack.fields import Count


@dataclass(frozen=True, kw_only=True)
class Polynomial(Wave):
    degree: Count

    def fit(self, train: Examples) -> Fitted:
        return {"degree": self.degree}

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        return np.asarray(x ** np.arange(self.degree + 1), np.float32)

    def load(self) -> Data:
        data = super().load()
        features = self.encode(data.drawing["curve_inputs"][:, None], data.fitted)
        return replace(data, drawing=data.drawing | {"curve_features": features})
