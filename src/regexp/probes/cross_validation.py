"""K-fold cross-validation of a run's settings, on its training examples alone."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from regexp.backends.eager import Eager
from regexp.datasets.data import Data
from regexp.errors import UsageError
from regexp.probes.base import Probe
from regexp.stack.problem import Problem
from regexp.training.learner import Learner
from regexp.training.loop import Training

MAX_PARAMETERS = 10_000


@dataclass(frozen=True, kw_only=True)
class CrossValidation(Probe):
    """Trains the run again without each fold, and scores it on that fold.

    `cv_loss` and `cv_error` are the means over the folds. This training has no checkpoints, so it
    is for small models on generated data. `dataset.folds` makes each fold a run of its own.
    """

    folds: Annotated[int, Field(ge=2)] | None
    """Null turns the probe off."""

    def check(self, problem: Problem) -> None:
        if self.folds and problem.parameters > MAX_PARAMETERS:
            raise UsageError(
                f"Cross-validation trains each run again for each fold, so it takes at most "
                f"{MAX_PARAMETERS:,} parameters; this model has {problem.parameters:,}. "
                "Add probe.cross_validation.folds=null to turn it off."
            )

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if self.folds is None:
            return {}
        self.require(self.folds <= len(learner.data.train), "a training example for each fold")
        # Statistics of the whole training set would tell each fold about the examples it holds out.
        is_raw = learner.data.first_fitted.keys() <= {"features", "degree"}
        self.require(is_raw, "data that is used as it is, with no standardization")
        scores = [self._score(learner, initial, fold) for fold in range(self.folds)]
        loss, error = (torch.stack(each, dim=1) for each in zip(*scores, strict=True))
        return {"cv_loss": loss.mean(1), "cv_error": error.mean(1), "fold_loss": loss}

    def _score(self, learner: Learner, initial: Tensor, fold: int) -> tuple[Tensor, Tensor]:
        """Returns each member's loss and error on a fold, after training on the other folds."""
        distinct = {data.fingerprint: data for data in learner.data.members}
        folded = {name: self._holding_out(data, fold) for name, data in distinct.items()}
        datasets = [folded[data.fingerprint] for data in learner.data.members]
        again = Learner(learner.specs, datasets, learner.device)
        again.parameters.flat.copy_(initial)
        training = Training(again, Eager())
        for _ in training.steps():
            pass
        metrics, diverged = training.finish()
        loss, error = metrics["test_loss"], metrics["test_error"]
        return loss.masked_fill(diverged, torch.nan), error.masked_fill(diverged, torch.nan)

    def _holding_out(self, data: Data, fold: int) -> Data:
        """Makes a fold the test split. The training rows are already in a stratified shuffle."""
        parts = np.array_split(np.arange(len(data.train)), self.folds or 1)
        held_out, kept = parts.pop(fold), np.concatenate(parts)
        return replace(data, train=data.train[kept], test=data.train[held_out])
