"""The cubic on [-6, 6]: a control that has training points where the usual cubic has none."""

from dataclasses import dataclass

import numpy as np

from regexp.datasets.cubic import Cubic
from regexp.datasets.data import Examples


@dataclass(frozen=True, kw_only=True)
class WideCubic(Cubic):
    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        x = generator.uniform(-6, 6, (count, 1))
        return Examples(x, x**3 + 3 * generator.standard_normal((count, 1)))
