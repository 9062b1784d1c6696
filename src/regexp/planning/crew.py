"""Train many small stacks on a process for each core. Threads within one stack gain far less.

This process trains too. It hands a stack to any helper that is free, and itself trains whatever
a helper could not.
"""

import signal
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path

import torch

from regexp.datasets.base import Data
from regexp.planning.plan import Plan
from regexp.planning.user_code import importing_from
from regexp.store.store import Store
from regexp.training.hardware import device_for
from regexp.training.jobs import DataCache, Stack
from regexp.training.networks import is_stackable
from regexp.training.runner import Runner

MOST_PROCESSES = 8
SECONDS_TO_SAVE = 3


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
        helpers = min(self._cores, MOST_PROCESSES) - 1
        self._threads = self._cores // (helpers + 1)
        # Ctrl-C reaches a helper only while it trains, and then makes it save.
        self._pool = loky.get_reusable_executor(
            helpers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
        )
        self._waiting = deque(plan.stacks)
        self._busy: dict[Future[None], Stack | None] = {
            self._pool.submit(_get_ready): None for _ in range(helpers)
        }

    def run(self) -> None:
        runner = replace(self._runner, on_progress=self._on_progress)
        torch.set_num_threads(self._threads)
        try:
            while self._waiting or any(self._busy.values()):
                if self._waiting:
                    runner.run([self._waiting.popleft()])
                else:
                    wait(self._busy, return_when=FIRST_COMPLETED)
                self._hand_out()
        except BaseException:
            wait(self._busy, SECONDS_TO_SAVE)
            self._pool.shutdown(kill_workers=True)
            raise
        finally:
            torch.set_num_threads(self._cores)

    def _on_progress(self, stack: Stack, fraction: float) -> None:
        self._runner.on_progress(stack, fraction)
        self._hand_out()

    def _hand_out(self) -> None:
        for future in [future for future in self._busy if future.done()]:
            stack = self._busy.pop(future)
            if future.exception():
                self._waiting += [stack] if stack else []
                continue
            if stack:
                self._runner.on_finished(stack)
            if self._waiting:
                self._submit(self._waiting.pop())

    def _submit(self, stack: Stack) -> None:
        from loky import BrokenProcessPool

        plan, folder = self._plan, self._plan.request.composer.config_dir
        data = {DataCache.key(run.spec): plan.data(run.spec) for run in stack.runs}
        places = (plan.store.root.resolve(), folder and folder.resolve())
        try:
            self._busy[self._pool.submit(_help, stack, data, *places, self._threads)] = stack
        except BrokenProcessPool:
            self._waiting.append(stack)


def _get_ready() -> None:
    """Unpickling this imports torch, which takes seconds."""


def _help(
    stack: Stack, data: dict[str, Data], runs_dir: Path, config_dir: Path | None, threads: int
) -> None:
    torch.set_num_threads(threads)
    with importing_from(config_dir):
        runner = Runner(Store(runs_dir), DataCache(data))
        stack.check_unchanged(runner.data)
        runner.run([stack])
