"""Train many small stacks on several processes. Threads within one stack gain far less.

This process trains too. It hands a stack to any worker that is free, and itself trains whatever
a worker could not.
"""

import gc
import logging
import os
import signal
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress

import torch

from regexp.backends.devices import device_for
from regexp.datasets.data import Data
from regexp.errors import StoppedError
from regexp.execution.executor import Executor
from regexp.execution.observer import Observer, Relay
from regexp.execution.runner import Runner
from regexp.execution.signals import stop_requests
from regexp.execution.worker import Worker
from regexp.planning.data_cache import DataCache
from regexp.planning.files_read import own_components
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.training.model import is_stackable

MAX_PROCESSES = 8
MIN_RUNS_OF_MANY_STACKS = 3000
MAX_DATA_BYTES = 100_000_000
SECONDS_TO_SAVE = 5
# Training keeps the memory that it frees, which loky would take for a leak.
ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}

log = logging.getLogger(__name__)


def suits_a_pool(plan: Plan, has_many_stacks: bool) -> bool:
    """Says whether the plan trains many small models on a CPU with several cores.

    The answer must not change as runs get done. The number of threads decides the rounding, and a
    resumed run must equal an unbroken one.
    """
    specs, cores = [run.spec for run in plan.runs], torch.get_num_threads()
    if cores == 1 or plan.request.budget == "smoke" or device_for(specs[0]).type != "cpu":
        return False
    if {spec["trainer"]["init_from"] for spec in specs} & {run.id for run in plan.runs}:
        return False  # Some runs must wait for others.
    if is_stackable(specs[0]["model"]):
        if plan.data(specs[0]).nbytes > MAX_DATA_BYTES:
            return False  # Each process would hold its own copies of the data.
        return has_many_stacks or (plan.is_light and len(specs) >= MIN_RUNS_OF_MANY_STACKS)
    # A user's code may not be importable in another process.
    is_shipped = not any(map(own_components, specs))
    return is_shipped and plan.is_light and len(specs) >= min(cores, MAX_PROCESSES)


class ProcessPool(Executor):
    def train(self, plan: Plan, observer: Observer) -> None:
        with observer.watching(plan):
            _Dispatcher(plan, observer).run()


class _Dispatcher(Relay):
    """Hands out stacks between its own steps, which it hears of as an observer."""

    def __init__(self, plan: Plan, observer: Observer) -> None:
        import loky

        super().__init__(observer)
        self._plan, self._cores = plan, torch.get_num_threads()
        processes = min(self._cores, MAX_PROCESSES)
        self._threads, self._waiting = self._cores // processes, deque(plan.stacks)
        self._pool = loky.get_reusable_executor(processes - 1, initializer=_set_up, env=ENVIRONMENT)
        self._busy: dict[Future[int], Stack | None] = {
            self._pool.submit(_get_ready): None for _ in range(min(processes, len(plan.stacks)) - 1)
        }
        self._workers: set[int] = set()

    def run(self) -> None:
        runner = Runner(self._plan.store, self._plan.data, self)
        torch.set_num_threads(self._threads)
        try:
            with stop_requests() as stop:
                while (self._waiting or any(self._busy.values())) and not stop.is_set():
                    if self._waiting:
                        runner.run([self._waiting.popleft()])
                    else:
                        wait(self._busy, 0.2, FIRST_COMPLETED)
                    self._hand_out()
        except BaseException:
            self._stop_workers()
            raise
        finally:
            torch.set_num_threads(self._cores)

    def _stop_workers(self) -> None:
        # On Windows a signal would kill them, and Ctrl-C reaches them anyway.
        for worker in self._workers if os.name == "posix" else ():
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGINT)
        wait([future for future, stack in self._busy.items() if stack], SECONDS_TO_SAVE)
        self._pool.shutdown(kill_workers=True)

    def progress(self, stack: Stack, fraction: float) -> None:
        super().progress(stack, fraction)
        self._hand_out()

    def _hand_out(self) -> None:
        for future in [future for future in self._busy if future.done()]:
            stack = self._busy.pop(future)
            if error := future.exception():
                if not isinstance(error, StoppedError):
                    log.warning("A worker process failed, so this takes longer: %s", error)
                self._waiting += [stack] if stack else []
                continue
            self._workers.add(future.result())
            if stack:
                self.finished(stack)
            if self._waiting:
                self._submit(self._waiting.popleft())

    def _submit(self, stack: Stack) -> None:
        from loky import BrokenProcessPool

        data = {DataCache.key(run.spec): self._plan.data(run.spec) for run in stack.runs}
        worker = Worker.of(self._plan, self._threads)
        try:
            self._busy[self._pool.submit(_train, worker, stack, data)] = stack
        except BrokenProcessPool:
            self._waiting.append(stack)


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # While it trains, Ctrl-C makes a worker save.
    gc.set_threshold(50_000)  # Steps make few cycles, and torch has many objects to search.


def _get_ready() -> int:
    """Does nothing, but unpickling it imports torch, which takes seconds."""
    return os.getpid()


def _train(worker: Worker, stack: Stack, data: dict[str, Data]) -> int:
    worker.train(stack, DataCache(data))
    return os.getpid()
