"""L2-SP (Li et al., 2018): R(w) = ½‖w - w₀‖², a decay towards the starting weights w₀.

A new head starts at zero, so on it this is plain L2, as in the paper.
"""

from dataclasses import dataclass

from torch import Tensor

from regexp.regularizers.base import TrainingRun
from regexp.regularizers.l2 import L2
from regexp.stack.fields import Knob
from regexp.stack.parameters import Parameters


@dataclass(frozen=True, kw_only=True)
class L2SP(L2):
    knob = Knob("lam", 1e-3, 1.0)

    def on_train_start(self, run: TrainingRun) -> None:
        self.state["start"] = run.network.parameters.flat.clone()

    def penalized(self, parameters: Parameters, name: str) -> Tensor:
        start = self.state.get("start", parameters.flat)
        return parameters.named[name] - parameters.view(start, name)
