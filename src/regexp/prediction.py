"""Use stored weights on new examples."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch

from regexp.datasets.base import Data, Dataset, Examples
from regexp.errors import UsageError
from regexp.planning.specs import import_components
from regexp.planning.user_code import importing_from
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.dropout import Dropout
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.components import build
from regexp.store.records import Record
from regexp.store.store import Store
from regexp.training.batches import unit_scale
from regexp.training.identity import own_model_source
from regexp.training.inference import dropout_as, entropy, samples
from regexp.training.learner import Learner

Method = Literal["scaling", "sampling", "analytic"]
DROPOUTS: dict[str, type[MultiplicativeNoise] | None] = {
    "scaling": None,
    "sampling": Dropout,
    "analytic": AnalyticDropout,
}


class TrainedModel:
    """Takes raw examples, as the data set had them, and repeats the run's own preprocessing.

    `method` matters for a run with dropout: scale the weights, average `draws` masks, or use AP2.
    """

    def __init__(self, store: Store, runs: Sequence[str], config_dir: Path | None) -> None:
        with importing_from(config_dir):
            self._members = [_Member(store, store.find(run)) for run in runs]
        self.classes = self._members[0].classes
        if any(member.classes != self.classes for member in self._members):
            raise UsageError("These runs have different classes, so they make no ensemble.")

    def predict(self, rows: Any, method: Method = "scaling", draws: int = 100) -> np.ndarray:
        """Classes, as integers if they all are, or a regression's values in its own units."""
        mean = self._outputs(rows, method, draws).mean(0)
        if self.classes:
            are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in self.classes)
            names = np.array(self.classes, dtype=int if are_whole else object)
            return np.asarray(names[mean.argmax(1)])
        return np.asarray(mean[:, 0] if mean.shape[1] == 1 else mean)

    def probabilities(
        self, rows: Any, method: Method = "scaling", draws: int = 100
    ) -> pd.DataFrame:
        """A column for each class."""
        if not self.classes:
            raise UsageError("This is a regression, which has no classes. Use predict.")
        return pd.DataFrame(self._outputs(rows, method, draws).mean(0), columns=list(self.classes))

    def uncertainty(self, rows: Any, method: Method | None = None, draws: int = 100) -> np.ndarray:
        """The entropy of the prediction. For a regression, the spread of draws and members.

        By default it samples if the runs have dropout.
        """
        has_spread = self.classes or len(self._members) > 1
        all_drop = all(member.has_dropout for member in self._members)
        method = method or ("scaling" if has_spread and not all_drop else "sampling")
        outputs = self._outputs(rows, method, draws)
        if self.classes:
            return entropy(torch.from_numpy(outputs.mean(0))).numpy()
        return np.asarray(outputs.std(0).mean(1))

    def _outputs(self, rows: Any, method: Method, draws: int) -> np.ndarray:
        """[draw or member, example, output]."""
        if method not in DROPOUTS:
            raise UsageError(f"There is no method {method}. Choose scaling, sampling or analytic.")
        return np.concatenate([member.outputs(rows, method, draws) for member in self._members])


class _Member:
    def __init__(self, store: Store, record: Record) -> None:
        import_components(record.spec)
        trained_with = record.provenance.get("model_source")
        if trained_with and trained_with != own_model_source(record.spec):
            raise UsageError(
                f"The code of the model has changed since run {record.id}, so its weights may mean "
                f"something else now. Restore the file, or train again: {record.command}"
            )
        self._fitted = dict(store.data(record.data)[1])
        self.classes = tuple(self._fitted.pop("classes"))
        self._dataset: Dataset = build([record.spec["dataset"]])
        self._shape, outputs = tuple(self._fitted.pop("input_shape")), self._fitted.pop("outputs")
        blank = Examples(
            np.zeros((2, *self._shape), np.float32), np.eye(2, outputs, dtype=np.float32)
        )
        anywhere = {"trainer": record.spec["trainer"] | {"device": "auto"}}
        data = Data(blank, blank, blank, self.classes, self._fitted)
        self._learner = Learner([record.spec | anywhere], [data])
        self.has_dropout = bool(dropout_as(self._learner, Dropout))
        weights = store.weights(record.id)
        for name, tensor in self._learner.tensors().items():
            tensor[0] = torch.from_numpy(weights[name])

    def outputs(self, rows: Any, method: Method, draws: int) -> np.ndarray:
        learner, dataset = self._learner, self._dataset
        try:
            x = dataset.encode(dataset.new_examples(rows, self._fitted), self._fitted)
            if x.size != len(x) * math.prod(self._shape):
                raise ValueError(f"give a list of examples, each of shape {list(self._shape)}.")
            if not np.isfinite(x).all():
                raise ValueError("they hold NaN or infinity. Fill in those values.")
            x = x.reshape(len(x), *self._shape)
        except (ValueError, TypeError, IndexError) as error:
            raise UsageError(f"These examples are not like those it trained on: {error}") from None
        inputs = unit_scale(learner.data.on_device([x.copy()]), learner.dtype)
        kind = DROPOUTS[method]
        noise = dropout_as(learner, kind) if kind else {}
        if kind and not noise:
            raise UsageError(f"{method} needs a run with dropout. Pass method='scaling'.")
        # For a regression AP2 gives a mean and a variance, which reach us as draws.
        is_random = method == "sampling" or (method == "analytic" and not self.classes)
        drawn = samples(learner, inputs, noise, draws if is_random else 1)
        outputs = torch.cat(list(drawn)).cpu().double().numpy()
        return np.asarray(outputs * self._fitted.get("y_std", 1) + self._fitted.get("y_mean", 0))
