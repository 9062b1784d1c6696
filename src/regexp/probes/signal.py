"""Measures the size of activations and of their gradients at each depth, before any training."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.stack.network import ForwardHooks
from regexp.stack.problem import Problem
from regexp.training.learner import Learner

EXAMPLES = 256


@dataclass(frozen=True, kw_only=True)
class Signal(Probe):
    """A size is a root mean square.

    `drift` adds up by how many decades the two sizes change from the first layer to the last.
    """

    def check(self, problem: Problem) -> None:
        self.require(problem.hidden_sites > 0, "a hidden layer")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        x, y = learner.data.train.take(slice(EXAMPLES))
        activations = []

        def keep(_layer: int, hidden: Tensor) -> Tensor:
            activations.append(hidden)
            return hidden

        with learner.network.unchanged():
            learner.parameters.flat.copy_(initial)
            with torch.enable_grad():
                # In evaluation mode, batch norm would use the statistics of the trained weights.
                inputs = learner.model.inputs(x)
                outputs = learner.network.forward(inputs, ForwardHooks(hidden=keep), training=True)
                loss = learner.example_losses(outputs, y).sum()
                gradients = torch.autograd.grad(loss, activations)
        signal, gradient = (
            torch.stack([each.flatten(1).square().mean(1).sqrt() for each in tensors], dim=1)
            for tensors in (activations, gradients)
        )
        decades = [(size[:, -1] / size[:, 0]).log10().abs() for size in (signal, gradient)]
        return {
            "depth": torch.arange(1, len(activations) + 1)[None],
            "signal": signal,
            "gradient": gradient,
            "drift": decades[0] + decades[1],
        }
