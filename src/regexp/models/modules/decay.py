"""Which of a module's parameters are not weights, and so are not decayed."""

import re
from fnmatch import fnmatchcase

from torch import nn

NORMALIZATION = re.compile(r"Norm(alization)?(\d[dD])?$")


def not_weights(module: nn.Module) -> set[str]:
    """Returns the biases and the normalization parameters, however many axes they have."""
    names = set()
    for name, parameter in module.named_parameters():
        path, _, key = name.rpartition(".")
        layer = module.get_submodule(path)
        is_norm = any(NORMALIZATION.search(kind.__name__) for kind in type(layer).__mro__)
        # A gain of shape [1, C, 1, 1] is a vector that is shaped for broadcasting.
        is_vector = parameter.ndim > 2 and parameter.numel() in parameter.shape
        if key.endswith("bias") or is_norm or (is_vector and not hasattr(layer, "kernel_size")):
            names.add(name)
    return names


def never_decayed(module: nn.Module) -> set[str]:
    """Returns what `no_weight_decay()` names, on the module or on a part of it, as in timm."""
    patterns = [
        f"{path}.{pattern}".removeprefix(".")
        for path, layer in module.named_modules()
        if callable(listed := getattr(layer, "no_weight_decay", None))
        for pattern in listed()
    ]
    return {
        name
        for name, _ in module.named_parameters()
        if any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in patterns)
    }
