"""Mixup's expected loss with soft labels and with hard ones, at the trained weights."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.mixing import Mixup
from regexp.probes.base import Probe
from regexp.stack.fields import Count, Positive
from regexp.training.learner import Learner

MAX_EXAMPLES = 1000


@dataclass(frozen=True, kw_only=True)
class MixupIdentity(Probe):
    """Estimates both losses from `draws` mixed copies of the first training examples.

    `hard_deviation` is their relative difference, which is only sampling noise.
    """

    alpha: Positive
    draws: Count

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        soft, hard = self._expected_loss(learner, False), self._expected_loss(learner, True)
        return {"soft_loss": soft, "hard_loss": hard, "hard_deviation": (hard / soft - 1).abs()}

    def _expected_loss(self, learner: Learner, hard_labels: bool) -> Tensor:
        zeros = learner.parameters.flat.new_zeros(learner.members)
        mixup = Mixup(
            alpha=zeros + self.alpha, keep=zeros, hard_labels=hard_labels, per_example=True
        )
        x, y = learner.data.train.take(slice(MAX_EXAMPLES))
        losses = []
        for draw in range(self.draws):
            mixed_x, mixed_y = mixup(x, y, learner.streams("mixup identity", draw))
            losses.append(learner.example_losses(learner.model.forward(mixed_x), mixed_y).mean(1))
        return torch.stack(losses).mean(0)
