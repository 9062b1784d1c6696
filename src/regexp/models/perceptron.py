"""Fully connected networks, stacked: the linear model, the MLP and the autoencoder."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from regexp.models.base import StackableModel
from regexp.stack.dense import dense
from regexp.stack.fields import Count, NonNegative, Positive
from regexp.stack.network import ForwardHooks, Network, State
from regexp.stack.parameters import Parameters
from regexp.stack.streams import Streams

MOMENTUM = 0.1  # This is the default of nn.BatchNorm1d.

Activation = Literal["relu", "sigmoid", "tanh", "gelu", "identity"]
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "gelu": functional.gelu,
    "identity": lambda x: x,
}


@dataclass(frozen=True, kw_only=True)
class Perceptron(StackableModel):
    hidden: Sequence[Count] = ()
    activation: Activation = "relu"
    output: Activation = "identity"
    bias: bool = True
    batch_norm: Literal["none", "before", "after"] = "none"
    init: Literal["fan_in", "naive", "xavier", "he"] = "fan_in"
    init_scale: NonNegative = 1.0
    clip: Positive | None = None
    """Squashes the inputs smoothly into ±clip, so that an outlier cannot dominate a prediction."""

    def init_bound(self, fan_in: int, fan_out: int) -> float:
        """Returns the bound of the initialization, U(-bound, bound)."""
        bounds = {
            "fan_in": math.sqrt(1 / fan_in),  # This is the bound of nn.Linear.
            "naive": 1.0,
            "xavier": math.sqrt(6 / (fan_in + fan_out)),
            "he": math.sqrt(6 / fan_in),
        }
        return self.init_scale * bounds[self.init]

    def network(self, input_shape: tuple[int, ...], outputs: int, streams: Streams) -> Network:
        return Layers(self, [math.prod(input_shape), *self.hidden, outputs], streams)

    def parameter_count(self, input_shape: tuple[int, ...], outputs: int) -> int:
        widths = [math.prod(input_shape), *self.hidden, outputs]
        linear = sum((fan_in + self.bias) * fan_out for fan_in, fan_out in pairwise(widths))
        return linear + (self.batch_norm != "none") * 2 * sum(self.hidden)


class Layers(Network):
    def __init__(self, model: Perceptron, widths: list[int], streams: Streams) -> None:
        self._model = model
        members = len(streams.seeds)
        start = {}
        self._buffers: State = {}
        self._batches_averaged: int | None = None
        for layer, (fan_in, fan_out) in enumerate(pairwise(widths)):
            stream, bound = streams("init", layer), model.init_bound(fan_in, fan_out)
            start[f"{layer}.weight"] = bound * stream.symmetric(fan_out, fan_in)
            ones = start[f"{layer}.weight"].new_ones(members, fan_out)
            if model.bias:
                is_random = model.init in ("fan_in", "naive")
                start[f"{layer}.bias"] = is_random * bound * stream.symmetric(fan_out)
            if model.batch_norm != "none" and layer < len(model.hidden):
                start |= {f"{layer}.gamma": ones, f"{layer}.beta": 0 * ones}
                self._buffers |= {f"{layer}.mean": 0 * ones, f"{layer}.variance": ones}
        self.parameters = Parameters(
            {name: tensor.expand(members, *tensor.shape[1:]) for name, tensor in start.items()}
        )

    def preprocess(self, x: Tensor) -> Tensor:
        if (clip := self._model.clip) is None:
            return x
        return x * torch.addcmul(x.new_ones(()), x, x, value=clip**-2).rsqrt_()  # x / √(1 + x²/c²)

    def forward(self, x: Tensor, hooks: ForwardHooks, training: bool) -> Tensor:
        model, last, named = self._model, len(self._model.hidden), self.parameters.named
        if hooks.weight:
            named = named | {
                n: hooks.weight(n, w) for n, w in self.parameters.named_weights.items()
            }
        if self._batches_averaged is not None:
            self._batches_averaged += 1
        x = x.flatten(2)
        for layer in range(last):
            x = dense(x, named[f"{layer}.weight"], named.get(f"{layer}.bias"))
            if model.batch_norm == "before":
                x = self._normalize(x, layer, named, training)
            x = ACTIVATIONS[model.activation](x)
            if model.batch_norm == "after":
                x = self._normalize(x, layer, named, training)
            if hooks.hidden:
                x = hooks.hidden(layer + 1, x)
        x = dense(x, named[f"{last}.weight"], named.get(f"{last}.bias"))
        return ACTIVATIONS[model.output](x)

    def state_dict(self) -> State:
        return self.parameters.split(self.parameters.flat) | self._buffers

    @contextmanager
    def averaging_batch_norm(self) -> Iterator[bool]:
        self._batches_averaged = 0
        yield bool(self._buffers)
        self._batches_averaged = None

    def _normalize(self, x: Tensor, layer: int, named: dict[str, Tensor], training: bool) -> Tensor:
        """Applies batch norm, with each unit of each member as a channel of its own."""
        members, examples, units = x.shape
        channels = functional.batch_norm(
            torch.transpose(x, 1, 2).reshape(1, members * units, examples),
            self._buffers[f"{layer}.mean"].view(-1),
            self._buffers[f"{layer}.variance"].view(-1),
            named[f"{layer}.gamma"].flatten(),
            named[f"{layer}.beta"].flatten(),
            training,
            1 / self._batches_averaged if self._batches_averaged else MOMENTUM,
        )
        return torch.transpose(channels.view(members, units, examples), 1, 2)
