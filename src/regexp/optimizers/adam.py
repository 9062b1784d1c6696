"""Adam (Kingma and Ba, 2015) and AdamW (Loshchilov and Hutter, 2019)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.optimizers.base import GradientOptimizer
from regexp.stack.fields import BelowOne, Positive, Strength, along
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.streams import Number


@dataclass(frozen=True, kw_only=True)
class Adam(GradientOptimizer):
    """w ← w - lr m / (√v + ε), where m and v are unbiased running means of g and g²."""

    beta1: BelowOne = 0.9
    beta2: BelowOne = 0.999
    eps: Positive = 1e-8

    def start(self, flat: Tensor) -> State:
        return {"m": torch.zeros_like(flat), "v": torch.zeros_like(flat)}

    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        state["m"].lerp_(g, 1 - self.beta1)
        state["v"].mul_(self.beta2).addcmul_(g, g, value=1 - self.beta2)
        sizes = self.step_sizes(parameters, state, count, schedule / (1 - self.beta1**count))
        parameters.flat.addcmul_(state["m"], sizes, value=-1)

    def step_sizes(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        unbias = (1 - self.beta2**count) ** 0.5
        size = state["v"].sqrt().add_(self.eps * unbias)
        return torch.div(self.lr[:, None] * (schedule * unbias), size, out=size)


@dataclass(frozen=True, kw_only=True)
class AdamW(Adam):
    """Adam on weights that shrink by 1 - lr · weight_decay at each step."""

    weight_decay: Strength

    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        for w in parameters.weights:
            w.mul_(along(1 - self.learning_rate(schedule) * self.weight_decay, w))
        super().update(parameters, g, state, count, schedule)
