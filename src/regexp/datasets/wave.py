"""A regression whose true function is known: y = sin(πx) + noise, for x in [-1, 1]."""

from dataclasses import dataclass, replace

import numpy as np

from regexp.datasets.data import Data, Examples
from regexp.datasets.generated import Generated
from regexp.stack.fields import NonNegative

CURVE_POINTS = 80


def true_function(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(np.pi * x))


@dataclass(frozen=True, kw_only=True)
class Wave(Generated):
    noise: NonNegative
    """The standard deviation of the Gaussian noise on y."""

    classes = ()

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        """Draws a point from each of `count` equal intervals, which leaves no wide gap in x."""
        x = 2 * (np.arange(count)[:, None] + generator.random((count, 1))) / count - 1
        return Examples(x, true_function(x) + self.noise * generator.standard_normal((count, 1)))

    def load(self) -> Data:
        data, x = super().load(), (2 * np.arange(CURVE_POINTS) + 1) / CURVE_POINTS - 1
        curve = {"curve_inputs": x, "true_curve": true_function(x)}
        return replace(data, drawing=data.drawing | curve)
