"""Train many small stacks on several processes. Threads within one stack gain far less.

This process trains too. It hands a stack to any helper that is free, and itself trains whatever
a helper could not.
"""

import logging
import os
import signal
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import replace

import torch

from regexp.errors import StoppedError
from regexp.planning.plan import Plan
from regexp.planning.worker import Worker
from regexp.training.hardware import device_for
from regexp.training.interruption import stop_requests
from regexp.training.jobs import DataCache, Stack
from regexp.training.networks import is_stackable
from regexp.training.runner import Runner

MOST_PROCESSES = 8
SECONDS_TO_SAVE = 5

log = logging.getLogger(__name__)


def suits_a_crew(plan: Plan) -> bool:
    """A comparison has many stacks of like size. The answer must not change as runs get done:
    the number of threads decides the rounding, and a resumed run must equal an unbroken one.
    """
    request, spec = plan.request, plan.runs[0].spec
    has_many = request.composer.root == "compare" and request.budget != "smoke"
    has_cores = device_for(spec).type == "cpu" and torch.get_num_threads() > 1
    return has_many and has_cores and is_stackable(spec["model"])


class Crew:
    def __init__(self, plan: Plan, runner: Runner) -> None:
        import loky

        self._plan, self._runner, self._cores = plan, runner, torch.get_num_threads()
        processes = min(self._cores, MOST_PROCESSES)
        self._threads, self._waiting = self._cores // processes, deque(plan.stacks)
        # Ctrl-C reaches a helper only while it trains, and then makes it save.
        self._pool = loky.get_reusable_executor(
            processes - 1, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
        )
        self._busy: dict[Future[int], Stack | None] = {
            self._pool.submit(_get_ready): None for _ in range(min(processes, len(plan.stacks)) - 1)
        }
        self._helpers: set[int] = set()

    def run(self) -> None:
        runner = replace(self._runner, on_progress=self._on_progress)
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
            self._stop_helpers()
            raise
        finally:
            torch.set_num_threads(self._cores)

    def _stop_helpers(self) -> None:
        # On Windows a signal would kill them, and Ctrl-C reaches them anyway.
        for helper in self._helpers if os.name == "posix" else ():
            with suppress(ProcessLookupError):
                os.kill(helper, signal.SIGINT)
        wait([future for future, stack in self._busy.items() if stack], SECONDS_TO_SAVE)
        self._pool.shutdown(kill_workers=True)

    def _on_progress(self, stack: Stack, fraction: float) -> None:
        self._runner.on_progress(stack, fraction)
        self._hand_out()

    def _hand_out(self) -> None:
        for future in [future for future in self._busy if future.done()]:
            stack = self._busy.pop(future)
            if error := future.exception():
                if not isinstance(error, StoppedError):
                    log.warning("A helper process failed, so this takes longer: %s", error)
                self._waiting += [stack] if stack else []
                continue
            self._helpers.add(future.result())
            if stack:
                self._runner.on_finished(stack)
            if self._waiting:
                self._submit(self._waiting.pop())

    def _submit(self, stack: Stack) -> None:
        from loky import BrokenProcessPool

        data = DataCache({DataCache.key(run.spec): self._plan.data(run.spec) for run in stack.runs})
        worker = Worker.of(self._plan, self._threads)
        try:
            self._busy[self._pool.submit(_help, worker, stack, data)] = stack
        except BrokenProcessPool:
            self._waiting.append(stack)


def _get_ready() -> int:
    """Unpickling this imports torch, which takes seconds."""
    return os.getpid()


def _help(worker: Worker, stack: Stack, data: DataCache) -> int:
    worker.train(stack, data)
    return os.getpid()
