"""Trains trials on folds, and keeps what they predict for the rows that they did not train on."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from regexp.config.user_code import importing_from
from regexp.datasets.data import Data
from regexp.planning.data_cache import DataCache
from regexp.planning.identity import run_id
from regexp.planning.plan import Plan
from regexp.planning.runs import Run
from regexp.planning.stacking import checked_sizes, stacks_of
from regexp.probes.outputs import Outputs
from regexp.stack.components import TARGET, Settings, build, target_of
from regexp.store.records import Entry
from regexp.store.store import Store
from regexp.tuning.scoring import Targets, in_users_units
from regexp.tuning.space import Trial
from regexp.tuning.splits import Pool, Split
from regexp.tuning.trial_data import Shape, TrialData, common_shapes, reshaped

EARLY_STOPPING = "early_stopping"

HeldOut = tuple[int, ...]


@dataclass(frozen=True)
class Fit:
    """A trial on one training set."""

    method: str
    settings: tuple[tuple[str, float], ...]
    held_out: HeldOut

    @classmethod
    def of(cls, method: str, trial: Trial, split: Split) -> "Fit":
        return cls(method, tuple(trial.items()), split.held_out)


class Variant(NamedTuple):
    """How a method changes the data of a fold."""

    stops_early: bool
    feature_extractor: str
    """As JSON. With a frozen backbone, an augmentation is part of the data."""

    @classmethod
    def of(cls, spec: Settings) -> "Variant":
        extractor = json.dumps(spec["dataset"]["feature_extractor"])
        return cls(EARLY_STOPPING in spec["regularizer"], extractor)


class Folds:
    """The data of every training set that a search needs."""

    def __init__(self, source: Settings, folds: int, pool: Pool, splits: Iterable[Split]) -> None:
        self._source, self._count, self._pool = source, folds, pool
        self._held_out = sorted({split.held_out for split in splits})
        self._numbers = {each: pool.numbers[pool.rows(each)[1]] for each in self._held_out}
        self._settings: dict[tuple[HeldOut, Variant], Settings] = {}
        self._loaded: dict[str, Data] = {}
        self._plain = Variant.of({"dataset": source, "regularizer": {}})
        self.add(self._plain)

    def add(self, variant: Variant) -> None:
        if (self._held_out[0], variant) in self._settings:
            return
        source = self._source | {"feature_extractor": json.loads(variant.feature_extractor)}
        pool = replace(self._pool, dataset=build([source]))
        natural = {each: pool.data(each, variant.stops_early) for each in self._held_out}
        for held_out, shape in common_shapes({k: Shape.of(d) for k, d in natural.items()}).items():
            settings = self._settings[held_out, variant] = {
                TARGET: target_of(TrialData),
                "source": source,
                "folds": self._count,
                "held_out": list(held_out),
                "stops_early": variant.stops_early,
                "shape": list(shape),
            }
            self._loaded[DataCache.key({"dataset": settings})] = reshaped(
                natural.pop(held_out), shape
            )
        self.cache = DataCache(self._loaded)

    def settings(self, held_out: HeldOut, variant: Variant) -> Settings:
        return self._settings[held_out, variant]

    def data(self, held_out: HeldOut, variant: Variant | None = None) -> Data:
        settings = self.settings(held_out, variant or self._plain)
        return self._loaded[DataCache.key({"dataset": settings})]

    def rows(self, split: Split) -> np.ndarray:
        """Returns the places of a split's validation rows among the rows that were held out."""
        return np.flatnonzero(self._numbers[split.held_out] == split.fold)

    def targets(self, splits: Sequence[Split]) -> Targets:
        parts = [(self.data(split.held_out), self.rows(split)) for split in splits]
        return Targets.joined([Targets.of(data.test, data)[rows] for data, rows in parts])


class Trials:
    """Makes runs straight from numbers. They are kept in a store of their own, with no weights."""

    def __init__(self, template: Plan, folds: Folds, store: Store) -> None:
        """`template` has one run for each method, in an arm of its name."""
        runs = {run.id: run for run in template.runs}
        self._templates = {entry.arm: runs[entry.id] for entry in template.manifest.entries}
        self._plan, self._folds, self._store = template, folds, store
        self._variants = {method: Variant.of(run.spec) for method, run in self._templates.items()}
        for variant in self._variants.values():
            folds.add(variant)
        self._ids: dict[Fit, str] = {}
        self._outputs: dict[Fit, np.ndarray | None] = {}
        self._sizes: dict[tuple[str, ...], tuple[int, int]] = {}

    def plan(self, fits: Iterable[Fit]) -> Plan:
        """Returns a plan for those of the fits that no earlier plan had."""
        data, runs, entries = self._folds.cache, {}, []
        with importing_from(self._plan.request.composer.config_dir):
            for fit in (fit for fit in dict.fromkeys(fits) if fit not in self._ids):
                template, spec = self._templates[fit.method], self._spec(fit)
                id_ = self._ids[fit] = run_id(spec, data.summary(spec).fingerprint, template.files)
                runs[id_] = Run(id_, spec, template.command, template.files, keeps_weights=False)
                entries.append(
                    Entry(id=id_, arm=fit.method, seed=spec["seed"], settings={}, options={})
                )
            new = list(runs.values())
            stacks = stacks_of(new, entries, data, self._store.is_finished, self._checked_sizes)
        return replace(self._plan, store=self._store, runs=new, stacks=stacks, data=data)

    def outputs(self, method: str, trial: Trial, splits: Sequence[Split]) -> np.ndarray | None:
        """Returns logits, or values in the user's units. It is None if any of the runs diverged."""
        parts = []
        for split in splits:
            if (fit := Fit.of(method, trial, split)) not in self._outputs:
                self._outputs[fit] = self._stored_outputs(fit)
            if (outputs := self._outputs[fit]) is None:
                return None
            parts.append(outputs[self._folds.rows(split)])
        return np.concatenate(parts)

    def first_error(self, method: str) -> str | None:
        runs = (run for fit, run in self._ids.items() if fit.method == method)
        return next((r.error for r in map(self._store.record, runs) if r and r.error), None)

    def _stored_outputs(self, fit: Fit) -> np.ndarray | None:
        found = self._store.arrays(self._ids[fit]).get("outputs")
        if found is None or not np.isfinite(found).all():
            return None
        return in_users_units(found, self._folds.data(fit.held_out, self._variants[fit.method]))

    def _spec(self, fit: Fit) -> Settings:
        spec = self._templates[fit.method].spec | {
            "dataset": self._folds.settings(fit.held_out, self._variants[fit.method]),
            "probe": {"outputs": {TARGET: target_of(Outputs)}},
        }
        for key, value in (*fit.settings, ("trainer.evaluations", 1)):
            spec = _with_value(spec, key.split("."), value)
        return spec

    def _checked_sizes(self, family: Sequence[Run]) -> tuple[int, int]:
        """Checks each kind of run once, since later trials differ only in their numbers."""
        spec, launcher = family[0].spec, self._plan.launcher
        sizes = str([spec["model"], spec["dataset"]["shape"]])
        kind = (*spec["regularizer"], *spec["augmentation"], sizes)
        if kind not in self._sizes:
            is_local = not (launcher and launcher.is_cluster)
            self._sizes[kind] = checked_sizes(family, self._folds.cache, is_local)
        return self._sizes[kind]


def _with_value(settings: Settings, path: list[str], value: Any) -> Settings:
    first, *rest = path
    return settings | {first: _with_value(settings[first], rest, value) if rest else value}
