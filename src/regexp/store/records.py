"""The store's JSON files, and the version of their format."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from regexp.errors import RegexpError
from regexp.files import write_atomically

FORMAT = 1


class DamagedFileError(RegexpError):
    pass


@dataclass(frozen=True, kw_only=True)
class Record:
    """What is known of a run that has ended."""

    format: int = FORMAT
    id: str
    status: Literal["done", "diverged", "failed"]
    error: str | None = None
    command: str
    finished: str
    metrics: dict[str, float | None] = field(default_factory=dict)
    spec: dict[str, Any]
    data: str
    examples: int
    stand_in: bool
    provenance: dict[str, Any]
    curves: dict[str, list[float | None]] = field(default_factory=dict)
    checksums: dict[str, int] | None = None
    """The CRC-32 of each of the run's other files, by name. Version 0.2.0 wrote none."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A run's place in an experiment."""

    id: str
    arm: str
    seed: int
    settings: dict[str, Any]
    """The values of the keys that the experiment sweeps or that its arms set."""
    options: dict[str, str]
    """The names of its data set, model, optimizer and trainer."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """What a comparison adds to a manifest. An entry's arm is its method."""

    metric: str
    keys: dict[str, list[str]]
    """What was tuned for each method, its own strength first."""
    entries: list[Entry]
    """The runs of a comparison that has not ended. Version 0.2.0 listed every trial here."""
    key: str | None = None
    """A hash of all that decides the comparison's outcome."""
    evaluation: str | None = None
    """The name of the file in `data/` that has the trials' and the test rows' scores."""
    delivered: list[Entry] = field(default_factory=list)
    """The runs of the recommended setting, on all rows."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What one command asked for, and how to show it."""

    format: int = FORMAT
    name: str
    experiment: str | None
    budget: str
    is_trial: bool
    """Whether overrides changed the experiment's runs."""
    command: str
    axes: list[str]
    report: dict[str, Any]
    entries: list[Entry]
    search: Search | None = None
    sources: list[str] | None = None
    """The runs that its runs start from. Version 0.2.0 did not list them."""

    @property
    def all_entries(self) -> list[Entry]:
        return [
            *self.entries,
            *((*self.search.entries, *self.search.delivered) if self.search else ()),
        ]

    @property
    def run_ids(self) -> list[str]:
        return [each.id for each in self.all_entries]


Stored = TypeVar("Stored", Record, Manifest)


_ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (Record, Manifest)}


def dumps(stored: Stored) -> bytes:
    return to_json(stored, inf_nan_mode="strings")  # An experiment's report may name p = ∞.


def write(path: Path, stored: Stored) -> None:
    content = dumps(stored)
    if path.is_file() and path.read_bytes() == content:
        path.touch()  # Windows could not replace it while another process reads it.
    else:
        write_atomically(path, content)


def loads(kind: type[Stored], content: bytes, origin: Path) -> Stored:
    try:
        stored: Stored = _ADAPTERS[kind].validate_json(content)
        found = stored.format
    except ValidationError as error:
        found = _format_of(content)
        if found <= FORMAT:
            raise DamagedFileError(
                f"{origin} is damaged ({error.errors()[0]['msg']}). "
                "Repeat the command that made it to write it again."
            ) from None
    if found > FORMAT:
        raise RegexpError(f"{origin} has format {found}, from a later regexp. Upgrade to read it.")
    return stored


def _format_of(content: bytes) -> int:
    try:
        return int(json.loads(content)["format"])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return FORMAT
