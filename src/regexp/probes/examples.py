"""The loss and error on each test example, so that an interval can allow for a small test set."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.training.evaluation import chunks, example_errors, expectation
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class ExampleScores(Probe):
    """`guess_losses` are those of ignoring the inputs: the training set's class shares, or mean."""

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
                learner.example_losses(guess.expand_as(y), y),
            ]

        parts = [scores(*test.take(rows)) for rows in chunks(learner, len(test))]
        names = ("example_losses", "example_errors", "guess_losses")
        found = {name: torch.cat([p[i] for p in parts], dim=1) for i, name in enumerate(names)}
        if learner.data.members[0].test.weight is None:
            return found
        # A lattice gives the exact mean, so it counts as one example with no sampling error.
        weight = test.pick(test.weight, everything)
        return {name: torch.sum(each * weight, 1, keepdim=True) for name, each in found.items()}
