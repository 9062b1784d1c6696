"""Temperature scaling (Guo et al., 2017): predict softmax(f(x) / T). Training does not change."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor

from regexp.errors import UsageError
from regexp.regularizers.base import Regularizer
from regexp.stack.fields import PerMember, Positive, along
from regexp.stack.problem import Problem
from regexp.stack.streams import Stream


@dataclass(frozen=True, kw_only=True)
class Temperature(Regularizer):
    value: Annotated[Tensor, PerMember(Positive)]

    smooth = True

    def check(self, problem: Problem) -> None:
        if not problem.classifies:
            raise UsageError("A temperature needs classes, and this is a regression. Leave it out.")

    def for_evaluation(self) -> Regularizer:
        return _Scaled(value=self.value)


@dataclass(frozen=True, kw_only=True)
class _Scaled(Temperature):
    def output(self, outputs: Tensor, classifies: bool, noise: Stream) -> Tensor:
        return outputs / along(self.value, outputs)
