"""The settings under `trainer`, and the length and schedule of a run that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from regexp.stack.fields import Count, Fraction, NonNegative, Positive, Unnamed
from regexp.training.losses import LossName

MIN_DEFAULT_EPOCHS = 10
WARM_UP = 0.25

DeviceName = Annotated[
    str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="auto, cpu, cuda or mps")
]


@dataclass(frozen=True, kw_only=True)
class Trainer:
    epochs: Count | None
    steps: Count
    batch_size: Count | None
    loss: LossName
    class_weight: Literal["none", "balanced"] = "none"
    schedule: Literal["constant", "linear", "cosine", "one_cycle", "steps"]
    milestones: Sequence[Fraction]
    warm_up: Fraction = 0.0
    evaluations: Count
    init_from: str | None
    precision: Literal["auto", "fp32", "bf16", "fp64"]
    device: Annotated[DeviceName, Unnamed]
    stack_size: Annotated[Count | None, Unnamed]
    checkpoint_seconds: Annotated[NonNegative, Unnamed]
    memory_gb: Annotated[Positive, Unnamed]
    capture: Annotated[bool, Unnamed] = True
    compile: Annotated[bool, Unnamed] = False
    fuse: Annotated[bool | Literal["auto"], Unnamed] = "auto"

    def steps_per_epoch(self, examples: int) -> int:
        """Returns the number of batches. They are equal, so no short one counts for too much."""
        if self.batch_size is None:
            return 1
        most = examples if self.batch_size == 1 else examples // 2
        return min(math.ceil(examples / self.batch_size), most)

    def epoch_count(self, steps_per_epoch: int) -> int:
        return self.epochs or max(MIN_DEFAULT_EPOCHS, math.ceil(self.steps / steps_per_epoch))

    def lr_factor(self, step: int, steps: int) -> float:
        return self._scheduled(step, steps) * min((step + 1) / max(self.warm_up * steps, 1), 1)

    def _scheduled(self, step: int, steps: int) -> float:
        done = step / steps
        if self.schedule == "linear":
            return 1 - done
        if self.schedule == "cosine":
            return (1 + math.cos(math.pi * done)) / 2
        if self.schedule == "one_cycle":
            return min((step + 1) / steps / WARM_UP, (1 - done) / (1 - WARM_UP), 1)
        if self.schedule == "steps":
            return math.pow(0.1, sum(done >= milestone for milestone in self.milestones))
        return 1.0
