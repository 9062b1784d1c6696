"""The base of all penalties: minimize mean loss + lam * R(w), with R summed over the layers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.regularizers.base import Regularizer
from regexp.stack.fields import Knob, NonNegative, Strength, along
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Penalty(Regularizer, ABC):
    lam: Strength
    biases: bool = False
    """Whether biases and normalization parameters are penalized too."""
    layer_scales: Sequence[NonNegative] | None = None
    """A factor on lam for each layer of weights."""

    knob = Knob("lam", 1e-5, 1e-1)

    @abstractmethod
    def size(self, w: Tensor) -> Tensor:
        """Returns R of one layer: [member, unit, incoming weight] -> [member]."""

    def size_gradient(self, w: Tensor) -> Tensor:
        """Returns ∇R. Without it autograd differentiates `size`, which takes longer."""
        raise NotImplementedError

    def penalized(self, parameters: Parameters, name: str) -> Tensor:
        """Returns the w of R(w) for one layer."""
        return parameters.named[name]

    def prox(self, w: Tensor, t: Tensor) -> Tensor:
        """For a proximal penalty, returns the u that minimizes ½‖u - w‖² + t R(u)."""
        raise NotImplementedError

    @property
    def smooth(self) -> bool:
        return not self.proximal

    @cached_property
    def _has_size_gradient(self) -> bool:
        # A subclass with a `size` of its own must not inherit the gradient of another.
        owner = next(kind for kind in type(self).__mro__ if {"size", "penalty"} & set(vars(kind)))
        return "size_gradient" in vars(owner)

    def check(self, problem: Problem) -> None:
        if self.layer_scales is not None and len(self.layer_scales) != problem.weight_layers:
            raise UsageError(
                f"layer_scales has {len(self.layer_scales)} entries. Give one for each of this "
                f"model's {problem.weight_layers} layers of weights."
            )

    def penalty(self, parameters: Parameters) -> Tensor:
        sizes = [
            self.size(_by_unit(self.penalized(parameters, name))) * scale
            for name, scale in self._scales(parameters).items()
        ]
        return self.lam * torch.stack(sizes).sum(0)

    def add_penalty_gradient(self, parameters: Parameters, g: Tensor) -> None:
        if not self._has_size_gradient:
            super().add_penalty_gradient(parameters, g)
            return
        for name, scale in self._scales(parameters).items():
            w = self.penalized(parameters, name)
            gradient = self.size_gradient(_by_unit(w)).view_as(w)
            parameters.view(g, name).addcmul_(gradient, along(self.lam, w), value=scale)

    def proximal_step(self, parameters: Parameters, step_sizes: Tensor) -> None:
        for name, scale in self._scales(parameters).items():
            w = parameters.named[name]
            t = parameters.view(step_sizes, name) * along(self.lam * scale, w)
            w.copy_(self.prox(_by_unit(w), _by_unit(t)).view_as(w))

    def _scales(self, parameters: Parameters) -> dict[str, float]:
        """Returns the factor of each penalized parameter. A bias has that of its weights."""
        factors, scale, scales = iter(self.layer_scales or ()), 1.0, {}
        for name in parameters.named:
            if name in parameters.named_weights:
                scales[name] = scale = next(factors, 1.0)
            elif self.biases and name not in parameters.never_decayed:
                scales[name] = scale
        return scales


def _by_unit(w: Tensor) -> Tensor:
    return w.flatten(2) if w.ndim > 2 else w.reshape(len(w), -1, 1)
