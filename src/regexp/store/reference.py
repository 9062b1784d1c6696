"""An experiment's results in three small files, with no weights: the form of reference results."""

import gzip
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regexp.files import write_atomically
from regexp.store import records
from regexp.store.records import Manifest, Record
from regexp.store.tensors import Arrays


def shipped_folder() -> Path:
    """Returns the reference results' folder: in the package, or under runs/ in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "reference"
    return inside if inside.is_dir() else package.parents[1] / "runs" / "reference"


@dataclass(frozen=True)
class Reference:
    manifest: Manifest
    records: dict[str, Record]
    arrays: dict[str, Arrays]
    """The keys are runs' ids and data sets' fingerprints."""
    descriptions: dict[str, Any]
    """The keys are data sets' fingerprints."""

    def write(self, folder: Path) -> None:
        lines = b"\n".join(map(records.dumps, self.records.values()))
        flat = {f"{owner}/{n}": a for owner, named in self.arrays.items() for n, a in named.items()}
        flat["descriptions"] = np.array(json.dumps(self.descriptions))
        np.savez_compressed(packed := io.BytesIO(), allow_pickle=False, **flat)
        write_atomically(folder / "runs.jsonl.gz", gzip.compress(lines, mtime=0))
        write_atomically(folder / "arrays.npz", packed.getvalue())
        records.write(folder / "manifest.json", self.manifest)

    @classmethod
    def read(cls, folder: Path) -> "Reference":
        manifest = records.loads(Manifest, (folder / "manifest.json").read_bytes(), folder)
        lines = gzip.decompress((folder / "runs.jsonl.gz").read_bytes()).splitlines()
        stored = [records.loads(Record, line, folder) for line in lines]
        arrays: dict[str, Arrays] = {}
        with np.load(folder / "arrays.npz") as file:
            descriptions = json.loads(file["descriptions"].item())
            for key in set(file) - {"descriptions"}:
                owner, _, name = key.partition("/")
                arrays.setdefault(owner, {})[name] = file[key]
        return cls(manifest, {record.id: record for record in stored}, arrays, descriptions)
