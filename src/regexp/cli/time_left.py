"""How long a command's stacks have left, when they may resume, take turns or train elsewhere."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from regexp.planning.runs import Stack

# A silence this much longer than any step is compilation, which will not come again.
MIN_PAUSE_SECONDS, MIN_PAUSE_STEPS = 5, 1000


@dataclass
class _StackProgress:
    kind: str
    first: float | None = None
    """The fraction that it was first heard at."""
    began: float = 0.0
    began_at: float = 0.0
    fraction: float = 0.0
    duration: float | None = None
    """Seconds for the whole of it."""


class TimeLeft:
    def __init__(self, stacks: Sequence[Stack]) -> None:
        self._stacks = {stack.runs[0].id: _StackProgress(stack.kind) for stack in stacks}
        self._heard, self._seconds, self._shortest = time.monotonic(), 0.0, math.inf

    def progress(self, stack: Stack, fraction: float) -> None:
        state, before, self._heard = self._stacks[stack.runs[0].id], self._heard, time.monotonic()
        silence = self._heard - before
        if silence < max(MIN_PAUSE_SECONDS, MIN_PAUSE_STEPS * self._shortest):
            self._seconds += silence
        if state.first is None:
            state.first, state.began, state.began_at = fraction, self._seconds, before
        elif fraction > state.first:
            state.duration = (self._seconds - state.began) / (fraction - state.first)
            self._shortest = min(self._shortest, silence) if fraction < 1 else self._shortest
        state.fraction = fraction

    def finished(self, stack: Stack) -> float:
        """Notes that a stack is done, and returns the seconds that it took in this process."""
        state = self._stacks[stack.runs[0].id]
        if state.first is None:
            state.fraction = 1.0
            return 0.0
        self.progress(stack, 1.0)
        return self._heard - state.began_at

    def seconds_left(self) -> float | None:
        """Estimates the time left, taking each stack to be as slow as the last one of its kind."""
        stacks = self._stacks.values()
        if not (durations := {each.kind: each.duration for each in stacks if each.duration}):
            return None
        done = left = 0.0
        for state in stacks:
            weight = (
                state.duration
                or durations.get(state.kind)
                or sum(durations.values()) / len(durations)
            )
            done += weight * (state.fraction - (state.first or 0))
            left += weight * (1 - state.fraction)
        return self._seconds * left / done
