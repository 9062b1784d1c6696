"""Transforms that move pixels. What comes in from outside the image is black."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from regexp.augmentations.base import GEOMETRY, Augmentation, within
from regexp.stack.fields import Chance, Knob, Rate, Strength, along
from regexp.stack.streams import Stream

# This is 2¹⁶ divided by the golden ratio, so its multiples spread evenly modulo 2¹⁶.
GOLDEN_16_BITS = 40503


def coordinates(x: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each pixel's offset from the center, to the right [1, column] and down [row, 1]."""
    down, right = (torch.arange(n, device=x.device) - (n - 1) / 2 for n in x.shape[-2:])
    return right[None], down[:, None]


def resample(
    x: Tensor, right: Tensor, down: Tensor, mode: str = "bilinear", outside: str = "zeros"
) -> Tensor:
    """Reads each pixel from the offsets `right` and `down` [member, example, row, column]."""
    height, width = x.shape[-2:]
    grid = torch.stack(torch.broadcast_tensors(2 * right / width, 2 * down / height), dim=-1)
    images = functional.grid_sample(x.flatten(0, 1), grid.flatten(0, 1), mode, outside, False)
    return images.view(x.shape)


def rotate(x: Tensor, degrees: Tensor) -> Tensor:
    """Turns each image counterclockwise by `degrees` [member, example]."""
    angle, (right, down) = degrees.deg2rad()[..., None, None], coordinates(x)
    cos, sin = angle.cos(), angle.sin()
    return resample(x, cos * right - sin * down, sin * right + cos * down)


@dataclass(frozen=True, kw_only=True)
class Geometric(Augmentation):
    stage = GEOMETRY


@dataclass(frozen=True, kw_only=True)
class Flip(Geometric):
    """Mirrors left and right, with probability `rate`."""

    rate: Chance
    alternate: bool = False
    """Whether to space an example's flips evenly over the epochs (Jordan, 2024)."""

    knob = Knob("rate", 0.1, 0.5)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        rate = self.rate[:, None]
        if self.alternate and noise.rows is not None:
            phase = (noise.rows * GOLDEN_16_BITS % 2**16 / 2**16 + noise.epoch * rate) % 1
        else:
            phase = noise.uniform(x.shape[1])
        return torch.where(along(phase < rate, x), x.flip(-1), x)


@dataclass(frozen=True, kw_only=True)
class Crop(Geometric):
    """Pads by `pad` pixels and crops at random, which is a shift by whole pixels."""

    pad: Strength
    reflect: bool = False
    """Whether to pad with the mirrored image in place of black."""

    knob = Knob("pad", 1, 8)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        reach = self.pad.ceil() + 0.499
        right, down = (
            offset + within(reach, x, noise).round()[..., None, None] for offset in coordinates(x)
        )
        return resample(x, right, down, "nearest", "reflection" if self.reflect else "zeros")


@dataclass(frozen=True, kw_only=True)
class Scale(Geometric):
    """Zooms by a factor from U(1 - amount, 1 + amount)."""

    amount: Rate

    knob = Knob("amount", 0.05, 0.5)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        factor, (right, down) = 1 + within(self.amount, x, noise)[..., None, None], coordinates(x)
        return resample(x, right / factor, down / factor)


@dataclass(frozen=True, kw_only=True)
class Rotation(Geometric):
    """Turns by an angle from U(-degrees, degrees)."""

    degrees: Strength

    knob = Knob("degrees", 5, 45)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        return rotate(x, within(self.degrees, x, noise))


@dataclass(frozen=True, kw_only=True)
class Warp(Geometric):
    """Bends the image. A 4 x 4 grid of points moves by N(0, pixels²), and the rest follows."""

    pixels: Strength

    knob = Knob("pixels", 0.3, 3)

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        moves = self.pixels.view(-1, 1, 1, 1, 1) * noise.normal(x.shape[1], 2, 4, 4)
        field = functional.interpolate(
            moves.flatten(0, 1), x.shape[-2:], mode="bicubic", align_corners=True
        ).unflatten(0, x.shape[:2])
        right, down = coordinates(x)
        return resample(x, right + field[:, :, 0], down + field[:, :, 1])
