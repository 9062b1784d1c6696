"""Evaluates a network with AP2, whichever dropout trained it (Shekhovtsov and Flach, 2019)."""

from dataclasses import dataclass
from functools import partial

from torch import Tensor

from regexp.probes.base import Probe
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.stack.problem import Problem
from regexp.training.evaluation import loss_and_error
from regexp.training.inference import dropout_as
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Analytic(Probe):
    def check(self, problem: Problem) -> None:
        self.require(problem.classifies, "a data set with classes")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        predict = partial(
            learner.model.forward, regularizers=dropout_as(learner.regularizers, AnalyticDropout)
        )
        loss, error = loss_and_error(learner, learner.data.val, predict)
        return {"val_analytic_loss": loss, "val_analytic_error": error}
