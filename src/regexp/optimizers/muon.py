"""Muon (Jordan et al., 2024): a hidden layer's Nesterov step, with its singular values set to 1.

The last layer and the biases take Nesterov steps as they are, each at a rate of its own.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.optimizers.base import Evaluate, GradientOptimizer, State
from regexp.stack.fields import Rate, Strength, along
from regexp.stack.parameters import Parameters, is_weight
from regexp.stack.problem import Problem
from regexp.stack.streams import Number

NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.7750, 2.0315), 3


def orthogonalised(u: Tensor) -> Tensor:
    """[member, out, in]. X ← aX + (bA + cA²)X with A = XXᵀ brings singular values roughly to 1."""
    if u.shape[1] > u.shape[2]:
        return orthogonalised(u.mT).mT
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

    def step(
        self,
        parameters: Parameters,
        evaluate: Evaluate,
        state: State,
        count: Number,
        schedule: Number,
    ) -> None:
        _, gradient = evaluate()
        lr, pace = self.learning_rate(schedule), torch.ones_like(self.lr) * schedule
        gradients, velocities = parameters.split(gradient), parameters.split(state["velocity"])
        for name, rate in self._plain_rates(parameters).items():
            w, g, u = parameters.named[name], gradients[name], velocities[name]
            if rate is None:
                w, direction = w.flatten(2), _nesterov(g, u, self.momentum).flatten(2)
                if self.rescale:
                    w.mul_(w.shape[1] ** 0.5 / _norm(w))
                w.addcmul_(orthogonalised(direction), along(lr, w), value=-1)
            else:
                g = (g * along(rate, w)).addcmul_(w, along(self.other_decay, w))
                w.addcmul_(_nesterov(g, u, self.other_momentum), along(pace, w), value=-1)

    def reach(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        """Muon is taken as SGD at the rate that gives a step of its length."""
        reach = torch.empty_like(parameters.flat)
        parts, velocities = parameters.split(reach), parameters.split(state["velocity"])
        for name, rate in self._plain_rates(parameters).items():
            part, u = parts[name], velocities[name]
            if rate is None:
                gain = _norm(orthogonalised(u.flatten(2))) / _norm(u.flatten(2))
                part.copy_(along(self.lr / (1 - self.momentum) * gain.flatten(), part))
            else:
                part.copy_(along(rate / (1 - self.other_momentum), part))
        return reach.mul_(schedule)

    def _plain_rates(self, parameters: Parameters) -> dict[str, Tensor | None]:
        """None for the parameters that Muon itself steps."""
        head = parameters.weights[-1]
        return {
            name: self.head_lr if w is head else None if is_weight(w) else self.bias_lr
            for name, w in parameters.named.items()
        }


def _nesterov(g: Tensor, u: Tensor, momentum: Tensor) -> Tensor:
    """u ← βu + g, and the step is along g + βu."""
    beta = along(momentum, g)
    return torch.addcmul(g, torch.addcmul(g, u, beta, out=u), beta)
