"""What the trainer and the methods ask of a network, be it a stacked MLP or an `nn.Module`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.stack.parameters import Parameters

State = dict[str, Tensor]
"""Tensors by name. Each has the member axis first, so that a checkpoint can be split by run."""


@dataclass(frozen=True)
class ForwardHooks:
    """The places inside a network where a method can act. Each returns what the pass goes on with.

    All tensors have the member axis first.
    """

    weight: Callable[[str, Tensor], Tensor] | None = None
    hidden: Callable[[int, Tensor], Tensor] | None = None
    """Gets the number of a hidden activation, from 1, and its output."""
    residual: Callable[[float, Tensor], Tensor] | None = None
    """Gets the depth of a residual branch, as a fraction of the network's, and its output."""


class Network(ABC):
    """The parameters and layers of every member of a stack."""

    parameters: Parameters

    def preprocess(self, x: Tensor) -> Tensor:
        """Changes the standardized inputs, before any noise is added to them."""
        return x

    @abstractmethod
    def forward(self, x: Tensor, hooks: ForwardHooks, training: bool) -> Tensor:
        """Maps inputs [member or 1, example, ...] to outputs [member, example, output]."""

    def gradient(self, loss: Tensor) -> Tensor:
        """Differentiates a loss [member] of the latest forward pass: [member, parameter]."""
        return self.parameters.gradient(loss)

    @abstractmethod
    def state_dict(self) -> State:
        """Returns the parameters and buffers, as a run's weights file holds them."""

    def extra_state(self) -> State:
        """Returns whatever else training has changed in the network."""
        return {}

    def state(self) -> State:
        return self.state_dict() | self.extra_state()

    @torch.no_grad()
    def load_state(self, state: Mapping[str, Tensor]) -> None:
        """Takes on all of `state()`, or any of its entries."""
        own = self.state_dict()
        for name, tensor in state.items():
            own[name].copy_(tensor)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Undoes, at the end of the block, whatever the block did to the network."""
        before = {name: tensor.clone() for name, tensor in self.state().items()}
        yield
        self.load_state(before)

    @abstractmethod
    def averaging_batch_norm(self) -> AbstractContextManager[bool]:
        """Makes batch norm's statistics the plain average over the block's training passes.

        It gives False if the network has no such statistics.
        """
