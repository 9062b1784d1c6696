"""Which of a module's parameters are not weights, and so are not decayed."""

import re
from fnmatch import fnmatchcase

from torch import nn
from torch.nn.modules.conv import _ConvNd

NORMALIZATION = re.compile(r"Norm(alization)?(\d[dD])?$")
WEIGHT_LAYERS = (nn.Linear, _ConvNd, nn.Embedding)
"""A subclass of these has weights even if it is named like `LinearWithMaxNorm`."""


def not_weights(module: nn.Module) -> set[str]:
    """Returns the biases and the normalization parameters, however many axes they have."""
    names = set()
    for name, parameter in module.named_parameters():
        path, _, key = name.rpartition(".")
        layer = module.get_submodule(path)
        is_norm = any(NORMALIZATION.search(kind.__name__) for kind in type(layer).__mro__)
        is_norm &= not isinstance(layer, WEIGHT_LAYERS)
        # A gain of shape [1, C, 1, 1] is a vector that is shaped for broadcasting.
        is_vector = parameter.ndim > 2 and parameter.numel() in parameter.shape
        if key.endswith("bias") or is_norm or (is_vector and not hasattr(layer, "kernel_size")):
            names.add(name)
    return names


def never_decayed(module: nn.Module) -> set[str]:
    """Returns what the module or a part of it exempts, in the ways of timm, Swin and Mamba."""
    patterns = []
    for path, layer in module.named_modules():
        names = _listed(layer, "no_weight_decay")
        names += [f"*{word}*" for word in _listed(layer, "no_weight_decay_keywords")]
        patterns += [f"{path}.{name}".removeprefix(".") for name in names]
    return {
        name
        for name, parameter in module.named_parameters()
        if getattr(parameter, "_no_weight_decay", False)
        or any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in patterns)
    }


def _listed(layer: nn.Module, method: str) -> list[str]:
    return list(names()) if callable(names := getattr(layer, method, None)) else []
