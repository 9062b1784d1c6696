"""The four data sets of TensorFlow Playground (Smilkov and Carter), with its input features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from regexp.datasets.data import Examples, Fitted
from regexp.datasets.generated import Generated

Feature = Literal["x1", "x2", "x1_squared", "x2_squared", "x1_x2", "sin_x1", "sin_x2"]
FEATURES: dict[Feature, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "x1": lambda x1, x2: x1,
    "x2": lambda x1, x2: x2,
    "x1_squared": lambda x1, x2: x1**2,
    "x2_squared": lambda x1, x2: x2**2,
    "x1_x2": lambda x1, x2: x1 * x2,
    "sin_x1": lambda x1, x2: np.sin(x1),
    "sin_x2": lambda x1, x2: np.sin(x2),
}


def polar(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], axis=1)


@dataclass(frozen=True, kw_only=True)
class Playground(Generated):
    shape: Literal["circle", "xor", "gauss", "spiral"]
    noise: Annotated[float, Field(ge=0, le=0.5)]
    features: Annotated[Sequence[Feature], Field(min_length=1)]

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        side, t = np.arange(count) % 2, generator.random(count)
        jitter = self.noise * generator.uniform(-1, 1, (count, 2))
        if self.shape == "circle":  # here and in xor, noise moves the label and not the point
            radius = np.where(side, 2.5 * t, 3.5 + 1.5 * t)
            x = polar(radius, generator.uniform(0, 2 * np.pi, count))
            return Examples(x, (np.linalg.norm(x + 5 * jitter, axis=1) < 2.5).astype(int))
        if self.shape == "xor":
            x = generator.uniform(-5, 5, (count, 2))
            x += 0.3 * np.sign(x)
            return Examples(x, ((x + 5 * jitter).prod(1) >= 0).astype(int))
        if self.shape == "gauss":
            spread = np.sqrt(0.5 + 7 * self.noise) * generator.standard_normal((count, 2))
            return Examples((4 * side - 2)[:, None] + spread, side)
        return Examples(polar(5 * t, 3.5 * np.pi * t + np.pi * (1 - side)) + jitter, side)

    def fit(self, train: Examples) -> Fitted:
        return {"features": list(self.features)}

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        return np.stack([FEATURES[name](*x.T) for name in self.features], axis=1, dtype=np.float32)
