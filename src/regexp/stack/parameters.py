"""All that a stack learns, in one tensor, so that an optimizer's step is a few operations."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate

import torch
from torch import Tensor

from regexp.stack.streams import Number


class Parameters:
    """`flat` [member, parameter] and, by name, differentiable views of it [member, ...].

    Matrices and kernels are the weights, on which regularizers act, unless they are named in
    `not_weights` or `never_decayed`. A penalty with `biases=true` spares only the latter.
    """

    def __init__(
        self,
        initial: dict[str, Tensor],
        not_weights: Collection[str] = (),
        never_decayed: Collection[str] = (),
    ) -> None:
        self.flat = joined(initial).detach()
        starts = accumulate((tensor[0].numel() for tensor in initial.values()), initial=0)
        self._layouts = {
            name: (tensor.shape, torch.empty(tensor.shape[1:], device="meta").stride(), start)
            for (name, tensor), start in zip(initial.items(), starts, strict=False)
        }
        self.named = {
            name: view.detach().requires_grad_() for name, view in self.split(self.flat).items()
        }
        self.never_decayed = never_decayed
        self.named_weights = {
            name: tensor
            for name, tensor in self.named.items()
            if tensor.ndim > 2 and name not in not_weights and name not in never_decayed
        }
        self.weights = list(self.named_weights.values())
        self.unused: list[str] = []
        """The parameters that got no gradient in the latest backward pass."""
        self.steps_unused = Counter[str]()
        self.lr_scales: dict[str, float] = {}
        """Factors on the learning rate, for those parameters that have one."""

    def view(self, flat: Tensor, name: str) -> Tensor:
        """Returns one parameter's part of any tensor that is laid out like `flat`."""
        shape, strides, start = self._layouts[name]
        member_stride, stride = flat.stride()
        if stride != 1:
            strides = tuple(stride * each for each in strides)
        offset = int(flat.storage_offset()) + stride * start
        return flat.as_strided(shape, (member_stride, *strides), offset)

    def split(self, flat: Tensor) -> dict[str, Tensor]:
        return {name: self.view(flat, name) for name in self._layouts}

    def gradient(self, objective: Tensor) -> Tensor:
        """Differentiates an objective [member] that was computed from `named`."""
        # Members share nothing, so the gradient of their sum is each one's own gradient.
        leaves = list(self.named.values())
        parts = torch.autograd.grad(objective.sum(), leaves, materialize_grads=True)
        return joined(dict(zip(self.named, parts, strict=True)))

    @contextmanager
    def skipping_unused(self, optimizer_state: Iterable[Tensor]) -> Iterator[None]:
        """Leaves a parameter with no gradient as it is, momentum and all, as torch.optim does."""
        if not self.unused:
            yield
            return
        tensors = [self.flat, *(each for each in optimizer_state if each.shape == self.flat.shape)]
        views = [self.view(tensor, name) for tensor in tensors for name in self.unused]
        before = [view.clone() for view in views]
        yield
        self.steps_unused.update(self.unused)
        for view, value in zip(views, before, strict=True):
            view.copy_(value)

    @contextmanager
    def scaling_updates(self) -> Iterator[None]:
        """Applies `lr_scales` to the block's updates, all of which are linear in the rate."""
        views = [(self.view(self.flat, name), scale) for name, scale in self.lr_scales.items()]
        before = [view.clone() for view, _ in views]
        yield
        for (view, scale), start in zip(views, before, strict=True):
            torch.lerp(start, view, scale, out=view)

    def scaled(self, step_sizes: Tensor) -> Tensor:
        """Returns step sizes [member, parameter] with `lr_scales` applied."""
        step_sizes = step_sizes.contiguous().clone() if self.lr_scales else step_sizes
        for name, scale in self.lr_scales.items():
            self.view(step_sizes, name).mul_(scale)
        return step_sizes

    def update_count(self, steps: Number) -> Number:
        """Returns how often the parameters have been updated, for Adam's bias correction.

        It is a tensor [1, parameter] once a parameter that was unused gets a gradient.
        """
        if all(name in self.unused for name in self.steps_unused):
            return steps
        counts = torch.ones_like(self.flat[:1]) * steps
        for name, skipped in self.steps_unused.items():
            self.view(counts, name).sub_(skipped)
        return counts


def joined(named: dict[str, Tensor]) -> Tensor:
    """Concatenates tensors [member, ...] into one [member, parameter]."""
    return torch.cat([tensor.reshape(len(tensor), -1) for tensor in named.values()], dim=1)
