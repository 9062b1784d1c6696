"""How long a command's stacks have left, when they may resume, take turns or train elsewhere."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from regexp.planning.runs import Stack

# A silence this much longer than any step is compilation, which will not come again.
MIN_PAUSE_SECONDS, MIN_PAUSE_STEPS = 5, 1000


@dataclass
class _Course:
    kind: str
    first: float | None = None
    """The fraction that it was first heard at."""
    began: float = 0.0
    began_at: float = 0.0
    fraction: float = 0.0
    pace: float | None = None
    """Seconds for the whole of it."""


class TimeLeft:
    def __init__(self, stacks: Sequence[Stack]) -> None:
        self._courses = {stack.runs[0].id: _Course(stack.kind) for stack in stacks}
        self._heard, self._seconds, self._shortest = time.monotonic(), 0.0, math.inf

    def progress(self, stack: Stack, fraction: float) -> None:
        course, before, self._heard = self._courses[stack.runs[0].id], self._heard, time.monotonic()
        silence = self._heard - before
        if silence < max(MIN_PAUSE_SECONDS, MIN_PAUSE_STEPS * self._shortest):
            self._seconds += silence
        if course.first is None:
            course.first, course.began, course.began_at = fraction, self._seconds, before
        elif fraction > course.first:
            course.pace = (self._seconds - course.began) / (fraction - course.first)
            self._shortest = min(self._shortest, silence) if fraction < 1 else self._shortest
        course.fraction = fraction

    def finished(self, stack: Stack) -> float:
        """The seconds that it took here."""
        course = self._courses[stack.runs[0].id]
        if course.first is None:
            course.fraction = 1.0
            return 0.0
        self.progress(stack, 1.0)
        return self._heard - course.began_at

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
        return self._seconds * left / done
