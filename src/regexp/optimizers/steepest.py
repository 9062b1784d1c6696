"""Normalized steepest descent: the step of p-norm `lr` that lowers the loss fastest.

Its direction is that of the lecture's proximal problem, min ⟨g, d⟩ + λ‖d‖ₚᵖ, which is solved by
d ∝ -sign(g) |g|^(1/(p-1)). Only for p = 2 is that the direction of mirror descent.

The size of g plays no part, so it keeps moving where the loss and λ are both tiny. For the same
reason it settles only if the schedule takes the learning rate to zero.
"""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from regexp.errors import UsageError
from regexp.optimizers.base import GradientOptimizer
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem
from regexp.stack.streams import Number


@dataclass(frozen=True, kw_only=True)
class SteepestDescent(GradientOptimizer):
    p: Annotated[float, Field(gt=1, le=20)]

    full_batch = True  # The mean of normalized gradients does not point along their mean.

    def check(self, problem: Problem) -> None:
        if problem.not_smooth:
            raise UsageError(
                f"Steepest descent needs the exact gradient of the whole objective, which rules "
                f"out {problem.not_smooth[0]}. Add optimizer=adam optimizer.lr=0.01."
            )

    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        # Scaling by the largest entry first keeps the power from underflowing.
        tiny = torch.finfo(g.dtype).tiny
        size = (g.abs() / g.abs().amax(1, keepdim=True).clamp_min(tiny)) ** (1 / (self.p - 1))
        direction = g.sign() * size / size.norm(self.p, dim=1, keepdim=True).clamp_min(tiny)
        parameters.flat.sub_(self.learning_rate(schedule)[:, None] * direction)
