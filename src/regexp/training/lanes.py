"""Let stacks share a GPU: each has a CUDA stream, and they take turns to queue their work."""

import time
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from regexp.training.interruption import stop_requests

TURN_SECONDS = 0.02

Turns = Generator[None, None, None]
"""Work that pauses wherever it would otherwise wait for the GPU, and every `TURN_SECONDS`."""


def take_turns(works: Iterable[Turns], device: torch.device, lanes: int) -> None:
    """If one work raises, the others are closed, and may save themselves as they are."""
    waiting, running = iter(works), dict[int, Turns]()

    def on(lane: int) -> AbstractContextManager[object]:
        return torch.cuda.stream(_stream(device, lane)) if device.type == "cuda" else nullcontext()

    def is_ready(lane: int) -> bool:
        return len(running) == 1 or device.type != "cuda" or _stream(device, lane).query()

    def start(lane: int) -> None:
        if work := next(waiting, None):
            running[lane] = work

    with stop_requests() if lanes > 1 else nullcontext():
        try:
            for lane in range(lanes):
                start(lane)
            while running:
                ready = list(filter(is_ready, running))
                for lane in ready:
                    with on(lane):
                        if next(running[lane], True):
                            del running[lane]
                            start(lane)
                if not ready:
                    time.sleep(1e-4)
        finally:
            for lane, work in running.items():
                with on(lane):
                    work.close()


def _stream(device: torch.device, lane: int) -> torch.cuda.Stream:
    return _stream_of(torch.cuda.current_device() if device.index is None else device.index, lane)


@cache
def _stream_of(gpu: int, lane: int) -> torch.cuda.Stream:
    """Kept, since torch caches freed memory for each stream."""
    return torch.cuda.Stream(gpu)
