"""Measures how much worse a trained model does when noise is put into it at test time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from regexp.probes.base import Probe, mean_with_blocks
from regexp.regularizers.base import Regularizer
from regexp.stack.fields import Count, Nested
from regexp.stack.problem import Problem
from regexp.training.evaluation import example_errors, outputs_on
from regexp.training.learner import Learner

# Noise on the weights is the same for a whole pass, so the examples go in many short passes.
EXAMPLES_AT_ONCE = 100


@dataclass(frozen=True, kw_only=True)
class Robustness(Probe):
    """Gives `<name>_added_error`: the test error under one draw of a noise, less the clean one."""

    noises: Annotated[Mapping[str, Regularizer], Nested("regularizer")]
    examples: Count

    def check(self, problem: Problem) -> None:
        for noise in self.noises.values():
            noise.check(problem)

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if not len(learner.data.test):
            return {}
        x, y = learner.data.test.take(slice(self.examples))
        clean = example_errors(learner, outputs_on(learner, x), y)
        found: dict[str, Tensor] = {}
        for name, noise in self.noises.items():
            outputs = [
                learner.model.forward(part, {name: noise}, f"robustness {index}")
                for index, part in enumerate(x.split(EXAMPLES_AT_ONCE, dim=1))
            ]
            noisy = example_errors(learner, torch.cat(outputs, dim=1), y)
            found |= mean_with_blocks(learner, f"{name}_added_error", noisy - clean)
        return found
