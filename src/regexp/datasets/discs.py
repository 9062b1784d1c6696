"""Two classes that fill two discs of radius 1, on opposite sides of the origin."""

from dataclasses import dataclass

import numpy as np

from regexp.datasets.data import Examples
from regexp.datasets.generated import Generated


@dataclass(frozen=True, kw_only=True)
class Discs(Generated):
    center: tuple[float, float]
    """The center of class 1. Class 0 has the opposite one."""

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        side = np.arange(count) % 2
        radius, angle = np.sqrt(generator.random(count)), generator.uniform(0, 2 * np.pi, count)
        offset = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
        return Examples(np.outer(2 * side - 1, self.center) + offset, side)
