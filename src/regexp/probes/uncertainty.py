"""Measures dropout's uncertainty as inputs leave the data (after Louizos and Welling, 2017).

For images, one class is rotated. For a regression on one feature, x runs past the training points.
A network without dropout is measured too, and has no disagreement and no spread.
"""

from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from regexp.augmentations.geometric import rotate
from regexp.probes.base import Probe, mean_with_blocks
from regexp.regularizers.dropout import Dropout
from regexp.stack.fields import Count, Positive, Whole
from regexp.stack.problem import Problem
from regexp.training.inference import dropout_as, entropy, samples
from regexp.training.learner import Learner

DEGREES = range(0, 181, 15)
NAMED_ANGLES = {"near": 0, "slight": 15, "far": 90}
IMAGES, POINTS = 40, 121
MAX_SEARCHED = 1000


@dataclass(frozen=True, kw_only=True)
class Uncertainty(Probe):
    """For images, `uncertainty` is the entropy of the mean prediction over the masks.

    `disagreement` is that less the mean entropy under one mask. It is the mutual information of
    class and mask, and is zero if the masks agree, however unsure they are.
    For a regression, `uncertainty` is the standard deviation over the masks.
    """

    samples: Count
    rotated_class: Whole
    near: Positive | None = None
    """For a regression, |x| up to this is near. By default, the training points' range is."""

    def check(self, problem: Problem) -> None:
        is_line = problem.input_shape == (1,) and not problem.classifies
        is_image = len(problem.input_shape) == 3 and problem.classifies
        self.require(
            is_line or (is_image and self.rotated_class < problem.outputs),
            "images of the rotated class, or a regression on one feature",
        )

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        return self._rotating(learner) if learner.classifies else self._extrapolating(learner)

    def _draws(self, learner: Learner, x: Tensor) -> Tensor:
        """Returns the predictions [mask, member, example, output]."""
        noise = dropout_as(learner.regularizers, Dropout)
        return torch.stack(list(samples(learner.model, x, noise, self.samples if noise else 1)))

    def _rotating(self, learner: Learner) -> dict[str, Tensor]:
        x, y = learner.data.test.take(slice(MAX_SEARCHED))
        # Members may have different test sets. Other classes fill up a short list, and count for 0.
        in_class, rows = y[..., self.rotated_class].sort(descending=True, stable=True)
        in_class, rows = in_class[:, :IMAGES], rows[:, :IMAGES]
        if not in_class.any():
            return {}
        images = x[torch.arange(len(x))[:, None], rows]
        degrees = x.new_tensor(DEGREES)
        turned = torch.stack([rotate(images, angle.expand(rows.shape)) for angle in degrees], dim=1)
        draws = self._draws(learner, turned.flatten(1, 2)).unflatten(2, turned.shape[1:3])
        p = draws.mean(0)  # [member, angle, image, class]
        total = entropy(p)
        scores = {"uncertainty": total, "disagreement": total - entropy(draws).mean(0)}
        weight = (in_class / in_class.mean(1, keepdim=True))[:, None]
        found = {
            "degrees": degrees[None],
            "turned": turned[:, :, 0].half(),
            "class_probability": p[:, :, 0].mT,
            "entropy": (total * weight).mean(2),
            "disagreement": (scores["disagreement"] * weight).mean(2),
        }
        for (score, values), (name, angle) in product(scores.items(), NAMED_ANGLES.items()):
            at_angle = (values * weight)[:, DEGREES.index(angle)]
            found |= mean_with_blocks(learner, f"{score}_{name}", at_angle)
        return found

    def _extrapolating(self, learner: Learner) -> dict[str, Tensor]:
        seen = learner.data.train.inputs(slice(None))
        low, high = seen.amin(1, keepdim=True), seen.amax(1, keepdim=True)
        if self.near:
            low, high = torch.full_like(low, -self.near), torch.full_like(high, self.near)
        position = torch.linspace(-0.25, 1.25, POINTS, device=seen.device, dtype=seen.dtype)
        x = low + position[:, None] * (high - low)
        # The margin keeps rounding from deciding on which side the two edges fall.
        is_near = (position - 0.5).abs() < 0.501
        draws = self._draws(learner, x)[..., 0]  # [mask, member, point]
        if "y_std" in learner.data.first_fitted:
            draws = draws * learner.data.fitted("y_std") + learner.data.fitted("y_mean")
        spread = draws.std(0, correction=min(1, len(draws) - 1))
        return {
            "inputs": x[..., 0],
            "prediction": draws.mean(0),
            "spread": spread,
            "uncertainty_near": spread[:, is_near].mean(1),
            "uncertainty_far": spread[:, ~is_near].mean(1),
        }
