"""The network's outputs on the test split, by which `compare` scores a trial."""

from dataclasses import dataclass

from torch import Tensor

from regexp.probes.base import Probe
from regexp.training.evaluation import outputs_on
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Outputs(Probe):
    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        return {"outputs": outputs_on(learner, learner.data.test.inputs(slice(None))).float()}
