"""L1 regularization: R(w) = ‖w‖₁ = Σ|w|.

A step along sign(w) would hop across zero for ever. The soft threshold lands on it.
"""

from dataclasses import dataclass

from torch import Tensor

from regexp.regularizers.penalty import Penalty
from regexp.stack.fields import Knob


@dataclass(frozen=True, kw_only=True)
class L1(Penalty):
    knob = Knob("lam", 1e-5, 3e-2)
    proximal = True

    def size(self, w: Tensor) -> Tensor:
        return w.abs().sum((1, 2))

    def prox(self, w: Tensor, t: Tensor) -> Tensor:
        return w.sign() * (w.abs() - t).clamp_min(0)
