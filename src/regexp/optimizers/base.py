"""What the trainer asks of an optimizer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from regexp.stack.fields import Strength
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem
from regexp.stack.streams import Number

State = dict[str, Tensor]
"""An optimizer's memory. Every tensor has the member axis first, so a checkpoint can be split."""

Evaluate = Callable[[], tuple[Tensor, Tensor]]
"""The objective [member] and its gradient [member, parameter] at the present parameters.

Only an `exact` optimizer is sure to find every penalty in the objective.
"""


@dataclass(frozen=True, kw_only=True)
class Optimizer(ABC):
    exact: ClassVar[bool] = False
    """Whether it needs the whole training set at each step, in full precision."""
    needs_float64: ClassVar[bool] = False

    def check(self, problem: Problem) -> None:  # noqa: B027
        """Raise a `UsageError` if this optimizer cannot solve the problem."""

    def start(self, flat: Tensor) -> State:
        return {}

    def learning_rate(self, schedule: Number) -> Tensor | None:
        """[member], when the schedule stands at the given fraction of its peak."""
        return None

    @abstractmethod
    def step(
        self,
        parameters: Parameters,
        evaluate: Evaluate,
        state: State,
        count: Number,
        schedule: Number,
    ) -> None:
        """Take step number `count`, from 1, in place."""

    def reach(
        self, parameters: Parameters, state: State, count: Number, schedule: Number
    ) -> Tensor:
        """How far a steady unit gradient moves each parameter in a step: [member, parameter].

        A proximal step of this size has the same fixed points as the penalty it stands for.
        """
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class GradientOptimizer(Optimizer):
    lr: Strength

    def learning_rate(self, schedule: Number) -> Tensor:
        return self.lr * schedule
