"""All that a stack learns, in one tensor, so that an optimizer's step is a few operations."""

import torch
from torch import Tensor


def is_weight(parameter: Tensor) -> bool:
    """Matrices and kernels are weights. Biases and normalisation parameters are not."""
    return parameter.ndim > 2  # the member axis comes first


class Parameters:
    """`flat` [member, parameter] and, by name, differentiable views of it [member, ...]."""

    def __init__(self, initial: dict[str, Tensor]) -> None:
        self._shapes = {name: tensor.shape[1:] for name, tensor in initial.items()}
        self.flat = joined(initial).detach()
        self.named = {name: view.requires_grad_() for name, view in self.split(self.flat).items()}
        self.weights = [tensor for tensor in self.named.values() if is_weight(tensor)]

    def split(self, flat: Tensor) -> dict[str, Tensor]:
        """Named views of any tensor that is laid out like `flat`."""
        parts = flat.split([shape.numel() for shape in self._shapes.values()], dim=1)
        return {
            name: part.unflatten(1, shape or (1,)).view(len(flat), *shape).detach()
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def gradient(self, objective: Tensor) -> dict[str, Tensor]:
        """Of an objective [member], by name."""
        # Members share nothing, so the gradient of their sum is each one's own.
        leaves = list(self.named.values())
        parts = torch.autograd.grad(objective.sum(), leaves, materialize_grads=True)
        return dict(zip(self.named, parts, strict=True))


def joined(named: dict[str, Tensor]) -> Tensor:
    """Tensors [member, ...] as one [member, parameter]."""
    return torch.cat([tensor.reshape(len(tensor), -1) for tensor in named.values()], dim=1)
