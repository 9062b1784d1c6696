"""Dropout's uncertainty as inputs leave the data (after Louizos and Welling, 2017).

For images, one class is rotated. For a regression on one feature, x runs past the training points.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.augmentations.geometric import rotate
from regexp.probes.base import Probe
from regexp.regularizers.dropout import Dropout
from regexp.stack.fields import Count, Whole
from regexp.stack.problem import Problem
from regexp.training.inference import dropout_as, entropy, samples
from regexp.training.learner import Learner

ANGLES, IMAGES, POINTS = 13, 40, 121


@dataclass(frozen=True, kw_only=True)
class Uncertainty(Probe):
    samples: Count
    rotated_class: Whole

    def check(self, problem: Problem) -> None:
        is_line = problem.input_shape == (1,) and not problem.classifies
        has_class = len(problem.input_shape) == 3 and self.rotated_class < problem.outputs
        self.require(
            is_line or has_class, "images of the rotated class, or a regression on one feature"
        )

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if not dropout_as(
            learner.regularizers, Dropout
        ):  # an arm without dropout has nothing to sample
            return {}
        return self._rotating(learner) if learner.classifies else self._extrapolating(learner)

    def _draws(self, learner: Learner, x: Tensor) -> Tensor:
        return torch.stack(
            list(samples(learner.model, x, dropout_as(learner.regularizers, Dropout), self.samples))
        )

    def _rotating(self, learner: Learner) -> dict[str, Tensor]:
        x, y = (tensor[0] for tensor in learner.data.test.take(slice(1000)))
        images = x[y[:, self.rotated_class] == 1][:IMAGES]
        degrees = torch.linspace(0, 180, ANGLES, device=x.device, dtype=x.dtype)
        turned = rotate(
            images.expand(ANGLES, *images.shape), degrees[:, None].expand(-1, len(images))
        )
        p = self._draws(learner, turned.flatten(0, 1)[None]).mean(0).unflatten(1, (ANGLES, -1))
        by_angle = entropy(p).mean(2)  # [member, angle]
        return {
            "degrees": degrees[None],
            "turned": turned[None, :, 0].half(),
            "class_probability": p[:, :, 0].mT,
            "entropy": by_angle,
            "uncertainty_near": by_angle[:, 0],
            "uncertainty_far": by_angle[:, ANGLES // 2],
        }

    def _extrapolating(self, learner: Learner) -> dict[str, Tensor]:
        seen = learner.data.train.take(slice(None))[0]
        low, high = seen.amin(1, keepdim=True), seen.amax(1, keepdim=True)
        position = torch.linspace(-0.25, 1.25, POINTS, device=seen.device, dtype=seen.dtype)
        x, inside = low + position[:, None] * (high - low), (position >= 0) & (position <= 1)
        draws = self._draws(learner, x)[..., 0]  # [sample, member, point]
        if "y_std" in learner.data.first_fitted:
            draws = draws * learner.data.fitted("y_std") + learner.data.fitted("y_mean")
        spread = draws.std(0)
        return {
            "inputs": x[..., 0],
            "prediction": draws.mean(0),
            "spread": spread,
            "uncertainty_near": spread[:, inside].mean(1),
            "uncertainty_far": spread[:, ~inside].mean(1),
        }
