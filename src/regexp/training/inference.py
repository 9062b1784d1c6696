"""Ways to predict with a network that was trained with dropout. Weight scaling is the plain one."""

from collections.abc import Iterator, Mapping

import torch
from torch import Tensor

from regexp.regularizers.base import Regularizer
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.training.model import Model

# This is fixed, so that an example's noise does not depend on the size of the stack.
EXAMPLES_AT_ONCE = 256


def dropout_as(
    regularizers: Mapping[str, Regularizer], kind: type[MultiplicativeNoise]
) -> dict[str, Regularizer]:
    """Returns a run's own dropout rates, if it has any, under another kind of dropout."""
    return {
        name: kind(rate=regularizer.rate, input_rate=regularizer.input_rate)
        for name, regularizer in regularizers.items()
        if isinstance(regularizer, MultiplicativeNoise)
    }


@torch.no_grad()
def samples(
    model: Model, x: Tensor, noise: Mapping[str, Regularizer], count: int
) -> Iterator[Tensor]:
    """Yields class probabilities, or regression outputs, under `count` draws of the noise.

    Batch norm stays in evaluation mode: only the noise is as in training.
    """
    for draw in range(count):
        parts = [
            model.forward(part, noise, f"sample {draw}, part {index}")
            for index, part in enumerate(x.split(EXAMPLES_AT_ONCE, dim=1))
        ]
        outputs = torch.cat(parts, dim=1)
        yield outputs.softmax(-1) if model.task.classifies else outputs


def entropy(p: Tensor) -> Tensor:
    return -torch.xlogy(p, p).sum(-1)
