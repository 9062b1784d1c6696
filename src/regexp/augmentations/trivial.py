"""TrivialAugment (Müller and Hutter, 2021): one random transform an image, at a random strength."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.base import GEOMETRY, Augmentation
from regexp.augmentations.filters import Blur, Sharpen
from regexp.augmentations.geometric import Crop, Rotation, Scale, Warp
from regexp.augmentations.photometric import Brightness, Contrast
from regexp.stack.fields import Chance, Knob, along
from regexp.stack.streams import Stream

LIMITS: dict[type[Augmentation], float] = {
    Rotation: 30,
    Crop: 10,
    Scale: 0.3,
    Warp: 2,
    Brightness: 0.9,
    Contrast: 0.9,
    Sharpen: 2,
    Blur: 1,
}
"""Each transform's strongest setting, on an image of 32 pixels. They draw strengths up to it."""
IN_PIXELS = (Crop, Warp, Blur)


@dataclass(frozen=True, kw_only=True)
class TrivialAugment(Augmentation):
    """Chooses among this package's transforms and the identity, and not among the paper's."""

    strength: Chance
    """A factor on every limit."""

    knob = Knob("strength", 0.2, 1.0)
    stage = GEOMETRY

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        choice = (noise.uniform(x.shape[1]) * (len(LIMITS) + 1)).long()
        chosen = x
        for number, (kind, limit) in enumerate(LIMITS.items()):
            limit *= min(x.shape[-2:]) / 32 if kind in IN_PIXELS else 1
            changed = kind(**{kind.knob.key: limit * self.strength}).transform(x, noise)
            chosen = torch.where(along(choice == number, x), changed, chosen)
        return chosen
