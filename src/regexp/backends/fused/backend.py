"""Takes the steps of `train_step`, with the kernel in the place of autograd."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from regexp.backends.eager import Eager
from regexp.backends.fused import kernel
from regexp.regularizers.base import overriding
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.network import State
from regexp.training.learner import Learner
from regexp.training.losses import squared
from regexp.training.step import train_step

# With less work than this for each, waking another thread takes longer than it saves.
MIN_PRODUCTS_FOR_A_THREAD = 500_000


class Fused(Eager):
    def stepper(self, learner: Learner, state: State) -> Callable[[int], object]:
        cores, products = torch.get_num_threads(), learner.parameters.flat.numel()
        worthwhile = products * learner.order.batch_size(0) // MIN_PRODUCTS_FOR_A_THREAD
        fused = FusedPass(learner, threads=max(1, min(cores, learner.members, worthwhile)))

        def take_step(step: int) -> None:
            # After each operation torch's threads spin for a while, on cores that the kernel needs.
            torch.set_num_threads(1)
            try:
                train_step(learner, state, step, fused)
            finally:
                torch.set_num_threads(cores)

        return take_step


class FusedPass:
    """Stands in for `forward_and_backward`, for a stack that `can_fuse` accepts."""

    def __init__(self, learner: Learner, threads: int) -> None:
        model, parameters = learner.specs[0]["model"], learner.parameters
        shapes = [w.shape[1:] for w in parameters.weights]
        starts = {name: int(view.storage_offset()) for name, view in parameters.named.items()}
        rows = [0, *accumulate(fan_in for _, fan_in in shapes)]
        layers = [
            kernel.Layer(
                rows[i],
                rows[i + 1],
                fan_in,
                fan_out,
                starts[f"{i}.weight"],
                starts.get(f"{i}.bias", -1),
            )
            for i, (fan_out, fan_in) in enumerate(shapes)
        ]
        activation = kernel.ACTIVATIONS.index(model["activation"])
        self._run = partial(
            kernel.backpropagate, np.array(layers), activation, learner.loss is squared
        )
        size = math.ceil(learner.members / threads)
        self._parts = [slice(start, start + size) for start in range(0, learner.members, size)]
        self._hidden: list[int] = model["hidden"]
        self._on_activations = overriding(learner.regularizers, "activation")

    def __call__(self, learner: Learner, x: Tensor, y: Tensor, step: int) -> tuple[Tensor, Tensor]:
        flat, examples = learner.parameters.flat, x.shape[1]
        x = learner.model.inputs(x)
        for name, regularizer in self._on_activations:
            x = regularizer.activation(x, "input", learner.streams(name, step, 0))
        weights = torch.ones(1, examples) * learner.example_weights(y) / examples
        loss, g = flat.new_zeros(len(flat)), torch.zeros_like(flat)
        masks = self._masks(learner, examples, step)
        tensors = (flat, x.flatten(2), y, weights[..., None], masks, loss, g)
        self._on_threads([tensor.contiguous().numpy() for tensor in tensors])
        return loss, g

    def _masks(self, learner: Learner, examples: int, step: int) -> Tensor:
        """Asks each dropout what it makes of activations of one: [member, hidden unit, example]."""
        dropouts = [
            pair for pair in self._on_activations if isinstance(pair[1], MultiplicativeNoise)
        ]
        masks = [torch.empty(learner.members, 0, examples)]
        for layer, units in enumerate(self._hidden if dropouts else (), 1):
            # A draw follows the order in memory, so this has the order that `dense` gives.
            mask = torch.ones(learner.members, units, examples).mT
            for name, dropout in dropouts:
                mask = dropout.activation(mask, "hidden", learner.streams(name, step, layer))
            masks.append(mask.mT)
        return torch.cat(masks, dim=1)

    def _on_threads(self, arrays: list[np.ndarray]) -> None:
        """Gives each thread some of the members. Their results do not depend on who has them."""
        own, *others = ([a if len(a) == 1 else a[part] for a in arrays] for part in self._parts)
        futures = [_threads().submit(self._run, *each) for each in others]
        self._run(*own)
        for future in futures:
            future.result()


@cache
def _threads() -> ThreadPoolExecutor:
    # Numba's own threads could load a second OpenMP runtime beside torch's.
    return ThreadPoolExecutor(os.cpu_count())
