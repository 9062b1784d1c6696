"""Stacks in the middle of training. A checkpoint can resume any of its members."""

import hashlib
import logging
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regexp.store import tensors
from regexp.store.records import FORMAT, DamagedFileError
from regexp.store.tensors import Arrays

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    format: int
    runs: list[str]
    step: int
    seconds: float
    """Spent so far, for each run."""
    checksum: int

    def tensors(self, runs: Sequence[str]) -> Arrays | None:
        """The state of the given members, or None if the file is no longer as it was written."""
        try:
            state = tensors.read(self.path)
        except FileNotFoundError:  # another process has finished these runs
            return None
        except DamagedFileError:
            state = {}
        if _checksum(state) != self.checksum:
            _warn_of(self.path)
            return None
        members = [self.runs.index(run) for run in runs]
        return {name: array[members] for name, array in state.items()}


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, runs: Sequence[str], step: int, seconds: float, state: Arrays) -> None:
        name = hashlib.sha256(" ".join(runs).encode()).hexdigest()[:16]
        header = {"format": FORMAT, "runs": runs, "step": step, "seconds": seconds}
        header["checksum"] = _checksum(state)
        tensors.write(self._folder / f"{name}.safetensors", state, header, durable=True)

    def holding(self, runs: Collection[str]) -> list[Checkpoint]:
        """Those with any of `runs`, the furthest on first."""
        found = [each for each in self if any(run in runs for run in each.runs)]
        return sorted(found, key=lambda checkpoint: -checkpoint.step)

    def discard(self, is_unneeded: Callable[[str], bool]) -> None:
        for checkpoint in self:
            if all(map(is_unneeded, checkpoint.runs)):
                with suppress(FileNotFoundError, PermissionError):  # Windows, if another reads it
                    checkpoint.path.unlink()

    def __iter__(self) -> Iterator[Checkpoint]:
        for path in sorted(self._folder.glob("*.safetensors")):
            try:
                header = tensors.read_header(path)
                if header["format"] <= FORMAT:  # a later version's is not ours to judge
                    yield Checkpoint(path, **header)
            except FileNotFoundError:
                continue
            except (DamagedFileError, TypeError, KeyError):
                _warn_of(path)
                path.unlink(missing_ok=True)


def _checksum(state: Arrays) -> int:
    checksum = 0
    for name in sorted(state):
        checksum = zlib.crc32(np.ascontiguousarray(state[name]).data, checksum)
    return checksum


def _warn_of(path: Path) -> None:
    log.warning("The checkpoint %s is damaged, so its runs start again.", path)
