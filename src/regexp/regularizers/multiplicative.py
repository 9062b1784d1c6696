"""The base of the dropouts: activations are multiplied by noise of mean 1."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from regexp.regularizers.base import Regularizer, Site, require_hidden_layer
from regexp.stack.fields import Knob, Rate, along
from regexp.stack.problem import Problem
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class MultiplicativeNoise(Regularizer, ABC):
    rate: Rate
    """The probability of dropping a hidden unit."""
    input_rate: Rate
    """The probability of dropping an input."""

    knob = Knob("rate", 0.05, 0.7)

    @abstractmethod
    def drop(self, x: Tensor, rate: Tensor, noise: Stream) -> Tensor:
        """Multiplies x [member, example, ...] by noise, at a rate [member]."""

    @cached_property
    def _rates(self) -> dict[str, Tensor]:
        rates = {"input": self.input_rate, "hidden": self.rate}
        return {site: rate for site, rate in rates.items() if rate.any()}

    def check(self, problem: Problem) -> None:
        if "hidden" in self._rates:
            remedy = "Choose model=mlp, or drop inputs alone: set its rate to 0 and its input_rate."
            require_hidden_layer(problem, "Dropout", remedy)

    def activation(self, x: Tensor, site: Site, noise: Stream) -> Tensor:
        return self.drop(x, self._rates[site], noise) if site in self._rates else x


def noise_variance(rate: Tensor, x: Tensor) -> Tensor:
    """Returns the variance of Z / p, for Z ~ Bernoulli(p) and p = 1 - rate, shaped for `x`."""
    return along(rate / (1 - rate), x).to(x.dtype)
