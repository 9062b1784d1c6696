"""The size and sparsity of the trained weights."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe, histogram
from regexp.stack.fields import Positive
from regexp.training.learner import Learner

MAX_WEIGHTS_KEPT = 5000


@dataclass(frozen=True, kw_only=True)
class Weights(Probe):
    """A feature is in use, and a hidden unit is alive, if it has a weight that is not near zero."""

    near_zero: Positive
    """The size below which a weight counts as near zero."""
    histogram_limit: Positive | None
    """If given, keep a histogram of the weights from minus this to plus this."""

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        layers = [w.flatten(2) for w in learner.parameters.weights]  # [member, unit, incoming]
        w = torch.cat([layer.flatten(1) for layer in layers], dim=1)
        matters = [layer.abs() >= self.near_zero for layer in layers]
        found = {
            "weight_norm": w.norm(dim=1),
            "zero_share": (w == 0).float().mean(1),
            "near_zero_share": (w.abs() < self.near_zero).float().mean(1),
            "features_used": matters[0].any(1).sum(1),
        }
        if hidden := matters[:-1]:
            alive = torch.cat([layer.any(2) for layer in hidden], dim=1)
            found["removed_unit_share"] = (~alive).float().mean(1)
        if limit := self.histogram_limit:
            found["weight_bins"], found["weight_share"] = histogram(w, -limit, limit)
        if w.shape[1] <= MAX_WEIGHTS_KEPT:
            found |= {f"layer_{index}": layer for index, layer in enumerate(layers)}
            found["weights"] = w
        return found
