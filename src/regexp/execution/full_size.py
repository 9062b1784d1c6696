"""Fills in the full-size reference results, a cell at a time."""

import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from regexp.analysis.results import Results, table_of
from regexp.checking import checked
from regexp.config.composer import Composer
from regexp.config.expansion import Expansion, PlannedRun
from regexp.config.request import Request, read_requests
from regexp.errors import UsageError
from regexp.execution.experiment import raise_failures, started, train_missing
from regexp.execution.observer import Observer, Relay
from regexp.planning.identity import without
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.report.reference import load_reference, packed
from regexp.stack.components import Settings
from regexp.stack.fields import Positive, Whole
from regexp.store.records import Entry, Record

COMMAND = "regexp extend"


@dataclass(frozen=True)
class _Line:
    keys: str
    seeds: list[Whole]
    minutes: Positive


@dataclass(frozen=True, eq=False)
class Cell:
    """All arms of an experiment, for one data set, model and seed."""

    name: str
    request: Request
    estimate: float
    """Its minutes, until a cell like it has been measured."""
    root: Path

    @property
    def folder(self) -> Path:
        return self.root / f"{self.request.experiment}-{self.request.budget}"

    @cached_property
    def _runs(self) -> list[PlannedRun]:
        return Expansion(self.request).runs

    def is_done(self) -> bool:
        stored = [record.spec for record in self._alike()]
        return all(any(_agree(run.spec, spec) for spec in stored) for run in self._runs)

    def minutes(self) -> float:
        seconds = [record.metrics["seconds"] or 0 for record in self._alike()]
        return len(self._runs) * sum(seconds) / len(seconds) / 60 if seconds else self.estimate

    def train(self, plan: Plan, observer: Observer) -> None:
        """Trains the cell, and adds it to the reference.

        Runs of the same data set and model by an earlier recipe give way to it, since a mean over
        both would stand for neither. All other runs stay, with their records as they are.
        """
        with started(plan) as plan:
            train_missing(plan, observer)
        new = Results.load(plan.store, plan.manifest)
        raise_failures([new])
        entries, records, old = new.manifest.entries, dict(new.records), self._reference()
        if old:
            alike = {record.id for record in self._alike()}
            kept = [e for e in old.manifest.entries if _stays(e, entries[0], e.id in alike)]
            entries, records = [*kept, *entries], {e.id: old.records[e.id] for e in kept} | records
        manifest = replace(
            new.manifest, name=self.folder.name, is_trial=False, command=COMMAND, entries=entries
        )
        shipped = {record.data for run, record in records.items() if run not in new.records}
        merged = Results(
            manifest,
            table_of(manifest, records),
            records,
            arrays=lambda run: (old if old and run not in new.records else new).arrays(run),
            data=lambda key: (old if old and key in shipped else new).data(key),
        )
        packed(merged).write(self.folder)

    def _reference(self) -> Results | None:
        return load_reference(self.folder) if (self.folder / "manifest.json").exists() else None

    def _alike(self) -> list[Record]:
        """Returns the reference's runs that have this cell's recipe, with any seed."""
        recipes, reference = [_unseeded(run.spec) for run in self._runs], self._reference()
        records = reference.records.values() if reference else ()
        return [r for r in records if any(_agree(recipe, r.spec) for recipe in recipes)]


def cells_in(file: Path, composer: Composer, words: list[str], root: Path) -> Iterator[Cell]:
    """`words` are overrides for every cell, and `root` is the folder of reference results."""
    try:
        lines = checked(list[_Line], yaml.safe_load(file.read_bytes()), str(file))
    except yaml.YAMLError as error:
        raise UsageError(
            f"{file} is not YAML ({error}). Write it as conf/full_size.yaml is."
        ) from None
    for line in lines:
        for name in (f"{line.keys} seed={seed}" for seed in line.seeds):
            [request] = read_requests(composer, [*name.split(), *words])
            if not request.experiment:
                raise UsageError(f"{file}: the cell {name} names no experiment. Add +exp=NAME.")
            yield Cell(name, request, line.minutes, root)


class Deadline(Relay):
    """Stops training when the time is up, as Ctrl-C does, so that its place is saved."""

    def __init__(self, observer: Observer, minutes: float) -> None:
        super().__init__(observer)
        self._end = time.monotonic() + 60 * minutes

    @property
    def minutes_left(self) -> float:
        return (self._end - time.monotonic()) / 60

    def progress(self, stack: Stack, fraction: float) -> None:
        super().progress(stack, fraction)
        if self.minutes_left < 0:
            signal.raise_signal(signal.SIGTERM)


def _stays(old: Entry, new: Entry, has_its_recipe: bool) -> bool:
    is_same_row = all(old.options[group] == new.options[group] for group in ("dataset", "model"))
    return not is_same_row or (has_its_recipe and old.seed != new.seed)


def _unseeded(spec: Settings) -> Settings:
    dataset = {key: value for key, value in spec["dataset"].items() if key != "seed"}
    return {key: value for key, value in spec.items() if key != "seed"} | {"dataset": dataset}


def _agree(planned: Settings, stored: Settings) -> bool:
    """Compares settings and not ids, so that a change to the code does not undo hours of work."""
    methods = ("regularizer", "augmentation", "probe")
    has_same_methods = all(planned[group].keys() == stored[group].keys() for group in methods)
    return has_same_methods and _matches(without(planned, lambda field: not field.named), stored)


def _matches(planned: Any, stored: Any) -> bool:
    if isinstance(planned, dict) and isinstance(stored, dict):
        return all(_matches(planned[key], stored[key]) for key in planned.keys() & stored.keys())
    return planned in ("auto", stored)
