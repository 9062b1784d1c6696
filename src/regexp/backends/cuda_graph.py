"""Repeat a step as a CUDA graph: one launch in place of hundreds, and no Python in between."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import torch

from regexp.backends.compilation import Compilation
from regexp.backends.runtime import cudnn_settings
from regexp.backends.static_inputs import StaticInputs
from regexp.errors import RegexpError
from regexp.stack.network import State
from regexp.training.learner import Learner
from regexp.training.loop import Work
from regexp.training.step import train_step

# Graphs on one stream share their memory, which stays for as long as one of them does.
_LATEST: dict[torch.cuda.Stream, torch.cuda.CUDAGraph] = {}


class CaptureError(RegexpError):
    """Ends the command, because after a failed capture torch cannot make another."""


@dataclass(frozen=True)
class CudaGraph:
    compiles: bool
    """Whether the forward and backward pass of a step is compiled before it is captured."""

    def stepper(self, learner: Learner, state: State) -> Callable[[int], object]:
        return _replaying(learner, lambda each, step: train_step(each, state, step), self.compiles)

    def repeat(self, learner: Learner, work: Work) -> Callable[[int], object]:
        return _replaying(learner, work, compiled=False)


def _replaying(learner: Learner, work: Work, compiled: bool) -> Callable[[int], object]:
    """Captures `work` once for each size of batch, since a graph has fixed shapes."""
    by_batch_size: dict[int, _Replay] = {}

    def replay(step: int) -> None:
        size = learner.order.batch_size(step)
        if size not in by_batch_size:
            by_batch_size[size] = _Replay(learner, work, compiled)
        by_batch_size[size](step)

    return replay


def is_supported() -> bool:
    """Says whether this torch has the private function without which a capture is not safe."""
    return hasattr(torch._C, "_cuda_clearCublasWorkspaces")


def _clear_cublas_workspaces() -> None:
    if is_supported():
        torch._C._cuda_clearCublasWorkspaces()


def release_graphs() -> None:
    """Frees the graphs' memory and torch's cache, which a later capture could not reclaim."""
    if torch.cuda.is_initialized():
        _LATEST.clear()
        gc.collect()
        _clear_cublas_workspaces()
        torch.cuda.empty_cache()


class _Replay:
    """Runs the first steps eagerly, and from then on replays a graph.

    The eager steps set up the static inputs, and let the libraries choose their kernels.
    """

    def __init__(self, learner: Learner, work: Work, compiled: bool) -> None:
        self._inputs = StaticInputs(learner.streams)
        self._learner, self._work = learner.drawing_from(self._inputs), work
        self._compiled, self._calls = compiled, 0
        self._graph: Callable[[], None] | None = None

    def __call__(self, step: int) -> None:
        self._inputs.refill(step)
        self._calls += 1
        if self._compiled and self._calls == 2:
            self._learner.compile = Compilation().of
        if not self._graph:
            with cudnn_settings(search=self._compiled):
                if self._calls <= (3 if self._compiled else 1):
                    self._work(self._learner, step)
                    return
                self._graph = record(partial(self._work, self._learner, step))
        self._graph()


def record(work: Callable[[], object]) -> Callable[[], None]:
    """Captures `work` on the current stream, which cannot be the default one.

    `torch.cuda.graph` would wait for the whole device, and so for the runs on other streams.
    """
    stream, graph = torch.cuda.current_stream(), torch.cuda.CUDAGraph()
    if torch.cuda.memory_reserved() > torch.cuda.get_device_properties().total_memory / 3:
        torch.cuda.empty_cache()  # A capture cannot reuse what the first steps left cached.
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
    """Holds off garbage collection during a capture, and clears cuBLAS's workspace around it.

    Collecting an old graph would spoil the capture. Clearing the workspace on both sides puts it in
    the graph's own memory, where nothing frees it while the graph is in use.
    """
    collects = gc.isenabled()
    gc.disable()
    _clear_cublas_workspaces()
    try:
        yield
    finally:
        _clear_cublas_workspaces()
        if collects:
            gc.enable()
