"""A trained model, which is one network or an ensemble, for use on new examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from regexp.backends.devices import choose_device
from regexp.config.user_code import importing_from
from regexp.datasets.base import Dataset
from regexp.datasets.data import Fitted
from regexp.errors import UsageError
from regexp.prediction.member import DROPOUTS, DropoutMode, Member
from regexp.prediction.outputs import typed_classes
from regexp.prediction.saved import SavedRun
from regexp.training.inference import entropy


class TrainedModel:
    """Takes raw examples, as the data set had them, and repeats the run's own preprocessing.

    Results for a DataFrame keep its index. `method` matters for a run with dropout: scale the
    weights, average `draws` masks, or use AP2. By default each run predicts as it was evaluated.
    """

    def __init__(self, runs: Sequence[SavedRun], config_dir: Path | None, device: str) -> None:
        self.device = choose_device(device, needs_float64=False)
        with importing_from(config_dir), torch.random.fork_rng(devices=[]):
            self._members = [Member(run, self.device) for run in runs]
        first = self._members[0]
        self.classes = first.classes
        if any(member.classes != self.classes for member in self._members):
            raise UsageError("These runs have different classes, so they make no ensemble.")
        self._labels = typed_classes(self.classes, first.fitted.get("classes_are_text", False))

    @property
    def preprocessing(self) -> tuple[Dataset, Fitted]:
        """The data set that reads new examples, and what it learned from the training rows."""
        return self._members[0].dataset, self._members[0].fitted

    def predict(self, rows: Any, method: DropoutMode | None = None, draws: int = 100) -> Any:
        """Returns classes, or a regression's values in its own units."""
        mean = self.outputs(rows, method, draws).mean(0)
        if self.classes:
            return _indexed(self._labels[mean.argmax(1)], rows, "prediction")
        return _indexed(mean[:, 0] if mean.shape[1] == 1 else mean, rows, "prediction")

    def probabilities(
        self, rows: Any, method: DropoutMode | None = None, draws: int = 100
    ) -> pd.DataFrame:
        """Returns a table with a column of probabilities for each class."""
        if not self.classes:
            raise UsageError("This is a regression, which has no classes. Use predict.")
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        mean = self.outputs(rows, method, draws).mean(0, dtype=float)
        # Sums in single precision miss 1 by enough for scikit-learn's metrics to complain.
        return pd.DataFrame(mean / mean.sum(1, keepdims=True), index, self._labels.tolist())

    def uncertainty(self, rows: Any, method: DropoutMode | None = None, draws: int = 100) -> Any:
        """Returns the entropy of the prediction, or a regression's spread over draws and members.

        By default it samples masks if the runs have dropout, unless they are evaluated with AP2.
        """
        has_spread = self.classes or len(self._members) > 1
        if all(member.has_dropout for member in self._members) or not has_spread:
            are_analytic = all(member.is_analytic for member in self._members)
            method = method or ("analytic" if are_analytic else "sampling")
        outputs = self.outputs(rows, method, draws)
        if self.classes:
            return _indexed(entropy(torch.from_numpy(outputs.mean(0))).numpy(), rows, "uncertainty")
        return _indexed(outputs.std(0).mean(1), rows, "uncertainty")

    def outputs(self, rows: Any, method: DropoutMode | None = None, draws: int = 100) -> np.ndarray:
        """Returns probabilities or values: [draw or member, example, output]."""
        if method is not None and method not in DROPOUTS:
            raise UsageError(f"There is no method {method}. Choose scaling, sampling or analytic.")
        parts = self._members[0].dataset.in_parts(rows)
        return np.concatenate([self._outputs(part, method, draws) for part in parts], axis=1)

    def _outputs(self, rows: Any, method: DropoutMode | None, draws: int) -> np.ndarray:
        parts, previous, x = [], None, np.empty(0)
        for member in self._members:
            # The members of an ensemble mostly share their preprocessing, which is the slow part.
            if (preprocessing := (member.dataset, member.fitted)) != previous:
                previous, x = preprocessing, member.encoded(rows)
            parts.append(member.outputs(x, method, draws))
        return np.concatenate(parts)


def _indexed(values: np.ndarray, rows: Any, name: str) -> Any:
    if not isinstance(rows, pd.DataFrame):
        return values
    return (
        pd.Series(values, rows.index, name=name)
        if values.ndim == 1
        else pd.DataFrame(values, rows.index)
    )
