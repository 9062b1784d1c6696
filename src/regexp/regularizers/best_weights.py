"""Keeps the weights of the epoch that a method's `review` chooses, and delivers them in the end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.regularizers.base import Regularizer, TrainingRun, overriding

EPOCH = "best epoch"


@dataclass(frozen=True, kw_only=True)
class BestWeights(Regularizer):
    reviewers: Sequence[Regularizer]

    def on_train_start(self, run: TrainingRun) -> None:
        flat = run.network.parameters.flat
        self._keep_all(run, flat.new_full((len(flat),), run.steps // run.steps_per_epoch))

    def on_evaluation_end(
        self, run: TrainingRun, curves: dict[str, Tensor], running: Tensor
    ) -> Tensor:
        epoch, stops = curves["epoch"][:, -1].to(self.state[EPOCH]), torch.zeros_like(running)
        for is_best, stop in filter(None, (each.review(curves) for each in self.reviewers)):
            stops |= stop
            if (chosen := is_best & running).all():
                self._keep_all(run, epoch)
            elif chosen.any():
                for name, tensor in (run.network.state() | {EPOCH: epoch}).items():
                    self.state[name][chosen] = tensor[chosen]
        return stops

    def on_train_end(self, run: TrainingRun) -> dict[str, Tensor]:
        run.network.load_state({name: t for name, t in self.state.items() if name != EPOCH})
        return {"best_epoch": self.state[EPOCH]}

    def _keep_all(self, run: TrainingRun, epoch: Tensor) -> None:
        self.state.clear()
        self.state.update({name: t.clone() for name, t in run.network.state().items()})
        self.state[EPOCH] = epoch


def with_best_weights(regularizers: Mapping[str, Regularizer]) -> dict[str, Regularizer]:
    """Adds a `BestWeights` at the end, if any of the regularizers reviews the curves."""
    reviewers = [regularizer for _, regularizer in overriding(regularizers, "review")]
    return {
        **regularizers,
        **({"best weights": BestWeights(reviewers=reviewers)} if reviewers else {}),
    }
