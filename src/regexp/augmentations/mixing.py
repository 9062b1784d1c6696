"""Augmentations that mix each example with a partner from the same batch."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.base import MIXING, Augmentation, random_box
from regexp.stack.fields import Knob, Strength, along
from regexp.stack.streams import Stream

# Beta(0, 0) does not exist. At alpha = 0 every example is kept, so the draw is not used.
MIN_ALPHA = 1e-9


@dataclass(frozen=True, kw_only=True)
class Mixing(Augmentation):
    alpha: Strength

    knob = Knob("alpha", 0.1, 4)
    stage = MIXING

    def partners(self, x: Tensor, y: Tensor, noise: Stream) -> tuple[Tensor, Tensor]:
        members, examples = x.shape[:2]
        first_rows = examples * torch.arange(members, device=x.device)[:, None]
        rows = (first_rows + noise.permutation(examples)).flatten()
        x_j, y_j = (t.flatten(0, 1).index_select(0, rows).view(t.shape) for t in (x, y))
        return x_j, y_j


@dataclass(frozen=True, kw_only=True)
class Mixup(Mixing):
    """Blends pairs of examples and their labels (Zhang et al., 2018).

    x̃ = λ x_i + (1 - λ) x_j and ỹ = λ y_i + (1 - λ) y_j, with λ ~ Beta(α, α).
    Cross-entropy is linear in the target, so ỹ = y_i with λ ~ Beta(α + 1, α) has the same
    expected loss. That is `hard_labels`.
    """

    hard_labels: bool
    per_example: bool
    """Whether to draw λ for each example. The paper's code draws one for the batch."""

    needs_images = False

    def mix(self, x: Tensor, y: Tensor, noise: Stream) -> tuple[Tensor, Tensor]:
        alpha = self.alpha.clamp_min(MIN_ALPHA)
        lam = noise.beta(alpha + self.hard_labels, alpha, x.shape[1] if self.per_example else 1)
        x_j, y_j = self.partners(x, y, noise)
        return x_j.lerp(x, along(lam, x)), y if self.hard_labels else y_j.lerp(y, along(lam, y))


@dataclass(frozen=True, kw_only=True)
class CutMix(Mixing):
    """Pastes a box of area 1 - λ from x_j, and mixes the labels by area (Yun et al., 2019)."""

    def mix(self, x: Tensor, y: Tensor, noise: Stream) -> tuple[Tensor, Tensor]:
        alpha = self.alpha.clamp_min(MIN_ALPHA)
        box = random_box(x, (1 - noise.beta(alpha, alpha, x.shape[1])).sqrt(), noise)
        # The area is less than was drawn if the box sticks out of the image.
        area = box.to(y.dtype).mean((2, 3, 4))
        x_j, y_j = self.partners(x, y, noise)
        return torch.where(box, x_j, x), y.lerp(y_j, along(area, y))
