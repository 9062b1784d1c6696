"""Means over seeds, with 95% intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    mean: Any
    half_width: Any
    """NaN with fewer than two values."""
    count: int

    @property
    def low(self) -> Any:
        return self.mean - self.half_width

    @property
    def high(self) -> Any:
        return self.mean + self.half_width


def estimate(values: ArrayLike) -> Estimate:
    """Student's t interval for the mean along the first axis."""
    samples = np.asarray(values, float)
    count = len(samples)
    if count < 2:
        mean = samples[0] if count else np.full(samples.shape[1:], np.nan)[()]
        return Estimate(mean, mean * np.nan, count)
    standard_error = samples.std(0, ddof=1) / np.sqrt(count)
    return Estimate(samples.mean(0), stdtrit(count - 1, 0.975) * standard_error, count)


def estimate_on_sample(scores: np.ndarray) -> Estimate:
    """The mean of `scores` [seed, example], allowing for the draw of both seeds and examples.

    The two variances add, and their degrees of freedom combine by Welch and Satterthwaite's rule.
    """
    means = [each for each in (scores.mean(1), scores.mean(0)) if len(each) > 1]
    parts = np.array([each.var(ddof=1) / len(each) for each in means])
    if len(scores) < 2 or not parts.any():
        return Estimate(float(scores.mean()), np.nan if len(scores) < 2 else 0.0, len(scores))
    freedom = parts.sum() ** 2 / np.sum(parts**2 / [len(each) - 1 for each in means])
    return Estimate(
        float(scores.mean()), stdtrit(freedom, 0.975) * np.sqrt(parts.sum()), len(scores)
    )


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """For a share of `count` trials. Unlike the t interval it has width even at a share of 0."""
    z = 1.959964
    centre, shrink = share + z**2 / (2 * count), 1 + z**2 / count
    reach = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return (centre - reach) / shrink, (centre + reach) / shrink
