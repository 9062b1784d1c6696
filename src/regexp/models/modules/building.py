"""Builds the network for an `nn.Module` class, and traces a second copy of a user's module."""

import json
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from regexp.errors import UsageError
from regexp.models.modules.network import ModuleNetwork, parts_in_eval
from regexp.models.modules.state import ModuleState
from regexp.models.modules.tracing import Trace, trace
from regexp.stack.components import TARGET, Settings, arguments, class_named, is_built_in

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
        module, state = self.module(seed, traces[False].needs_integers)
        _check(module)
        return ModuleNetwork(module, self.outputs, traces, state)

    def module(self, seed: int, needs_integers: bool = False) -> tuple[nn.Module, ModuleState]:
        x = self.examples.long() if needs_integers else self.examples
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            module = self._placed()
            with torch.no_grad():
                if any(map(nn.parameter.is_lazy, module.state_dict(keep_vars=True).values())):
                    _materialize(module, x[:TRACED_EXAMPLES].clone())
                state = ModuleState(module, x.device)
                if hasattr(module, "start_from_data"):
                    module.start_from_data(x.clone())  # type: ignore[operator]
        return module, state

    def _placed(self) -> nn.Module:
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
            known[key] = {training: self._trace(training) for training in (False, True)}
        return known[key]

    def _trace(self, training: bool) -> Trace:
        """Runs a copy, since a pass may change a module in ways that nothing can undo."""
        found, x = Trace(), self.examples[:TRACED_EXAMPLES]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            module = self._placed()
            frozen = parts_in_eval(module)
            if hasattr(module, "start_from_data"):
                with torch.no_grad():
                    module.start_from_data(self.examples.clone())  # type: ignore[operator]
            module.train(training)
            for path in frozen:
                module.get_submodule(path).training = False
            trace(module, x.clone(), self.outputs, found)
        return found


def _materialize(module: nn.Module, x: Tensor) -> None:
    """Gives lazy layers their shapes by one pass, in evaluation mode so that nothing is learned."""
    modes = [(layer, layer.training) for layer in module.modules()]
    module.eval()(x)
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
