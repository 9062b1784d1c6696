"""The function that a regression on one feature has learned."""

from dataclasses import dataclass

from torch import Tensor

from regexp.probes.base import Probe
from regexp.stack.problem import Problem
from regexp.training.evaluation import outputs_on
from regexp.training.learner import Learner

NEEDS = "dataset=wave or dataset=polynomial"


@dataclass(frozen=True, kw_only=True)
class FittedCurve(Probe):
    """`fitted_curve` holds the predictions at the inputs where the data gives its true function."""

    def check(self, problem: Problem) -> None:
        self.require(not problem.classifies, NEEDS)

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        drawings = [data.drawing for data in learner.data.members]
        self.require("curve_inputs" in drawings[0], NEEDS)
        x = learner.data.on_device(
            [each.get("curve_features", each["curve_inputs"][:, None]) for each in drawings]
        )
        return {"fitted_curve": outputs_on(learner, x)[..., 0].clamp(-1e4, 1e4).half()}
