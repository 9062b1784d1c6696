"""The runs folder.

<name>/                          an experiment's manifest, figures and tables
store/runs/<id>/run.json         written last, so a run that has it is whole
store/runs/<id>/failure.json     in its place, for a run that failed
store/runs/<id>/*.safetensors    its weights, and its arrays for figures
store/data/<fingerprint>         what figures and predictions need of a data set
store/commands                   which commands have been done, so that a repeat is quick
store/checkpoints, store/locks   work in progress
"""

import itertools
import json
import logging
import os
import platform
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from regexp.errors import RegexpError, UsageError, suggestion
from regexp.files import PARTIAL_FILES, write_atomically
from regexp.quoting import as_override
from regexp.store import records, tensors
from regexp.store.checkpoints import Checkpoints
from regexp.store.experiments import MANIFEST, ExperimentFolders
from regexp.store.records import DamagedFileError, Manifest, Record
from regexp.store.reservations import Reservations
from regexp.store.tensors import Arrays

RESERVED_NAMES = ("store", "report", "reference")
WEIGHTS, ARRAYS = "weights.safetensors", "arrays.safetensors"
RECORD, FAILURE = "run.json", "failure.json"
"""A failure has a file of its own, so that a merge cannot put it in the place of a result."""
LISTED = "listed"
"""An empty file that marks a run of 0.2.0 whose manifest has been copied."""

log = logging.getLogger(__name__)


class Store(ExperimentFolders):
    def __init__(self, root: Path | str) -> None:
        super().__init__(root)
        self._inner = self.root / "store"
        self._runs = self._inner / "runs"
        self.checkpoints = Checkpoints(self._inner / "checkpoints")
        self.reservations = Reservations(self._inner / "locks")
        self.commands_folder = self._inner / "commands"
        self.report_folder = self.root / "report"
        self._finished: dict[str, Record] = {}
        self._reported: set[str] = set()

    def exists(self) -> bool:
        return self._inner.is_dir()

    def record(self, run: str) -> Record | None:
        """Returns None if the run has not ended, or if a power failure cut its record short."""
        if run in self._finished:
            return self._finished[run]
        for path in (self._runs / run / RECORD, self._runs / run / FAILURE):
            with suppress(FileNotFoundError, NotADirectoryError, DamagedFileError):
                return records.loads(Record, path.read_bytes(), path)
        return None

    def is_finished(self, run: str) -> bool:
        """Says whether a run needs no training: it is done or diverged, and its files are whole."""
        if run in self._finished:
            return True
        record = self.record(run)
        if record is None or record.status == "failed":
            return False
        if damage := self.damage(record):
            if run not in self._reported:
                log.warning("%s That run counts as not trained.", damage)
            self._reported.add(run)
            return False
        self._finished[run] = record
        return True

    def damage(self, record: Record) -> str | None:
        """Says in a sentence which of a run's files is missing or damaged, if any is."""
        faults = (self._fault(record, name) for name in self._files_of(record))
        return next(filter(None, faults), None)

    def _files_of(self, record: Record) -> list[str]:
        if record.checksums is not None:
            return list(record.checksums)
        if record.status != "done":
            return []
        return [WEIGHTS, ARRAYS] if (self._runs / record.id / ARRAYS).exists() else [WEIGHTS]

    def _fault(self, record: Record, name: str) -> str | None:
        path = self._runs / record.id / name
        try:
            if record.checksums is None:
                tensors.read_header(path)  # This also finds a file that is cut short.
            elif tensors.checksum_of_file(path) != record.checksums[name]:
                return f"{path} is damaged (its checksum differs)."
        except FileNotFoundError:
            return f"{path} is missing."
        except DamagedFileError as error:
            return str(error)
        return None

    def forget_deleted_runs(self) -> None:
        """Forgets the finished runs that another process has deleted since they were checked."""
        present = set(self.run_ids())
        self._finished = {run: each for run, each in self._finished.items() if run in present}

    def run_ids(self) -> list[str]:
        return sorted(path.name for path in self._runs.glob("*") if path.is_dir())

    def find(self, prefix: str) -> Record:
        """Returns the run whose id starts with `prefix`."""
        matches = [run for run in self.run_ids() if run.startswith(prefix)]
        if len(matches) > 1:
            raise UsageError(f"{len(matches)} runs have ids that start with {prefix}. Give more.")
        if not matches or not (record := self.record(matches[0])):
            raise UsageError(f"There is no run {prefix} in {self.root}. `regexp runs` lists them.")
        return record

    def model_runs(self, name: str) -> list[Record]:
        """Returns the runs that make up the model of a comparison, an experiment or a run's id."""
        if name not in (names := self.names(replaced=True)):
            if not name or not any(run.startswith(name) for run in self.run_ids()):
                hint = suggestion(name, names)
                raise UsageError(f"There is no experiment or run {name} in {self.root}. {hint}")
            return [self.find(name)]
        manifest = self.manifest(name)
        entries = (manifest.search and manifest.search.delivered) or manifest.entries
        found = [record for entry in entries if (record := self.record(entry.id))]
        if not entries or len(found) < len(entries):
            raise UsageError(f"{name} is not finished. Repeat its command: {manifest.command}")
        if len({repr([entry.arm, entry.settings]) for entry in entries}) > 1:
            raise UsageError(
                f"The runs of {name} have different settings, so they are not one model. Give a "
                f"run's id, which `regexp runs {as_override('name', name)}` lists."
            )
        return found

    def save_run(
        self, record: Record, weights: Arrays | None = None, arrays: Arrays | None = None
    ) -> None:
        folder = self._runs / record.id
        # Waiting for the disk would take longer than training a small run again.
        is_expensive = (record.metrics.get("seconds") or 0) > 1
        checksums = {}
        for name, content in ((WEIGHTS, weights), (ARRAYS, arrays)):
            if content:
                packed = tensors.dumps(content)
                checksums[name] = zlib.crc32(packed)
                write_atomically(folder / name, packed, durable=is_expensive)
        record = replace(record, checksums=checksums)
        own, other = (FAILURE, RECORD) if record.status == "failed" else (RECORD, FAILURE)
        write_atomically(folder / own, records.dumps(record), durable=is_expensive)
        (folder / other).unlink(missing_ok=True)
        if record.status != "failed":
            self._finished[record.id] = record

    def copy_old_manifests(self) -> None:
        """Copies the manifests that 0.2.0 wrote, so that a later merge cannot lose them."""
        for name in self.names():
            with suppress(RegexpError, OSError):  # One bad folder must not stop another's training.
                if self.keep_copy(manifest := self.manifest(name)):
                    self.note_manifest_copy(manifest.run_ids)

    def moved_manifests(self) -> Iterator[Manifest]:
        """Yields the manifests of folders that were moved further down, as into `archive/`."""
        own = {*RESERVED_NAMES, *self.names()}
        for folder in (each for each in self.root.glob("*/") if each.name not in own):
            for path in folder.rglob(MANIFEST):
                with suppress(DamagedFileError):  # Other programs use that name too.
                    yield records.loads(Manifest, path.read_bytes(), path)

    def note_manifest_copy(self, runs: Iterable[str]) -> None:
        for run in runs:
            with suppress(FileNotFoundError):
                (self._runs / run / LISTED).touch()

    def had_manifest_copy(self, record: Record) -> bool:
        """Says whether a run can have become unlisted only by the deletion of a folder."""
        return record.checksums is not None or (self._runs / record.id / LISTED).exists()

    def delete_abandoned_files(self) -> None:
        """Deletes what killed processes were writing. A file of the last hour may be in use."""
        for path in self.root.rglob(PARTIAL_FILES):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > 3600:
                    path.unlink()

    def delete_run(self, run: str) -> None:
        self._finished.pop(run, None)
        (self._runs / run / RECORD).unlink(missing_ok=True)
        shutil.rmtree(self._runs / run)

    def weights(self, run: str) -> Arrays:
        if not (weights := self._checked(run, WEIGHTS)):
            raise UsageError(f"Run {run} has no weights in {self.root}: it must be done first.")
        return weights

    def arrays(self, run: str) -> Arrays:
        return self._checked(run, ARRAYS)

    def _checked(self, run: str, name: str) -> Arrays:
        """Reads one of a run's files. It returns nothing if the run never had that file."""
        record = self.record(run)
        if record is None or name not in self._files_of(record):
            return {}
        if fault := self._fault(record, name):
            raise DamagedFileError(
                f"{fault} Repeat the command that made it, or train this run alone: "
                f"{record.command}"
            )
        return tensors.read(self._runs / run / name)

    def save_data(self, fingerprint: str, drawing: Arrays, description: dict[str, Any]) -> None:
        try:
            self.data(fingerprint)
        except DamagedFileError:
            header = description | {"checksum": _checksum(drawing, description)}
            tensors.write(self._data_path(fingerprint), drawing, header, durable=True)

    def data(self, fingerprint: str) -> tuple[Arrays, dict[str, Any]]:
        path = self._data_path(fingerprint)
        with suppress(FileNotFoundError, DamagedFileError):
            drawing, description = tensors.read(path), tensors.read_header(path)
            # Version 0.2.0 wrote no checksum.
            if description.pop("checksum", None) in (None, _checksum(drawing, description)):
                return drawing, description
        raise DamagedFileError(f"{path} is damaged or missing. Repeat the command that made it.")

    def _data_path(self, fingerprint: str) -> Path:
        return self._inner / "data" / f"{fingerprint}.safetensors"

    def lock(self, name: str) -> BaseFileLock:
        """Returns a lock between processes, which the system frees when its holder dies."""
        (self._inner / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self._inner / "locks" / f"{name}.lock")

    @contextmanager
    def free_slot(self, slots: int) -> Iterator[int]:
        """Holds one of this machine's `slots`, such as GPUs, waiting until one is free."""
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
        """Names a folder for the logs of a launcher's jobs."""
        return self._inner / "launcher" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"

    def visible_files(self) -> list[Path]:
        """Lists the files that a report reads or writes. A run's folder stands for its files."""
        outputs = [*self.root.glob("*/*.*"), *self.report_folder.glob("*/*.*")]
        return [path for path in outputs if path.name[0] != "."] + list(self._runs.glob("*"))


def _checksum(drawing: Arrays, description: dict[str, Any]) -> int:
    return tensors.checksum_of_arrays(drawing, zlib.crc32(json.dumps(description).encode()))
