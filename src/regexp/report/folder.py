"""Write an experiment's tables and figures to disk, and keep an index of what was written."""

import csv
import io
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from regexp.files import write_atomically
from regexp.store.experiments import INDEX, OUTPUT_SUFFIXES

MAX_SPARE_NAMES = 9

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FigureOptions:
    footers: dict[str, bool]
    """Each style that is drawn, and whether its figures have their footer."""
    formats: list[str]

    def joined(self, newer: "FigureOptions") -> "FigureOptions":
        return FigureOptions(self.footers | newer.footers, sorted({*self.formats, *newer.formats}))


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._index: dict[str, Any] = dict(json.loads((path / INDEX).read_bytes()))
        except (OSError, ValueError, TypeError):
            self._index = {}
        self._sizes = {Path(name).name: size for name, size in self._index.get("files", {}).items()}
        self.options = FigureOptions(self._index.get("footers", {}), self._index.get("formats", []))

    def current(self, stamp: str, options: FigureOptions) -> dict[str, Path]:
        """Returns the files if they were made from `stamp` and are all there, and else nothing."""
        if self._index.get("stamp") != stamp or options != self.options:
            return {}
        paths = {name: self.path / name for name in self._sizes}
        are_whole = all(
            p.is_file() and p.stat().st_size == self._sizes[n] for n, p in paths.items()
        )
        return paths if are_whole else {}

    def shows_only(self, runs: set[str]) -> bool:
        """Says whether the files here are known to show no run but those in `runs`."""
        if not any(path.suffix in OUTPUT_SUFFIXES for path in self.path.glob("*")):
            return True
        tables = [self.path / "results.csv", *self.path.glob("search.csv")]
        try:
            rows = (csv.DictReader(io.StringIO(path.read_text("utf-8"))) for path in tables)
            return all(row["id"] in runs for table in rows for row in table if "id" in row)
        except (OSError, ValueError, KeyError, csv.Error):
            return False

    def write(
        self, files: Mapping[str, bytes], stamp: str, options: FigureOptions
    ) -> dict[str, Path]:
        """Writes `files` in place of those that it wrote before, and returns where each went."""
        paths = {name: _write_or_divert(self.path / name, files[name]) for name in files}
        sizes = {path.name: len(files[name]) for name, path in paths.items()}
        for name in set(self._sizes) - set(sizes) - set(files):
            try:
                (self.path / name).unlink(missing_ok=True)
            except PermissionError:
                sizes[name] = self._sizes[name]
        # Without a stamp, the next command tries again to write or delete what was held open.
        index = {"stamp": stamp if set(sizes) == set(files) else None, "files": sizes}
        write_atomically(self.path / INDEX, json.dumps(index | asdict(options)).encode())
        return paths

    def move_to(self, folder: Path) -> None:
        """Moves what regexp wrote here, and leaves any file that is open in another program."""
        for name in dict.fromkeys(["results.csv", *self._sizes, INDEX]):
            with suppress(FileNotFoundError, PermissionError):
                (self.path / name).replace(folder / name)


def _write_or_divert(path: Path, content: bytes) -> Path:
    """Writes a file, under a spare name if need be. Windows cannot replace one that is open."""
    try:
        write_atomically(path, content)
    except PermissionError:
        for number in range(1, MAX_SPARE_NAMES + 1):
            spare = path.with_stem(f"{path.stem}.new{number}")
            with suppress(PermissionError):
                write_atomically(spare, content)
                log.warning("%s is open in another program. The new one is %s.", path, spare.name)
                return spare
        raise
    return path
