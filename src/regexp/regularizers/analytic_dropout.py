"""Analytic dropout, or AP2 (Shekhovtsov and Flach, 2019): the expectation over masks, in one pass.

Each activation is a mean m and a variance v. Dropout with keep probability p leaves m as it is and
makes v' = v / p + m² (1 - p) / p. `regexp.stack.moments` has the rules for the other layers.
"""

from dataclasses import dataclass
from typing import Any, Literal

from torch import Tensor

from regexp.regularizers.base import Regularizer
from regexp.regularizers.multiplicative import MultiplicativeNoise, noise_variance
from regexp.stack.moments import Moments, multiplied_by_noise
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class AnalyticDropout(MultiplicativeNoise):
    """A network trained with AP2 learns scores that are to be divided by their deviation.

    Weight scaling leaves out that division, which makes the network overconfident.
    """

    evaluation: Literal["analytic", "scaling"] = "scaling"
    """The YAML file says `analytic`. Runs stored without this key were evaluated by scaling."""

    def for_evaluation(self) -> Regularizer | None:
        if self.evaluation == "scaling":
            return None
        return _ExpectedOutput(rate=self.rate, input_rate=self.input_rate)

    def drop(self, x: Tensor, rate: Tensor, noise: Stream) -> Any:
        return multiplied_by_noise(x, noise_variance(rate, x))

    def output(self, outputs: Tensor | Moments, classifies: bool, noise: Stream) -> Tensor:
        if not isinstance(outputs, Moments):
            return outputs
        return outputs.logits() if classifies else outputs.sample(noise.normal_like)


@dataclass(frozen=True, kw_only=True)
class _ExpectedOutput(AnalyticDropout):
    """Predicts a regression's mean, where training draws from the normal around it."""

    def output(self, outputs: Tensor | Moments, classifies: bool, noise: Stream) -> Tensor:
        if isinstance(outputs, Moments) and not classifies:
            return outputs.m
        return super().output(outputs, classifies, noise)
