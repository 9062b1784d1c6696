"""Means over seeds, with 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

LEVEL, Z = 0.95, 1.959964


@dataclass(frozen=True)
class Estimate:
    mean: Any
    half_width: Any
    """It is NaN with fewer than two values."""
    count: int

    @property
    def low(self) -> Any:
        return self.mean - self.half_width

    @property
    def high(self) -> Any:
        return self.mean + self.half_width


def estimate(values: ArrayLike, level: float = LEVEL) -> Estimate:
    """Returns Student's t interval for the mean along the first axis."""
    samples = np.asarray(values, float)
    count = len(samples)
    if count < 2:
        mean = samples[0] if count else np.full(samples.shape[1:], np.nan)[()]
        return Estimate(mean, mean * np.nan, count)
    standard_error = samples.std(0, ddof=1) / np.sqrt(count)
    return Estimate(samples.mean(0), stdtrit(count - 1, (1 + level) / 2) * standard_error, count)


def estimate_on_sample(scores: np.ndarray, level: float = LEVEL) -> Estimate:
    """Returns the mean of `scores` [seed, example], allowing for the draw of seeds and of examples.

    A column may also be a block of examples. This is a two-way analysis of variance with random
    effects, whose degrees of freedom follow Satterthwaite's rule.
    """
    seeds, examples = scores.shape
    if seeds < 2 or examples < 2:
        return estimate(scores.mean(1), level)
    by_seed, by_example, mean = scores.mean(1), scores.mean(0), float(scores.mean())
    freedoms = np.array([seeds - 1, examples - 1, (seeds - 1) * (examples - 1)])
    residuals = scores - by_seed[:, None] - by_example + mean
    of_seeds, of_examples = by_seed.var(ddof=1) / seeds, by_example.var(ddof=1) / examples
    # The noise that belongs to one seed on one example is in both variances, and counts only once.
    in_both = np.square(residuals).sum() / freedoms[2] / scores.size
    if of_examples <= in_both:
        return estimate(by_seed, level)
    variance = of_seeds + of_examples - in_both
    shares = np.array([of_seeds, of_examples, in_both]) / variance
    freedom = max(1 / np.sum(shares**2 / freedoms), freedoms.min())
    return Estimate(mean, stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance), seeds)


def estimate_on_folds(scores: np.ndarray, folds: Sequence[int]) -> Estimate:
    """Returns the mean of `scores` [seed, block], where the blocks were tested in these folds.

    The blocks of one fold share a tuned model, whose luck shows only between the folds. So the
    interval is never narrower than the spread of the folds suggests.
    """
    found = estimate_on_sample(scores) if len(scores) > 1 else estimate(scores[0])
    if len(set(folds)) < 2:
        return found
    which = np.unique(folds, return_inverse=True)[1]
    sums = np.bincount(which, scores.mean(0) - found.mean)
    standard_error = np.sqrt(len(sums) * sums.var(ddof=1)) / len(folds)
    return replace(found, half_width=max(found.half_width, Z * standard_error))


def estimate_ratio(
    above: np.ndarray, below: np.ndarray, level: float = LEVEL
) -> tuple[float, float, float]:
    """Returns the ratio of two means of scores [seed, example], and Fieller's interval for it.

    The interval holds each r for which `above - r * below` may have a mean of zero. It has no
    ends unless the mean of `below` is clearly positive.
    """
    from scipy.optimize import brentq

    ratio = float(above.mean() / below.mean()) if below.mean() else np.nan
    if not estimate_on_sample(below, level).low > 0:
        return ratio, -np.inf, np.inf

    def excess(angle: float) -> float:  # With r = tan(angle), the search has a finite range.
        found = estimate_on_sample(np.cos(angle) * above - np.sin(angle) * below, level)
        return float(abs(found.mean) - found.half_width)

    middle = np.arctan(ratio)
    if excess(middle) >= 0:  # Every seed has the same ratio.
        return ratio, ratio, ratio
    low, high = (np.tan(brentq(excess, middle, end)) for end in (-np.pi / 2, np.pi / 2))
    return ratio, float(low), float(high)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Returns the interval for a share of `count` trials, which has width even at a share of 0."""
    center, shrink = share + Z**2 / (2 * count), 1 + Z**2 / count
    reach = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2))
    return (center - reach) / shrink, (center + reach) / shrink
