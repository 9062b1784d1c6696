"""The size of activations and of their gradients at each depth, before any training."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.stack.problem import Problem
from regexp.training.learner import Learner

EXAMPLES = 256


@dataclass(frozen=True, kw_only=True)
class Signal(Probe):
    """`drift` is how many decades the two sizes change from the first layer to the last, added."""

    def check(self, problem: Problem) -> None:
        self.require(problem.hidden_sites > 0, "a hidden layer")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        flat, (x, y) = learner.parameters.flat, learner.data.train.take(slice(EXAMPLES))
        trained = flat.clone()
        flat.copy_(initial)
        with torch.enable_grad():
            activations, outputs = learner.model.hidden_activations(x)
            gradients = torch.autograd.grad(learner.example_losses(outputs, y).sum(), activations)
        flat.copy_(trained)
        signal, gradient = (
            torch.stack([each.flatten(1).square().mean(1).sqrt() for each in tensors], dim=1)
            for tensors in (activations, gradients)
        )
        drift = sum((size[:, -1] / size[:, 0]).log10().abs() for size in (signal, gradient))
        depth = torch.arange(1, len(activations) + 1)[None]
        return {
            "depth": depth,
            "signal": signal,
            "gradient": gradient,
            "drift": torch.as_tensor(drift),
        }
