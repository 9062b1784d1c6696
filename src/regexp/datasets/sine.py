"""y = sin(πx) + noise for x in [-1, 1], with x itself or its powers as the features."""

from dataclasses import dataclass, replace

import numpy as np

from regexp.datasets.data import Data, Examples, Fitted
from regexp.datasets.generated import Generated
from regexp.stack.fields import Count, NonNegative

GRID = np.linspace(-1, 1, 101, dtype=np.float32)


@dataclass(frozen=True, kw_only=True)
class Sine(Generated):
    noise: NonNegative
    degree: Count | None
    """If given, the features are 1, x, x² and so on, and a linear model fits a polynomial."""

    classes = ()

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        x = generator.uniform(-1, 1, (count, 1))
        return Examples(x, np.sin(np.pi * x) + self.noise * generator.standard_normal((count, 1)))

    def fit(self, train: Examples) -> Fitted:
        return {"degree": self.degree}

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        powers = [1] if self.degree is None else np.arange(self.degree + 1)
        return np.power(x, powers).astype(np.float32)

    def load(self) -> Data:
        data = super().load()
        curve = {"grid": GRID, "true_curve": np.sin(np.pi * GRID)}
        curve["grid_inputs"] = self.encode(GRID[:, None], data.fitted)
        return replace(data, drawing=data.drawing | curve)
