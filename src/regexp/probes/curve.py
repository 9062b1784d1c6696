"""The function that a regression on one variable has learned."""

from dataclasses import dataclass

from torch import Tensor

from regexp.probes.base import Probe
from regexp.training.evaluation import outputs_on
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Curve(Probe):
    """Gives `curve`, the predictions along the grid of a data set that has one, as `sine` does."""

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        drawings = [data.drawing for data in learner.data.members]
        if any("grid_inputs" not in drawing for drawing in drawings):
            return {}
        inputs = learner.data.on_device([drawing["grid_inputs"] for drawing in drawings])
        return {"curve": outputs_on(learner, inputs)[..., 0].float()}
