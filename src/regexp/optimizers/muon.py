"""Muon (Jordan et al., 2024): a hidden layer's Nesterov step, with its singular values set to 1.

The last layer and the biases take Nesterov steps as they are, each with a learning rate of its own.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.optimizers.base import GradientOptimizer
from regexp.stack.fields import Rate, Strength, along
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem
from regexp.stack.streams import Number

NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.7750, 2.0315), 3


def orthogonalized(u: Tensor) -> Tensor:
    """Brings the singular values of u [member, out, in] roughly to 1.

    It uses the Newton-Schulz iteration X ← aX + (bA + cA²)X, with A = XXᵀ.
    """
    if u.shape[1] > u.shape[2]:
        return orthogonalized(u.mT).mT
    x, (a, b, c) = u / _norm(u), NEWTON_SCHULZ
    x = x.bfloat16() if u.is_cuda and u.dtype == torch.float32 else x
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _norm(w: Tensor) -> Tensor:
    norm: Tensor = torch.linalg.vector_norm(w, dim=(1, 2), keepdim=True)
    return norm.clamp_min(1e-12)


@dataclass(frozen=True, kw_only=True)
class Muon(GradientOptimizer):
    momentum: Rate
    rescale: bool
    """Before each step, scale a hidden layer's weights to a squared norm of 1 a unit."""
    head_lr: Strength
    bias_lr: Strength
    other_momentum: Rate
    other_decay: Strength
    """The share of the last layer and of the biases that is added to their step."""

    def check(self, problem: Problem) -> None:
        if problem.weight_layers < 2:
            raise UsageError(
                "Muon steps hidden layers, and this model has none. Use optimizer=sgd."
            )

    def start(self, flat: Tensor) -> State:
        return {"velocity": torch.zeros_like(flat)}

    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        lr, pace = self.learning_rate(schedule), torch.ones_like(self.lr) * schedule
        gradients, velocities = parameters.split(g), parameters.split(state["velocity"])
        for name, rate in self._plain_rates(parameters).items():
            w, g, u = parameters.named[name], gradients[name], velocities[name]
            if rate is None:
                w, direction = w.flatten(2), _nesterov(g, u, self.momentum).flatten(2)
                if self.rescale:
                    w.mul_(w.shape[1] ** 0.5 / _norm(w))
                w.addcmul_(orthogonalized(direction), along(lr, w), value=-1)
            else:
                g = (g * along(rate, w)).addcmul_(w, along(self.other_decay, w))
                w.addcmul_(_nesterov(g, u, self.other_momentum), along(pace, w), value=-1)

    def step_sizes(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        """Treats Muon as SGD, at the learning rate that gives a step of the same length."""
        sizes = torch.empty_like(parameters.flat)
        parts, velocities = parameters.split(sizes), parameters.split(state["velocity"])
        for name, rate in self._plain_rates(parameters).items():
            part, u = parts[name], velocities[name]
            if rate is None:
                gain = _norm(orthogonalized(u.flatten(2))) / _norm(u.flatten(2))
                part.copy_(along(self.lr / (1 - self.momentum) * gain.flatten(), part))
            else:
                part.copy_(along(rate / (1 - self.other_momentum), part))
        return sizes.mul_(schedule)

    def _plain_rates(self, parameters: Parameters) -> dict[str, Tensor | None]:
        """Returns each parameter's learning rate, or None if its step is orthogonalized."""
        *hidden, head = parameters.named_weights
        rates: dict[str, Tensor | None] = dict.fromkeys(parameters.named, self.bias_lr)
        return rates | dict.fromkeys(hidden) | {head: self.head_lr}


def _nesterov(g: Tensor, u: Tensor, momentum: Tensor) -> Tensor:
    """Updates the velocity, u ← βu + g, and returns the direction g + βu."""
    beta = along(momentum, g)
    return torch.addcmul(g, torch.addcmul(g, u, beta, out=u), beta)
