"""The runs that running commands need, which cleaning up must spare.

A reservation is a list of ids beside a lock. The system frees the lock when its holder dies, so
the reservation of a killed command lapses by itself.
"""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from regexp.files import write_atomically


class Reservations:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def holding(self, runs: Iterable[str]) -> Iterator[None]:
        """Reserves `runs` for the length of the block, after any clean-up that is under way."""
        path = self._folder / f"{uuid.uuid4().hex}.reserved"
        try:
            with _lock_of(path):
                with self.closed():
                    write_atomically(path, " ".join(runs).encode())
                yield
        finally:
            _remove(path)

    def closed(self) -> BaseFileLock:
        """Returns the lock that keeps new reservations waiting."""
        return _lock_of(self._folder / "reservations")

    def runs(self) -> set[str]:
        reserved: set[str] = set()
        for path in self._folder.glob("*.reserved"):
            try:
                with _lock_of(path).acquire(blocking=False):
                    pass
            except Timeout:
                with suppress(FileNotFoundError):  # Its command has just ended.
                    reserved.update(path.read_text("ascii").split())
            else:
                _remove(path)
        return reserved


def _lock_of(path: Path) -> BaseFileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_suffix(".lock"))


def _remove(path: Path) -> None:
    for each in (path, path.with_suffix(".lock")):
        with suppress(OSError):
            each.unlink()
