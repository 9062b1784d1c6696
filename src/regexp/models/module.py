"""Any `nn.Module` as a stack of one."""

from typing import Any

import torch
from torch import Tensor, nn

from regexp.errors import UsageError
from regexp.models.base import AtHidden, Network
from regexp.stack.parameters import Parameters

ACTIVATIONS = (
    *(nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.PReLU, nn.ELU, nn.SELU, nn.CELU, nn.GELU, nn.SiLU),
    *(nn.Mish, nn.Hardswish, nn.Softplus, nn.Tanh, nn.Sigmoid),
)


def image_channels(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 3:
        raise UsageError(
            f"This model needs images, but an example has the shape {list(input_shape)}. "
            "Choose model=mlp, or a data set of images."
        )
    return input_shape[0]


def _crashes_channels_last(layer: nn.Module) -> bool:
    """oneDNN overruns a buffer in the gradient of a strided 1 x 1 convolution of few channels."""
    if not isinstance(layer, nn.Conv2d):
        return False
    return max(layer.kernel_size) == 1 and max(layer.stride) > 1 and layer.in_channels < 16


class _ActivationHook:
    at_hidden: AtHidden

    def __call__(self, _layer: nn.Module, _inputs: Any, output: Tensor) -> Tensor:
        return self.at_hidden(output.unsqueeze(0)).squeeze(0)


class ModuleNetwork(Network):
    """Regularizers act on the outputs of the module's activation layers, such as `nn.ReLU`."""

    def __init__(self, module: nn.Module) -> None:
        self._module = module
        self._hook = _ActivationHook()
        # Only on request: `x.view(...)`, which many modules use, fails on channels-last tensors.
        self._channels_last = getattr(module, "channels_last", False)
        self._channels_last &= not any(map(_crashes_channels_last, module.modules()))
        tensors = dict(module.named_parameters()) | dict(module.named_buffers())
        stacked = {name: tensor.detach()[None] for name, tensor in tensors.items()}
        learned = [name for name, tensor in tensors.items() if tensor.requires_grad]
        self.parameters = Parameters({name: stacked.pop(name) for name in learned})
        self.buffers = stacked
        for layer in module.modules():
            if isinstance(layer, ACTIVATIONS):
                layer.register_forward_hook(self._hook)

    def forward(
        self, x: Tensor, named: dict[str, Tensor], at_hidden: AtHidden, training: bool
    ) -> Tensor:
        if self._module.training != training:
            self._module.train(training)
        layout = torch.channels_last if self._channels_last else torch.contiguous_format
        x = x.squeeze(0).contiguous(memory_format=layout)
        lone = {name: tensor.squeeze(0) for name, tensor in named.items()}
        if self._channels_last:
            lone |= {n: w.contiguous(memory_format=layout) for n, w in lone.items() if w.ndim == 4}
        self._hook.at_hidden = at_hidden
        try:
            outputs: Tensor = torch.func.functional_call(self._module, lone, x)
        finally:
            del self._hook.at_hidden  # or a cycle would hold the stack's memory after its run
        return outputs.reshape(1, x.shape[0], -1)
