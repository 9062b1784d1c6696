"""Stacks in the middle of training. A checkpoint can resume any of its members."""

import hashlib
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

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
    """The time that each run has taken so far."""
    checksum: int

    def tensors(self, runs: Sequence[str]) -> Arrays | None:
        """Returns the state of the given members, or None if the file is damaged or gone."""
        try:
            state = tensors.read(self.path)
        except FileNotFoundError:  # Another process has finished these runs.
            return None
        except DamagedFileError:
            state = {}
        if tensors.checksum_of_arrays(state) != self.checksum:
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
        header["checksum"] = tensors.checksum_of_arrays(state)
        tensors.write(self._folder / f"{name}.safetensors", state, header, durable=True)

    def holding(self, runs: Collection[str]) -> list[Checkpoint]:
        """Returns the checkpoints that hold any of `runs`, the most advanced first."""
        found = [each for each in self if any(run in runs for run in each.runs)]
        return sorted(found, key=lambda checkpoint: -checkpoint.step)

    def discard(self, is_unneeded: Callable[[str], bool]) -> None:
        for checkpoint in self:
            if all(map(is_unneeded, checkpoint.runs)):
                # Windows refuses to delete a file that another process is reading.
                with suppress(FileNotFoundError, PermissionError):
                    checkpoint.path.unlink()

    def __iter__(self) -> Iterator[Checkpoint]:
        for path in sorted(self._folder.glob("*.safetensors")):
            try:
                header = tensors.read_header(path)
                if header["format"] <= FORMAT:  # A later version's is left alone.
                    yield Checkpoint(path, **header)
            except FileNotFoundError:
                continue
            except (DamagedFileError, TypeError, KeyError):
                _warn_of(path)
                path.unlink(missing_ok=True)


def _warn_of(path: Path) -> None:
    log.warning("The checkpoint %s is damaged, so its runs start again.", path)
