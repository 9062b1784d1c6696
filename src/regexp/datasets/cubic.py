"""y = x³ + N(0, 9) for x in [-4, 4], the usual toy for a regression's uncertainty."""

from dataclasses import dataclass

import numpy as np

from regexp.datasets.data import Examples, Fitted
from regexp.datasets.generated import Generated
from regexp.datasets.own import target_statistics


@dataclass(frozen=True, kw_only=True)
class Cubic(Generated):
    classes = ()

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        x = generator.uniform(-4, 4, (count, 1))
        return Examples(x, x**3 + 3 * generator.standard_normal((count, 1)))

    def fit(self, train: Examples) -> Fitted:
        return target_statistics(train)
