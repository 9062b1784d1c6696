"""Ensembles of the classifiers that share a seed, scored from their stored test probabilities."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.results import Results

MAX_SUBSETS = 30
METRICS = ("test_error", "false_positive_rate", "false_negative_rate")
RULES = ("average", "unanimous", "threshold")


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Ensembles:
    """Adds an arm for each rule of deciding, with a row for each seed and number of `members`.

    `average` takes the mean of the probabilities. `unanimous` answers class 0, the negative one,
    unless all members agree. `threshold` is a single member that must be surer before it leaves
    class 0, so that it misses as many positives as the unanimous vote. The members also get
    their own `false_positive_rate` and `false_negative_rate`.
    """

    kind: Literal["ensembles"]
    over: str
    """The key in which an ensemble's members differ."""

    def apply(self, results: Results) -> Results:
        rows, runs = [], results.runs.copy()
        keys = ["seed", "dataset", *(key for key in results.varying() if key != self.over)]
        for values, part in results.split(list(dict.fromkeys(keys))):
            # An ensemble that lacks a member takes its status, and so settles no claim.
            row = values | {"id": "", "status": status_of(part)}
            p = part.stacked("test_probabilities") if row["status"] == "done" else None
            for size in range(1, len(part.runs) + 1):
                groups = [] if p is None else [p[group] for group in subsets(len(p), size)]
                means = _mean_scores(groups, part)
                rows += [row | {"arm": rule, "members": size} | means[rule] for rule in means]
            if p is not None:
                alone = [scores(each[None], _truth(part))["average"][1:] for each in p]
                runs.loc[part.runs.index, list(METRICS[1:])] = alone
        return with_members(replace(results, runs=runs), rows)


def status_of(results: Results) -> str:
    """Return `done` if all of the runs are, and otherwise the status of one that is not."""
    return next((status for status in results.runs["status"] if status != "done"), "done")


def with_members(results: Results, rows: list[dict[str, object]]) -> Results:
    """Add rows for ensembles, and make their number of `members` a swept key."""
    manifest = replace(results.manifest, axes=[*results.manifest.axes, "members"])
    runs = pd.concat([results.runs, pd.DataFrame(rows)], ignore_index=True)
    return replace(results, runs=runs, manifest=manifest)


def subsets(count: int, size: int) -> list[list[int]]:
    """List the ways to choose `size` of `count` members, or a sample of them if they are many."""
    if math.comb(count, size) <= MAX_SUBSETS:
        return [list(group) for group in combinations(range(count), size)]
    generator = np.random.default_rng(0)
    return [generator.permutation(count)[:size].tolist() for _ in range(MAX_SUBSETS)]


def _truth(members: Results) -> np.ndarray:
    return members.first_arrays()["test_truth"].astype(float)


def _mean_scores(groups: list[np.ndarray], members: Results) -> dict[str, dict[str, float]]:
    """Average each rule's metrics over the ensembles whose probabilities are `groups`."""
    if not groups:
        return {rule: {} for rule in RULES}
    found = [scores(p, _truth(members)) for p in groups]
    means = {rule: np.mean([each[rule] for each in found], 0) for rule in found[0]}
    return {rule: dict(zip(METRICS, mean, strict=True)) for rule, mean in means.items()}


@np.errstate(invalid="ignore")  # A test set with no positives has no rate of missing them.
def scores(p: np.ndarray, truth: np.ndarray) -> dict[str, tuple[float, float, float]]:
    """Return the `METRICS` of each rule for the probabilities `p` [member, example, class]."""
    negative, positive, votes = truth[:, 0], truth[:, 1:].sum(1), p.argmax(2)
    decisions = {
        "average": p.mean(0).argmax(1),
        "unanimous": np.where((votes == votes[0]).all(0), votes[0], 0),
    }
    found = {
        rule: (
            1 - truth[np.arange(len(truth)), chosen].sum(),
            negative[chosen != 0].sum() / negative.sum(),
            positive[chosen == 0].sum() / positive.sum(),
        )
        for rule, chosen in decisions.items()
    }
    if p.shape[2] == 2:
        missed = positive[decisions["unanimous"] == 0].sum()
        false = np.mean([_false_positives(each[:, 0], truth, missed) for each in p])
        found["threshold"] = (false + missed, false / negative.sum(), missed / positive.sum())
    return found


def _false_positives(p_negative: np.ndarray, truth: np.ndarray, missed: float) -> float:
    """Return the fewest false positives of a threshold on `p_negative` with this many misses."""
    # Examples with equal probabilities pass the threshold together, or in proportion.
    levels = np.unique(p_negative, return_inverse=True)[1]
    false, found = (np.r_[0, np.bincount(levels, truth[:, each]).cumsum()] for each in (0, 1))
    found, first = np.unique(found, return_index=True)
    return float(np.interp(found[-1] - missed, found, false[first]))
