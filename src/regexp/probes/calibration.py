"""Expected calibration error (Guo et al., 2017) on the test set."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.analysis.blocks import blocks_name
from regexp.probes.base import Probe, block_sums
from regexp.stack.fields import Count
from regexp.stack.problem import Problem
from regexp.training.evaluation import chunks, example_errors
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Calibration(Probe):
    """Measures Σ P(bin) |accuracy - confidence| over equally wide bins of confidence."""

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

        test = learner.data.test
        if not len(test):
            return {}
        parts = [surplus_by_bin(*test.take(rows)) for rows in chunks(learner, len(test))]
        surplus = block_sums(learner, torch.cat(parts, dim=-1))  # [bin, member, block]
        error = surplus.sum(-1, keepdim=True).abs().sum(0)
        blocks = error
        if (count := surplus.shape[-1]) > 1:
            # The error is no mean over examples, so jackknife pseudo-values stand for block means.
            share = block_sums(learner, error.new_ones(1, len(test)))
            without = (surplus.sum(-1, keepdim=True) - surplus).abs().sum(0) / (1 - share)
            blocks = count * error - (count - 1) * without
        return {"test_ece": error[:, 0], blocks_name("test_ece"): blocks}
