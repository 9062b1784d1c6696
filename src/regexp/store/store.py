"""The runs folder.

<name>/manifest.json             an experiment's runs; its figures and tables lie beside it
store/runs/<id>/run.json         written last, so a run that has it is whole
store/runs/<id>/*.safetensors    its weights, and its arrays for figures
store/data/<fingerprint>         what figures and predictions need of a data set
store/checkpoints, store/locks   work in progress
"""

import itertools
import logging
import os
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from regexp.errors import UsageError, suggestion
from regexp.files import write_atomically
from regexp.store import records, tensors
from regexp.store.checkpoints import Checkpoints
from regexp.store.records import DamagedFileError, Manifest, Record
from regexp.store.tensors import Arrays

RESERVED_NAMES = ("store", "report", "reference")

log = logging.getLogger(__name__)


class Store:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser()
        self._inner = self.root / "store"
        self._runs = self._inner / "runs"
        self.checkpoints = Checkpoints(self._inner / "checkpoints")
        self.report_folder = self.root / "report"
        self._finished: dict[str, Record] = {}

    def record(self, run: str) -> Record | None:
        """None if the run has not ended, or if a crash of the machine cut its record short."""
        if run in self._finished:
            return self._finished[run]
        path = self._runs / run / "run.json"
        try:
            record = records.loads(Record, path.read_bytes(), path)
        except (FileNotFoundError, NotADirectoryError, DamagedFileError):
            return None
        if record.status != "failed":
            self._finished[run] = record
        return record

    def is_finished(self, run: str) -> bool:
        record = self.record(run)
        return record is not None and record.status != "failed"

    def run_ids(self) -> list[str]:
        return sorted(path.name for path in self._runs.glob("*") if path.is_dir())

    def find(self, prefix: str) -> Record:
        """The run whose id starts with `prefix`."""
        matches = [run for run in self.run_ids() if run.startswith(prefix)]
        if len(matches) > 1:
            raise UsageError(f"{len(matches)} runs have ids that start with {prefix}. Give more.")
        if not matches or not (record := self.record(matches[0])):
            raise UsageError(f"There is no run {prefix} in {self.root}. `regexp runs` lists them.")
        return record

    def save_run(
        self, record: Record, weights: Arrays | None = None, arrays: Arrays | None = None
    ) -> None:
        folder = self._runs / record.id
        # Waiting for the disk would take longer than training a small run again.
        is_expensive = (record.metrics.get("seconds") or 0) > 1
        for name, content in (("weights", weights), ("arrays", arrays)):
            if content:
                tensors.write(folder / f"{name}.safetensors", content, durable=is_expensive)
        write_atomically(folder / "run.json", records.dumps(record), durable=is_expensive)
        if record.status != "failed":
            self._finished[record.id] = record

    def delete_abandoned_files(self) -> None:
        """Those that a killed process was writing. One written in the last hour may be in use."""
        for path in self.root.rglob(".*.partial"):
            if time.time() - path.stat().st_mtime > 3600:
                path.unlink()

    def delete_run(self, run: str) -> None:
        self._finished.pop(run, None)
        (self._runs / run / "run.json").unlink(missing_ok=True)
        shutil.rmtree(self._runs / run)

    def weights(self, run: str) -> Arrays:
        path = self._runs / run / "weights.safetensors"
        if not path.is_file():
            raise UsageError(f"Run {run} has no weights in {self.root}: it must be done first.")
        return tensors.read(path)

    def arrays(self, run: str) -> Arrays:
        path = self._runs / run / "arrays.safetensors"
        return tensors.read(path) if path.is_file() else {}

    def save_data(self, fingerprint: str, drawing: Arrays, description: dict[str, Any]) -> None:
        try:
            tensors.read_header(self._data_path(fingerprint))
        except (FileNotFoundError, DamagedFileError):
            tensors.write(self._data_path(fingerprint), drawing, description, durable=True)

    def data(self, fingerprint: str) -> tuple[Arrays, dict[str, Any]]:
        path = self._data_path(fingerprint)
        return tensors.read(path), tensors.read_header(path)

    def _data_path(self, fingerprint: str) -> Path:
        return self._inner / "data" / f"{fingerprint}.safetensors"

    def lock(self, name: str) -> BaseFileLock:
        """The system frees it when its holder dies."""
        (self._inner / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self._inner / "locks" / f"{name}.lock")

    @contextmanager
    def free_slot(self, slots: int) -> Iterator[int]:
        """Hold one of this machine's `slots`, such as GPUs, waiting until one is free."""
        if slots < 2:
            yield 0
            return
        for slot in itertools.cycle(range(slots)):
            with ExitStack() as held:
                try:
                    held.enter_context(self.lock(f"{platform.node()}-{slot}").acquire(timeout=0.1))
                except Timeout:
                    continue
                yield slot
                return

    def new_launcher_folder(self) -> Path:
        """For the logs of a launcher's jobs."""
        return self._inner / "launcher" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"

    def folder(self, name: str) -> Path:
        return self.root / name

    def save_manifest(self, manifest: Manifest) -> None:
        records.write(self.folder(manifest.name) / "manifest.json", manifest)

    def asked_at(self, name: str) -> float:
        return (self.folder(name) / "manifest.json").stat().st_mtime

    def visible_files(self) -> list[Path]:
        """Those that a report reads or writes. A run's folder stands for its files."""
        outputs = [*self.root.glob("*/*.*"), *self.report_folder.glob("*/*.*")]
        return [path for path in outputs if path.name[0] != "."] + list(self._runs.glob("*"))

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("*/manifest.json"))

    def manifest(self, name: str) -> Manifest:
        path = self.folder(name) / "manifest.json"
        if not path.is_file():
            raise UsageError(f"There is no {name} in {self.root}. {suggestion(name, self.names())}")
        manifest = records.loads(Manifest, path.read_bytes(), path)
        return replace(manifest, name=name)  # its folder may have been renamed

    def manifests(self) -> Iterator[Manifest]:
        """All that can be read. A damaged one is reported and does not hide the others."""
        for name in self.names():
            try:
                yield self.manifest(name)
            except DamagedFileError as error:
                log.warning("%s", error)
