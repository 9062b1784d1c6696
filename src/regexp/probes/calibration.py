"""Expected calibration error (Guo et al., 2017) on the test set."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.stack.fields import Count
from regexp.stack.problem import Problem
from regexp.training.evaluation import example_errors, expectation
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Calibration(Probe):
    """Σ over bins of confidence of P(bin) |accuracy - confidence|."""

    bins: Count

    def check(self, problem: Problem) -> None:
        self.require(problem.classifies, "a data set with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        bins = torch.arange(self.bins, device=learner.device)[:, None, None]

        def surplus_by_bin(x: Tensor, y: Tensor) -> Tensor:  # [bin, member, example]
            outputs = learner.model.forward(x)
            confidence = outputs.softmax(-1).amax(-1)
            in_bin = (confidence * self.bins).ceil() - 1 == bins
            return in_bin * (1 - example_errors(learner, outputs, y) - confidence)

        return {"test_ece": expectation(learner, learner.data.test, surplus_by_bin).abs().sum(0)}
