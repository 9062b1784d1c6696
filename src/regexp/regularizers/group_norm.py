"""The group norm R(W) = ‖W‖_{p,q} = (Σ_j (Σ_i |w_{i→j}|ᵖ)^(q/p))^(1/q).

The inner norm runs over the weights that come into unit j. With p = 2 and q = 1 this is the group
lasso, whose proximal step sets whole units to zero.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from torch import Tensor
from torch.linalg import vector_norm

from regexp.regularizers.penalty import Penalty


def group_norm(w: Tensor, p: float, q: float) -> Tensor:
    """Returns ‖W‖_{p,q} of weights [member, unit, incoming weight]: [member]."""
    norm: Tensor = vector_norm(vector_norm(w, p, dim=2), q, dim=1)
    return norm


@dataclass(frozen=True, kw_only=True)
class GroupNorm(Penalty):
    p: Annotated[float, Field(ge=1)]
    q: Annotated[float, Field(ge=1)]

    @property
    def proximal(self) -> bool:
        return (self.p, self.q) == (2, 1)

    def size(self, w: Tensor) -> Tensor:
        return group_norm(w, self.p, self.q)

    def prox(self, w: Tensor, t: Tensor) -> Tensor:
        """Shrinks each unit's weights to u = w r / (r + t), where r = ‖u‖.

        Under Adam the step size t differs within a unit, so Newton's method finds r.
        """
        t = t.clamp_min(1e-20)
        r: Tensor = (w.norm(dim=2, keepdim=True) - t.amax(2, keepdim=True)).clamp_min(0)
        for _ in range(3):
            ratio = (w / (r + t)).square()
            total = ratio.sum(2, keepdim=True)  # 1 at the solution
            step = total * (total.sqrt() - 1) / (ratio / (r + t)).sum(2, keepdim=True)
            r = (r + step.nan_to_num(0)).clamp_min(0)
        return w * (r / (r + t))
