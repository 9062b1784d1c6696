"""What the trainer asks of an optimizer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from regexp.stack.fields import Strength
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem
from regexp.stack.streams import Number

Evaluate = Callable[[], tuple[Tensor, Tensor]]
"""Returns a value [member] and its gradient [member, parameter] at the present parameters."""


@dataclass(frozen=True, kw_only=True)
class Optimizer:
    """Subclass `GradientOptimizer` or `LineSearchOptimizer`."""

    full_batch: ClassVar[bool] = False
    """Whether each step needs the whole training set."""
    needs_float64: ClassVar[bool] = False

    def check(self, problem: Problem) -> None:
        """Raises a `UsageError` if this optimizer cannot solve the problem."""

    def start(self, flat: Tensor) -> State:
        """Returns the optimizer's state before the first step."""
        return {}


@dataclass(frozen=True, kw_only=True)
class GradientOptimizer(Optimizer, ABC):
    """Gets one gradient for each step.

    `schedule` is the learning rate as a fraction of `lr`. `count` numbers the updates from 1.
    """

    lr: Strength

    def learning_rate(self, schedule: Number) -> Tensor:
        return self.lr * schedule

    @abstractmethod
    def update(
        self, parameters: Parameters, g: Tensor, state: State, count: Number, schedule: Number
    ) -> None:
        """Moves the parameters in place, given their gradient `g` [member, parameter]."""

    def step_sizes(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        """Returns how far a steady gradient of 1 moves each parameter: [member, parameter].

        A proximal step of this size has the same fixed points as the penalty it stands for.
        """
        return self.learning_rate(schedule)[:, None].expand_as(parameters.flat)


@dataclass(frozen=True, kw_only=True)
class LineSearchOptimizer(Optimizer, ABC):
    """Evaluates the objective, penalties included, wherever it chooses."""

    full_batch = True

    @abstractmethod
    def search(
        self, parameters: Parameters, evaluate: Evaluate, state: State, is_first: bool
    ) -> None:
        """Takes one step in place."""
