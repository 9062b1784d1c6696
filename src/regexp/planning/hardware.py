"""Chooses one device and one precision for all the runs of a command, and checks their memory."""

import json
import math
from collections.abc import Sequence

import psutil
import torch

from regexp.backends.devices import device_for, has_accelerator, has_bf16
from regexp.config.launchers import Launcher
from regexp.errors import UsageError
from regexp.models.modules.building import ModuleBuilder
from regexp.planning.data_cache import DataCache, DataSummary
from regexp.planning.preflight import explaining_failures, small_learner
from regexp.planning.sizing import MAX_MEMBERS, PARAMETER_COPIES
from regexp.quoting import as_override
from regexp.stack.components import TARGET, Settings, build, is_built_in
from regexp.training.model import is_stackable

MIN_PARAMETERS_FOR_BF16 = 50_000  # Below this, casting costs more than it saves.
MIN_PRODUCTS_FOR_A_GPU = 5e7  # A CPU takes a step with fewer in a few milliseconds.
MAX_LIGHT_PARAMETERS, MAX_LIGHT_BATCH_VALUES = 1_000_000, 1_000_000
# torch takes about as long for this many activations as the fused kernel takes to compile.
MIN_ACTIVATIONS_TO_FUSE = 1e9
STEP_OVERHEAD = 50_000  # Starting a step's operations costs as much as this many activations.


class Hardware:
    def __init__(
        self, specs: Sequence[Settings], data: DataCache, launcher: Launcher | None
    ) -> None:
        self._data, self._counts = data, dict[str, int]()
        self._is_remote = bool(launcher and launcher.is_cluster)
        self._gets_gpus = bool(launcher and launcher.asks_for_gpus)
        for spec in () if self._is_remote else specs:
            self._check_memory(spec)
        is_small = not self._gets_gpus and has_accelerator() and self._is_small(specs)
        self._device = "cpu" if is_small else "auto"
        undecided = [spec for spec in specs if spec["trainer"]["precision"] == "auto"]
        self._precision = "bf16" if all(map(self.suits_bf16, undecided)) else "fp32"
        self._fuse = self._repays_fusing(specs) or "auto"

    def settings(self, spec: Settings) -> Settings:
        """Returns the values for those of the trainer's keys that are `auto`."""
        chosen = {"device": self._device, "precision": self._precision, "fuse": self._fuse}
        return {key: value for key, value in chosen.items() if spec["trainer"][key] == "auto"}

    def suits_bf16(self, spec: Settings) -> bool:
        is_large = self.parameter_count(spec) >= MIN_PARAMETERS_FOR_BF16
        if not (is_large and self._data.summary(spec).classifies):
            return False
        if self._gets_gpus:
            return True
        # On a CPU, a small module spends its time on passes over activations, which bf16 slows.
        is_small = self.parameter_count(spec) <= MAX_LIGHT_PARAMETERS
        is_bound_by_products = is_stackable(spec["model"]) or not is_small
        device = device_for(spec)
        return has_bf16(device) and (device.type != "cpu" or is_bound_by_products)

    def is_light(self, spec: Settings) -> bool:
        """Says whether a run takes so little memory that each core can train one."""
        summary = self._data.summary(spec)
        values = _batch_size(spec, summary) * math.prod(summary.input_shape)
        return (
            values <= MAX_LIGHT_BATCH_VALUES and self.parameter_count(spec) <= MAX_LIGHT_PARAMETERS
        )

    def _is_small(self, specs: Sequence[Settings]) -> bool:
        """Says whether a GPU would spend longer on starting operations than a CPU on doing them."""
        for spec in specs:
            summary, parameters = self._data.summary(spec), self.parameter_count(spec)
            batch = _batch_size(spec, summary)
            stacks = is_stackable(spec["model"])
            members = min(len(specs), MAX_MEMBERS["cpu"]) if stacks else 1
            # A module may use each weight at every pixel or time step.
            uses = 1 if stacks else math.prod(summary.input_shape[1:])
            if parameters >= MIN_PARAMETERS_FOR_BF16:
                return False
            if members * batch * parameters * uses >= MIN_PRODUCTS_FOR_A_GPU:
                return False
        return True

    def _repays_fusing(self, specs: Sequence[Settings]) -> bool:
        """Counts finished runs too, so that a repeated command rounds as the first one did."""
        activations = 0.0
        for spec in (spec for spec in specs if is_stackable(spec["model"])):
            summary, trainer = self._data.summary(spec), build([spec["trainer"]])
            batches = trainer.steps_per_epoch(summary.examples)
            units = summary.input_shape[0] + sum(spec["model"].get("hidden", ())) + summary.outputs
            each_step = _batch_size(spec, summary) * units + STEP_OVERHEAD / len(specs)
            activations += trainer.epoch_count(batches) * batches * each_step
        return activations >= MIN_ACTIVATIONS_TO_FUSE

    def parameter_count(self, spec: Settings) -> int:
        summary = self._data.summary(spec)
        key = json.dumps([spec["model"], summary.input_shape, summary.outputs])
        if key not in self._counts:
            with explaining_failures(spec, summary.input_shape):
                self._counts[key] = self._count(spec, summary)
        return self._counts[key]

    def _count(self, spec: Settings, summary: DataSummary) -> int:
        model = spec["model"]
        if is_stackable(model):
            return int(build([model]).parameter_count(summary.input_shape, summary.outputs))
        if not is_built_in(model):  # It may load weights, or have lazy layers, so it must be real.
            return small_learner([spec], self._data(spec)).parameters.flat.numel()
        with torch.device("meta"):  # Tensors have shapes here, but take no memory.
            builder = ModuleBuilder(model, summary.outputs, torch.empty(2, *summary.input_shape))
            parameters = builder.constructed(seed=0).parameters()
        return sum(each.numel() for each in parameters if each.requires_grad)

    def _check_memory(self, spec: Settings) -> None:
        count = self.parameter_count(spec)
        needed = PARAMETER_COPIES * 4 * count
        if needed > psutil.virtual_memory().total:
            model = {k: v for k, v in spec["model"].items() if k != TARGET and _is_a_size(v)}
            sizes = " ".join(as_override(f"model.{key}", value) for key, value in model.items())
            raise UsageError(
                f"With {sizes or 'these inputs'} the model has {count:,} parameters. Training it "
                f"takes about {needed / 2**30:,.0f} GB, more than this machine has. "
                "Make it smaller."
            )


def _batch_size(spec: Settings, summary: DataSummary) -> int:
    return int(min(spec["trainer"]["batch_size"] or math.inf, summary.examples))


def _is_a_size(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, int) and not isinstance(value, bool))
