"""Transforms of each pixel's value."""

from dataclasses import dataclass

from torch import Tensor

from regexp.augmentations.base import SENSOR, Augmentation, up_to, within
from regexp.stack.fields import Chance, Knob, Strength, along
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class Brightness(Augmentation):
    """Multiplies the pixels by a factor from U(1 - amount, 1 + amount)."""

    amount: Chance

    knob = Knob("amount", 0.1, 0.8)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        f = along(1 + within(self.amount, x, noise), x)
        return (f * x).clamp(0, 1)


@dataclass(frozen=True, kw_only=True)
class Contrast(Augmentation):
    """Multiplies each pixel's distance from the mean by a factor from U(1 - amount, 1 + amount)."""

    amount: Chance

    knob = Knob("amount", 0.1, 0.8)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        f, mean = along(1 + within(self.amount, x, noise), x), x.mean((2, 3, 4), keepdim=True)
        return (mean + f * (x - mean)).clamp(0, 1)


@dataclass(frozen=True, kw_only=True)
class AcquisitionNoise(Augmentation):
    """Adds a sensor's shot and read noise, of variance σ² (x + 0.1), with σ from U(0, std)."""

    std: Strength

    knob = Knob("std", 0.02, 0.4)
    stage = SENSOR

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        sigma = along(up_to(self.std, x, noise), x)
        return (x + sigma * (x + 0.1).sqrt() * noise.normal_like(x)).clamp(0, 1)
