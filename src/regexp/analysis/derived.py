"""The kinds of `derive`: results that come from several runs together."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.bias_variance import BiasVariance
from regexp.analysis.ensembles import Ensembles
from regexp.analysis.results import Results
from regexp.analysis.selection import Tuned, Typical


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


Derivation = Annotated[
    BiasVariance | Distance | Ensembles | Tuned | Typical, Field(discriminator="kind")
]
