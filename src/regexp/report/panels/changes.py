"""A panel that shows how far a metric is from a baseline's.

Runs of one seed share their data, so their difference varies far less than either of them does.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from regexp.analysis.intervals import scores_of
from regexp.analysis.labels import Labeler, is_fraction, quantity
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate, estimate_on_sample
from regexp.report.panels.base import Copy
from regexp.report.panels.guides import Guide
from regexp.report.panels.lines import Line, LinePanel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def change(results: Results, baseline: Results, metric: str) -> Estimate:
    """Returns the mean difference from the baseline, paired by seed, with its 95% interval."""
    ours, theirs = (scores_of(side, metric) for side in (results, baseline))
    seeds, our_rows, their_rows = np.intersect1d(ours.seeds, theirs.seeds, return_indices=True)
    # The runs that did not diverge would flatter their side.
    if not len(seeds) or any((s.runs["status"] == "diverged").any() for s in (results, baseline)):
        return Estimate(np.nan, np.nan, 0)
    return estimate_on_sample(ours.table[our_rows] - theirs.table[their_rows])


@dataclass(frozen=True, kw_only=True)
class Changes(LinePanel):
    """Draws a metric's difference from that of the runs `than`, against a swept number."""

    kind: Literal["changes"]
    y: Annotated[list[str], Field(min_length=1, max_length=1)]
    x: str
    than: dict[str, Any]
    label_at: Annotated[float, Field(ge=0, le=1)] = 0
    """Where the baseline's label stands, from 0 at the left to 1 at the right."""

    caption = "Bands: 95% interval of the difference, over seeds and test examples."

    def line_keys(self, results: Results) -> list[str]:
        return results.varying(but=(self.x,))

    def fits(self, results: Results) -> bool:
        return self.x in results.done and len(results.by_seed(self.y[0])) > 0

    def copies(self, results: Results, labeler: Labeler) -> list[Copy]:
        baseline = results.where(self.than)
        if baseline.done.empty:
            return []
        return [
            (panel, title, replace(part, runs=pd.concat([part.runs, baseline.runs])))
            for panel, title, part in super().copies(results, labeler)
        ]

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        baseline, [metric] = results.where(self.than), self.y
        others = replace(results, runs=results.runs.drop(baseline.runs.index))
        rise = 0.0
        for line in self.lines(others, labeler):
            x = np.sort(line.results.runs[self.x].unique())
            found = [change(line.results.where({self.x: value}), baseline, metric) for value in x]
            means, widths = np.array([[each.mean, each.half_width] for each in found]).T
            self.plot(axes, line, x, Estimate(means, widths, len(x)), "o")
            rise += np.nansum(means[x <= (x[0] + x[-1]) / 2])
        axes.locator_params("x", nbins=4)
        name = labeler.name(baseline.runs["arm"].iloc[0])
        level = quantity(metric, baseline.by_seed(metric).mean())
        # At the left, the label stands on the side of zero that the lines leave free.
        below = bool(rise > 0) and not self.label_at
        guides = [Guide(label=f"{name}: {level}", value=0, at=self.label_at, below=below)]
        y_label = self.y_label or f"change in {labeler.key(metric)}" + unit_of_change(metric)
        finished = replace(self, guides=[*self.guides, *guides], y_label=y_label)
        finished.finish(axes, labeler.key(self.x), labeler)

    def plot(self, axes: "Axes", line: Line, x: Any, found: Estimate, marker: str = "") -> None:
        """Draws the band whole, since a difference may be negative where the metric cannot."""
        scale = 100 if is_fraction(line.metric) else 1
        axes.plot(x, scale * found.mean, marker=marker, c=line.color, label=line.label or None)
        band = scale * found.low, scale * found.high
        axes.fill_between(x, *band, color=line.color, alpha=0.15, linewidth=0)


def unit_of_change(metric: str) -> str:
    return " (points)" if is_fraction(metric) else ""
