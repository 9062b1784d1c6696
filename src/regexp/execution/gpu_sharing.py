"""Lets stacks share a GPU: each has a CUDA stream, and they take turns to queue their work."""

import time
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from regexp.execution.signals import stop_requests

TURN_SECONDS = 0.02

Turns = Generator[None, None, None]
"""Work that pauses wherever it would otherwise wait for the GPU, and every `TURN_SECONDS`."""


def take_turns(generators: Iterable[Turns], device: torch.device, streams: int) -> None:
    """Advances several generators in turn, each on a CUDA stream of its own.

    If one raises, the others are closed, which lets them save their state.
    """
    waiting, running = iter(generators), dict[int, Turns]()

    def on(slot: int) -> AbstractContextManager[object]:
        return torch.cuda.stream(_stream(device, slot)) if device.type == "cuda" else nullcontext()

    def is_ready(slot: int) -> bool:
        return len(running) == 1 or device.type != "cuda" or _stream(device, slot).query()

    def start(slot: int) -> None:
        if generator := next(waiting, None):
            running[slot] = generator

    with stop_requests() if streams > 1 else nullcontext():
        try:
            for slot in range(streams):
                start(slot)
            while running:
                ready = list(filter(is_ready, running))
                for slot in ready:
                    with on(slot):
                        if next(running[slot], True):
                            del running[slot]
                            start(slot)
                if not ready:
                    time.sleep(1e-4)
        finally:
            for slot, generator in running.items():
                with on(slot):
                    generator.close()


def _stream(device: torch.device, slot: int) -> torch.cuda.Stream:
    return _stream_of(torch.cuda.current_device() if device.index is None else device.index, slot)


@cache
def _stream_of(gpu: int, slot: int) -> torch.cuda.Stream:
    """Returns the same stream each time, since torch caches freed memory for each stream."""
    return torch.cuda.Stream(gpu)
