"""Cutout (DeVries and Taylor, 2017) covers a random square with the image's mean color."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.base import OCCLUSION, Augmentation, random_box
from regexp.stack.fields import Chance, Knob
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class Cutout(Augmentation):
    side: Chance
    """The square's side, as a fraction of the image's."""

    knob = Knob("side", 0.1, 0.7)
    stage = OCCLUSION

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        covered = random_box(x, self.side[:, None], noise)
        return torch.where(covered, x.mean((3, 4), keepdim=True), x)
