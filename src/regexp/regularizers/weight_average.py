"""Weight averaging: evaluate and deliver an average of the weights that training went through.

`ema` is the exponential moving average w̄ ← decay · w̄ + (1 - decay) w, taken at every step. `swa`
(Izmailov et al., 2018) is the plain mean of the weights at the end of each of the last epochs.
"""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from regexp.errors import UsageError
from regexp.regularizers.base import Regularizer, TrainingRun
from regexp.stack.fields import BelowOne, Chance, Knob
from regexp.stack.problem import Problem


@dataclass(frozen=True, kw_only=True)
class WeightAverage(Regularizer):
    kind: Literal["ema", "swa"]
    window: Chance
    """The fraction of the run that is averaged. For `ema`, 1 - decay = 1 / (window · steps)."""
    decay: BelowOne | None = None
    """For `ema`, a decay to use in place of the one that follows from `window`."""

    knob = Knob("window", 0.02, 0.5)

    def check(self, problem: Problem) -> None:
        if self.kind == "swa" and self.decay is not None:
            raise UsageError(
                "SWA takes a plain mean, and has no decay. Set its window, or kind=ema."
            )

    def on_train_start(self, run: TrainingRun) -> None:
        self.state["average"] = run.network.parameters.flat.clone()
        self.state["count"] = torch.zeros_like(self.window)

    def on_step_end(self, run: TrainingRun, steps_done: int) -> None:
        if self.kind == "swa" and steps_done % run.steps_per_epoch:
            return
        count, steps_averaged = self.state["count"], self.window * run.steps
        if self.kind == "swa":
            count += run.steps - steps_done < steps_averaged.round()
            share = 1 / count.clamp_min(1)
        else:
            count += self.window > 0
            share = torch.where(count > 1, self._share_of_a_step(steps_averaged), 1)
        self.state["average"].lerp_(run.network.parameters.flat, share[:, None])

    def _share_of_a_step(self, steps_averaged: Tensor) -> Tensor:
        if self.decay is None:
            return 1 / steps_averaged.clamp_min(1)
        return torch.full_like(steps_averaged, 1 - self.decay)

    def on_evaluation_start(self, run: TrainingRun) -> None:
        has_average = self.state["count"] > 0
        if not has_average.any():
            return
        before = {name: tensor.clone() for name, tensor in run.network.state().items()}
        run.network.parameters.flat.copy_(self.state["average"])
        # No batch has passed through the averaged weights, so batch norm's statistics do not fit.
        run.refresh_batch_norm()
        if not has_average.all():
            for name, tensor in run.network.state().items():
                tensor[~has_average] = before[name][~has_average]
