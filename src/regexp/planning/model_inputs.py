"""Sets the data set's keys that are `auto` by what the user's module expects of its inputs."""

from contextlib import suppress

import torch
from torch import nn

from regexp.datasets.data import Data, pixels_of
from regexp.errors import UsageError
from regexp.models.modules.building import TRACED_EXAMPLES, ModuleBuilder
from regexp.models.modules.network import parts_in_eval
from regexp.models.modules.tracing import Trace
from regexp.planning.data_cache import DataCache
from regexp.stack.components import Settings
from regexp.training.batches import unit_scale

SEQUENCE_LAYERS = (nn.RNNBase, nn.RNNCellBase, nn.Conv1d, nn.MultiheadAttention, nn.Embedding)


def suit_the_module(spec: Settings, data: DataCache) -> tuple[Settings, list[str]]:
    """Returns the data set's keys to change, and notes on how the module is understood."""
    changes, notes = _sequence_axes(spec, data), []
    if changes:
        notes.append(
            "The examples are taken as sequences. For gray images, add dataset.channels=none."
        )
    inputs = data(spec | {"dataset": spec["dataset"] | changes})
    module, traces, _ = _tried(spec["model"], inputs)
    if module is None:  # The checks before training will say what is wrong with it.
        return changes, notes
    _check_ties(module)
    if spec["dataset"]["standardize"] == "auto":
        if any(each.takes_ids for each in traces):
            changes["standardize"] = False
            notes.append("The model takes its inputs as ids, so they are not standardized.")
        elif statistics := _pretrained_statistics(module, spec["dataset"], inputs):
            changes |= statistics
            notes.append("The images are normalized as the model's pretrained_cfg says.")
    for last in {each.ends_in for each in traces if each.ends_in and inputs.classes}:
        notes.append(f"The model ends in a {last}, which is undone, since the loss takes logits.")
    if frozen := parts_in_eval(module):
        notes.append(f"The model has put {frozen[0]} in eval(). Such parts stay so in training.")
    return changes, notes


def _check_ties(module: nn.Module) -> None:
    """Refuses two parameters in one memory. Plain torch ties them on a CPU, but not on a GPU."""
    owners: dict[int, str] = {}
    for name, parameter in module.named_parameters():
        if nn.parameter.is_lazy(parameter) or not (parameter.requires_grad and parameter.numel()):
            continue
        if (other := owners.setdefault(parameter.data_ptr(), name)) != name:
            raise UsageError(
                f"The parameters {other} and {name} share their memory. To tie them, use one "
                "parameter, as in F.linear(x, w.t()). To start one from the other, use .clone()."
            )


def _tried(model: Settings, data: Data) -> tuple[nn.Module | None, list[Trace], bool]:
    """Returns a new module, its traces as far as they get, and whether its outputs fit the data."""
    x = unit_scale(torch.tensor(pixels_of(data.train.x[:TRACED_EXAMPLES])), torch.float32)
    builder, module, traces = ModuleBuilder(model, data.outputs, x), None, [Trace(), Trace()]
    with suppress(Exception):  # It is the user's code, and may raise anything.
        module = builder.constructed(seed=0)
        for training, found in zip((False, True), traces, strict=True):
            builder.trace(training, found)
    return module, traces, traces[1].values == len(x) * data.outputs


def _sequence_axes(spec: Settings, data: DataCache) -> Settings:
    """Takes an array [N, A, B] as sequences if the module is made for them, and not as images."""
    if spec["dataset"].get("channels") != "auto" or data(spec).input_shape[:-2] != (1,):
        return {}
    try:
        sequences = data(spec | {"dataset": spec["dataset"] | {"channels": "last"}})
    except UsageError:
        return {}
    module, _, works = _tried(spec["model"], sequences)
    if module is None or not works or len(sequences.input_shape) != 2:
        return {}
    layers = list(module.modules())
    is_for_sequences = any(isinstance(layer, SEQUENCE_LAYERS) for layer in layers)
    is_for_images = any(isinstance(layer, nn.Conv2d) for layer in layers)
    if (is_for_images or not is_for_sequences) and _tried(spec["model"], data(spec))[2]:
        return {}
    first, (rows, columns) = (
        next((e for e in layers if list(e.parameters(False))), None),
        sequences.input_shape,
    )
    is_channels_first = isinstance(first, nn.Conv1d) and first.in_channels == rows != columns
    return {"channels": "first" if is_channels_first else "last"}


def _pretrained_statistics(module: nn.Module, dataset: Settings, data: Data) -> Settings:
    """Finds the normalization that a timm model, or one inside the module, was trained with."""
    if dataset["mean"] or dataset["std"] or len(data.input_shape) != 3:
        return {}
    for layer in module.modules():
        config = getattr(layer, "pretrained_cfg", None) or getattr(layer, "default_cfg", None)
        if isinstance(config, dict) and len(config.get("mean", ())) == data.input_shape[0]:
            return {key: [float(value) for value in config[key]] for key in ("mean", "std")}
    return {}
