"""Measures the error with test-time augmentation: six flipped and shifted views of each image."""

from dataclasses import dataclass
from functools import partial

from torch import Tensor
from torch.nn import functional

from regexp.probes.base import Probe
from regexp.stack.problem import Problem
from regexp.training.evaluation import loss_and_error
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Views(Probe):
    def check(self, problem: Problem) -> None:
        self.require(len(problem.input_shape) == 3 and problem.classifies, "images with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        splits = {"val": learner.data.val, "test": learner.data.test}
        scores = partial(_mean, learner)
        return {
            f"{name}_views_error": loss_and_error(learner, split, scores)[1]
            for name, split in splits.items()
        }


def _mean(learner: Learner, x: Tensor) -> Tensor:
    """Averages the scores of an image and of its two diagonal shifts, each with its mirror image.

    The image counts for half, and each shift for a quarter.
    """

    def mirrored(view: Tensor) -> Tensor:
        return (learner.model.forward(view) + learner.model.forward(view.flip(-1))) / 2

    padded = functional.pad(x.flatten(0, 1), [1] * 4, "reflect").unflatten(0, x.shape[:2])
    return mirrored(x) / 2 + (mirrored(padded[..., :-2, :-2]) + mirrored(padded[..., 2:, 2:])) / 4
