"""What planning hands to execution: runs, grouped into stacks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from regexp.planning.code import digest
from regexp.stack.components import Settings


@dataclass(frozen=True)
class Run:
    id: str
    spec: Settings
    command: str
    """Trains this run alone."""
    files: Mapping[str, str]
    """A hash of each file that the user's components read, by its path."""
    keeps_weights: bool = True


@dataclass(frozen=True)
class Stack:
    runs: tuple[Run, ...]
    label: str
    kind: str
    """Stacks of one kind differ only in numbers, and so take about as long."""
    wave: int
    """Stacks that start from others' weights are in a later wave than those."""
    at_once: int = field(compare=False)
    """How many such stacks may share the GPU."""

    @property
    def key(self) -> str:
        return digest([run.id for run in self.runs])
