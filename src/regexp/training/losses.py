"""Losses for each example. Outputs f and soft targets y are [member, output, example]."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from regexp.errors import UsageError

LossName = Literal["auto", "cross_entropy", "squared", "hinge", "exponential"]
Loss = Callable[[Tensor, Tensor], Tensor]


def cross_entropy(f: Tensor, y: Tensor) -> Tensor:
    return (-y * f.log_softmax(1)).sum(1)


def squared(f: Tensor, y: Tensor) -> Tensor:
    return 0.5 * (f - y).square().sum(1)


def hinge(f: Tensor, y: Tensor) -> Tensor:
    return (y * (1 - margins(f)).relu()).sum(1)


def exponential(f: Tensor, y: Tensor) -> Tensor:
    # Past 80, exp overflows and 0 * inf is NaN.
    return (y * (-margins(f)).clamp_max(80).exp()).sum(1)


def margins(f: Tensor) -> Tensor:
    """Returns each class's score, less the best score of the others."""
    top = f.topk(2, dim=1)
    is_best = torch.arange(f.shape[1], device=f.device)[:, None] == top.indices[:, :1]
    return f - torch.where(is_best, top.values[:, 1:], top.values[:, :1])


def choose_loss(name: LossName, classifies: bool) -> Loss:
    if name == "squared" or (name == "auto" and not classifies):
        return squared
    if not classifies:
        raise UsageError(f"trainer.loss={name} needs classes. For a regression, use squared.")
    return {"hinge": hinge, "exponential": exponential}.get(name, cross_entropy)
