"""Uses stored weights on new examples."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch

from regexp.backends.devices import choose_device, has_bf16
from regexp.config.specs import import_components
from regexp.config.user_code import importing_from
from regexp.datasets.base import Dataset
from regexp.errors import UsageError
from regexp.execution.outcome import EXTRA_STATE
from regexp.planning.code import MODEL_TEXT, has_changed
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.base import Regularizer, evaluation_forms
from regexp.regularizers.dropout import Dropout
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.components import build
from regexp.stack.streams import Streams
from regexp.store.records import Record
from regexp.store.store import Store
from regexp.training.batches import unit_scale
from regexp.training.inference import dropout_as, entropy, samples
from regexp.training.model import Model, Task, build_network

DropoutMode = Literal["scaling", "sampling", "analytic"]
DROPOUTS: dict[str, type[MultiplicativeNoise] | None] = {
    "scaling": None,
    "sampling": Dropout,
    "analytic": AnalyticDropout,
}


class TrainedModel:
    """Takes raw examples, as the data set had them, and repeats the run's own preprocessing.

    `method` matters for a run with dropout: scale the weights, average `draws` masks, or use AP2.
    By default each run predicts as it was evaluated: with AP2 if AP2 trained it, else by scaling.
    """

    def __init__(
        self, store: Store, runs: Sequence[str], config_dir: Path | None, device: str
    ) -> None:
        self.device = choose_device(device, needs_float64=False)
        with importing_from(config_dir):
            self._members = [_Member(store, store.find(run), self.device) for run in runs]
        self.classes = self._members[0].classes
        if any(member.classes != self.classes for member in self._members):
            raise UsageError("These runs have different classes, so they make no ensemble.")

    def predict(self, rows: Any, method: DropoutMode | None = None, draws: int = 100) -> np.ndarray:
        """Returns classes, as integers if they all are, or a regression's values in its units."""
        mean = self._outputs(rows, method, draws).mean(0)
        if self.classes:
            are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in self.classes)
            names = np.array(self.classes, dtype=int if are_whole else object)
            return np.asarray(names[mean.argmax(1)])
        return np.asarray(mean[:, 0] if mean.shape[1] == 1 else mean)

    def probabilities(
        self, rows: Any, method: DropoutMode | None = None, draws: int = 100
    ) -> pd.DataFrame:
        """Returns a table with a column of probabilities for each class."""
        if not self.classes:
            raise UsageError("This is a regression, which has no classes. Use predict.")
        return pd.DataFrame(self._outputs(rows, method, draws).mean(0), columns=list(self.classes))

    def uncertainty(
        self, rows: Any, method: DropoutMode | None = None, draws: int = 100
    ) -> np.ndarray:
        """Returns the entropy of the prediction, or a regression's spread over draws and members.

        By default it samples masks if the runs have dropout, unless they are evaluated with AP2.
        """
        has_spread = self.classes or len(self._members) > 1
        if all(member.has_dropout for member in self._members) or not has_spread:
            are_analytic = all(member.is_analytic for member in self._members)
            method = method or ("analytic" if are_analytic else "sampling")
        outputs = self._outputs(rows, method, draws)
        if self.classes:
            return entropy(torch.from_numpy(outputs.mean(0))).numpy()
        return np.asarray(outputs.std(0).mean(1))

    def _outputs(self, rows: Any, method: DropoutMode | None, draws: int) -> np.ndarray:
        """Returns probabilities or values: [draw or member, example, output]."""
        if method is not None and method not in DROPOUTS:
            raise UsageError(f"There is no method {method}. Choose scaling, sampling or analytic.")
        return np.concatenate([member.outputs(rows, method, draws) for member in self._members])


class _Member:
    """One stored run."""

    def __init__(self, store: Store, record: Record, device: torch.device) -> None:
        spec, self._fitted = record.spec, dict(store.data(record.data)[1])
        import_components(spec, ("dataset", "model", "regularizer"))
        if has_changed(spec["model"], record.provenance):
            raise UsageError(
                f"The code of the model has changed since run {record.id}, so its weights may mean "
                f"something else now. Restore the file, or train again: {record.command}"
            )
        self.classes = tuple(self._fitted.pop("classes"))
        self._dataset: Dataset = build([spec["dataset"]])
        self._model = _stored_model(store, record, device)
        placement = {"device": device, "dtype": self._model.streams.dtype}
        self._regularizers = {
            n: build([each], **placement) for n, each in spec["regularizer"].items()
        }
        self._evaluated_with = evaluation_forms(self._regularizers)
        self.has_dropout = bool(dropout_as(self._regularizers, Dropout))
        self.is_analytic = bool(dropout_as(self._evaluated_with, Dropout))

    def outputs(self, rows: Any, method: DropoutMode | None, draws: int) -> np.ndarray:
        noise = self._evaluated_with if method is None else self._dropout_for(method)
        # For a regression AP2 gives a mean and a variance, which reach us as draws.
        is_random = method == "sampling" or (method == "analytic" and not self.classes)
        with self._model.network.unchanged():
            drawn = samples(self._model, self._inputs(rows), noise, draws if is_random else 1)
            outputs = torch.cat(list(drawn)).cpu().double().numpy()
        return np.asarray(outputs * self._fitted.get("y_std", 1) + self._fitted.get("y_mean", 0))

    def _dropout_for(self, method: DropoutMode) -> dict[str, Regularizer]:
        kind = DROPOUTS[method]
        if kind and not self.has_dropout:
            raise UsageError(f"{method} needs a run with dropout. Pass method='scaling'.")
        return dropout_as(self._regularizers, kind) if kind else {}

    def _inputs(self, rows: Any) -> torch.Tensor:
        dataset, shape, streams = self._dataset, self._model.task.input_shape, self._model.streams
        try:
            x = dataset.encode(dataset.new_examples(rows, self._fitted), self._fitted)
            if x.size != len(x) * math.prod(shape):
                raise ValueError(f"give a list of examples, each of shape {list(shape)}.")
            if not np.isfinite(x).all():
                raise ValueError("they hold NaN or infinity. Fill in those values.")
        except (ValueError, TypeError, IndexError) as error:
            raise UsageError(f"These examples are not like those it trained on: {error}") from None
        inputs = torch.tensor(x.reshape(1, len(x), *shape))
        return unit_scale(inputs, streams.dtype).to(streams.device)


def _stored_model(store: Store, record: Record, device: torch.device) -> Model:
    described, precision = store.data(record.data)[1], record.provenance.get("precision")
    dtype = torch.float64 if precision == "fp64" and device.type != "mps" else torch.float32
    streams, statistics = Streams([record.spec["seed"]], device, dtype), None
    if "mean" in described:
        mean, std = (
            torch.tensor([described[k]], device=device, dtype=dtype) for k in ("mean", "std")
        )
        statistics = mean, std
    shape, classifies = tuple(described["input_shape"]), bool(described["classes"])
    task = Task(shape, described["outputs"], classifies, statistics)
    # Up to 0.2.0, a module's final softmax was trained as if it gave logits.
    undoes_softmax = MODEL_TEXT not in record.provenance
    network = build_network(record.spec["model"], task, streams, None, undoes_softmax)
    arrays = store.arrays(record.id)
    extra = {n.removeprefix(EXTRA_STATE): a for n, a in arrays.items() if n.startswith(EXTRA_STATE)}
    stored = store.weights(record.id) | extra
    network.load_state({name: torch.from_numpy(array)[None] for name, array in stored.items()})
    return Model(network, task, streams, in_bf16=precision == "bf16" and has_bf16(device))
