"""Mirror descent with the potential ψ(w) = Σ|w|^q (Azizan et al., 2019).

z = ∇ψ(w) = q |w|^(q-1) sign(w) takes the gradient step, and w is read back from it.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from torch import Tensor

from regexp.optimizers.base import GradientOptimizer
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.streams import Number


@dataclass(frozen=True, kw_only=True)
class MirrorDescent(GradientOptimizer):
    q: Annotated[float, Field(gt=1, le=20)]

    needs_float64 = True  # |w|⁹ underflows in float32

    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        q, w = self.q, parameters.flat.double()
        z = (q * w.abs() ** (q - 1)).copysign(w) - self.learning_rate(schedule)[:, None] * g
        parameters.flat.copy_(((z.abs() / q) ** (1 / (q - 1))).copysign(z))

    def step_sizes(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        """Returns lr / ψ''(w), with w kept off zero, where ψ'' is 0 or infinite."""
        curvature = self.q * (self.q - 1) * parameters.flat.abs().clamp_min(1e-3) ** (self.q - 2)
        return self.learning_rate(schedule)[:, None] / curvature
