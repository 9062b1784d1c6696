"""The data sets of a command. As many stay loaded as `trainer.memory_gb` allows."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from regexp.datasets.data import Data
from regexp.errors import RegexpError
from regexp.stack.components import Settings, build

SHARE_OF_MEMORY = 0.5


@dataclass(frozen=True)
class DataSummary:
    """What planning and the store need of a data set. It is small, so it is always kept."""

    fingerprint: str
    notes: tuple[str, ...]
    layout: str
    """Runs can share a stack only if their data sets agree in this."""
    examples: int
    input_shape: tuple[int, ...]
    outputs: int
    classifies: bool
    description: dict[str, Any]
    drawing: dict[str, np.ndarray]

    @classmethod
    def of(cls, data: Data) -> "DataSummary":
        shapes = [(s.x.shape, s.x.dtype.str, s.y.shape) for s in (data.train, data.val, data.test)]
        sizes = {"input_shape": data.input_shape, "outputs": data.outputs}
        return cls(
            fingerprint=data.fingerprint,
            notes=data.notes,
            layout=repr([shapes, data.classes, sorted(data.fitted), data.plane is None]),
            examples=len(data.train),
            input_shape=data.input_shape,
            outputs=data.outputs,
            classifies=bool(data.classes),
            description={"classes": data.classes} | data.fitted | sizes,
            drawing=data.drawing,
        )


class DataCache:
    def __init__(self, loaded: Mapping[str, Data] | None = None) -> None:
        self._recent = dict(loaded or {})
        self._in_use = WeakValueDictionary(self._recent)
        self._summaries: dict[str, DataSummary] = {}

    @staticmethod
    def key(spec: Settings) -> str:
        return json.dumps(spec["dataset"], sort_keys=True)

    def __call__(self, spec: Settings) -> Data:
        key = self.key(spec)
        if (data := self._in_use.get(key)) is None:
            data = self._in_use[key] = self._recent[key] = self._load(spec)
            limit = SHARE_OF_MEMORY * spec["trainer"]["memory_gb"] * 2**30
            while len(self._recent) > 1 and _bytes(self._recent.values()) > limit:
                del self._recent[next(iter(self._recent))]
        return data

    def summary(self, spec: Settings) -> DataSummary:
        if (key := self.key(spec)) not in self._summaries:
            self._summaries[key] = DataSummary.of(self(spec))
        return self._summaries[key]

    def _load(self, spec: Settings) -> Data:
        data: Data = build([spec["dataset"]]).load()
        if (
            before := self._summaries.get(self.key(spec))
        ) and before.fingerprint != data.fingerprint:
            raise DataChangedError(
                "The data has changed since the command began. Repeat the command."
            )
        return data


class DataChangedError(RegexpError):
    """It ends the command, since the runs' ids no longer describe their data."""


def _bytes(datasets: Iterable[Data]) -> int:
    """Counts an array once, however many data sets share it."""
    splits = [split for data in datasets for split in (data.train, data.val, data.test)]
    return sum({id(array): array.nbytes for each in splits for array in (each.x, each.y)}.values())
