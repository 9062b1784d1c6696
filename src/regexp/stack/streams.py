"""Random numbers that depend on a run's seed and their purpose, not on the rest of the stack."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor

Number = float | Tensor
"""A value that changes from step to step. In a captured step it is a tensor with no axes."""

HostDraw = Callable[["Stream"], np.ndarray]
DeviceDraw = Callable[["Stream", Tensor | None], Tensor]
"""It may write into the tensor that it is offered."""


def derived_seed(*parts: object) -> int:
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Streams:
    """The seeds of a stack. Streams keep no state between steps, so a checkpoint needs none.

    All that differs from one step to the next comes through here, so a CUDA graph can refill it.
    """

    def __init__(self, seeds: Sequence[int], device: torch.device, dtype: torch.dtype) -> None:
        self.seeds = list(seeds)
        self.distinct = list(dict.fromkeys(seeds))
        self.device, self.dtype = device, dtype
        self._owner = torch.tensor([self.distinct.index(seed) for seed in seeds], device=device)

    def __call__(self, *purpose: str | int) -> "Stream":
        """Returns the stream for a purpose. In a step, that is a name, the step and details."""
        return Stream(self, purpose)

    def number(self, name: str, step: int, at: Callable[[int], float]) -> Number:
        return at(step)

    def tensor(self, name: str, step: int, at: Callable[[int], Tensor]) -> Tensor:
        return at(step)

    def share(self, draws: Tensor) -> Tensor:
        """Gives each member the draws of its seed. If all have one seed, they share one row."""
        return draws if len(draws) in (1, len(self.seeds)) else draws.index_select(0, self._owner)

    def pinned(self, tensor: Tensor) -> Tensor:
        """Pins a tensor's memory, so that its copy to a GPU does not wait for the work queued
        there.
        """
        return tensor.pin_memory() if self.device.type == "cuda" else tensor

    def moved(self, tensor: Tensor) -> Tensor:
        return self.pinned(tensor).to(self.device, non_blocking=self.device.type == "cuda")

    @cached_property
    def device_generator(self) -> torch.Generator:
        return torch.Generator(self.device)


class Stream:
    """Draws for one purpose. Each has a leading axis that broadcasts against the members.

    Draws of a given shape come from the host, so that every device sees the same starts, batches
    and transforms. The `_like` draws are large, and come from the device.
    """

    rows: Tensor | None = None
    """For an augmentation in training, the batch's rows of the training set: [member or 1, row]."""
    epoch: Number = 0

    def __init__(self, streams: Streams, purpose: tuple[str | int, ...]) -> None:
        self._streams, self._purpose = streams, purpose

    def uniform(self, *shape: int) -> Tensor:
        """Draws uniformly from [0, 1)."""
        return self._for_each_seed(lambda generator: generator.random(shape, dtype=np.float32))

    def symmetric(self, *shape: int) -> Tensor:
        """Draws uniformly from [-1, 1)."""
        return 2 * self.uniform(*shape) - 1

    def normal(self, *shape: int) -> Tensor:
        return self._for_each_seed(lambda generator: generator.standard_normal(shape))

    def permutation(self, count: int) -> Tensor:
        return self._for_each_seed(lambda generator: generator.permutation(count), torch.int64)

    def beta(self, a: Tensor, b: Tensor, count: int) -> Tensor:
        """Draws from Beta(a, b): [member, count]. `a` and `b` must be the same at every step.

        It uses numpy's sampler, which stays right for tiny a and b, where torch's gives ½.
        """
        seeds = self._streams.seeds
        keys = cache(lambda: list(zip(seeds, a.tolist(), b.tolist(), strict=True)))

        def draw(now: Stream) -> np.ndarray:
            draws = {key: now._generator(key[0], "beta").beta(*key[1:], count) for key in {*keys()}}
            return np.stack([draws[key] for key in keys()])

        return self._from_host(draw, a.dtype)

    def normal_like(self, x: Tensor) -> Tensor:
        """Draws standard normal noise for `x` [member, ...]."""
        size, dtype = x.numel() // x.shape[0], x.dtype
        return self._laid_out(self._from_device(lambda now, out: now._normals(size, dtype, out)), x)

    def bernoulli_like(self, x: Tensor, p: Tensor) -> Tensor:
        """Draws a mask for `x` [member, ...] that is 1 with probability `p` [member], and else 0.

        Sixteen random bits decide each entry, which is several times quicker than a float.
        """
        size = x.numel() // x.shape[0]
        bits = self._from_device(lambda now, out: now._bits(size, out))
        limit = (p * 2**16 - 2**15).round().to(torch.float32).view(-1, *[1] * (x.ndim - 1))
        draws = self._laid_out(bits, x).float()
        return (draws.lt_(limit) if len(draws) == len(limit) else draws < limit).to(x.dtype)

    def _from_host(self, draw: HostDraw, dtype: torch.dtype) -> Tensor:
        return self._streams.moved(torch.from_numpy(draw(self)).to(dtype))

    def _from_device(self, draw: DeviceDraw) -> Tensor:
        return draw(self, None)

    @cached_property
    def _generators(self) -> list[np.random.Generator]:
        return [self._generator(seed) for seed in self._streams.distinct]

    def _generator(self, *key: object) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(derived_seed(*key, *self._purpose)))

    def _seeded(self, generator: np.random.Generator) -> torch.Generator:
        return self._streams.device_generator.manual_seed(int(generator.integers(2**63)))

    def _for_each_seed(
        self, draw: Callable[[np.random.Generator], np.ndarray], dtype: torch.dtype | None = None
    ) -> Tensor:
        def stacked(now: Stream) -> np.ndarray:
            return np.array([draw(generator) for generator in now._generators])

        return self._streams.share(self._from_host(stacked, dtype or self._streams.dtype))

    def _empty(self, size: int, dtype: torch.dtype) -> Tensor:
        return torch.empty(len(self._generators), size, dtype=dtype, device=self._streams.device)

    def _normals(self, size: int, dtype: torch.dtype, out: Tensor | None) -> Tensor:
        out = self._empty(size, dtype) if out is None else out
        for row, generator in zip(out.unbind(), self._generators, strict=True):
            row.normal_(generator=self._seeded(generator))
        return out

    def _bits(self, size: int, out: Tensor | None) -> Tensor:
        words = -(-size // 4)
        if self._streams.device.type != "cuda":  # MPS cannot draw whole words
            rows = [generator.bit_generator.random_raw(words) for generator in self._generators]
            drawn = np.array(rows) if len(rows) > 1 else rows[0][None]
            return self._streams.moved(torch.from_numpy(drawn.view(np.int16)))
        out = self._empty(4 * words, torch.int16) if out is None else out
        for row, generator in zip(out.view(torch.int64).unbind(), self._generators, strict=True):
            row.random_(-(2**63), None, generator=self._seeded(generator))
        return out

    def _laid_out(self, draws: Tensor, x: Tensor) -> Tensor:
        """Gives flat draws the shape and memory order of `x`, so that arithmetic on the two is
        fast.
        """
        draws = self._streams.share(draws)
        order = torch.empty_like(x[0], device="meta").stride()
        return draws.as_strided((len(draws), *x.shape[1:]), (draws.stride(0), *order))
