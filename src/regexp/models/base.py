"""The base of models whose runs train side by side. Any other model is an `nn.Module`."""

from abc import ABC, abstractmethod

from regexp.stack.network import Network
from regexp.stack.streams import Streams


class StackableModel(ABC):
    @abstractmethod
    def network(self, input_shape: tuple[int, ...], outputs: int, streams: Streams) -> Network:
        """Builds a network with a member for each seed of `streams`."""

    @abstractmethod
    def parameter_count(self, input_shape: tuple[int, ...], outputs: int) -> int:
        """Counts one member's parameters without allocating them."""
