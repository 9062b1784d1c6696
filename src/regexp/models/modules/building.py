"""Builds the network for an `nn.Module` class, and traces a second copy of a user's module."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from regexp.errors import UsageError
from regexp.models.modules.network import ModuleNetwork, parts_in_eval
from regexp.models.modules.state import ModuleState
from regexp.models.modules.tracing import Trace, trace
from regexp.stack.components import TARGET, Settings, arguments, class_named, is_built_in
from regexp.stack.global_generators import forked, seed_all

TRACED_EXAMPLES = 4

_TRACES: WeakKeyDictionary[type, dict[str, dict[bool, Trace]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ModuleBuilder:
    settings: Settings
    outputs: int
    examples: Tensor
    """Inputs [example, ...] as the module will get them, on its device and in its dtype."""

    def network(self, seed: int, undoes_softmax: bool) -> ModuleNetwork:
        traces = self.traces()
        if not undoes_softmax:
            traces = {mode: replace(each, ends_in=None) for mode, each in traces.items()}
        module, state = self._started(seed, traces[False])
        _check(module)
        return ModuleNetwork(module, self.outputs, traces, state)

    def _started(self, seed: int, found: Trace) -> tuple[nn.Module, ModuleState]:
        """Builds the module, gives its lazy layers their shapes, and shows it some examples."""
        x = self.examples.long() if found.needs_integers else self.examples
        with _seeded(seed), torch.no_grad():
            module = self._new()
            tensors = module.state_dict(keep_vars=True).values()
            if found.adds_parameters or any(map(nn.parameter.is_lazy, tensors)):
                _materialize(module, x[:TRACED_EXAMPLES].clone())
            state = ModuleState(module, x.device)
            _start_from_data(module, x)
        return module, state

    def constructed(self, seed: int) -> nn.Module:
        """Returns the module as its constructor leaves it."""
        with _seeded(seed):
            return self._new()

    def _new(self) -> nn.Module:
        kind, shape = class_named(self.settings[TARGET]), tuple(self.examples.shape[1:])
        with torch.no_grad():
            module: nn.Module = kind(
                input_shape=shape, outputs=self.outputs, **arguments([self.settings])
            )
        module.to(self.examples.device)
        return module.double() if self.examples.dtype == torch.float64 else module.float()

    def traces(self) -> dict[bool, Trace]:
        """Returns what a pass is like in training mode (True) and in evaluation mode (False)."""
        if is_built_in(self.settings):
            return {True: Trace(), False: Trace()}
        known = _TRACES.setdefault(class_named(self.settings[TARGET]), {})
        key = json.dumps([self.settings, self.examples.shape[1:], self.outputs])
        if key not in known:
            found = {False: Trace(), True: Trace()}
            for training, each in found.items():
                self.trace(training, each)
            known[key] = found
        return known[key]

    def trace(self, training: bool, found: Trace) -> None:
        """Runs a copy, since a pass may change a module in ways that nothing can undo."""
        with _seeded(0):
            module = self._new()
            frozen = parts_in_eval(module)
            _start_from_data(module, self.examples)
            module.train(training)
            for path in frozen:
                module.get_submodule(path).training = False
            trace(module, self.examples[:TRACED_EXAMPLES].clone(), self.outputs, found)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    with forked():
        seed_all(seed)
        yield


@torch.no_grad()
def _start_from_data(module: nn.Module, x: Tensor) -> None:
    if callable(start := getattr(module, "start_from_data", None)):
        start(x.clone())


def _materialize(module: nn.Module, x: Tensor) -> None:
    """Gives lazy layers their shapes by one pass, in evaluation mode so that nothing is learned."""
    modes = [(layer, layer.training) for layer in module.modules()]
    module.eval()(x)
    module.train()  # This reaches the layers that the pass has added.
    for layer, training in modes:
        layer.training = training


def _check(module: nn.Module) -> None:
    for name, value in module.state_dict(keep_vars=True).items():
        if not isinstance(value, Tensor):
            raise UsageError(f"The model's {name} cannot be stored. Make it a tensor.")
        if value.requires_grad and value.is_complex():
            raise UsageError(
                f"The parameter {name} is complex. Keep it as a real tensor with a last axis of "
                "2, and call torch.view_as_complex in forward()."
            )
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise UsageError("The model has nothing to train. Leave some parameters unfrozen.")
