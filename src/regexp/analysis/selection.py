"""Picks runs out of a sweep: the best value of a key for each seed, and a typical run to show."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.results import NOT_RUN, Results


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Tuned:
    """Adds an arm that holds, for each seed, the run whose value of `over` has the least `by`.

    Its rows have that value in the column `picked`, the metric's name in `picked_by`, and
    the run's id in `source`.
    """

    kind: Literal["tuned"]
    arm: str
    over: str
    by: str
    of: dict[str, Any] = field(default_factory=dict)
    otherwise: float | None = None
    """The value to take where the runs have not measured `by`."""

    def apply(self, results: Results) -> Results:
        candidates = results.where(self.of)
        candidates = replace(candidates, runs=candidates.runs[candidates.runs["id"] != ""])
        if self.over not in candidates.runs:
            return results
        keys = ["seed", *candidates.varying(but=(self.over,))]
        rows = [row for _, part in candidates.split(keys) for row in self._pick(part.runs)]
        if not rows:
            return results
        picks = pd.DataFrame(rows)
        picks = picks.assign(arm=self.arm, id="", source=picks["id"], picked=picks[self.over])
        runs = pd.concat([results.runs, picks.drop(columns=self.over)], ignore_index=True)
        return replace(results, runs=runs)

    def _pick(self, runs: pd.DataFrame) -> list[dict[Any, Any]]:
        # A choice among only some of the values would be another choice, so it has to wait.
        chosen = runs[runs["status"].isin([NOT_RUN, "failed"])]
        if chosen.empty and self.by in runs and runs[self.by].notna().any():
            chosen = runs.loc[[runs[self.by].idxmin()]].assign(picked_by=self.by)
        elif chosen.empty:
            chosen = runs[runs[self.over] == self.otherwise]
        return chosen[:1].to_dict("records")


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Typical:
    """Marks the runs that pictures of a single run show, in place of those of the first seed.

    If all seeds have the same data, each setting shows its run with the median test error.
    Otherwise pictures can be compared only on one draw of the data. They all show the seed whose
    ranks are nearest the middle in the settings `of`.
    """

    kind: Literal["typical"]
    of: list[dict[str, Any]] = field(default_factory=list)
    """By default every setting counts."""
    than: dict[str, Any] | None = None
    """If given, seeds are ranked by how far their test error is from that of these runs."""

    def apply(self, results: Results) -> Results:
        settings = [part for _, part in results.groups()]
        is_typical = pd.Series(False, results.runs.index)
        if len({record.data for record in results.records.values()}) == 1:
            for part in settings:
                is_typical[part.runs.index] = part.runs["seed"] == self._middle([part], results)
        else:
            named = [part for each in self.of for _, part in results.where(each).groups()]
            is_typical = results.runs["seed"] == self._middle(named or settings, results)
        name = "test error" if self.than is None else "change in test error"
        return replace(results, runs=results.runs.assign(is_typical=is_typical, typical_in=name))

    def _middle(self, settings: list[Results], results: Results) -> Any:
        baseline = 0 if self.than is None else results.where(self.than).by_seed("test_error")
        errors = [part.by_seed("test_error") - baseline for part in settings]
        ranks = pd.concat(errors, axis=1).dropna().rank()
        distance = ((ranks - (len(ranks) + 1) / 2) ** 2).sum(axis=1)
        return distance.idxmin() if len(distance) else None


def to_show(results: Results) -> Results:
    """Keep only the typical runs, if any are marked, and give tuned rows their runs' ids."""
    runs = results.runs
    if "is_typical" in results.done and results.done["is_typical"].any():
        runs = runs[runs["is_typical"]]
    if "source" in runs:
        runs = runs.assign(id=runs["source"].fillna(runs["id"]))
    return replace(results, runs=runs)


def describe_shown(results: Results) -> str:
    """Say which seed `to_show` has left for a picture."""
    if "is_typical" not in results.done or not results.done["is_typical"].all():
        return "the first seed"
    name, seed = results.done["typical_in"].iloc[0], results.done["seed"].min()
    if len({record.data for record in results.records.values()}) == 1:
        return f"the initialization with the median {name}"
    return f"the draw nearest the median {name} (seed\N{NBSP}{seed})"
