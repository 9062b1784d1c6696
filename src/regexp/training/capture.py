"""Repeat a step as a CUDA graph: one launch in place of hundreds, and no Python in between."""

import copy
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch

from regexp.errors import RegexpError
from regexp.stack.tape import Tape
from regexp.training.compilation import Compilation
from regexp.training.learner import Learner
from regexp.training.runtime import cudnn_settings

Work = Callable[[Learner, int], object]
"""Does its part of a step in place, on tensors that outlive it."""

# Graphs on one stream share their memory, which stays for as long as one of them does.
_LATEST: dict[torch.cuda.Stream, torch.cuda.CUDAGraph] = {}


class CaptureError(RegexpError):
    """It ends the command: after a spoilt capture, torch cannot make another."""


def repeated(learner: Learner, work: Work, compiled: bool = False) -> Callable[[int], object]:
    """`work` as a function of the step: captured where that is possible, and else as it is."""
    if not captures(learner):
        return partial(work, learner)
    by_batch_size: dict[int, _Replay] = {}

    def replay(step: int) -> None:
        size = learner.order.batch_size(step)
        if size not in by_batch_size:
            by_batch_size[size] = _Replay(learner, work, compiled)
        by_batch_size[size](step)

    return replay


def captures(learner: Learner) -> bool:
    return learner.device.type == "cuda" and learner.trainer.capture and learner.is_capturable


def release_graphs() -> None:
    """Give back their memory, and all that is cached: a capture cannot reclaim that by itself."""
    if torch.cuda.is_initialized():
        _LATEST.clear()
        gc.collect()
        torch._C._cuda_clearCublasWorkspaces()
        torch.cuda.empty_cache()


class _Replay:
    """The first steps run as they are, to fill the tape and let the libraries choose kernels."""

    def __init__(self, learner: Learner, work: Work, compiled: bool) -> None:
        self._learner, self._work, self._tape = copy.copy(learner), work, Tape(learner.streams)
        self._learner.streams = self._tape
        self._compiled, self._calls = compiled, 0
        self._graph: Callable[[], None] | None = None

    def __call__(self, step: int) -> None:
        self._tape.wind(step)
        self._calls += 1
        if self._compiled and self._calls == 2:
            self._learner.compilation = Compilation()
        if not self._graph:
            with cudnn_settings(search=self._compiled):
                if self._calls <= (3 if self._compiled else 1):
                    self._work(self._learner, step)
                    return
                self._graph = record(partial(self._work, self._learner, step))
        self._graph()


def record(work: Callable[[], object]) -> Callable[[], None]:
    """On the current stream, which cannot be the default one.

    `torch.cuda.graph` would wait for the whole device, and with it for the runs on other streams.
    """
    stream, graph = torch.cuda.current_stream(), torch.cuda.CUDAGraph()
    if torch.cuda.memory_reserved() > torch.cuda.get_device_properties().total_memory / 3:
        torch.cuda.empty_cache()  # a capture cannot take back what the first steps left cached
    with _left_alone():
        graph.capture_begin(_LATEST[stream].pool() if stream in _LATEST else None, "thread_local")
        try:
            work()
        finally:
            _end(graph)
    _LATEST[stream] = graph
    return graph.replay


def _end(graph: torch.cuda.CUDAGraph) -> None:
    try:
        graph.capture_end()
    except RuntimeError as error:
        raise CaptureError(
            f"The step cannot be captured ({str(error.__context__ or error).splitlines()[0]}). "
            "Repeat the command with trainer.capture=false."
        ) from error


@contextmanager
def _left_alone() -> Iterator[None]:
    """Collecting an old graph would spoil a capture, and later free the workspace that cuBLAS
    keeps for the stream. Cleared on both sides, that workspace lies in the graph's own memory."""
    collects = gc.isenabled()
    gc.disable()
    torch._C._cuda_clearCublasWorkspaces()
    try:
        yield
    finally:
        torch._C._cuda_clearCublasWorkspaces()
        if collects:
            gc.enable()
