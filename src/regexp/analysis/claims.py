"""What the lecture says should happen, and whether it did."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.labels import Labeler, counted, is_fraction, number, quantity
from regexp.analysis.results import NOT_RUN, Results
from regexp.analysis.statistics import Estimate, estimate

REPRODUCED, CONTRADICTED, INCONCLUSIVE = "reproduced", "contradicted", "inconclusive"
NO_VERDICT = ""


@dataclass(frozen=True)
class Finding:
    """A row of claims.csv."""

    claim: str
    verdict: str
    evidence: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    seeds: int = 0
    published: str = ""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class _Claim:
    claim: str
    metric: str
    of: dict[str, Any] = field(default_factory=dict)
    published: str = ""
    budgets: list[str] | None = None
    """If given, the only budgets that have the runs for this claim."""

    @property
    def selectors(self) -> list[dict[str, Any]]:
        return [self.of]

    def _unanswered(self, claim: str, *sides: Results) -> Finding | None:
        statuses = [status for side in sides for status in side.runs["status"]]
        reason = None
        if any(side.runs.empty for side in sides):
            needs = " and ".join(Labeler({}).settings(each) for each in self.selectors if each)
            reason = f"This sweep does not have the runs that the claim is about: {needs}."
        elif waiting := statuses.count(NOT_RUN) + statuses.count("failed"):
            reason = f"{waiting} of its {counted(len(statuses), 'run')} failed or have not run."
        elif diverged := statuses.count("diverged"):  # leaving them out would flatter their side
            reason = f"{diverged} of its {counted(len(statuses), 'run')} diverged."
        return Finding(claim, INCONCLUSIVE, reason, published=self.published) if reason else None

    def _unmeasured(self, claim: str) -> Finding:
        reason = f"These runs have no {self.metric}, or no seeds in common."
        return Finding(claim, INCONCLUSIVE, reason, published=self.published)


@dataclass(frozen=True, kw_only=True)
class Difference(_Claim):
    """`metric` of some runs against that of others, paired by seed, with a 95% interval."""

    kind: Literal["less", "more", "differs", "same"]
    than: dict[str, Any] | None = None
    than_metric: str | None = None
    than_value: float | None = None
    tolerance: Annotated[float, Field(ge=0)] = 0.0
    """For `same` and `differs`: the largest difference that counts as none."""
    logarithmic: bool = False
    """Compare in decades, for a positive metric that spans many."""
    diverged_as: float | None = None
    """The value of `metric` for a run that diverged, where divergence is the very point."""

    @property
    def selectors(self) -> list[dict[str, Any]]:
        return [self.of, self.than or {}]

    def findings(self, results: Results, labeler: Labeler) -> Iterator[Finding]:
        """One for each combination of the swept values that the claim leaves open."""
        if self.diverged_as is not None:
            runs, diverged = results.runs.copy(), results.runs["status"] == "diverged"
            runs.loc[diverged, self.metric], runs.loc[diverged, "status"] = self.diverged_as, "done"
            results = replace(results, runs=runs)
        ours, theirs = results.where(self.of), results.where(self.than or self.of)
        for values, side in ours.split(ours.varying()) or [({}, ours)]:
            shared = {key: value for key, value in values.items() if key in theirs.varying()}
            others = theirs.where(shared)
            for more, other in others.split(others.varying()) or [({}, others)]:
                condition = labeler.settings(values | more)
                claim = f"{self.claim} ({condition})" if condition else self.claim
                yield self._unanswered(claim, side, other) or self._compare(claim, side, other)

    def _compare(self, claim: str, side: Results, other: Results) -> Finding:
        a, b = side.by_seed(self.metric).align(
            other.by_seed(self.than_metric or self.metric), join="inner"
        )
        if self.than_value is not None:
            b = b * 0 + self.than_value
        if a.empty:
            return self._unmeasured(claim)
        found = estimate(np.log10(a / b) if self.logarithmic else a - b)
        scale, unit = (100, " points") if is_fraction(self.metric) else (1, "")
        scale, unit = (1, " decades") if self.logarithmic else (scale, unit)
        mean, low, high = (number(float(scale * v)) for v in (found.mean, found.low, found.high))
        interval = f"95% interval {low} to {high}" if found.count > 1 else "no interval"
        evidence = (
            f"{quantity(self.metric, a.mean())} against {quantity(self.metric, b.mean())}: "
            f"difference {mean}{unit}, {interval}, {counted(found.count, 'seed')}."
        )
        verdict, numbers = self._verdict(found), (found.mean, found.low, found.high)
        return Finding(claim, verdict, evidence, *numbers, found.count, self.published)

    def _verdict(self, difference: Estimate) -> str:
        low, high, tolerance = difference.low, difference.high, self.tolerance
        within, beyond = (
            -tolerance <= low and high <= tolerance,
            low > tolerance or high < -tolerance,
        )
        holds, fails = {
            "less": (high < 0, low >= 0),
            "more": (low > 0, high <= 0),
            "same": (within, beyond),
            "differs": (beyond, within),
        }[self.kind]
        return REPRODUCED if holds else CONTRADICTED if fails else INCONCLUSIVE


@dataclass(frozen=True, kw_only=True)
class Bound(_Claim):
    """`metric` keeps to a limit in every run. An identity is a deviation with a tolerance."""

    kind: Literal["at_most", "at_least"]
    limit: float

    def findings(self, results: Results, labeler: Labeler) -> Iterator[Finding]:
        chosen = results.where(self.of)
        yield self._unanswered(self.claim, chosen) or self._check(chosen)

    def _check(self, chosen: Results) -> Finding:
        if self.metric not in chosen.runs or chosen.runs[self.metric].isna().any():
            return self._unmeasured(self.claim)
        values, is_upper = chosen.runs[self.metric], self.kind == "at_most"
        worst = float(values.max() if is_upper else values.min())
        holds = worst <= self.limit if is_upper else worst >= self.limit
        evidence = (
            f"{'At most' if is_upper else 'At least'} {quantity(self.metric, worst)} in "
            f"{counted(len(values), 'run')}; the limit is {quantity(self.metric, self.limit)}."
        )
        verdict, seeds = REPRODUCED if holds else CONTRADICTED, chosen.runs["seed"].nunique()
        return Finding(self.claim, verdict, evidence, worst, seeds=seeds, published=self.published)


Claim = Annotated[Difference | Bound, Field(discriminator="kind")]


def judge(claims: list[Claim], results: Results, labeler: Labeler) -> list[Finding]:
    claims = [c for c in claims if c.budgets is None or results.manifest.budget in c.budgets]
    if results.is_smoke:
        reason = "No verdict: a smoke run only shows that the code works."
        return [Finding(c.claim, NO_VERDICT, reason, published=c.published) for c in claims]
    return [finding for claim in claims for finding in claim.findings(results, labeler)]
