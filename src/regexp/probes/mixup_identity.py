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
    """Estimates the losses from `draws` mixed copies of the first training examples.

    `hard_deviation` is the relative difference that hard labels make if λ is drawn from
    Beta(α + 1, α), and is only sampling noise. `uncorrected_deviation` keeps Beta(α, α).
    """

    alpha: Positive
    draws: Count

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        soft, uncorrected = self._expected_losses(learner, hard_labels=False)
        hard, _ = self._expected_losses(learner, hard_labels=True)
        return {
            "soft_loss": soft,
            "hard_loss": hard,
            "hard_deviation": (hard / soft - 1).abs(),
            "uncorrected_deviation": (uncorrected / soft - 1).abs(),
        }

    def _expected_losses(self, learner: Learner, hard_labels: bool) -> Tensor:
        """Returns the loss on mixed inputs with mixup's labels, and with the unmixed ones."""
        zeros = learner.parameters.flat.new_zeros(learner.members)
        mixup = Mixup(
            alpha=zeros + self.alpha, keep=zeros, hard_labels=hard_labels, per_example=True
        )
        x, y = learner.data.train.take(slice(MAX_EXAMPLES))
        total = zeros.new_zeros(2, learner.members)
        for draw in range(self.draws):
            mixed_x, mixed_y = mixup(x, y, learner.streams("mixup identity", draw))
            outputs = learner.model.forward(mixed_x)
            total += torch.stack([learner.example_losses(outputs, t).mean(1) for t in (mixed_y, y)])
        return total / self.draws
