"""Progress with the time left: a bar in a terminal, and plain lines in a log."""

import time
from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from regexp.cli.display import console
from regexp.execution import Observer
from regexp.planning.plan import Plan
from regexp.report.output import Output
from regexp.training.jobs import Stack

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
        self._waiting = {stack.runs[0].id: stack for stack in plan.stacks}
        self._count, self._seconds = len(plan.stacks), dict[str, float]()
        self._spent = dict.fromkeys(self._waiting, 0.0)
        self._started = self._heard = self._shown = self._logged = time.monotonic()
        self._bar.start()

    def progress(self, stack: Stack, fraction: float) -> None:
        spent, now = self._charge(stack), time.monotonic()
        if now - self._shown < REFRESH_SECONDS:
            return
        self._shown, self._seconds[stack.kind] = now, spent / fraction
        left = self._seconds_left()
        share = (now - self._started) / (now - self._started + left)
        text = f"about {_clock(left)} left"
        self._bar.update(
            self._task, description=stack.label, completed=share, left=text, refresh=True
        )
        if self._bar.disable and now - self._logged >= LOG_SECONDS:
            self._logged = now
            print(f"  {stack.label}: {fraction:.0%}; {text} in all", flush=True)

    def finished(self, stack: Stack) -> None:
        self._seconds[stack.kind] = took = self._charge(stack)
        del self._waiting[stack.runs[0].id]
        if self._lists_stacks and (took >= 5 or self._bar.disable):
            done = f"[{self._count - len(self._waiting)}/{self._count}] {stack.label}: {took:.1f} s"
            left = f"; about {_clock(self._seconds_left())} left" if self._waiting else ""
            self._console.print(done + left, soft_wrap=True)

    def drawn(self, output: Output) -> None:
        if output.figures:
            self._console.print(f"So far: {output.figures[0]}", soft_wrap=True)

    def end(self) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def _charge(self, stack: Stack) -> float:
        """Stacks may take turns, so the time since the last news is that of whichever brings it."""
        before, self._heard = self._heard, time.monotonic()
        self._spent[stack.runs[0].id] += self._heard - before
        return self._spent[stack.runs[0].id]

    def _seconds_left(self) -> float:
        """A stack takes as long as the last of its kind did, or failing that as the average."""
        average = sum(self._seconds.values()) / len(self._seconds)
        return sum(
            max(self._seconds.get(stack.kind, average) - self._spent[key], 0)
            for key, stack in self._waiting.items()
        )


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(max(seconds, 0)))
