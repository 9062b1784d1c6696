"""Panels that draw one of a probe's arrays against another."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.analysis.statistics import estimate
from regexp.report.panels.base import Panel, first_has
from regexp.report.panels.lines import LinePanel
from regexp.report.style import INK, PALETTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Series(LinePanel):
    """Draws the mean of each array over the seeds. A metric among `y` becomes a dashed level."""

    kind: Literal["series"]
    x: str

    def fits(self, results: Results) -> bool:
        return first_has(results, self.x)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        for line in self.lines(results, labeler):
            x, y = line.results.stacked(self.x), line.results.stacked(line.metric)
            if x is None:
                continue
            if y is None:
                y = np.outer(line.results.by_seed(line.metric), np.ones(x.shape[1]))
                line = replace(line, dashes="--")
            self.plot(axes, line, x[0], estimate(y))
        axes.locator_params("x", nbins=5)
        self.finish(axes, labeler.key(self.x), labeler)


@dataclass(frozen=True, kw_only=True)
class Agreement(Panel):
    """Draws arrays of one run that should coincide, as marks that fit inside one another."""

    kind: Literal["agreement"]
    x: str
    y: list[str]
    y_label: str

    shows_one_run = True
    caption = "Marks: the first seed."

    def fits(self, results: Results) -> bool:
        return first_has(results, self.x, *self.y)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib import rcParams
        from matplotlib.ticker import MaxNLocator

        arrays = results.first_arrays()
        size = rcParams["lines.markersize"] * (1 if len(arrays[self.x]) < 15 else 0.7)
        for rank, name in enumerate(self.y):
            axes.plot(
                arrays[self.x],
                arrays[name],
                "oos"[rank % 3],
                color=PALETTE[rank - 1] if rank else INK,
                markersize=size * (0.8 + 1.1 * rank),
                markerfacecolor="none" if rank else None,
                label=labeler.key(name),
            )
        axes.axhline(0, color=INK, linewidth=0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.margins(0.08)
        axes.set(xlabel=labeler.key(self.x), ylabel=self.y_label)
