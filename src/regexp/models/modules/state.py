"""Saves and restores a module: its `state_dict`, and the state that `state_dict` leaves out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

TENSOR, NUMBER = "tensor/", "number/"


class ModuleState:
    """Tensors here have no member axis."""

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self._module, self._device = module, device
        self._at_start = {name: value.clone() for name, value in self._attributes().items()}

    def changed_attributes(self) -> dict[str, Tensor]:
        """Returns the counters, plain tensors and non-persistent buffers that have changed."""
        return {
            name: value
            for name, value in self._attributes().items()
            if name not in self._at_start or not _equal(value, self._at_start[name])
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
            for key in layer._buffers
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
        else:
            setattr(layer, key, value.to(self._device, copy=True))

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        namespaces: list[dict[str, Any]] = [
            names for layer in self._module.modules() for names in (vars(layer), layer._buffers)
        ]
        copies = [dict(names) for names in namespaces]
        held = [value for names in copies for value in names.values() if isinstance(value, Tensor)]
        tensors = [each.detach() for each in (*self._module.parameters(), *held) if _writable(each)]
        values = [tensor.clone() for tensor in tensors]
        yield
        for names, copy in zip(namespaces, copies, strict=True):
            names.clear()
            names.update(copy)
        for tensor, value in zip(tensors, values, strict=True):
            tensor.copy_(value)


def _writable(tensor: Tensor) -> bool:
    """Whether torch can write to a tensor. An expanded one shares memory between its entries."""
    return not tensor.is_sparse and 0 not in tensor.stride()


def _equal(a: Tensor, b: Tensor) -> bool:
    return a.dtype == b.dtype and a.device == b.device and torch.equal(a, b)
