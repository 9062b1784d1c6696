"""Progress with the time left: a bar in a terminal, and plain lines in a log."""

import time
from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from regexp.cli.display import console
from regexp.cli.time_left import TimeLeft
from regexp.execution.observer import Observer
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.report.output import Output

REFRESH_SECONDS, LOG_SECONDS = 0.2, 30


class ProgressDisplay(Observer):
    def __init__(self, lists_stacks: bool = True) -> None:
        self._lists_stacks = lists_stacks

    def begin(self, plan: Plan) -> None:
        self._console = console()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            *(BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[left]}")),
            console=self._console,
            transient=True,
            auto_refresh=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=1, left="")
        self._done, self._count, self._estimate = 0, len(plan.stacks), TimeLeft(plan.stacks)
        self._started = self._shown = self._logged = time.monotonic()
        self._bar.start()

    def progress(self, stack: Stack, fraction: float) -> None:
        self._estimate.progress(stack, fraction)
        now = time.monotonic()
        if now - self._shown < REFRESH_SECONDS or (left := self._estimate.seconds_left()) is None:
            return
        self._shown = now
        share = (now - self._started) / (now - self._started + left)
        text = f"about {_clock(left)} left"
        self._bar.update(
            self._task, description=stack.label, completed=share, left=text, refresh=True
        )
        if self._bar.disable and now - self._logged >= LOG_SECONDS:
            self._logged = now
            print(f"  {stack.label}: {fraction:.0%}; {text} in all", flush=True)

    def finished(self, stack: Stack) -> None:
        took, self._done = self._estimate.finished(stack), self._done + 1
        if self._lists_stacks and (took >= 5 or self._bar.disable):
            left = self._estimate.seconds_left()
            # A stack that another process trained has no time here.
            done = f"[{self._done}/{self._count}] {stack.label}" + (
                f": {took:.1f} s" if took else ""
            )
            self._console.print(
                done + (f"; about {_clock(left)} left" if left else ""), soft_wrap=True
            )

    def drawn(self, output: Output) -> None:
        if output.figures:
            self._console.print(f"So far: {output.figures[0]}", soft_wrap=True)

    def end(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(max(seconds, 0)))
