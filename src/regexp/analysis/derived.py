"""Results that come from several runs together."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.results import Results

MAX_SUBSETS = 30


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Distance:
    """Adds `distance`: ‖a - b‖ / ‖b‖ between a run's array and that of its seed's run in `to`."""

    kind: Literal["distance"]
    array: str
    of: dict[str, Any]
    to: dict[str, Any]

    def apply(self, results: Results) -> Results:
        others, runs = results.where(self.to), results.runs.copy()
        keys = ["seed", *others.varying()]
        partners = {tuple(values.items()): part.done for values, part in others.split(keys)}
        for values, part in results.where(self.of).split(keys):
            for other in partners.get(tuple(values.items()), runs[:0])["id"][:1]:
                for row, run in zip(part.done.index, part.done["id"], strict=True):
                    pair = [results.arrays(each) for each in (run, other)]
                    found = [arrays[self.array] for arrays in pair if self.array in arrays]
                    if len(found) == 2 and found[0].shape == found[1].shape:
                        distance = np.linalg.norm(found[0] - found[1]) / np.linalg.norm(found[1])
                        runs.loc[row, "distance"] = distance
        return replace(results, runs=runs)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Ensembles:
    """Adds the arms `average` and `unanimous`, by `members`, from the runs that share a seed."""

    kind: Literal["ensembles"]
    over: str
    """The key in which an ensemble's members differ."""

    def apply(self, results: Results) -> Results:
        rows = []
        keys = ["seed", "dataset", *(key for key in results.varying() if key != self.over)]
        for values, part in results.split(list(dict.fromkeys(keys))):
            p, truth = part.stacked("test_probabilities"), part.stacked("test_truth")
            # An ensemble that lacks a member takes its status, and so settles no claim.
            status = next((each for each in part.runs["status"] if each != "done"), "done")
            for size in range(1, len(part.runs) + 1):
                means = pd.DataFrame({"arm": ["average", "unanimous"]})
                if status == "done" and p is not None and truth is not None:
                    groups = _subsets(len(p), size)
                    scores = [_scores(p[group].astype(float), truth[0]) for group in groups]
                    means = pd.concat(scores).groupby("arm").mean().reset_index()
                row = values | {"id": "", "status": status, "members": size}
                rows.append(pd.DataFrame([row | each for each in means.to_dict("records")]))
        manifest = replace(results.manifest, axes=[*results.manifest.axes, "members"])
        runs = pd.concat([results.runs, *rows], ignore_index=True)
        return replace(results, runs=runs, manifest=manifest)


def _subsets(count: int, size: int) -> list[list[int]]:
    if math.comb(count, size) <= MAX_SUBSETS:
        return [list(group) for group in combinations(range(count), size)]
    generator = np.random.default_rng(0)
    return [generator.permutation(count)[:size].tolist() for _ in range(MAX_SUBSETS)]


def _scores(p: np.ndarray, truth: np.ndarray) -> pd.DataFrame:
    """p [member, example, class]. Class 0 is the negative one, which a split vote falls back to."""
    votes = p.argmax(2)
    decisions = {
        "average": p.mean(0).argmax(1),
        "unanimous": np.where((votes == votes[0]).all(0), votes[0], 0),
    }
    return pd.DataFrame(
        {
            "arm": arm,
            "test_error": 1 - truth[np.arange(len(truth)), chosen].sum(),
            "false_positive_rate": truth[chosen != 0, 0].sum() / truth[:, 0].sum(),
        }
        for arm, chosen in decisions.items()
    )


Derivation = Annotated[Distance | Ensembles, Field(discriminator="kind")]
