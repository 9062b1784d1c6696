"""Lp regularization: R(w) = ‖w‖ₚᵖ = Σ|w|ᵖ, and for p = ∞ each layer's largest |w|."""

import math
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from torch import Tensor

from regexp.regularizers.penalty import Penalty


@dataclass(frozen=True, kw_only=True)
class Lp(Penalty):
    p: Annotated[float, Field(gt=0)]

    @property
    def proximal(self) -> bool:
        return self.p <= 1  # |w|ᵖ then has a corner at zero

    def size(self, w: Tensor) -> Tensor:
        if self.p == math.inf:
            return w.abs().amax((1, 2))
        return (w.abs() ** self.p).sum((1, 2))

    def prox(self, w: Tensor, t: Tensor) -> Tensor:
        """Solves u = |w| - t p u^(p-1) by iteration. Where it has no solution, u falls to 0."""
        u = w.abs()
        for _ in range(1 if self.p == 1 else 4):
            derivative = self.p * u.clamp_min(1e-30) ** (self.p - 1)
            u = (w.abs() - t * derivative).clamp_min(0)
        return w.sign() * u
