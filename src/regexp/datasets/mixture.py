"""The Gaussian mixture of Hastie, Tibshirani and Friedman: ten centers a class, noise N(0, I/5)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regexp.datasets.base import Corpus, lattice
from regexp.datasets.data import Examples
from regexp.datasets.generated import Generated

VARIANCE = 1 / 5
LATTICE_STEPS = 100


def log_densities(centers: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Returns log p(x | class) up to a constant, as [point, class]. A class has ten centers."""
    squared_distance = np.square(x[:, None, None] - centers).sum(-1)
    return np.asarray(np.logaddexp.reduce(-squared_distance / (2 * VARIANCE), axis=-1))


def bayes_margin(centers: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.diff(log_densities(centers, x))[:, 0]


@dataclass(frozen=True, kw_only=True)
class Mixture(Generated):
    """Test error is an integral over a lattice, so it has no sampling error."""

    @property
    def centers(self) -> np.ndarray:
        return np.eye(2)[:, None] + np.random.default_rng(self.seed).standard_normal((2, 10, 2))

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        labels = np.arange(count) % 2
        x = self.centers[labels, generator.integers(10, size=count)]
        return Examples(x + np.sqrt(VARIANCE) * generator.standard_normal((count, 2)), labels)

    def corpus(self) -> Corpus:
        centers, reach = self.centers, 4 * np.sqrt(VARIANCE)
        low, high = centers.min((0, 1)) - reach, centers.max((0, 1)) + reach
        x = lattice(*np.linspace(low, high, LATTICE_STEPS).T)
        joint = np.exp(log_densities(centers, x))
        marginal = joint.sum(1)
        test = Examples(x, joint / marginal[:, None], marginal / marginal.sum())
        pool = super().corpus().pool
        return Corpus(pool, test, self.classes, bayes_margin=partial(bayes_margin, centers))
