"""The base of all penalties: minimise mean loss + lam * R(w), with R summed over the layers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.regularizers.base import Regularizer, Route
from regexp.stack.fields import Knob, NonNegative, Strength, along
from regexp.stack.parameters import Parameters, is_weight
from regexp.stack.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Penalty(Regularizer, ABC):
    lam: Strength
    biases: bool = False
    """Whether biases and normalisation parameters are penalised too."""
    layer_scales: Sequence[NonNegative] | None = None
    """A factor on lam for each layer of weights."""

    knob = Knob("lam", 1e-5, 1e-1)

    @abstractmethod
    def size(self, w: Tensor) -> Tensor:
        """R of one layer: [member, unit, incoming weight] -> [member]."""

    def slope(self, w: Tensor) -> Tensor:
        """∇R. Optional: without it autograd differentiates `size`, which takes longer."""
        raise NotImplementedError

    def shrink(self, w: Tensor, t: Tensor) -> Tensor:
        """For a proximal penalty, the u that minimises ½‖u - w‖² + t R(u)."""
        raise NotImplementedError

    @property
    def proximal(self) -> bool:
        """Whether `shrink`, and not the gradient, applies the penalty."""
        return False

    @property
    def smooth(self) -> bool:
        return not self.proximal

    @cached_property
    def route(self) -> Route:
        # A subclass with a `size` of its own must not inherit the slope of another.
        owner = next(kind for kind in type(self).__mro__ if "size" in vars(kind))
        return "proximal" if self.proximal else "slope" if "slope" in vars(owner) else "autograd"

    def check(self, problem: Problem) -> None:
        if self.layer_scales is not None and len(self.layer_scales) != problem.weight_layers:
            raise UsageError(
                f"layer_scales has {len(self.layer_scales)} entries. Give one for each of this "
                f"model's {problem.weight_layers} layers of weights."
            )

    def penalty(self, parameters: Parameters) -> Tensor:
        sizes = [
            self.size(_by_unit(parameters.named[name])) * scale
            for name, scale in self._scales(parameters).items()
        ]
        return self.lam * torch.stack(sizes).sum(0)

    def add_slope(self, parameters: Parameters, gradient: dict[str, Tensor]) -> None:
        for name, scale in self._scales(parameters).items():
            w = parameters.named[name]
            slope = self.slope(_by_unit(w)).view_as(w)
            gradient[name] = gradient[name].addcmul(slope, along(self.lam, w), value=scale)

    def proximal_step(self, parameters: Parameters, reach: dict[str, Tensor]) -> None:
        for name, scale in self._scales(parameters).items():
            w = parameters.named[name]
            t = reach[name] * along(self.lam * scale, w)
            w.copy_(self.shrink(_by_unit(w), _by_unit(t)).view_as(w))

    def _scales(self, parameters: Parameters) -> dict[str, float]:
        """The penalised parameters. A bias has the factor of the weights before it."""
        factors, scale, scales = iter(self.layer_scales or ()), 1.0, {}
        for name, parameter in parameters.named.items():
            if is_weight(parameter):
                scale = next(factors, 1.0)
            if is_weight(parameter) or self.biases:
                scales[name] = scale
        return scales


def _by_unit(w: Tensor) -> Tensor:
    return w.flatten(2) if is_weight(w) else w.reshape(len(w), -1, 1)
