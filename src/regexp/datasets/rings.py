"""Two noisy rings, one inside the other."""

from dataclasses import dataclass

import numpy as np

from regexp.datasets.data import Examples
from regexp.datasets.generated import Generated
from regexp.stack.fields import NonNegative


@dataclass(frozen=True, kw_only=True)
class Rings(Generated):
    noise: NonNegative

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        inner, angle = np.arange(count) % 2, generator.uniform(0, 2 * np.pi, count)
        x = (2 - inner)[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
        return Examples(x + self.noise * generator.standard_normal((count, 2)), inner)
