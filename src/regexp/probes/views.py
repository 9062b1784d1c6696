"""Measures the error with test-time augmentation: six flipped and shifted views of each image."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from regexp.probes.base import Probe, mean_with_blocks
from regexp.stack.problem import Problem
from regexp.training.evaluation import chunks, example_errors, loss_and_error
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Views(Probe):
    def check(self, problem: Problem) -> None:
        self.require(len(problem.input_shape) == 3 and problem.classifies, "images with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        scores, test = partial(_mean, learner), learner.data.test
        found = {"val_views_error": loss_and_error(learner, learner.data.val, scores)[1]}
        if not len(test):
            return found
        parts = map(test.take, chunks(learner, len(test)))
        errors = torch.cat([example_errors(learner, scores(x), y) for x, y in parts], dim=1)
        return found | mean_with_blocks(learner, "test_views_error", errors)


def _mean(learner: Learner, x: Tensor) -> Tensor:
    """Averages the scores of an image and of its two diagonal shifts, each with its mirror image.

    The image counts for half, and each shift for a quarter.
    """

    def mirrored(view: Tensor) -> Tensor:
        return (learner.model.forward(view) + learner.model.forward(view.flip(-1))) / 2

    padded = functional.pad(x.flatten(0, 1), [1] * 4, "reflect").unflatten(0, x.shape[:2])
    return mirrored(x) / 2 + (mirrored(padded[..., :-2, :-2]) + mirrored(padded[..., 2:, 2:])) / 4
