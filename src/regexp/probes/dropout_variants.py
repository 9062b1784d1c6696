"""Common misreadings of dropout, so that the probe `inference` can measure what each one costs.

regexp's dropout is inverted: training divides by the keep probability p = 1 - rate.
"""

from dataclasses import dataclass

from torch import Tensor

from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.fields import along
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class Unscaled(MultiplicativeNoise):
    """Keeps every unit at the size that it has when it survives, as if weights were not scaled."""

    def drop(self, x: Tensor, rate: Tensor, noise: Stream) -> Tensor:
        return x / along(1 - rate, x)


@dataclass(frozen=True, kw_only=True)
class ScaledTwice(MultiplicativeNoise):
    """Scales the weights by p, although inverted dropout has done so already."""

    def drop(self, x: Tensor, rate: Tensor, noise: Stream) -> Tensor:
        return x * along(1 - rate, x)


@dataclass(frozen=True, kw_only=True)
class SwappedRates(MultiplicativeNoise):
    """Keeps a unit with the probability with which it should be dropped."""

    def drop(self, x: Tensor, rate: Tensor, noise: Stream) -> Tensor:
        return x * noise.bernoulli_like(x, rate) / along(1 - rate, x)


@dataclass(frozen=True, kw_only=True)
class MaskPerBatch(MultiplicativeNoise):
    """Gives all examples of a batch the same mask."""

    def drop(self, x: Tensor, rate: Tensor, noise: Stream) -> Tensor:
        return x * noise.bernoulli_like(x[:, :1], 1 - rate) / along(1 - rate, x)
