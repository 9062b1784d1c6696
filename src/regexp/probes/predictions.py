"""Class probabilities on the test set, from which the report builds ensembles."""

from dataclasses import dataclass

from torch import Tensor

from regexp.probes.base import Probe
from regexp.stack.problem import Problem
from regexp.training.evaluation import outputs_on
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Predictions(Probe):
    """`test_truth` [example, class] is the probability of meeting that example with that class."""

    def check(self, problem: Problem) -> None:
        self.require(problem.classifies, "a data set with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        test, everything = learner.data.test, slice(None)
        x, y = test.take(everything)
        return {
            "test_probabilities": outputs_on(learner, x).softmax(-1).float(),
            "test_truth": y * test.pick(test.weight, everything)[..., None],
        }
