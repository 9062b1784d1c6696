"""All that a trained run needs in order to predict, from the store or from a model file."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from regexp.datasets.features import backbone_of
from regexp.errors import RegexpError, UsageError, suggestion
from regexp.execution.outcome import EXTRA_STATE
from regexp.planning.code import MODEL_CODE, MODEL_TEXT
from regexp.stack.components import TARGET, Settings, targets_in
from regexp.store import tensors
from regexp.store.records import DamagedFileError, Record
from regexp.store.store import Store
from regexp.store.tensors import Arrays

SUFFIX, KIND, FORMAT = ".safetensors", "regexp model", 1
BACKBONE = "backbone/"


@dataclass(frozen=True)
class SavedRun:
    spec: Settings
    """Its seed, and the settings of its data set, model and regularizers."""
    description: dict[str, Any]
    """Its classes, the shape of its inputs, and what its preprocessing learned."""
    provenance: dict[str, Any]
    weights: Arrays
    command: str = ""
    backbone_weights: Callable[[], Arrays] = dict
    """Reads the weights of its frozen backbone, which many runs share."""

    @classmethod
    def stored(cls, store: Store, record: Record) -> "SavedRun":
        if record.status == "diverged":
            raise UsageError(
                f"Run {record.id} diverged, so it has no weights. Train with a lower optimizer.lr."
            )
        arrays = store.arrays(record.id).items()
        extra = {n.removeprefix(EXTRA_STATE): a for n, a in arrays if n.startswith(EXTRA_STATE)}
        spec = {key: record.spec[key] for key in ("seed", "dataset", "model", "regularizer")}
        weights, description = store.weights(record.id) | extra, store.data(record.data)[1]
        shared = backbone_of(spec).get("checksum")
        backbone = (lambda: store.data(shared)[0]) if shared else dict
        return cls(spec, description, record.provenance, weights, record.command, backbone)


def saved_runs(name: str, store: Store, config_dir: Path | None) -> list[SavedRun]:
    """Finds a model by the path of its file, the name of its experiment, or the id of its run."""
    if name.lower().endswith(SUFFIX):
        return read_model_file(Path(name).expanduser(), config_dir)
    return [SavedRun.stored(store, record) for record in store.model_runs(name)]


def write_model_file(runs: Sequence[SavedRun], path: Path) -> None:
    weights = {f"{i}/{name}": w for i, run in enumerate(runs) for name, w in run.weights.items()}
    weights |= {BACKBONE + name: w for name, w in runs[0].backbone_weights().items()}
    members = [
        {
            "spec": _without_folders(run.spec),
            "description": run.description,
            "provenance": {
                key: run.provenance[key]
                for key in ("regexp", "precision", MODEL_CODE, MODEL_TEXT)
                if key in run.provenance
            },
        }
        for run in runs
    ]
    header = {"kind": KIND, "format": FORMAT, "members": members}
    tensors.write(path, weights, header | {"checksum": _checksum(weights, members)}, durable=True)


def read_model_file(path: Path, config_dir: Path | None) -> list[SavedRun]:
    if not path.is_file():
        hint = suggestion(path.name, (each.name for each in path.parent.glob(f"*{SUFFIX}")))
        raise UsageError(f"There is no file {path}. {hint if '?' in hint else ''}".strip())
    remedy = "Give a file that `regexp export` wrote, or export the model again."
    try:
        header, weights = tensors.read_header(path), tensors.read(path)
    except DamagedFileError:
        raise UsageError(f"{path} is damaged, or is no model of regexp. {remedy}") from None
    if not isinstance(header, dict) or header.get("kind") != KIND:
        raise UsageError(f"{path} is no model of regexp. {remedy}")
    if header.get("format") != FORMAT:
        raise RegexpError(f"{path} is from a later regexp. Upgrade to read it.")
    if header.get("checksum") != _checksum(weights, header.get("members")):
        raise UsageError(f"{path} is damaged (its checksum differs). {remedy}")

    def part(prefix: str) -> Arrays:
        return {n.removeprefix(prefix): w for n, w in weights.items() if n.startswith(prefix)}

    runs, backbone = [], partial(part, BACKBONE)
    for number, member in enumerate(header["members"]):
        _refuse_foreign_code(member["spec"], path, config_dir)
        runs.append(SavedRun(**member, weights=part(f"{number}/"), backbone_weights=backbone))
    return runs


def _refuse_foreign_code(spec: Settings, path: Path, config_dir: Path | None) -> None:
    """Lets a file name only regexp's components, and those in a folder that the user names."""
    folders = [str(each) for each in (config_dir, *config_dir.glob("*/"))] if config_dir else []
    packages = ("regexp.datasets.", "regexp.models.", "regexp.regularizers.")
    for target in map(str, targets_in(spec)):
        package = target.partition(".")[0]
        is_users = package not in sys.stdlib_module_names and PathFinder.find_spec(package, folders)
        if not (target.startswith(packages) or is_users):
            raise UsageError(
                f"{path} needs the class {target}, and a model file holds no code. Give the "
                "config folder that defines it with --config-dir (config_dir=)."
            )


def _without_folders(spec: Settings) -> Settings:
    """Keeps only the names of the files that a run read, since folders are the user's business."""
    dataset, model = (_with_file_names(spec[key]) for key in ("dataset", "model"))
    if extractor := dataset.get("feature_extractor"):
        dataset["feature_extractor"] = extractor | {"augmentations": {}}
    return spec | {
        "dataset": dataset,
        "model": model if model[TARGET].startswith("regexp.") else spec["model"],
    }


def _with_file_names(settings: Settings) -> Settings:
    inner = {k: _with_file_names(v) for k, v in settings.items() if isinstance(v, dict)}
    paths = {
        k: v for k, v in settings.items() if k.endswith(("path", "file")) and isinstance(v, str)
    }
    return settings | inner | {key: PurePath(path).name for key, path in paths.items()}


def _checksum(weights: Arrays, members: Any) -> int:
    described = np.frombuffer(json.dumps(members).encode(), np.uint8)
    return tensors.checksum_of_arrays(weights | {"": described})
