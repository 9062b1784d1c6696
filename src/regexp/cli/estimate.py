"""How long a command's stacks have left, when they may resume, take turns or train elsewhere."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from regexp.training.jobs import Stack


@dataclass
class _Course:
    kind: str
    first: float | None = None
    """The fraction that it was first heard at."""
    fraction: float = 0.0
    seconds: float = 0.0
    pace: float | None = None
    """Seconds for the whole of it."""


class Estimate:
    def __init__(self, stacks: Sequence[Stack]) -> None:
        self._courses = {stack.runs[0].id: _Course(stack.kind) for stack in stacks}
        self._started = self._heard = time.monotonic()

    def progress(self, stack: Stack, fraction: float) -> None:
        """The time since the last news counts for whichever stack brings it."""
        course, before, self._heard = self._courses[stack.runs[0].id], self._heard, time.monotonic()
        course.fraction = fraction
        if course.first is None:
            course.first = fraction
        elif fraction > course.first:
            course.seconds += self._heard - before
            course.pace = course.seconds / (fraction - course.first)

    def finished(self, stack: Stack) -> float:
        """The seconds that it took here."""
        if (course := self._courses[stack.runs[0].id]).first is not None:
            self.progress(stack, 1.0)
        course.fraction = 1.0
        return course.seconds

    def seconds_left(self) -> float | None:
        """A stack weighs as much as the last of its kind, or failing that as the average."""
        courses = self._courses.values()
        if not (paces := {each.kind: each.pace for each in courses if each.pace}):
            return None
        done = left = 0.0
        for course in courses:
            weight = course.pace or paces.get(course.kind) or sum(paces.values()) / len(paces)
            done += weight * (course.fraction - (course.first or 0))
            left += weight * (1 - course.fraction)
        return (time.monotonic() - self._started) * left / done
