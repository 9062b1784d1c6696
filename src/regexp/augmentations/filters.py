"""Transforms that mix neighboring pixels."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.base import Augmentation, up_to
from regexp.stack.fields import Chance, Knob, Strength, along
from regexp.stack.streams import Stream


def gaussian_blur(x: Tensor, sigma: Tensor) -> Tensor:
    """Blurs each image with a width of `sigma` [member, example] pixels.

    At the border, only the pixels inside the image count.
    """

    def kernel(length: int) -> Tensor:  # [member, example, 1, to, from]
        position = torch.arange(length, device=x.device)
        distance = (position[:, None] - position) / along(sigma, x).clamp_min(1e-3)
        return (-0.5 * distance**2).clamp_min(-40).softmax(-1)

    return kernel(x.shape[-2]) @ x @ kernel(x.shape[-1]).mT


@dataclass(frozen=True, kw_only=True)
class Blur(Augmentation):
    """Applies a Gaussian blur whose width is drawn from U(0, sigma) pixels."""

    sigma: Strength

    knob = Knob("sigma", 0.4, 2)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        return gaussian_blur(x, up_to(self.sigma, x, noise))


@dataclass(frozen=True, kw_only=True)
class Sharpen(Augmentation):
    """Applies an unsharp mask, x + a (x - blurred x), with a from U(0, amount)."""

    amount: Strength

    knob = Knob("amount", 0.3, 4)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        a = along(up_to(self.amount, x, noise), x)
        return (x + a * (x - gaussian_blur(x, x.new_ones(1, 1)))).clamp(0, 1)


@dataclass(frozen=True, kw_only=True)
class LowPass(Augmentation):
    """Removes the highest frequencies, for a fraction of their range from U(0, amount)."""

    amount: Chance

    knob = Knob("amount", 0.2, 0.9)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        height, width = x.shape[-2:]
        down = torch.fft.fftfreq(height, device=x.device)[:, None]
        frequency = torch.hypot(down, torch.fft.rfftfreq(width, device=x.device))
        passed = frequency <= along(1 - up_to(self.amount, x, noise), x) * frequency.max()
        filtered: Tensor = torch.fft.irfft2(torch.fft.rfft2(x) * passed, (height, width))
        return filtered.clamp(0, 1)
