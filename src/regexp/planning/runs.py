"""What planning hands to training: runs, grouped into stacks, and the data they load."""

import json
from dataclasses import dataclass, field

from regexp.datasets.data import Data
from regexp.planning.code import digest
from regexp.stack.components import Settings, build


@dataclass(frozen=True)
class Run:
    id: str
    spec: Settings
    command: str
    """Trains this run alone."""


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


@dataclass
class DataCache:
    """Each data set that a command uses, loaded once."""

    loaded: dict[str, Data] = field(default_factory=dict)

    @staticmethod
    def key(spec: Settings) -> str:
        return json.dumps(spec["dataset"], sort_keys=True)

    def __call__(self, spec: Settings) -> Data:
        if (key := self.key(spec)) not in self.loaded:
            self.loaded[key] = build([spec["dataset"]]).load()
        return self.loaded[key]
