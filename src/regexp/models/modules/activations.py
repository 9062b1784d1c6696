"""Lets regularizers act on a module's activations, whether it calls `nn.ReLU` or `F.relu`."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor
from torch.autograd.graph import get_gradient_edge
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from regexp.models.layers import hidden_layer, residual_branch
from regexp.stack.network import ForwardHooks

RECTIFIERS = "relu leaky_relu prelu rrelu elu selu celu gelu silu mish hardswish".split()  # noqa: SIM905
# These also serve as gates, where noise would do something else than dropping a unit.
SQUASHING = "sigmoid tanh softplus softsign hardtanh relu6".split()  # noqa: SIM905
ACTIVATIONS: dict[Callable[..., Any], str] = {
    function: name
    for name in (*RECTIFIERS, *SQUASHING)
    for owner in (torch, functional, Tensor)
    for spelling in (name, f"{name}_")
    if (function := getattr(owner, spelling, None))
}

Call = tuple[str, int, int]
"""Names a call of an activation: its function, its width, and how many like it came before."""

Role = Literal["hidden", "hidden in place", "other"]
"""After a call that is `hidden in place`, the module reads the argument and not the result."""


class CallCounter(Counter[tuple[str, int]]):
    """Counts within each function and width, so that a skipped block renames few other calls."""

    def name(self, function: Callable[..., Any], x: Tensor) -> Call:
        kind = ACTIVATIONS[function], x.shape[-1] if x.ndim else 0
        self[kind] += 1
        return *kind, self[kind] - 1


@dataclass(frozen=True)
class _Visit:
    call: Call
    number: int
    size: Tensor


class ActivationHooks(TorchFunctionMode):
    """Applies `hooks` for one forward pass, and again where the backward pass recomputes a part."""

    def __init__(self, hooks: ForwardHooks, roles: Mapping[Call, Role], recomputes: bool) -> None:
        super().__init__()
        self._hooks, self._roles, self._recomputes = hooks, roles, recomputes
        self._calls, self._hidden_layers = CallCounter(), 0
        self._visits: list[_Visit] = []
        self.in_backward = False

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is residual_branch and self._hooks.residual:
            return self._hooks.residual(args[1], args[0].unsqueeze(0)).squeeze(0)
        if func is hidden_layer and self._hooks.hidden:
            self._hidden_layers += 1
            return self._hooks.hidden(self._hidden_layers, args[0].unsqueeze(0)).squeeze(0)
        if func not in ACTIVATIONS or not args or not self._hooks.hidden:
            return func(*args, **kwargs)
        x, *others = args
        call, number = self._recall(func, x) if self.in_backward else self._count(func, x)
        if (role := self._role(call)) == "other":
            return func(*args, **kwargs)
        y = func(x.clone() if role == "hidden in place" else x, *others, **kwargs)
        y = self._hooks.hidden(number, y.unsqueeze(0)).squeeze(0)
        return x.copy_(y) if role == "hidden in place" else y

    def _role(self, call: Call) -> Role:
        return self._roles.get(call, "hidden" if call[0] in RECTIFIERS else "other")

    def _count(self, function: Any, x: Tensor) -> tuple[Call, int]:
        call = self._calls.name(function, x)
        self._hidden_layers += self._role(call) != "other"
        if self._recomputes:
            self._visits.append(_Visit(call, self._hidden_layers, _size(x)))
        return call, self._hidden_layers

    def _recall(self, function: Any, x: Tensor) -> tuple[Call, int]:
        """Finds the forward call that had this input, so that it gets the same noise again."""
        alike = [each for each in self._visits if each.call[0] == ACTIVATIONS[function]]
        if not alike:
            return ("", 0, 0), 0
        size = _size(x)
        visit = min(alike, key=lambda each: float((each.size - size).abs()))
        return visit.call, visit.number


def backward(total: Tensor) -> None:
    """Does what `total.backward()` does, but without switching off torch's function modes."""
    torch.autograd.backward([get_gradient_edge(total)], [torch.ones_like(total)])


def _size(x: Tensor) -> Tensor:
    return x.detach().float().abs().sum()
