"""The experiments' folders, each with a manifest that lists its runs.

Every manifest is also kept as <name>/versions/<hash>/manifest.json, where the hash is of its runs.
Reusing a name, or copying one store over another, replaces <name>/manifest.json but never such a
copy. The experiment that was replaced then goes by the name <name>@<hash>.
"""

import hashlib
import logging
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from regexp.errors import RegexpError, UsageError, suggestion
from regexp.quoting import as_override
from regexp.store import records
from regexp.store.records import DamagedFileError, Manifest

MANIFEST, VERSIONS, INDEX = "manifest.json", "versions", ".written.json"
OUTPUT_SUFFIXES = (".csv", ".md", ".tex", ".png", ".svg", ".pdf")

log = logging.getLogger(__name__)


class ExperimentFolders:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser()

    def folder(self, name: str) -> Path:
        """Returns an experiment's folder. A name that would lead out of the store is refused."""
        if Path(name).name != name or not name.strip(". ") or "\0" in name:
            raise UsageError(
                f"{as_override('name', name)} is not the name of a folder in {self.root}. "
                "`regexp runs` lists the names, and runs_dir chooses another store."
            )
        if (match := re.fullmatch("(.+)@([0-9a-f]{8})", name)) and not (self.root / name).exists():
            return self.folder(match[1]) / VERSIONS / match[2]
        return self.root / name

    def names(self, *, replaced: bool = False) -> list[str]:
        """Lists the experiments, and with `replaced` also those whose name another has taken."""
        names = [path.parent.name for path in self.root.glob(f"*/{MANIFEST}")]
        if replaced:
            copies = self.root.glob(f"*/{VERSIONS}/*/{MANIFEST}")
            versions = {f"{path.parents[2].name}@{path.parent.name}" for path in copies}
            current = {_versioned(each) for each in map(self._readable, names) if each}
            names += versions - current
        return sorted(names)

    def manifest(self, name: str) -> Manifest:
        path = self.folder(name) / MANIFEST
        if not path.is_file():
            hint = suggestion(name, self.names(replaced=True))
            raise UsageError(f"There is no {name} in {self.root}. {hint}")
        manifest = records.loads(Manifest, path.read_bytes(), path)
        return replace(manifest, name=name)  # Its folder may have been renamed.

    def manifests(self, *, replaced: bool = False) -> Iterator[Manifest]:
        """Yields all that can be read. A damaged one is reported and does not hide the others."""
        for name in self.names(replaced=replaced):
            try:
                yield self.manifest(name)
            except DamagedFileError as error:
                log.warning("%s", error)

    def asked_at(self, name: str) -> float:
        return (self.folder(name) / MANIFEST).stat().st_mtime

    def save_manifest(self, manifest: Manifest) -> str | None:
        """Saves a manifest, and returns the new name of the experiment that it replaces, if any.

        A comparison that is still searching has no results to show, so it replaces none.
        """
        earlier = self._readable(manifest.name)
        if earlier:
            self.keep_copy(earlier)
        else:
            self._refuse_foreign(manifest.name)
        records.write(self.folder(_versioned(manifest)) / MANIFEST, manifest)
        has_results = earlier is not None and bool(earlier.entries)
        if manifest.entries or not has_results:
            records.write(self.folder(manifest.name) / MANIFEST, manifest)
        self._drop_earlier_rounds(manifest)
        if earlier and has_results and manifest.entries:
            return _versioned(earlier) if _versioned(earlier) != _versioned(manifest) else None
        return None

    def keep_copy(self, manifest: Manifest) -> bool:
        """Copies a manifest that has no copy, as 0.2.0's have not, and says whether it did."""
        path = self.folder(_versioned(manifest)) / MANIFEST
        if is_missing := not path.is_file():
            records.write(path, manifest)
        return is_missing

    def _readable(self, name: str) -> Manifest | None:
        try:
            return self.manifest(name) if (self.folder(name) / MANIFEST).is_file() else None
        except DamagedFileError:
            return None

    def _refuse_foreign(self, name: str) -> None:
        """Refuses a folder of the user's own, if it holds files that the output could replace."""
        folder = self.folder(name)
        if (folder / INDEX).is_file() or any(folder.glob(f"{VERSIONS}/*/{MANIFEST}")):
            return
        for path in [folder] if folder.is_file() else sorted(folder.glob("*")):
            if path == folder or path.name == MANIFEST or path.suffix.lower() in OUTPUT_SUFFIXES:
                raise UsageError(
                    f"regexp did not write {path}, and might overwrite it. "
                    "Choose another name or runs_dir, or move the file."
                )

    def _drop_earlier_rounds(self, manifest: Manifest) -> None:
        """Deletes the copies from a comparison's earlier stages, whose runs it still lists."""
        if not manifest.search:
            return
        for path in self.folder(manifest.name).glob(f"{VERSIONS}/*/{MANIFEST}"):
            try:
                other = records.loads(Manifest, path.read_bytes(), path)
            except (RegexpError, FileNotFoundError):
                continue
            if not other.entries and set(other.run_ids) < set(manifest.run_ids):
                shutil.rmtree(path.parent, ignore_errors=True)


def _versioned(manifest: Manifest) -> str:
    runs = " ".join(sorted(set(manifest.run_ids)))
    return f"{manifest.name}@{hashlib.sha256(runs.encode()).hexdigest()[:8]}"
