"""Labeled straight lines to read a plot against, such as chance or a baseline's score."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.results import Results
from regexp.report.style import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BAYES_ERROR = "bayes_error"


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Guide:
    """A line at `value`, at the mean of `metric` over the runs in `where`, or upright at `x`."""

    label: str
    value: float | None = None
    metric: str = ""
    """By default the last metric of the panel. It may be `bayes_error`, if the data knows it."""
    where: dict[str, Any] | None = None
    """By default the runs of the panel."""
    x: float | None = None
    at: Annotated[float, Field(ge=0, le=1)] = 1.0
    """Where the label stands along the line, from 0 at its start to 1 at its end."""
    below: bool = False
    """Put the label below a level line, or to the left of an upright one."""

    def measured(self, results: Results, shown: Results, each: list[str], metric: str) -> "Guide":
        """Fill in `value` for the panel that shows the runs `shown` of all `results`."""
        if self.value is not None or self.x is not None:
            return self
        runs = shown
        if self.where is not None:
            runs = results.where(self.where)
            # A panel that is repeated for each data set, say, takes that data set's baseline.
            for key in each:
                if key not in self.where and key in runs.runs and runs.runs[key].notna().any():
                    runs = runs.where({key: shown.runs[key].dropna().unique().tolist()})
        values = runs.by_seed(self.metric or metric)
        if self.metric == BAYES_ERROR and not runs.done.empty:
            values = pd.Series(_bayes_errors(runs), dtype=float)
        # The mean of the runs that did not diverge would flatter them.
        if values.empty or (runs.runs["status"] == "diverged").any():
            return self
        return replace(self, value=float(values.mean()))

    def draw(self, axes: "Axes", scale: float) -> None:
        """Draw the line, if it has a place. `scale` turns a value into the unit of the axis."""
        from matplotlib import rcParams
        from matplotlib.patheffects import withStroke

        look: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "zorder": 1.8}
        look["linewidth"] = 0.55 * rcParams["lines.linewidth"]
        end = 0 if self.at < 1 / 3 else 1 if self.at < 2 / 3 else 2
        gap = 0.25 * rcParams["font.size"] * (-1 if self.below else 1)
        text: dict[str, Any]
        if self.x is not None:
            axes.axvline(self.x, **look)
            text = {"xy": (self.x, self.at), "xycoords": axes.get_xaxis_transform()}
            text |= {"xytext": (gap, 0), "ha": "right" if self.below else "left"}
            text["va"] = ("bottom", "center", "top")[end]
        elif self.value is not None:
            axes.axhline(level := scale * self.value, **look)
            text = {"xy": (0.015 + 0.97 * self.at, level), "xycoords": axes.get_yaxis_transform()}
            text |= {"xytext": (0, gap), "va": "top" if self.below else "bottom"}
            text["ha"] = ("left", "center", "right")[end]
            axes.margins(y=0.1)  # This leaves room for the label of a line at the edge.
            axes.autoscale(axis="y")
        else:
            return
        halo = [withStroke(linewidth=3, foreground="white")]
        axes.annotate(
            self.label, textcoords="offset points", size="small", c=INK, path_effects=halo, **text
        )


def _bayes_errors(results: Results) -> list[float]:
    fingerprints = {results.records[run].data for run in results.done["id"] if run}
    drawings = [results.data(fingerprint)[0] for fingerprint in sorted(fingerprints)]
    return [drawing[BAYES_ERROR][0] for drawing in drawings if BAYES_ERROR in drawing]
