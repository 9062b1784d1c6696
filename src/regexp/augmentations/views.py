"""Stands for an augmentation of images where the backbone is frozen and its features are cached."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.base import GEOMETRY, Augmentation
from regexp.stack.fields import Knob
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class CachedViews(Augmentation):
    """Puts a random augmented view in the place of the plain one.

    The inputs are features [member, example, 1 + views, feature].
    """

    knob = Knob("keep", 0.1, 0.8, off=1.0)
    stage = GEOMETRY
    needs_images = False

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        view = 1 + (noise.uniform(x.shape[1], 1, 1) * (x.shape[2] - 1)).long()
        return torch.cat([x.take_along_dim(view, dim=2), x[:, :, 1:]], dim=2)
