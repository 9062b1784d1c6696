"""An experiment's stored runs, as tables."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from regexp.store.records import Manifest, Record
from regexp.store.store import Store
from regexp.store.tensors import Arrays

METRICS = (
    *("objective", "train_loss", "train_error", "val_loss", "val_error"),
    *("test_loss", "test_error", "seconds"),
)
NOT_RUN = "not run"
TEXTS: dict[str, type] = {"id": str, "arm": str}
FULL_SIZE = ("gpu", "paper")
"""The budgets with the papers' networks and all of the data."""
CHOSEN_BY = {"best": "val_loss", "best_error": "val_error"}

Selector = Mapping[str, Any]
"""Values by column. A value may be a list of values, or `min`, `max`, `best` or `best_error`."""


@dataclass(frozen=True)
class Results:
    manifest: Manifest
    runs: pd.DataFrame
    """A row for each run of the manifest, whether it has run or not."""
    records: Mapping[str, Record]
    arrays: Callable[[str], Arrays]
    data: Callable[[str], tuple[Arrays, dict[str, Any]]]
    is_reference: bool = False

    @classmethod
    def load(cls, store: Store, manifest: Manifest) -> "Results":
        found = map(store.record, manifest.run_ids)
        records = {record.id: record for record in found if record}
        runs = table_of(manifest, records)
        return cls(manifest, runs, records, cache(store.arrays), cache(store.data))

    @cached_property
    def done(self) -> pd.DataFrame:
        return self.runs[self.runs["status"] == "done"]

    @property
    def _ended(self) -> pd.DataFrame:
        return self.runs.loc[[run in self.records for run in self.runs["id"]]]

    @property
    def is_smoke(self) -> bool:
        return self.manifest.budget == "smoke" or any(r.stand_in for r in self.records.values())

    @property
    def setting_keys(self) -> list[str]:
        return list(dict.fromkeys(key for entry in self.manifest.entries for key in entry.settings))

    def where(self, selector: Selector) -> "Results":
        runs = self.runs
        # `min`, `max` and `best` choose among the runs that the plain values leave.
        for key, value in sorted(selector.items(), key=lambda item: _is_choice(item[1])):
            if key not in runs:
                return replace(self, runs=runs.iloc[:0])
            wanted = _choose(runs, key, value) if _is_choice(value) else _as_cells(value)
            runs = runs[runs[key].isin(wanted)]
        return replace(self, runs=runs)

    def tuned(self, selector: Selector) -> "Results":
        """Selects as `where` does, but lets each seed choose `best` on its own validation data.

        One choice for all seeds would favor the value on which these very seeds were lucky, and
        their interval would not show it.
        """
        keys = tuned_keys(selector)
        pool = self.where({key: value for key, value in selector.items() if key not in keys})
        if not keys or pool.runs.empty or not set(keys) <= set(pool.runs):
            return self.where(selector)
        metric, runs = CHOSEN_BY[selector[keys[0]]], pool.runs.dropna(subset=keys)
        # A run that has not ended comes first, so that the choice waits for it.
        scores = runs[metric].where(runs["status"].isin(["done", "diverged"]), -math.inf)
        rivals = [runs[key] for key in ("seed", *pool.varying(but=tuple(keys)))]
        chosen = runs.loc[scores.fillna(math.inf).groupby(rivals, dropna=False).idxmin()]
        chosen = chosen[chosen[metric].notna() | (chosen["status"] != "done")]
        return replace(self, runs=chosen.sort_index().assign(**{k: selector[k] for k in keys}))

    def varying(self, *, but: tuple[str, ...] = ()) -> list[str]:
        """Returns the arm and the swept keys, as far as they differ among these runs."""
        keys = [key for key in ("arm", *self.manifest.axes) if key in self.runs and key not in but]
        within_arm = self.runs.groupby("arm", sort=False)
        return [
            key
            for key in keys
            if (self.runs[key].nunique() if key == "arm" else within_arm[key].nunique().max()) > 1
        ]

    def split(self, keys: list[str]) -> list["Group"]:
        """Splits the runs by their values of `keys`. A key that a part lacks is left out."""
        if not keys or self.runs.empty:
            return [({}, self)] if len(self.runs) else []
        return [
            (
                {k: v for k, v in zip(keys, values, strict=True) if pd.notna(v)},
                replace(self, runs=runs),
            )
            for values, runs in self.runs.groupby(keys, sort=False, dropna=False)
        ]

    def groups(self) -> list["Group"]:
        """Groups the runs that differ only in seed, under the values that tell the groups apart."""
        arms = self.split(["arm"] if self.runs["arm"].nunique() > 1 else [])
        return [
            (arm | more, cell) for arm, part in arms for more, cell in part.split(part.varying())
        ]

    def by_seed(self, metric: str) -> "pd.Series[float]":
        if metric not in self.runs:
            return pd.Series(dtype=float)
        return self.done.groupby("seed")[metric].mean().dropna()

    def stacked(self, name: str) -> np.ndarray | None:
        """Stacks an array of each finished run that has it: [run, ...]."""
        found = [arrays[name] for run in self.done["id"] if name in (arrays := self.arrays(run))]
        return np.stack(found) if len({array.shape for array in found}) == 1 else None

    def first(self) -> Record:
        """Returns the finished run of least seed, which a picture of a single run shows."""
        return self.records[self.done.sort_values("seed", kind="stable")["id"].iloc[0]]

    def first_arrays(self) -> Arrays:
        return self.arrays(self.first().id)

    def first_data(self) -> tuple[Arrays, dict[str, Any]]:
        return self.data(self.first().data)

    def table(self) -> pd.DataFrame:
        """Returns results.csv, which has a row for each run that has ended."""
        ended = self._ended
        measured = dict.fromkeys(name for run in ended["id"] for name in self.records[run].metrics)
        columns = ["id", "arm", "seed", "status", *self.setting_keys, *METRICS, *measured]
        return (
            ended[list(dict.fromkeys(columns))]
            .reset_index(drop=True)
            .astype(TEXTS | {"status": str})
        )

    def curves(self) -> pd.DataFrame:
        """Returns curves.csv, which has a row for each run and evaluation."""
        runs = self._ended
        curves = [self.records[run].curves for run in runs["id"]]
        rows = np.repeat(np.arange(len(runs)), [len(curve.get("epoch", ())) for curve in curves])
        table = runs[["id", "arm", "seed", *self.setting_keys]].iloc[rows].reset_index(drop=True)
        for name in ("epoch", "train_loss", "train_error", "val_loss", "val_error"):
            table[name] = np.array([v for curve in curves for v in curve.get(name, ())], float)
        return table.astype(TEXTS | {"epoch": int})


Group = tuple[dict[str, Any], Results]


def table_of(manifest: Manifest, records: Mapping[str, Record]) -> pd.DataFrame:
    rows, measured = [], set(METRICS)
    for entry in manifest.entries:
        record = records.get(entry.id)
        settings = {key: as_cell(value) for key, value in entry.settings.items()}
        row = {"id": entry.id, "arm": entry.arm, "seed": entry.seed, **entry.options, **settings}
        row["status"] = record.status if record else NOT_RUN
        rows.append(dict.fromkeys(METRICS) | row | (record.metrics if record else {}))
        measured.update(record.metrics if record else ())
    table = pd.DataFrame(rows, columns=None if rows else ["id", "arm", "seed", "status", *METRICS])
    # Claims and figures select rows thousands of times, which is slow with pandas' own strings.
    texts = ["id", "arm", "status", *(manifest.entries[0].options if rows else ())]
    kinds = dict.fromkeys(texts, object) | dict.fromkeys(measured, float)
    # The copy joins the columns, of which probes may add hundreds, into one array.
    return with_derived(table.astype(kinds).copy())


def with_derived(table: pd.DataFrame) -> pd.DataFrame:
    derived = {"val_accuracy": 1 - table["val_error"]}
    if "test_error" in table:
        derived["test_accuracy"] = 1 - table["test_error"]
        derived["gap"] = table["test_error"] - table["train_error"]
        derived["loss_gap"] = table["test_loss"] - table["train_loss"]
    return table.assign(**derived)


def as_cell(value: Any) -> Any:
    """Turns a setting into one hashable value."""
    if isinstance(value, list):
        return f"[{','.join(str(item) for item in value)}]"
    if value is None or isinstance(value, bool | dict):
        return json.dumps(value)
    return math.inf if value in ("inf", "Infinity") else value


def tuned_keys(selector: Selector) -> list[str]:
    """Returns the keys whose values a selector leaves to the validation data."""
    return [key for key, value in selector.items() if value in tuple(CHOSEN_BY)]


def _as_cells(value: Any) -> list[Any]:
    return [as_cell(item) for item in (value if isinstance(value, list) else [value])]


def _is_choice(value: Any) -> bool:
    return value in ("min", "max", *CHOSEN_BY)


def _choose(runs: pd.DataFrame, key: str, rule: str) -> list[Any]:
    if rule in ("min", "max"):
        values = runs[key].dropna()
        sizes = pd.to_numeric(values, errors="coerce").fillna(math.inf)  # Null means "all".
        return list(values[sizes == sizes.agg(rule)][:1])
    # A value at which a run diverged has no mean, and so is never chosen.
    scores = runs.groupby(key)[CHOSEN_BY[rule]].mean(skipna=False).dropna()
    return [scores.idxmin()] if len(scores) else []
