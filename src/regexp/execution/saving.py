"""Turn a stack's outcome into stored runs."""

import math
import platform
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import Tensor

from regexp.backends.devices import describe
from regexp.datasets.data import Data
from regexp.datasets.features import backbone_of
from regexp.execution.outcome import Outcome
from regexp.planning.backbones import has_stand_in_backbone
from regexp.planning.code import code_hash, model_provenance
from regexp.planning.data_cache import DataSummary
from regexp.planning.runs import Run
from regexp.stack.components import build
from regexp.store.records import Record
from regexp.store.store import Store
from regexp.training.learner import Learner


def save_outcome(
    store: Store, runs: Sequence[Run], learner: Learner, outcome: Outcome, seconds: float
) -> None:
    """Stores each of a stack's runs. `seconds` is each run's share of the time."""
    circumstances = {
        "device": learner.device.type,
        "processor": describe(learner.device),
        "threads": torch.get_num_threads(),
        "precision": learner.trainer.precision,
        "stack_size": len(runs),
    } | model_provenance(runs[0].spec["model"])
    metrics = {name: values.tolist() for name, values in outcome.metrics.items()}
    curves = {name: values.tolist() for name, values in outcome.curves.items()}
    save_descriptions(store, map(DataSummary.of, learner.data.members))
    for member, (run, data) in enumerate(zip(runs, learner.data.members, strict=True)):
        if store.is_finished(run.id):
            continue
        diverged, points = bool(outcome.diverged[member]), int(outcome.evaluations[member])
        measured = {} if diverged else {n: _finite(values[member]) for n, values in metrics.items()}
        record = _record(
            run,
            data,
            circumstances,
            status="diverged" if diverged else "done",
            metrics=measured | {"seconds": round(seconds, 4)},
            curves={n: list(map(_finite, values[member][:points])) for n, values in curves.items()},
        )
        if diverged:
            store.save_run(record)
        else:
            weights = _of(member, outcome.weights) if run.keeps_weights else None
            store.save_run(record, weights, _of(member, outcome.arrays))


def save_descriptions(store: Store, datasets: Iterable[DataSummary]) -> None:
    """Stores what figures and predictions need of each data set."""
    for data in {data.fingerprint: data for data in datasets}.values():
        store.save_data(data.fingerprint, data.drawing, data.description)


def save_backbones(store: Store, runs: Iterable[Run]) -> None:
    """Stores each frozen backbone once, for all the runs that predict with it."""
    backbones = (backbone_of(run.spec) for run in runs)
    for checksum, settings in {each["checksum"]: each for each in backbones if each}.items():
        store.save_data(checksum, build([settings]).weights(), {"backbone": settings["name"]})


def save_failure(store: Store, run: Run, data: Data, error: str) -> None:
    store.save_run(_record(run, data, {}, status="failed", error=error))


def _record(run: Run, data: Data, circumstances: dict[str, Any], **result: Any) -> Record:
    return Record(
        id=run.id,
        spec=run.spec,
        command=run.command,
        data=data.fingerprint,
        examples=len(data.train),
        stand_in=data.stand_in or has_stand_in_backbone(run.spec),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        provenance={"source": code_hash(run.spec), **_versions(), **circumstances},
        **result,
    )


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("regexp", "torch", "numpy")}
    return libraries | {"python": platform.python_version()}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _of(member: int, tensors: dict[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: np.array(tensor[member].numpy(), order="C") for name, tensor in tensors.items()}
