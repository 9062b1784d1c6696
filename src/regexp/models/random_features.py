"""Random Fourier features (Rahimi and Recht, 2007): a fixed hidden layer, and a trained output."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from torch import Tensor

from regexp.models.base import StackableModel
from regexp.stack.dense import dense
from regexp.stack.fields import Count, Positive
from regexp.stack.network import ForwardHooks, Network, State
from regexp.stack.parameters import Parameters
from regexp.stack.streams import Streams


@dataclass(frozen=True, kw_only=True)
class RandomFeatures(StackableModel):
    """Each hidden unit is √(2 / width) cos(ω·x + b), with a random frequency ω and phase b.

    The output weights start at zero, so gradient methods find the fit with the least norm. With
    ever more units the model tends to regression with the kernel exp(-frequency ‖x - x'‖₁).
    """

    width: Count
    frequency: Positive
    """The scale of the Cauchy distribution from which ω is drawn."""

    def network(self, input_shape: tuple[int, ...], outputs: int, streams: Streams) -> Network:
        return _Features(self, math.prod(input_shape), outputs, streams)

    def parameter_count(self, input_shape: tuple[int, ...], outputs: int) -> int:
        return self.width * outputs


class _Features(Network):
    def __init__(self, model: RandomFeatures, inputs: int, outputs: int, streams: Streams) -> None:
        members, width = len(streams.seeds), model.width
        angles = math.pi / 2 * streams("init", 0).symmetric(width, inputs).expand(members, -1, -1)
        phases = math.pi * streams("init", 1).symmetric(width).expand(members, -1)
        self._fixed = {"frequencies": model.frequency * angles.tan(), "phases": phases.clone()}
        self._scale = math.sqrt(2 / width)
        self.parameters = Parameters({"weight": phases.new_zeros(members, outputs, width)})

    def forward(self, x: Tensor, hooks: ForwardHooks, training: bool) -> Tensor:
        x = dense(x.flatten(2), self._fixed["frequencies"], self._fixed["phases"])
        x, weight = self._scale * x.cos(), self.parameters.named["weight"]
        if hooks.hidden:
            x = hooks.hidden(1, x)
        return dense(x, hooks.weight("weight", weight) if hooks.weight else weight, None)

    def state_dict(self) -> State:
        return self.parameters.split(self.parameters.flat) | self._fixed

    def averaging_batch_norm(self) -> AbstractContextManager[bool]:
        return nullcontext(False)
