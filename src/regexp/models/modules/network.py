"""An `nn.Module` as a network. Its parameters are the module's own, and lie in one flat tensor."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from regexp.errors import RegexpError
from regexp.models.modules.activations import ActivationHooks, backward
from regexp.models.modules.decay import never_decayed, not_weights
from regexp.models.modules.outputs import as_logits, main_output
from regexp.models.modules.state import ModuleState
from regexp.models.modules.tracing import Trace
from regexp.stack.network import ForwardHooks, Network, State
from regexp.stack.parameters import Parameters, joined

UNUSED = "unused/"


class ModuleNetwork(Network):
    """`traces` says what a pass is like in training mode (True) and in evaluation mode (False)."""

    def __init__(
        self, module: nn.Module, outputs: int, traces: Mapping[bool, Trace], state: ModuleState
    ) -> None:
        self.module, self.traces, self._outputs, self._state = module, traces, outputs, state
        self._learned = {name: p for name, p in module.named_parameters() if p.requires_grad}
        self._frozen = {name: p for name, p in module.named_parameters() if not p.requires_grad}
        self.parameters = Parameters(
            {name: p.detach()[None] for name, p in self._learned.items()},
            not_weights(module),
            never_decayed(module),
        )
        for part, scale in getattr(module, "lr_scale_by_part", {}).items():
            names = (name for name in self._learned if name.startswith(f"{part}."))
            self.parameters.lr_scales |= dict.fromkeys(names, scale)
        self._places = [
            (parameter, self.parameters.view(self.parameters.flat, name)[0])
            for name, parameter in self._learned.items()
        ]
        self._gather_parameters()
        self._channels_last = _takes_channels_last(module, self.parameters.flat.device)
        self.kept_in_eval = parts_in_eval(module)
        self._mode: bool | None = None
        self._latest_pass: tuple[ActivationHooks | None, dict[str, Tensor]] = None, {}

    def forward(self, x: Tensor, hooks: ForwardHooks, training: bool) -> Tensor:
        self._set_mode(training)
        trace = self.traces[training]
        x = x.squeeze(0)
        if not self._channels_last:  # The module gets a copy, because it may write to its input.
            x = x.long() if trace.needs_integers else x.clone(memory_format=torch.contiguous_format)
        weights = {
            name: hooks.weight(name, self._learned[name][None])[0]
            for name in self.parameters.named_weights
            if hooks.weight
        }
        if self._channels_last:
            x = x.contiguous(memory_format=torch.channels_last)
            kernels = {name: w for name, w in (self._learned | weights).items() if w.ndim == 4}
            weights |= {
                n: w.contiguous(memory_format=torch.channels_last) for n, w in kernels.items()
            }
        acts = hooks.hidden or hooks.residual
        activations = ActivationHooks(hooks, trace.roles, trace.recomputes) if acts else None
        returned = self._run(lambda: self.module(x), activations, weights)
        if trace.recomputes and torch.is_grad_enabled():
            self._latest_pass = activations, weights
        scores = main_output(returned, x.shape[0], self._outputs)
        scores = as_logits(scores, trace.ends_in) if trace.ends_in else scores
        return scores.reshape(1, x.shape[0], -1)

    def gradient(self, loss: Tensor) -> Tensor:
        # A checkpointed block runs again in the backward pass, and must meet the same noise.
        (activations, weights), self._latest_pass = self._latest_pass, (None, {})
        if activations:
            activations.in_backward = True
        total = loss.sum()
        if total.requires_grad:
            self._run(
                partial(backward, total) if activations else total.backward, activations, weights
            )
        for name in (name for name, p in self._frozen.items() if p.grad is not None):
            raise RegexpError(
                f"The model unfroze {name} during training. Let it start with requires_grad=True, "
                "and freeze it in forward() for as long as it is to wait."
            )
        self.parameters.unused = [name for name, p in self._learned.items() if p.grad is None]
        parts = {}
        for name, p in self._learned.items():
            parts[name] = (torch.zeros_like(p) if p.grad is None else p.grad.to_dense())[None]
            p.grad = None
        return joined(parts)

    def _run(
        self, work: Callable[[], Any], mode: ActivationHooks | None, weights: dict[str, Tensor]
    ) -> Any:
        """Does `work` under the hooks, with `weights` in the place of the module's own."""
        with mode or nullcontext():
            if weights:
                inner = {f"module.{name}": weight for name, weight in weights.items()}
                result = torch.func.functional_call(_Caller(self.module), inner, work)
            else:
                result = work()
        self._gather_parameters()
        return result

    def _gather_parameters(self) -> None:
        """Moves parameters into the flat tensor, as at the start or after `w.data = clip(w)`."""
        for parameter, place in self._places:
            if parameter.data_ptr() != place.data_ptr():
                parameter.data = place.copy_(parameter.detach())

    def _set_mode(self, training: bool) -> None:
        if self._mode != training:
            self._mode = training
            self.module.train(training)
            for path in self.kept_in_eval:
                self.module.get_submodule(path).training = False

    def state_dict(self) -> State:
        return _stacked(self.module.state_dict())

    def extra_state(self) -> State:
        unused = {UNUSED + n: torch.tensor(k) for n, k in self.parameters.steps_unused.items()}
        return _stacked(self._state.left_out_of_state_dict() | unused)

    def load_state(self, state: Mapping[str, Tensor]) -> None:
        counts = {n.removeprefix(UNUSED): int(k) for n, k in state.items() if n.startswith(UNUSED)}
        self.parameters.steps_unused = Counter(counts)
        self._state.load({n: tensor[0] for n, tensor in state.items() if not n.startswith(UNUSED)})

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        mode, unused = self._mode, self.parameters.unused
        with self._state.unchanged():
            yield
        self._mode, self.parameters.unused = mode, unused

    def averaging_batch_norm(self) -> AbstractContextManager[bool]:
        self._set_mode(training=True)
        norms = [each for each in self.module.modules() if isinstance(each, _BatchNorm)]
        return _averaging([each for each in norms if each.training and each.track_running_stats])


class _Caller(nn.Module):
    """Lets `functional_call` swap a module's weights around any work, not only its forward pass."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, work: Callable[[], Any]) -> Any:
        return work()


def parts_in_eval(module: nn.Module) -> list[str]:
    """Returns the paths of the parts that a new module has put in `eval()`, to freeze them."""
    return [path for path, part in module.named_modules() if module.training and not part.training]


@contextmanager
def _averaging(norms: list[_BatchNorm]) -> Iterator[bool]:
    momenta = [norm.momentum for norm in norms]
    for norm in norms:
        norm.reset_running_stats()
        norm.momentum = None
    yield bool(norms)
    for norm, momentum in zip(norms, momenta, strict=True):
        norm.momentum = momentum


def _stacked(tensors: Mapping[str, Tensor]) -> State:
    """Adds the member axis. Tensors are stored through NumPy, so as dense ones and not in bf16."""
    dense = {name: tensor.detach().to_dense()[None] for name, tensor in tensors.items()}
    return {name: t.float() if t.dtype == torch.bfloat16 else t for name, t in dense.items()}


def _takes_channels_last(module: nn.Module, device: torch.device) -> bool:
    """Says whether to use the channels-last layout, for which only built-in modules ask."""
    is_asked = type(module).__module__.startswith("regexp.") and hasattr(module, "channels_last")
    # On MPS, batch norm crashes on it or gets wrong gradients (PyTorch issues 175189 and 181411).
    is_safe = device.type != "mps" and not any(map(_crashes_channels_last, module.modules()))
    return is_asked and is_safe


def _crashes_channels_last(layer: nn.Module) -> bool:
    """Says whether a layer is a strided 1 x 1 convolution of few channels.

    In the channels-last layout, oneDNN overruns a buffer in the gradient of such a layer.
    """
    if not isinstance(layer, nn.Conv2d):
        return False
    return max(layer.kernel_size) == 1 and max(layer.stride) > 1 and layer.in_channels < 16
