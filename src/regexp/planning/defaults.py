"""Settles the keys whose right value depends on the model, the other runs or the machine.

The values go into each run's spec, so they are part of its id and of its stored record.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from regexp.config.expansion import PlannedRun
from regexp.config.request import Request
from regexp.planning.data_cache import DataCache
from regexp.planning.hardware import Hardware
from regexp.planning.model_inputs import suit_the_module
from regexp.regularizers.max_norm import MaxNorm
from regexp.regularizers.penalty import Penalty
from regexp.regularizers.weight_decay import WeightDecay
from regexp.stack.components import TARGET, Settings, class_named, is_built_in
from regexp.training.model import is_stackable


def with_inputs_for_the_model(
    runs: Sequence[PlannedRun], data: DataCache, notes: list[str]
) -> Iterator[PlannedRun]:
    known: dict[str, Settings] = {}
    for run in runs:
        model, dataset = run.spec["model"], run.spec["dataset"]
        if is_built_in(model) or is_stackable(model):
            yield run
            continue
        if (
            key := json.dumps([model, dataset | {"seed": 0, "fold": 0, "test_fold": 0}])
        ) not in known:
            known[key], found = suit_the_module(run.spec, data)
            notes += found
        yield _changed(run, "dataset", known[key])


def without_rescaling(
    runs: Sequence[PlannedRun], request: Request, notes: list[str]
) -> Sequence[PlannedRun]:
    """Turns off Muon's `rescale`, which would undo any decay, for all runs if one has a decay."""
    rescaling = [run for run in runs if run.spec["optimizer"].get("rescale")]
    methods = (each for run in rescaling for each in run.spec["regularizer"].values())
    shrinks = any(
        issubclass(class_named(e[TARGET]), Penalty | WeightDecay | MaxNorm) for e in methods
    )
    if not shrinks or any(override.key == "optimizer.rescale" for override in request.overrides):
        return runs
    notes.append("optimizer.rescale is off in these runs, because it would undo their regularizer.")
    return [
        _changed(run, "optimizer", {"rescale": False}, "optimizer.rescale=false")
        if run.spec["optimizer"].get("rescale")
        else run
        for run in runs
    ]


def on_hardware(runs: Sequence[PlannedRun], hardware: Hardware) -> Iterator[PlannedRun]:
    for run in runs:
        chosen = hardware.settings(run.spec)
        # The command that trains this run alone would choose bf16 for it.
        is_held_back = chosen.get("precision") == "fp32" and hardware.suits_bf16(run.spec)
        yield _changed(run, "trainer", chosen, *["trainer.precision=fp32"] * is_held_back)


def _changed(run: PlannedRun, group: str, settings: Settings, *overrides: str) -> PlannedRun:
    spec = run.spec | {group: run.spec[group] | settings}
    return replace(run, spec=spec, overrides=[*run.overrides, *overrides])
