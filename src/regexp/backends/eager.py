"""Takes each step as it is written, one torch operation after another."""

from collections.abc import Callable
from functools import partial

from regexp.stack.network import State
from regexp.training.learner import Learner
from regexp.training.loop import Work
from regexp.training.step import train_step


class Eager:
    def stepper(self, learner: Learner, state: State) -> Callable[[int], object]:
        return partial(train_step, learner, state)

    def repeat(self, learner: Learner, work: Work) -> Callable[[int], object]:
        return partial(work, learner)
