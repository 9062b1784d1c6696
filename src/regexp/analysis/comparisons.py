"""One comparison of runs, and its verdict from the interval and the least effect that matters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.convergence import lower_bound_name
from regexp.analysis.findings import CONTRADICTED, INCONCLUSIVE, REPRODUCED, Outcome
from regexp.analysis.intervals import omissions, scores_of, shares_training_data
from regexp.analysis.labels import Labeler, counted, is_fraction, number, quantity
from regexp.analysis.results import NOT_RUN, Results, Selector, tuned_keys
from regexp.analysis.statistics import LEVEL, estimate_on_sample, estimate_ratio
from regexp.errors import UsageError

BOUNDS = ("at_most", "at_least")


@dataclass(frozen=True)
class Case:
    """The runs of a comparison at one combination of the swept values that it leaves open."""

    values: dict[str, Any]
    sides: tuple[Results, ...]
    """The runs of `of`, then those of `than` and `by` where the comparison has them."""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Compares `metric` of some runs with that of others, paired by seed, or with a limit."""

    kind: Literal["less", "more", "differs", "same", "recovers", "at_most", "at_least"]
    metric: str
    name: str = ""
    """What to call it among the comparisons of one claim."""
    where: dict[str, Any] = field(default_factory=dict)
    """A selector that holds for `of`, `than` and `by` alike."""
    of: dict[str, Any] = field(default_factory=dict)
    than: dict[str, Any] | None = None
    than_metric: str | None = None
    than_value: float | None = None
    by: dict[str, Any] | None = None
    """For `recovers`, the runs whose gain over `than` is to be recovered."""
    by_metric: str | None = None
    least_effect: Annotated[float, Field(ge=0)] | None = None
    """The smallest difference, factor, number of decades or share of a gain that matters."""
    tolerance: Annotated[float, Field(ge=0)] | None = None
    """Another name for the least effect of `same` and `differs`."""
    limit: float | str | None = None
    """For `at_most` and `at_least`, a number or another metric of the same run."""
    logarithmic: bool = False
    """Whether to compare in decades, for a positive metric that spans many."""
    ratio: bool = False
    """Whether to compare by the factor between the two sides."""
    diverged_as: float | None = None
    """The value of `metric` for a run that diverged, where divergence is the very point."""

    def __post_init__(self) -> None:
        if self.is_bound and self.limit is None:
            self._refuse(f"kind: {self.kind} needs a limit")
        if self.kind == "recovers" and not ((self.by or self.by_metric) and self.least_effect):
            self._refuse("kind: recovers needs by or by_metric, and a share as its least_effect")
        if self.ratio + self.logarithmic + (self.kind == "recovers") > 1:
            self._refuse("give only one of ratio, logarithmic and kind: recovers")
        if self.ratio and self.margin < 1:
            self._refuse("ratio: true makes the least effect a factor of 1 or more")

    def _refuse(self, fault: str) -> None:
        raise UsageError(f"In the claim about {self.metric}, {fault}.")

    @property
    def is_bound(self) -> bool:
        return self.kind in BOUNDS

    @property
    def is_relative(self) -> bool:
        return self.ratio or self.logarithmic

    @property
    def margin(self) -> float:
        """The least effect that matters. If none is given, any effect does."""
        tolerance = self.tolerance if self.kind in ("same", "differs") else None
        given = tolerance if self.least_effect is None else self.least_effect
        return float(self.ratio) if given is None else given

    @property
    def selectors(self) -> list[Selector]:
        others = [] if self.is_bound else [self.than or self.of]
        others += [self.by or self.of] if self.kind == "recovers" else []
        return [self.where | each for each in (self.of, *others)]

    @property
    def metrics(self) -> list[str]:
        """The metric of each side."""
        names = [self.metric, self.than_metric or self.metric, self.by_metric or self.metric]
        return names[: len(self.selectors)]

    def cases(self, results: Results) -> list[Case]:
        """Pairs the runs. A swept key that several sides leave open has one value in a case."""
        if self.diverged_as is not None:
            runs, diverged = results.runs.copy(), results.runs["status"] == "diverged"
            runs.loc[diverged, self.metric], runs.loc[diverged, "status"] = self.diverged_as, "done"
            results = replace(results, runs=runs)
        sides = [results.tuned(selector) for selector in self.selectors]
        return [Case({}, (sides[0],))] if self.is_bound else list(self._paired({}, [], sides))

    def _paired(
        self, values: dict[str, Any], taken: list[Results], rest: list[Results]
    ) -> Iterator[Case]:
        if not rest:
            yield Case(values, tuple(taken))
            return
        # Each arm of one list meets each arm of another, but the same arms pair up one by one.
        is_same = self.selectors[len(taken)].get("arm") == self.selectors[0].get("arm")
        keys = [key for key in rest[0].varying() if key != "arm" or is_same]
        side = rest[0].where({key: values[key] for key in keys if key in values})
        for more, part in side.split(side.varying()) or [({}, side)]:
            if "arm" in more and "arm" in values:
                more = {"other arm" if key == "arm" else key: value for key, value in more.items()}
            yield from self._paired(values | more, [*taken, part], rest[1:])

    def judge(self, case: Case, labeler: Labeler, level: float = LEVEL) -> Outcome:
        """Returns the verdict on one case. Its `claim` names the case."""
        name = ", ".join(filter(None, [self.name, labeler.settings(case.values)]))
        if reason := self._obstacle(case):
            return _unsettled(name, reason)
        if self.is_bound:
            return replace(
                self._bound(name, case.sides[0], labeler), metric=labeler.key(self.metric)
            )
        names = dict.fromkeys(map(labeler.key, self.metrics[:2]))
        return replace(self._compare(name, case, level), metric=" against ".join(names))

    def _obstacle(self, case: Case) -> str:
        """Says why the case cannot be judged, if that is so."""
        if not self.is_bound:
            if (self.than, self.than_metric, self.than_value) == (None, None, None):
                return "There is nothing to compare with. Add than, than_metric or than_value."
            is_tuned = any(map(tuned_keys, self.selectors))
            if is_tuned and any(metric.startswith("val_") for metric in self.metrics):
                return (
                    "Validation data chose these runs, and would flatter them. Use a test metric."
                )
        if any(side.runs.empty for side in case.sides):
            needs = " and ".join(Labeler({}).settings(each) for each in self.selectors if each)
            return f"This sweep does not have the runs that the claim is about: {needs}."
        by_row = {row: status for side in case.sides for row, status in side.runs["status"].items()}
        statuses = list(by_row.values())
        if waiting := statuses.count(NOT_RUN) + statuses.count("failed"):
            return f"{waiting} of its {counted(len(statuses), 'run')} failed or have not run."
        if diverged := statuses.count("diverged"):  # Leaving them out would flatter their side.
            return f"{diverged} of its {counted(len(statuses), 'run')} diverged."
        needed = list(zip(case.sides, self.metrics, strict=True))
        needed += [(case.sides[0], self.limit)] if isinstance(self.limit, str) else []
        for side, metric in needed:
            runs = side.runs if self.is_bound else _with_lower_bounds(side, metric).runs
            if metric not in runs or runs[metric].hasnans:
                return f"Some of these runs have no {metric}."
        if not set.intersection(*(set(side.runs["seed"]) for side in case.sides)):
            return "These runs have no seeds in common."
        return ""

    def _bound(self, name: str, side: Results, labeler: Labeler) -> Outcome:
        values, is_upper = side.runs[self.metric].to_numpy(float), self.kind == "at_most"
        limit = side.runs[self.limit] if isinstance(self.limit, str) else self.limit
        limits = np.broadcast_to(np.asarray(limit, float), values.shape)
        excess = values - limits if is_upper else limits - values
        worst, runs = excess.argmax(), counted(len(values), "run")
        value, allowed = (quantity(self.metric, each[worst]) for each in (values, limits))
        evidence = (
            f"{'At most' if is_upper else 'At least'} {value} in {runs}; the limit is {allowed}."
        )
        if isinstance(self.limit, str):
            allowed = quantity(self.limit, limits[worst])
            limit_name = labeler.key(self.limit)
            evidence = f"The worst of {runs} has {value}, where its {limit_name} is {allowed}."
        verdict = REPRODUCED if excess[worst] <= 0 else CONTRADICTED
        seeds = side.runs["seed"].nunique()
        return Outcome(
            name, verdict, evidence, values[worst], seeds=seeds, measured=evidence, is_judged=True
        )

    def _compare(self, name: str, case: Case, level: float) -> Outcome:
        pairs = list(zip(case.sides, self.metrics, strict=True))
        scores = [scores_of(_with_lower_bounds(side, metric), metric) for side, metric in pairs]
        are_bounds = [side.runs[metric].hasnans for side, metric in pairs]
        seeds = reduce(np.intersect1d, (each.seeds for each in scores))
        tables = [each.table[np.searchsorted(each.seeds, seeds)] for each in scores]
        if self.than_value is not None:
            tables[1], are_bounds[1] = np.full((len(seeds), 1), self.than_value), False
        if len({table.shape[1] for table in tables} - {1}) > 1:
            return _unsettled(name, "These runs have test sets of different sizes.")
        if self.is_relative and any((table.mean(1) <= 0).any() for table in tables):
            return _unsettled(name, f"A ratio needs {self.metric} above 0 in every run.")
        value, low, high = self._effect(tables, level)
        # A side that is only a lower bound leaves the interval open at one end.
        is_open = self.kind == "recovers" and any(are_bounds)
        low = (0.0 if self.ratio else -math.inf) if are_bounds[1] or is_open else low
        high = math.inf if are_bounds[0] or is_open else high
        lacks_blocks = any(each.lacks_blocks for each in scores)
        is_judged = len(seeds) > 1 and not lacks_blocks
        verdict = self._verdict(low, high) if is_judged else INCONCLUSIVE
        measured = (
            f"{self._headline(tables, are_bounds, value)}, {self._spread(tables, low, high)}."
        )
        omitted = omissions(any(map(shares_training_data, case.sides)), lacks_blocks)
        evidence = " ".join(filter(None, [measured, self._threshold(), omitted]))
        numbers = (value, low, high, len(seeds))
        return Outcome(name, verdict, evidence, *numbers, measured=measured, is_judged=is_judged)

    def _effect(self, tables: list[np.ndarray], level: float) -> tuple[float, float, float]:
        """Returns the effect and its interval, in the unit of the least effect."""
        if self.kind == "recovers":
            ours, baseline, full = np.broadcast_arrays(*tables)
            sign = 1 if self.metric.endswith("_accuracy") else -1
            return estimate_ratio(sign * (ours - baseline), sign * (full - baseline), level)
        ours, theirs = map(_log10, tables) if self.is_relative else tables
        found = estimate_on_sample(ours - theirs, level)
        ends = np.array([found.mean, found.low, found.high])
        with np.errstate(over="ignore"):
            value, low, high = (10**ends if self.ratio else ends).tolist()
        return value, low, high

    def _verdict(self, low: float, high: float) -> str:
        above, below = self.margin, 1 / self.margin if self.ratio else -self.margin
        within, beyond = below <= low and high <= above, low > above or high < below
        holds, fails = {
            "less": (high < below, low >= below),
            "more": (low > above, high <= above),
            "recovers": (low > above, high <= above),
            "same": (within, beyond),
            "differs": (beyond, within),
        }[self.kind]
        return REPRODUCED if holds else CONTRADICTED if fails else INCONCLUSIVE

    def _headline(self, tables: list[np.ndarray], are_bounds: list[bool], value: float) -> str:
        means = [
            "at least " * is_bound + quantity(self.metric, table.mean())
            for table, is_bound in zip(tables, are_bounds, strict=True)
        ]
        if self.kind == "recovers":
            sides = f"{means[0]} against {means[1]}, where the full gain gives {means[2]}"
            return f"{sides}: {self._shown(value)} of the gain"
        effect = "ratio" if self.ratio else "difference"
        return f"{means[0]} against {means[1]}: {effect} {self._shown(value)}{self._unit}"

    def _spread(self, tables: list[np.ndarray], low: float, high: float) -> str:
        if len(tables[0]) < 2:
            return "no interval from 1 seed"
        over = counted(len(tables[0]), "seed")
        over += " and the test set" if any(table.shape[1] > 1 for table in tables) else ""
        return f"95% interval {self._shown(low)} to {self._shown(high)} over {over}"

    def _threshold(self) -> str:
        if self.margin == float(self.ratio):
            return ""
        size = "a factor of " * self.ratio + self._shown(self.margin) + self._unit
        return f"The least effect that matters is {'1 point' if size == '1 points' else size}."

    def _shown(self, effect: float) -> str:
        if self.kind == "recovers":
            return f"{effect:.0%}" if math.isfinite(effect) else number(effect)
        return number(float(100 * effect if self._unit == " points" else effect))

    @property
    def _unit(self) -> str:
        if self.ratio or self.kind == "recovers":
            return ""
        return " decades" if self.logarithmic else " points" if is_fraction(self.metric) else ""


def _unsettled(name: str, reason: str) -> Outcome:
    return Outcome(name, INCONCLUSIVE, reason, measured=reason)


def _with_lower_bounds(side: Results, metric: str) -> Results:
    if (bound := lower_bound_name(metric)) not in side.runs:
        return side
    return replace(side, runs=side.runs.fillna({metric: side.runs[bound]}))


def _log10(scores: np.ndarray) -> np.ndarray:
    """Takes the logarithm of each seed's mean, and carries its blocks along to first order."""
    means = scores.mean(1, keepdims=True)
    return np.asarray(np.log10(means) + (scores / means - 1) / math.log(10))
