"""Streams for a captured step, which always reads the same memory.

The first pass notes how each value is made. From then on `refill` makes them all anew, in place.
They are the values that plain streams would give at that step.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor

from regexp.stack.streams import DeviceDraw, HostDraw, Stream, Streams


class StaticInputs(Streams):
    def __init__(self, plain: Streams) -> None:
        super().__init__(plain.seeds, plain.device, plain.dtype)
        self.plain, self._step = plain, 0
        self._held: dict[Hashable, Tensor] = {}
        self._makers: dict[Hashable, Callable[[int, Any], Any]] = {}
        self._on_host: list[Hashable] = []
        self._packed: Tensor | None = None

    def __call__(self, *purpose: str | int) -> Stream:
        return _StaticStream(self, purpose)

    def number(self, name: str, step: int, at: Callable[[int], float]) -> Tensor:
        return self.from_host(name, lambda step: np.array(at(step), np.float64))

    def tensor(self, name: str, step: int, at: Callable[[int], Tensor]) -> Tensor:
        return self.from_device(
            name, lambda step, out: at(step).clone() if out is None else at(step)
        )

    def from_host(self, key: Hashable, at: Callable[[int], np.ndarray]) -> Tensor:
        """Returns a static tensor for host values. It is float64, which also holds indices."""
        if key not in self._held:
            self._on_host.append(key)
            self._makers[key] = lambda step, _: at(step)
            self._held[key] = self.moved(torch.from_numpy(at(self._step)).double())
        return self._held[key]

    def from_device(self, key: Hashable, at: Callable[[int, Tensor | None], Tensor]) -> Tensor:
        if key not in self._held:
            self._makers[key], self._held[key] = at, at(self._step, None)
        return self._held[key]

    def refill(self, step: int) -> None:
        self._step, arrays = step, []
        for key, make in self._makers.items():
            made = make(step, self._held[key])
            if isinstance(made, Tensor):
                self._held[key].copy_(made)
            else:
                arrays.append(made.ravel())
        if arrays:
            values = torch.from_numpy(np.concatenate(arrays, dtype=np.float64))
            self._together().copy_(self.pinned(values), non_blocking=True)

    def _together(self) -> Tensor:
        """Packs all that comes from the host into one tensor, so that a step needs one transfer."""
        if self._packed is None:
            held = [self._held[key] for key in self._on_host]
            self._packed = torch.cat([tensor.flatten() for tensor in held])
            parts = self._packed.split([tensor.numel() for tensor in held])
            for key, part, tensor in zip(self._on_host, parts, held, strict=True):
                self._held[key] = part.view(tensor.shape)
        return self._packed


class _StaticStream(Stream):
    def __init__(self, inputs: StaticInputs, purpose: tuple[str | int, ...]) -> None:
        super().__init__(inputs, purpose)
        plain, (name, _, *details) = inputs.plain, purpose
        self._inputs, self._keys = inputs, ((name, *details, draw) for draw in count())
        # A step's draws for one purpose follow one another in one stream.
        self._at = lru_cache(1)(lambda step: plain(name, step, *details))

    def _from_host(self, draw: HostDraw, dtype: torch.dtype) -> Tensor:
        at = self._at
        return self._inputs.from_host(next(self._keys), lambda step: draw(at(step))).to(dtype)

    def _from_device(self, draw: DeviceDraw) -> Tensor:
        at = self._at
        return self._inputs.from_device(next(self._keys), lambda step, out: draw(at(step), out))
