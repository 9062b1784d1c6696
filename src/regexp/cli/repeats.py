"""Recognizes a `train` command that has nothing left to do, without torch and without the data.

Planning needs both to name the runs. But where regexp's own files decide all of them, the same
command gives the same runs until one of those files changes.
"""

import hashlib
import json
import os
import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from regexp.analysis.results import Results
from regexp.config.composer import built_in_conf
from regexp.config.request import Request
from regexp.errors import RegexpError
from regexp.files import write_atomically
from regexp.report.output import Output, write_output
from regexp.store import records
from regexp.store.records import Manifest
from regexp.store.store import Store

if TYPE_CHECKING:
    from regexp.planning.plan import Plan


def remember(plan: "Plan") -> None:
    """Notes the outcome of a command, unless it has notes or uses the user's code or data."""
    from regexp.stack.components import targets_in

    targets = {target for run in plan.runs for target in targets_in(run.spec)}
    is_own = any(run.files or "path" in run.spec["dataset"] for run in plan.runs)
    has_notes = plan.notes or plan.replaced or plan.manifest.budget == "smoke"
    if not (is_own or has_notes) and all(each.startswith("regexp.") for each in targets):
        manifest = plan.store.manifest(plan.manifest.name)
        write_atomically(_path(plan.request), json.dumps([manifest.name, _hash(manifest)]).encode())


def repeated(request: Request) -> Output | None:
    """Returns the output of this very command, if it has run before and all of it is stored."""
    config, store = request.config, Store(request.config["runs_dir"])
    if request.composer.config_dir or config["reference_dir"]:
        return None
    with suppress(RegexpError, OSError, ValueError):  # Planning will mend it, or say what is wrong.
        name, expected = json.loads(_path(request).read_bytes())
        manifest = store.manifest(name)
        if _hash(manifest) == expected and all(map(store.is_finished, manifest.run_ids)):
            results = Results.load(store, manifest)
            for fingerprint in {record.data for record in results.records.values()}:
                results.data(fingerprint)
            store.save_manifest(manifest)  # The page lists the latest command first.
            return write_output(results, store.folder(name), config["style"], config["footer"])
    return None


def _path(request: Request) -> Path:
    files = [*Path(__file__).parents[1].rglob("*.py"), *built_in_conf().rglob("*.yaml")]
    circumstances = (
        (request.overlays, request.words, request.composer.config_dir, request.launcher),
        sorted((str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in files),
        (version("torch"), version("numpy"), platform.node()),
        os.environ.get("CUDA_VISIBLE_DEVICES"),
        # A value may come from the environment, as in ${oc.env:SEED}.
        sorted(os.environ.items()) if "${oc." in " ".join(request.words) else None,
    )
    key = hashlib.sha256(repr(circumstances).encode()).hexdigest()[:16]
    return Store(request.config["runs_dir"]).commands_folder / f"{key}.json"


def _hash(manifest: Manifest) -> str:
    return hashlib.sha256(records.dumps(manifest)).hexdigest()
