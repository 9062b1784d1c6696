"""All that a trained run needs in order to predict, from the store or from a model file."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from regexp.errors import RegexpError, UsageError, suggestion
from regexp.execution.outcome import EXTRA_STATE
from regexp.planning.code import MODEL_CODE, MODEL_TEXT
from regexp.stack.components import TARGET, Settings
from regexp.store import tensors
from regexp.store.records import DamagedFileError, Record
from regexp.store.store import Store
from regexp.store.tensors import Arrays

SUFFIX, KIND, FORMAT = ".safetensors", "regexp model", 1


@dataclass(frozen=True)
class SavedRun:
    spec: Settings
    """Its seed, and the settings of its data set, model and regularizers."""
    description: dict[str, Any]
    """Its classes, the shape of its inputs, and what its preprocessing learned."""
    provenance: dict[str, Any]
    weights: Arrays
    command: str = ""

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
        return cls(spec, description, record.provenance, weights, record.command)


def saved_runs(name: str, store: Store, config_dir: Path | None) -> list[SavedRun]:
    """Finds a model by the path of its file, the name of its experiment, or the id of its run."""
    if name.lower().endswith(SUFFIX):
        return read_model_file(Path(name).expanduser(), config_dir)
    return [SavedRun.stored(store, record) for record in store.model_runs(name)]


def write_model_file(runs: Sequence[SavedRun], path: Path) -> None:
    weights = {f"{i}/{name}": w for i, run in enumerate(runs) for name, w in run.weights.items()}
    members = [
        {
            "spec": run.spec | {"dataset": _without_folders(run.spec["dataset"])},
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
    runs = []
    for number, member in enumerate(header["members"]):
        _refuse_foreign_code(member["spec"], path, config_dir)
        names = (name for name in weights if name.startswith(f"{number}/"))
        runs.append(SavedRun(**member, weights={n.partition("/")[2]: weights[n] for n in names}))
    return runs


def _refuse_foreign_code(spec: Settings, path: Path, config_dir: Path | None) -> None:
    """Lets a file name only regexp's components, and those in a folder that the user names."""
    folders = [str(each) for each in (config_dir, *config_dir.glob("*/"))] if config_dir else []
    packages = ("regexp.datasets.", "regexp.models.", "regexp.regularizers.")
    for settings in (spec["dataset"], spec["model"], *spec["regularizer"].values()):
        target = str(settings[TARGET])
        package = target.partition(".")[0]
        is_users = package not in sys.stdlib_module_names and PathFinder.find_spec(package, folders)
        if not (target.startswith(packages) or is_users):
            raise UsageError(
                f"{path} needs the class {target}, and a model file holds no code. Give the "
                "config folder that defines it with --config-dir (config_dir=)."
            )


def _without_folders(dataset: Settings) -> Settings:
    """Keeps only the names of the data's files, since their folders are the user's business."""
    return dataset | {k: PurePath(v).name for k, v in dataset.items() if k.endswith("path") and v}


def _checksum(weights: Arrays, members: Any) -> int:
    described = np.frombuffer(json.dumps(members).encode(), np.uint8)
    return tensors.checksum_of_arrays(weights | {"": described})
