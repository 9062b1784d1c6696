"""The training loop. It knows no method by name."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.regularizers.base import Regularizer
from regexp.training.capture import repeated
from regexp.training.evaluation import final_objective, measure
from regexp.training.learner import Learner

FLUSH_EVERY, NEGLIGIBLE = 64, 1e-18
CURVES = ("train_loss", "train_error", "val_loss", "val_error")


@dataclass(frozen=True)
class Outcome:
    """What a stack leaves behind. Every tensor is on the CPU, with the member axis first."""

    metrics: dict[str, Tensor]
    arrays: dict[str, Tensor]
    weights: dict[str, Tensor]
    curves: dict[str, Tensor]
    evaluations: Tensor
    """How many points of the curves belong to each member, which may have stopped early."""
    diverged: Tensor


class Training:
    def __init__(self, learner: Learner) -> None:
        self.learner, self.step = learner, 0
        flat, epochs = learner.parameters.flat, learner.epochs
        self._initial = flat.clone()
        self._optimizer_state = learner.optimizer.start(flat)
        work = partial(Learner.step, state=self._optimizer_state)
        self._take_step = repeated(learner, work, learner.trainer.compile)
        self._reviewers = [
            regularizer
            for regularizer in learner.regularizers.values()
            if type(regularizer).review is not Regularizer.review
        ]
        points = epochs if self._reviewers else min(learner.trainer.evaluations, epochs)
        self._epochs = [math.ceil(epochs * (point + 1) / points) for point in range(points)]
        self._points = {epoch * learner.steps_per_epoch: i for i, epoch in enumerate(self._epochs)}
        self._curves = {name: flat.new_full((len(flat), points), torch.nan) for name in CURVES}
        self._evaluations = flat.new_zeros(len(flat), dtype=torch.int64)
        self._stopped = flat.new_zeros(len(flat), dtype=torch.bool)
        self._delivered = {
            name: tensor.clone() for name, tensor in learner.tensors().items() if self._reviewers
        }
        self._delivered_epoch = flat.new_full((len(flat),), epochs)

    def state(self) -> dict[str, Tensor]:
        """All that changes as training goes on, besides `step`. Write to it to resume."""
        groups = {
            "network": self.learner.tensors(),
            "optimizer": self._optimizer_state,
            "curves": self._curves,
            "delivered": self._delivered,
            "members": {
                "evaluations": self._evaluations,
                "stopped": self._stopped,
                "delivered_epoch": self._delivered_epoch,
            },
        }
        return {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}

    def steps(self) -> Iterator[int]:
        """Train, pausing after each step at a point where the state can be saved."""
        while self.step < self.learner.steps and not (self.has_evaluated and self._stopped.all()):
            self._take_step(self.step)
            self.step += 1
            if self.step % FLUSH_EVERY == 0:
                self._flush_tiny_values()
            if self.has_evaluated:
                self._evaluate(self._points[self.step])
            yield self.step

    @property
    def has_evaluated(self) -> bool:
        """Whether the last step ended in a point of the curves. Only then must the host wait."""
        return self.step in self._points

    def _flush_tiny_values(self) -> None:
        """Decay drives values towards the denormal floats, on which processors crawl."""
        for tensor in (self.learner.parameters.flat, *self._optimizer_state.values()):
            if tensor.dtype == torch.float32:
                tensor.copy_(tensor.hardshrink(NEGLIGIBLE))

    def _evaluate(self, point: int) -> None:
        running = ~self._stopped
        for name, values in measure(self.learner, "train", "val").items():
            self._curves[name][:, point] = values
        self._evaluations += running
        healthy = self._curves["train_loss"][:, point].isfinite()
        self._stopped |= ~healthy
        so_far = {name: curve[:, : point + 1] for name, curve in self._curves.items()}
        for reviewer in self._reviewers:
            if judgement := reviewer.review(so_far):
                deliver = judgement[0] & running
                for name, tensor in self.learner.tensors().items():
                    self._delivered[name][deliver] = tensor[deliver]
                self._delivered_epoch[deliver] = self._epochs[point]
                self._stopped |= judgement[1]

    def finish(self) -> Outcome:
        learner = self.learner
        for name, tensor in self._delivered.items():
            learner.tensors()[name].copy_(tensor)
        if self._reviewers or self.step < learner.steps:
            metrics = measure(learner, "train", "val")
        else:
            metrics = {name: curve[:, -1] for name, curve in self._curves.items()}
        metrics = {"objective": final_objective(learner), **metrics, **measure(learner, "test")}
        diverged = ~(metrics["objective"] + metrics["train_loss"]).isfinite()
        diverged |= self._stopped & (not self._reviewers)
        if self._reviewers:
            metrics["best_epoch"] = self._delivered_epoch
        probes: dict[str, Probe] = learner.components("probe")
        with torch.no_grad():
            for probe in probes.values():
                metrics |= probe.measure(learner, self._initial)
        found = {name: t.detach().cpu() for name, t in metrics.items()}
        epochs = torch.tensor(self._epochs).expand(learner.members, -1)
        return Outcome(
            metrics={name: t.expand(learner.members) for name, t in found.items() if t.ndim == 1},
            arrays={
                n: t.expand(learner.members, *t.shape[1:]) for n, t in found.items() if t.ndim > 1
            },
            weights={name: tensor.cpu() for name, tensor in learner.tensors().items()},
            curves={"epoch": epochs} | {name: c.cpu() for name, c in self._curves.items()},
            evaluations=self._evaluations.cpu(),
            diverged=diverged.cpu(),
        )
