"""Finds the logits in whatever a module returns."""

from collections.abc import Mapping
from typing import Any, cast

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.stack.moments import Moments

USUAL_KEYS = ("logits", "out", "output", "prediction", "pred")


def main_output(returned: Any, examples: int, outputs: int) -> Tensor:
    """Takes the entry `logits` of a dict, or the first entry of a tuple that has the right size."""
    if not _is_tensor(returned):
        returned = getattr(returned, "logits", returned)
    if _is_tensor(returned):
        return cast(Tensor, returned)
    if not isinstance(returned, Mapping | tuple | list):
        raise UsageError(f"The model returns a {type(returned).__name__}. Return the logits.")
    entries = returned.items() if isinstance(returned, Mapping) else enumerate(returned)
    fitting: dict[Any, Any] = {
        key: value
        for key, value in entries
        if _is_tensor(value) and value.numel() == examples * outputs
    }
    usual = [key for key in USUAL_KEYS if key in fitting]
    if fitting and (usual or len(fitting) == 1 or not isinstance(returned, Mapping)):
        return cast(Tensor, fitting[(usual or list(fitting))[0]])
    raise UsageError(
        f"The model returns a {type(returned).__name__} in which {len(fitting)} entries have "
        f"{outputs} values for each example. Return the logits alone, or under the key 'logits'."
    )


def as_logits(scores: Tensor, ends_in: str) -> Tensor:
    """Undoes a final softmax or sigmoid, since the loss applies a softmax itself."""
    p, limits = scores.to(torch.promote_types(scores.dtype, torch.float32)), torch.finfo()
    return p.clamp_min(limits.tiny).log() if ends_in == "softmax" else p.logit(limits.eps)


def _is_tensor(value: object) -> bool:
    return isinstance(value, Tensor | Moments)
