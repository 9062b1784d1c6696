"""The base class of augmentations, and the random draws that several of them share."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.stack.fields import Chance, Knob, along
from regexp.stack.problem import Problem
from regexp.stack.streams import Stream

GEOMETRY, LIGHT, SENSOR, OCCLUSION, MIXING = range(5)


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    """Changes a batch of examples at random. Images have pixels in [0, 1].

    A subclass overrides `transform`, or `mix` if the labels change too.
    """

    keep: Chance = 0.0  # type: ignore[assignment]  # The default becomes a tensor too.
    """The chance that an example stays as it is."""

    knob: ClassVar[Knob]
    stage: ClassVar[int] = LIGHT
    """Augmentations apply in the order of their stages, and within a stage by name."""
    needs_images: ClassVar[bool] = True

    def check(self, problem: Problem) -> None:
        if self.needs_images and len(problem.input_shape) != 3:
            raise UsageError(
                f"The augmentation {type(self).__name__} needs images, and this data has none. "
                "Leave it out, or choose augmentation=mixup or regularizer=input_noise."
            )

    def transform(self, x: Tensor, noise: Stream) -> Tensor:
        """Returns the transformed `x` [member, example, ...], with new draws for each example."""
        raise NotImplementedError

    def mix(self, x: Tensor, y: Tensor, noise: Stream) -> tuple[Tensor, Tensor]:
        return self.transform(x, noise), y

    def __call__(self, x: Tensor, y: Tensor, noise: Stream) -> tuple[Tensor, Tensor]:
        x, y = (t.expand(len(self.keep), *t.shape[1:]) for t in (x, y))
        new_x, new_y = self.mix(x, y, noise)
        if self._chance_kept is None:
            return new_x, new_y
        kept = noise.uniform(x.shape[1]) < self._chance_kept[:, None]  # [member, example]
        return torch.where(along(kept, x), x, new_x), torch.where(along(kept, y), y, new_y)

    @cached_property
    def _chance_kept(self) -> Tensor | None:
        """Returns each member's chance of keeping an example, or None if all are zero.

        At strength zero the chance is 1, so that rounding in `transform` changes nothing.
        """
        chance = self.keep
        if knob := getattr(self, "knob", None):
            chance = chance.masked_fill(getattr(self, knob.key) == knob.off, 1)
        return chance if chance.any() else None


def up_to(limit: Tensor, x: Tensor, noise: Stream) -> Tensor:
    """Draws a number [member, example] from U(0, limit) for each example of `x`."""
    return limit[:, None] * noise.uniform(x.shape[1])


def within(limit: Tensor, x: Tensor, noise: Stream) -> Tensor:
    """Draws a number [member, example] from U(-limit, limit) for each example of `x`."""
    return limit[:, None] * noise.symmetric(x.shape[1])


def random_box(x: Tensor, side: Tensor, noise: Stream) -> Tensor:
    """Returns the mask [member, example, 1, row, column] of a box around a random center.

    `side` [member, example or 1] is a fraction of the image's side. The box may stick out.
    """
    inside = []
    for length in x.shape[-2:]:
        positions = (torch.arange(length, device=x.device) + 0.5) / length
        inside.append((positions - noise.uniform(x.shape[1], 1)).abs() < side[..., None] / 2)
    return (inside[0][..., :, None] & inside[1][..., None, :])[:, :, None]
