"""One trained network, with its preprocessing."""

import math
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch

from regexp.backends.devices import has_bf16
from regexp.backends.runtime import keep_freed_memory
from regexp.config.specs import import_components
from regexp.datasets.base import Dataset
from regexp.datasets.data import is_on_disk, pixels_of
from regexp.datasets.features import backbone_of
from regexp.errors import UsageError
from regexp.models.backbones import Backbone
from regexp.models.pretrained import FineTuned
from regexp.planning.code import MODEL_TEXT, has_changed
from regexp.prediction.saved import SavedRun
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.base import Regularizer, evaluation_forms
from regexp.regularizers.dropout import Dropout
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.components import TARGET, build, target_of
from regexp.stack.streams import Streams
from regexp.training.batches import unit_scale
from regexp.training.inference import dropout_as, samples
from regexp.training.model import Model, Task, build_network

DropoutMode = Literal["scaling", "sampling", "analytic"]
DROPOUTS: dict[str, type[MultiplicativeNoise] | None] = {
    "scaling": None,
    "sampling": Dropout,
    "analytic": AnalyticDropout,
}


class Member:
    def __init__(self, run: SavedRun, device: torch.device) -> None:
        spec, self.fitted = run.spec, dict(run.description)
        import_components(spec)
        if has_changed(spec["model"], run.provenance):
            raise UsageError(
                "The code of the model has changed since it was trained, so its weights may mean "
                f"something else now. Restore the file, or train again. {run.command}".strip()
            )
        # With a frozen backbone, the data set gives images and the network takes their features.
        self.fitted["input_shape"] = self.fitted.get("image_shape", self.fitted["input_shape"])
        self.classes = tuple(self.fitted.pop("classes"))
        self.dataset: Dataset = build([spec["dataset"]])
        self._run, self._model = run, _model_of(run, device)
        placement = {"device": device, "dtype": self._model.streams.dtype}
        self._regularizers = {n: build([r], **placement) for n, r in spec["regularizer"].items()}
        self._evaluated_with = evaluation_forms(self._regularizers)
        self.has_dropout = bool(dropout_as(self._regularizers, Dropout))
        self.is_analytic = bool(dropout_as(self._evaluated_with, Dropout))

    def encoded(self, rows: Any) -> np.ndarray:
        """Turns raw examples into inputs, as the training examples were."""
        dataset, shape = self.dataset, self.fitted["input_shape"]
        try:
            x = dataset.encode(dataset.new_examples(rows, self.fitted), self.fitted)
            if x.size != len(x) * math.prod(shape):
                raise ValueError(f"give a list of examples, each of shape {list(shape)}.")
            if not np.isfinite(x).all():
                raise ValueError("they hold NaN or infinity. Fill in those values.")
        except (ValueError, TypeError, IndexError) as error:
            raise UsageError(f"These examples are not like those it trained on: {error}") from None
        x = x.reshape(len(x), *shape)
        if not dataset.feature_extractor:
            return x
        pixels = unit_scale(torch.tensor(x), torch.float32).to(self._model.streams.device)
        return np.asarray(self._backbone(pixels).cpu().numpy())

    @cached_property
    def _backbone(self) -> torch.nn.Module:
        keep_freed_memory()
        backbone: Backbone = build([backbone_of(self._run.spec)])
        return backbone.with_weights(self._run.backbone_weights(), self._model.streams.device)

    def outputs(
        self, x: np.ndarray, method: DropoutMode | None = None, draws: int = 1
    ) -> np.ndarray:
        """Returns probabilities, or values in the user's units: [draw, example, output]."""
        if is_on_disk(x):
            parts = (pixels_of(part) for part in np.array_split(x, math.ceil(len(x) / 64)))
            return np.concatenate([self.outputs(part, method, draws) for part in parts], axis=1)
        noise = self._evaluated_with if method is None else self._with_dropout(method)
        # For a regression AP2 gives a mean and a variance, which reach us as draws.
        is_random = method == "sampling" or (method == "analytic" and not self.classes)
        streams = self._model.streams
        inputs = unit_scale(torch.tensor(x[None]), streams.dtype).to(streams.device)
        with self._model.network.unchanged():
            drawn = samples(self._model, inputs, noise, draws if is_random else 1)
            outputs = torch.cat(list(drawn)).cpu().double().numpy()
        return np.asarray(outputs * self.fitted.get("y_std", 1) + self.fitted.get("y_mean", 0))

    def _with_dropout(self, method: DropoutMode) -> dict[str, Regularizer]:
        kind, forms = DROPOUTS[method], self._evaluated_with
        if kind and not self.has_dropout:
            raise UsageError(f"{method} needs a run with dropout. Pass method='scaling'.")
        others = {n: each for n, each in forms.items() if not isinstance(each, MultiplicativeNoise)}
        return (dropout_as(self._regularizers, kind) if kind else {}) | others


def _model_of(run: SavedRun, device: torch.device) -> Model:
    described, precision = run.description, run.provenance.get("precision")
    dtype = torch.float64 if precision == "fp64" and device.type != "mps" else torch.float32
    streams, statistics = Streams([run.spec["seed"]], device, dtype), None
    if "mean" in described:
        mean, std = (
            torch.tensor([described[k]], device=device, dtype=dtype) for k in ("mean", "std")
        )
        statistics = mean, std
    shape, classifies = tuple(described["input_shape"]), bool(described["classes"])
    task = Task(shape, described["outputs"], classifies, statistics)
    # Up to 0.2.0, a module's final softmax was trained as if it gave logits.
    undoes_softmax = MODEL_TEXT not in run.provenance
    # The stored weights replace all of a fine-tuned backbone's, so it needs no download.
    is_fine_tuned = run.spec["model"][TARGET] == target_of(FineTuned)
    model = run.spec["model"] | ({"pretrained": False} if is_fine_tuned else {})
    network = build_network(model, task, streams, None, undoes_softmax)
    network.load_state({name: torch.from_numpy(w)[None] for name, w in run.weights.items()})
    return Model(network, task, streams, in_bf16=precision == "bf16" and has_bf16(device))
