"""Follows the data through one pass of a user's module, to learn what its parts are for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from regexp.models.modules.activations import (
    ACTIVATIONS,
    RECTIFIERS,
    Call,
    CallCounter,
    Role,
    backward,
)
from regexp.models.modules.outputs import main_output

PRODUCTS = ("mul", "mul_", "__mul__", "__rmul__", "__imul__", "multiply", "lerp", "addcmul")
RESHAPES = (
    *("view", "reshape", "flatten", "squeeze", "unsqueeze", "contiguous", "clone", "float", "to"),
    *("permute", "transpose", "__getitem__"),
)
# These keep a probability away from zero, as in `p.clamp(1e-7)` or `p + 1e-7`.
GUARDS, MAX_GUARD = ("clamp", "clip", "clamp_min", "add", "__add__", "__radd__"), 1e-3
LOOKUPS: dict[Any, int] = {
    **dict.fromkeys([functional.embedding, functional.embedding_bag, functional.one_hot], 0),
    Tensor.__getitem__: 1,
    **dict.fromkeys([torch.index_select, Tensor.index_select, torch.gather, Tensor.gather], 2),
}
"""The functions that take indices, each with the place of that argument."""

Squashing = Literal["softmax", "sigmoid"]


@dataclass
class Trace:
    """What a pass has shown. The defaults describe the built-in modules, which need no trace."""

    roles: dict[Call, Role] = field(default_factory=dict)
    ends_in: Squashing | None = None
    takes_ids: bool = False
    """Whether the module uses its inputs as indices, as in front of an `nn.Embedding`."""
    needs_integers: bool = False
    """Whether it does so without converting them itself."""
    recomputes: bool = False
    """Whether the backward pass repeats activations, as activation checkpointing does."""
    adds_parameters: bool = False
    """Whether the first pass builds layers, as a module does that is lazy by its own code."""
    values: int = 0
    """How many the module returned for the traced examples."""


@dataclass(frozen=True)
class _Origin:
    """Where a tensor comes from."""

    has_data: bool = False
    has_weights: bool = False
    """Whether a matrix or a kernel went into it."""
    activations: frozenset[Call] = frozenset()
    """Those that it was computed from since the last layer of weights."""
    overwritten_by: Call | None = None
    last_step: str = ""


def trace(module: nn.Module, x: Tensor, outputs: int, found: Trace) -> None:
    """Fills in `found`, as far as the pass gets if it raises. The pass may change the module."""
    tracer, parameters = _Tracer(x, found), len(list(module.parameters()))
    with torch.set_grad_enabled(module.training), tracer:
        scores = main_output(module(x), len(x), outputs)
        tracer.in_backward = True
        if scores.requires_grad:
            backward(scores.sum())
    found.values = scores.numel()
    found.adds_parameters = len(list(module.parameters())) > parameters
    rows = scores.detach().reshape(len(x), -1).float()
    if (rows >= 0).all() and torch.allclose(rows.sum(1), rows.new_ones(()), atol=1e-5):
        found.ends_in = "softmax"
    elif (last_step := tracer.origin(scores).last_step) in ("softmax", "sigmoid") and (
        rows.min() >= 0 and rows.max() <= 1 + MAX_GUARD
    ):
        found.ends_in = "softmax" if last_step == "softmax" else "sigmoid"


class _Tracer(TorchFunctionMode):
    """An activation is hidden if its output goes into a layer of weights, and not as a gate."""

    def __init__(self, x: Tensor, found: Trace) -> None:
        super().__init__()
        self._found, self._calls, self.in_backward = found, CallCounter(), False
        self._overwriting: set[Call] = set()
        # Each tensor is kept beside its origin, or Python would give its id to another.
        self._origins = {id(x): (x, _Origin(has_data=True))}

    def origin(self, tensor: Tensor) -> _Origin:
        if isinstance(tensor, nn.Parameter):
            return _Origin(has_weights=tensor.ndim > 1)
        return self._origins.get(id(tensor), (tensor, _Origin()))[1]

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self.in_backward:
            self._found.recomputes |= func in ACTIVATIONS
            return func(*args, **kwargs)
        inputs = [self.origin(tensor) for tensor in _tensors((args, kwargs))]
        call = self._calls.name(func, args[0]) if func in ACTIVATIONS and args else None
        result = func(*(self._with_valid_ids(func, args) if func in LOOKUPS else args), **kwargs)
        written = args[0] if func is Tensor.__setitem__ else result
        if not (results := list(_tensors(written))):
            return result
        origin = self._combined(getattr(func, "__name__", ""), inputs)
        if call:
            self._found.roles[call] = "other"
            origin = replace(origin, activations=origin.activations | {call})
            if result is args[0]:
                # A copy tells apart the code that reads the result from that which reads x.
                self._origins[id(result)] = result, replace(origin, overwritten_by=call)
                results = [result := result.clone()]
        self._origins |= {id(tensor): (tensor, origin) for tensor in results}
        return result

    def _combined(self, step: str, inputs: list[_Origin]) -> _Origin:
        data = [each for each in inputs if each.has_data]
        activations = frozenset(call for each in data for call in each.activations)
        self._overwriting |= {each.overwritten_by for each in data if each.overwritten_by}
        if data and any(each.has_weights and not each.has_data for each in inputs):
            for call in activations:
                in_place = call in self._overwriting
                self._found.roles[call] = "hidden in place" if in_place else "hidden"
            activations = frozenset()
        elif step in PRODUCTS and len(data) > 1:
            activations = frozenset(call for call in activations if call[0] in RECTIFIERS)
        keeps_values = step in RESHAPES or (step in GUARDS and len(inputs) == 1)
        step = data[0].last_step if keeps_values and data else step.strip("_")
        has_weights = any(each.has_weights for each in inputs)
        return _Origin(bool(data), has_weights, activations, last_step=step)

    def _with_valid_ids(self, func: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """Notes inputs that serve as indices. They may have been standardized, so 0 stands in."""
        place = LOOKUPS[func]
        ids = args[place] if place < len(args) else None
        if not isinstance(ids, Tensor) or ids.dtype == torch.bool:
            return args
        if (origin := self.origin(ids)).has_weights or not origin.has_data:
            return args
        if place and self.origin(args[0]).has_data:  # The inputs only select among themselves.
            return args
        self._found.takes_ids = True
        self._found.needs_integers |= ids.is_floating_point()
        return *args[:place], torch.zeros_like(ids, dtype=torch.int64), *args[place + 1 :]


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors(each)
