"""Sharpness-aware minimization (Foret et al., 2021): minimize the worst loss within ‖ε‖ ≤ ρ.

To first order the worst point is w + ρ g / ‖g‖. The step takes the gradient there, on the same
batch, and applies it to w. That costs a second forward and backward pass.
"""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from regexp.regularizers.base import Regularizer
from regexp.stack.fields import Knob, Strength
from regexp.stack.network import Network


@dataclass(frozen=True, kw_only=True)
class SAM(Regularizer):
    rho: Strength

    knob = Knob("rho", 0.01, 0.5)

    def loss_gradient(
        self, g: Tensor, network: Network, evaluate: Callable[[], tuple[Tensor, Tensor]]
    ) -> Tensor:
        length = g.norm(dim=1, keepdim=True).clamp_min(1e-12)
        # The weights come back exactly, and batch norm's statistics see only the first pass.
        with network.unchanged():
            network.parameters.flat.addcmul_(g, self.rho[:, None] / length)
            _, g = evaluate()
        return g
