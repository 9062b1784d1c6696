"""Saves and restores a module: its `state_dict`, and the state that `state_dict` leaves out."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any

import torch
from torch import Tensor, nn

TENSOR, NUMBER = "tensor/", "number/"
CONTAINERS = (list, deque, dict, OrderedDict, defaultdict)
TORCHS_OWN = vars(nn.Module()).keys() - {"_buffers"}


class ModuleState:
    """Tensors here have no member axis."""

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self._module, self._device = module, device
        self._at_start = {n: v for n, v in self._attributes().items() if n.startswith(NUMBER)}

    def left_out_of_state_dict(self) -> dict[str, Tensor]:
        """Returns the plain tensors, the non-persistent buffers and the numbers that have changed.

        A tensor counts even if it is constant, since a new module may draw or read another.
        """
        return {
            name: value
            for name, value in self._attributes().items()
            if name not in self._at_start or value.item() != self._at_start[name].item()
        }

    def _attributes(self) -> dict[str, Tensor]:
        found = {}
        for path, layer in self._module.named_modules():
            unsaved = {key: getattr(layer, key) for key in layer._non_persistent_buffers_set}
            for key, value in (vars(layer) | unsaved).items():
                if isinstance(value, Tensor) and not value.is_sparse:
                    found[f"{TENSOR}{path}.{key}"] = value.detach()
                elif isinstance(value, bool | int | float) and key != "training":
                    exact = torch.float64 if isinstance(value, float) else None
                    found[f"{NUMBER}{path}.{key}"] = torch.tensor(value, dtype=exact)
        return found

    @torch.no_grad()
    def load(self, state: Mapping[str, Tensor]) -> None:
        parameters = dict(self._module.named_parameters(remove_duplicate=False))
        buffers = {
            f"{path}.{key}".removeprefix(".")
            for path, layer in self._module.named_modules(remove_duplicate=False)
            for key in layer._buffers.keys()  # noqa: SIM118 (TorchScript has no real dict here.)
        }
        for name, value in state.items():
            if name in parameters:
                parameters[name].copy_(value)
            elif name in buffers or name.startswith((TENSOR, NUMBER)):
                self._assign(name, value)
            else:  # The module renames its entries or adds some, so it must read them itself.
                saved = {n: v for n, v in state.items() if not n.startswith((TENSOR, NUMBER))}
                self._module.load_state_dict(saved, strict=False)

    def _assign(self, name: str, value: Tensor) -> None:
        path, _, key = name.removeprefix(TENSOR).removeprefix(NUMBER).rpartition(".")
        layer = self._module.get_submodule(path)
        present = getattr(layer, key, None)
        if name.startswith(NUMBER):
            setattr(layer, key, value.item())
        elif isinstance(present, Tensor) and present.shape == value.shape and _writable(present):
            present.copy_(value)  # A captured step reads this very memory.
        elif isinstance(present, Tensor) and present.is_sparse:
            setattr(layer, key, value.to(self._device).to_sparse())
        else:
            setattr(layer, key, value.to(self._device, copy=True))

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        layers = list(self._module.modules())
        containers: list[Any] = [vars(layer) for layer in layers]
        containers += [
            value
            for layer in layers
            for key, value in vars(layer).items()
            if type(value) in CONTAINERS and key not in TORCHS_OWN
        ]
        copies = [copy(each) for each in containers]
        held = [v for each in copies for v in _values(each) if isinstance(v, Tensor)]
        tensors = [
            (each, each.detach(), each.detach().clone())
            for each in {*self._module.parameters(), *self._module.buffers(), *held}
            if _writable(each)
        ]
        modes = [layer.training for layer in layers]
        yield
        for container, content in zip(containers, copies, strict=True):
            container.clear()
            (container.update if isinstance(container, dict) else container.extend)(content)
        for layer, training in zip(layers, modes, strict=True):
            layer.training = training  # TorchScript keeps this outside the layer's attributes.
        for tensor, memory, value in tensors:
            memory.copy_(value)
            if tensor.data_ptr() != memory.data_ptr():  # The module has assigned to its `data`.
                tensor.data = memory


def _values(container: Any) -> Iterable[Any]:
    values: Iterable[Any] = container.values() if isinstance(container, dict) else container
    return values


def _writable(tensor: Tensor) -> bool:
    """Says whether torch can write to a tensor. The entries of an expanded one share memory."""
    return not tensor.is_sparse and 0 not in tensor.stride()
