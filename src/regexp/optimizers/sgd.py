"""Stochastic gradient descent: u ← βu + g, w ← w - lr u."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.optimizers.base import GradientOptimizer
from regexp.stack.fields import BelowOne
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.streams import Number


@dataclass(frozen=True, kw_only=True)
class SGD(GradientOptimizer):
    momentum: BelowOne
    nesterov: bool

    def start(self, flat: Tensor) -> State:
        return {"velocity": torch.zeros_like(flat)} if self.momentum else {}

    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        if self.momentum:
            u = torch.add(g, state["velocity"], alpha=self.momentum, out=state["velocity"])
            g = g.add_(u, alpha=self.momentum) if self.nesterov else u
        parameters.flat.addcmul_(g, self.learning_rate(schedule)[:, None], value=-1)

    def step_sizes(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        size = self.learning_rate(schedule) / (1 - self.momentum)
        return size[:, None].expand_as(parameters.flat)
