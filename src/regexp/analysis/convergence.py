"""How many epochs a run needs to reach a given loss or error."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import ConfigDict, with_config

from regexp.analysis.results import Results


def lower_bound_name(metric: str) -> str:
    """Returns the column that holds a lower bound for the runs in which `metric` is unknown."""
    return f"{metric}_at_least"


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class EpochsToReach:
    """Adds the metric `name`: the epoch at which a learning curve first falls to `value`.

    For a run that never gets there, its last epoch is kept as a lower bound.
    """

    kind: Literal["epochs_to_reach"]
    value: float
    metric: Literal["train_loss", "train_error", "val_loss", "val_error"] = "train_loss"
    name: str = "epochs_to_reach"

    def apply(self, results: Results) -> Results:
        bound = lower_bound_name(self.name)
        runs = results.runs.assign(**{self.name: np.nan, bound: np.nan})
        for row, run in results.done["id"].items():
            curves = results.records[run].curves if run in results.records else {}
            epochs, curve = (np.array(curves.get(n, []), float) for n in ("epoch", self.metric))
            if len(reached := np.flatnonzero(curve <= self.value)):
                around = [reached[0], max(reached[0] - 1, 0)]
                runs.at[row, self.name] = np.interp(self.value, curve[around], epochs[around])
            elif np.isfinite(curve).any():
                runs.at[row, bound] = epochs[-1]
        return replace(results, runs=runs)
