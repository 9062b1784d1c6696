"""Stochastic depth (Huang et al., 2016): a block gives x + Z f(x) / p, with Z ~ Bernoulli(p).

The l-th of L blocks is kept with probability p = 1 - rate · l / L. Dividing by p keeps the mean, so
testing needs no rescaling.
"""

from dataclasses import dataclass

from torch import Tensor

from regexp.errors import UsageError
from regexp.regularizers.base import Regularizer
from regexp.stack.fields import Knob, Rate, along
from regexp.stack.problem import Problem
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class StochasticDepth(Regularizer):
    rate: Rate
    """The probability of dropping the last block."""
    per_example: bool
    """Whether each example draws its own Z. The paper draws one for the batch."""

    knob = Knob("rate", 0.05, 0.5)

    def check(self, problem: Problem) -> None:
        if not problem.residual_blocks:
            raise UsageError(
                "Stochastic depth drops residual blocks, and this model has none. Choose "
                "model=preact_resnet18, or mark your own with regexp.models.layers.residual_branch."
            )

    def residual(self, branch: Tensor, depth: float, noise: Stream) -> Tensor:
        p = 1 - self.rate[:, None] * depth
        z = noise.uniform(branch.shape[1] if self.per_example else 1) < p
        return branch * along(z / p, branch).to(branch.dtype)
