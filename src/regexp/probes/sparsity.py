"""Sparsity by a measure that shrinking all the weights alike does not change."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.stack.fields import BelowOne
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Sparsity(Probe):
    """Measures each weight, and each hidden unit's incoming weights, against its layer's largest.

    `unit_norms` holds the lengths of the first hidden layer's units, from the longest down.
    """

    threshold: BelowOne
    """A weight or unit is negligible up to this fraction of the largest."""

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        layers = [w.flatten(2) for w in learner.parameters.weights]  # [member, unit, incoming]
        found = {"negligible_weight_share": self._share([w.flatten(1).abs() for w in layers])}
        if norms := [w.norm(dim=2) for w in layers[:-1]]:
            found["negligible_unit_share"] = self._share(norms)
            found["unit_norms"] = norms[0].sort(descending=True).values.float()
        return found

    def _share(self, layers: list[Tensor]) -> Tensor:
        small = [sizes <= self.threshold * sizes.amax(1, keepdim=True) for sizes in layers]
        return torch.cat(small, dim=1).float().mean(1)
