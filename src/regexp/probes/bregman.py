"""How far the weights have moved from their initialization, by mirror descent's divergences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from torch import Tensor

from regexp.probes.base import Probe
from regexp.training.learner import Learner


def divergence(w: Tensor, w0: Tensor, q: float) -> Tensor:
    """Returns D(w, w₀) = Σ |w|^q - |w₀|^q - q sign(w₀) |w₀|^(q-1) (w - w₀), over the last axis."""
    gradient = q * w0.sign() * w0.abs() ** (q - 1)
    return (w.abs() ** q - w0.abs() ** q - gradient * (w - w0)).sum(-1)


@dataclass(frozen=True, kw_only=True)
class Bregman(Probe):
    qs: Sequence[Annotated[float, Field(gt=1)]]

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        w, w0 = learner.parameters.flat.cpu().double(), initial.cpu().double()
        return {f"bregman_{q:g}": divergence(w, w0, q) for q in self.qs}
