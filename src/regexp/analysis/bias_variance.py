"""Splits a regression's squared distance from the true function into bias² and variance."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.ensembles import status_of, subsets, with_members
from regexp.analysis.results import Results

TERMS = ["squared_bias", "variance", "squared_distance"]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class BiasVariance:
    """Adds `squared_bias`, `variance` and their sum `squared_distance`, across seeds."""

    kind: Literal["bias_variance"]
    ensemble_of: dict[str, Any] | None = None
    """If given, the arm `ensemble` averages these runs' fits, for each number of `members`."""

    def apply(self, results: Results) -> Results:
        runs = results.runs.reindex(columns=[*results.runs.columns, *TERMS])
        for _, part in results.groups():
            fits = part.stacked("fitted_curve")
            if fits is not None and len(fits) == len(part.done) > 1:
                runs.loc[part.done.index, TERMS] = decompose(fits, true_curve(part))
        results = replace(results, runs=runs)
        if self.ensemble_of is None:
            return results
        return with_members(results, _ensembles(results.where(self.ensemble_of)))


def true_curve(results: Results) -> np.ndarray:
    return results.first_data()[0]["true_curve"]


def decompose(fits: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each draw's part in bias², variance and their sum: [draw, 3], for `fits` [draw, x].

    The means over draws are unbiased. The plain square of the mean fit's error is not, since it
    holds variance / draws. The spread over draws gives each mean its interval.
    """
    fits, draws = fits.astype(float), len(fits)
    distance = np.square(fits - truth).mean(1)
    variance = np.square(fits - fits.mean(0)).mean(1) * draws / (draws - 1)
    return np.stack([distance - variance, variance, distance], axis=1)


def fits_by_seed(results: Results) -> np.ndarray | None:
    """Return the fits [seed, member, x], if each seed has the same number of them."""
    parts = [part.stacked("fitted_curve") for _, part in results.split(["seed"])]
    found = [part.astype(float) for part in parts if part is not None]
    is_whole = len(found) == len(parts) and len({part.shape for part in found}) == 1
    return np.stack(found) if is_whole else None


def _ensembles(members: Results) -> list[dict[str, Any]]:
    seeds, status = members.runs["seed"].unique(), status_of(members)
    fits = fits_by_seed(members) if status == "done" and len(seeds) > 1 else None
    rows: list[Any] = []
    for size in range(1, len(members.runs) // max(len(seeds), 1) + 1):
        table = pd.DataFrame({"seed": seeds, "dataset": members.runs["dataset"].iloc[0]})
        if fits is not None:
            means = (fits[:, group].mean(1) for group in subsets(fits.shape[1], size))
            table[TERMS] = np.mean([decompose(mean, true_curve(members)) for mean in means], 0)
        rows += table.assign(id="", arm="ensemble", status=status, members=size).to_dict("records")
    return rows
