"""Problems that a linear model solves, for checking training against closed forms and solvers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from regexp.datasets.data import Examples
from regexp.datasets.generated import Generated
from regexp.errors import UsageError
from regexp.stack.fields import BelowOne, NonNegative


@dataclass(frozen=True, kw_only=True)
class LinearProblem(Generated):
    features: Annotated[int, Field(ge=1, le=1_000_000)]
    weights: Annotated[Sequence[float], Field(min_length=1)]
    """The first true weights; the rest are zero."""
    correlation: BelowOne

    def scored_inputs(
        self, count: int, generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draws equally correlated standard normal features, and returns their true scores too."""
        if len(self.weights) > self.features:
            raise UsageError("dataset.weights has more entries than dataset.features. Shorten it.")
        own, common = np.split(generator.standard_normal((count, self.features + 1)), [-1], axis=1)
        x = np.sqrt(1 - self.correlation) * own + np.sqrt(self.correlation) * common
        return x, x[:, : len(self.weights)] @ np.array(self.weights)


@dataclass(frozen=True, kw_only=True)
class LinearRegression(LinearProblem):
    noise: NonNegative

    classes = ()

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        x, score = self.scored_inputs(count, generator)
        return Examples(x, (score + self.noise * generator.standard_normal(count))[:, None])


@dataclass(frozen=True, kw_only=True)
class Separable(LinearProblem):
    gap: NonNegative
    """Each point is pushed this far from the true separator."""

    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        x, score = self.scored_inputs(count, generator)
        normal = np.array(self.weights) / np.linalg.norm(self.weights)
        x[:, : len(normal)] += self.gap * np.sign(score)[:, None] * normal
        return Examples(x, (score > 0).astype(int))
