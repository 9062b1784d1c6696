"""The interface of the ways to train a plan's stacks, and the plainest of them."""

from abc import ABC, abstractmethod

from regexp.execution.observer import Observer
from regexp.execution.runner import Runner
from regexp.planning.plan import Plan


class Executor(ABC):
    @abstractmethod
    def train(self, plan: Plan, observer: Observer) -> None:
        """Returns when every run of the plan has a record in the store, or raises."""


class InProcess(Executor):
    """Trains one stack after another, or on a GPU a few at a time, in this process."""

    def train(self, plan: Plan, observer: Observer) -> None:
        with observer.watching(plan):
            Runner(plan.store, plan.data, observer).run(plan.stacks)
