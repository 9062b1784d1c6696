"""The loss and error on each test example, so that an interval can allow for a small test set."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.analysis.blocks import blocks_name
from regexp.probes.base import Probe, mean_with_blocks
from regexp.training.evaluation import chunks, example_errors, expectation
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class ExampleScores(Probe):
    """Keeps each test example's loss and error, and their means by block.

    `guess_losses` are the losses of a model that ignores the inputs, and always predicts the
    training set's class shares or its mean target.
    """

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        test, everything = learner.data.test, slice(None)
        if not len(test):
            return {}
        guess = expectation(learner, learner.data.train, lambda _, y: y.permute(2, 0, 1)).T[:, None]
        guess = guess.clamp_min(1e-6).log() if learner.classifies else guess

        def scores(x: Tensor, y: Tensor) -> list[Tensor]:
            outputs = learner.model.forward(x)
            return [
                learner.example_losses(outputs, y),
                example_errors(learner, outputs, y),
                learner.example_losses(guess.expand_as(outputs), y),
            ]

        parts = [scores(*test.take(rows)) for rows in chunks(learner, len(test))]
        names = ("example_losses", "example_errors", "guess_losses")
        found = {name: torch.cat([p[i] for p in parts], dim=1) for i, name in enumerate(names)}
        blocks = {
            blocks_name(metric): mean_with_blocks(learner, metric, found[name])[blocks_name(metric)]
            for metric, name in (("test_loss", "example_losses"), ("test_error", "example_errors"))
        }
        if learner.data.members[0].test.weight is None:
            return found | blocks
        # A lattice gives the exact mean, so it counts as one example with no sampling error.
        weight = test.pick(test.weight, everything)
        return {name: (each * weight).sum(1, keepdim=True) for name, each in found.items()} | blocks
