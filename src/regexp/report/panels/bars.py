"""A panel of labeled bars, for comparing a few named settings."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import ConfigDict, with_config

from regexp.analysis.intervals import interval
from regexp.analysis.labels import Labeler, is_fraction, number, quantity
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate
from regexp.report.panels.base import Panel
from regexp.report.panels.changes import change, unit_of_change
from regexp.report.style import BLUE, INK, METHOD_COLORS, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Bar:
    label: str
    of: dict[str, Any] = field(default_factory=dict)
    """Selects among the panel's runs, as in a claim."""
    where: dict[str, Any] = field(default_factory=dict)
    """Narrows both `of` and the panel's `than`, so that each bar may have its own baseline."""
    metric: str = ""
    """By default, the panel's metric."""
    method: str = ""
    """The method whose color it takes. By default, a rise from `than` is red, and all else blue."""


@dataclass(frozen=True, kw_only=True)
class Bars(Panel):
    """Draws each bar's mean, or its difference from the runs `than`, with its 95% interval."""

    kind: Literal["bars"]
    bars: list[Bar]
    metric: str = ""
    than: dict[str, Any] | None = None
    x_label: str = ""

    def note(self, results: Results) -> str:
        return "Whiskers: 95% interval." if results.done["seed"].nunique() > 1 else ""

    def fits(self, results: Results) -> bool:
        return bool(self._measured(results))

    def _measured(self, results: Results) -> list[tuple[Bar, Estimate]]:
        """Leaves out a bar that has no runs, or whose runs differ in more than their seed."""
        measured = []
        for bar in self.bars:
            runs, metric = results.tuned(bar.where | bar.of), bar.metric or self.metric
            if runs.by_seed(metric).empty or runs.varying():
                continue
            baseline = results.tuned(bar.where | self.than) if self.than else None
            found = change(runs, baseline, metric) if baseline else interval(runs, metric)
            if found.count and "diverged" not in set(runs.runs["status"]):
                measured.append((bar, found))
        return measured

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        measured, metric = self._measured(results), self.metric or self.bars[0].metric
        scale = 100 if is_fraction(metric) else 1
        for place, (bar, found) in enumerate(measured):
            mean, reach = scale * found.mean, scale * np.nan_to_num(found.half_width)
            plain = VERMILION if self.than and mean > 0 else BLUE
            axes.barh(place, mean, 0.62, color=METHOD_COLORS.get(bar.method, plain))
            if reach:
                axes.errorbar(mean, place, xerr=reach, color=INK, elinewidth=1.2, capsize=3)
            side = -1 if mean < 0 else 1
            sign = "+" if self.than and round(mean, 1) else ""
            text = f"{mean:{sign}z.1f}" if scale > 1 else number(float(mean))
            axes.annotate(
                text.replace("-", "−"),
                (mean + side * reach, place),
                (5 * side, 0),
                textcoords="offset points",
                ha="right" if side < 0 else "left",
                va="center",
                size="small",
            )
        axes.axvline(0, color=INK, linewidth=1)
        axes.set_yticks(range(len(measured)), [bar.label for bar, _ in measured], size="medium")
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.invert_yaxis()
        # The margin leaves room for the numbers.
        axes.use_sticky_edges = not self.than
        axes.margins(x=0.2)
        axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
        axes.set_xlabel(self.x_label or self._axis_name(results, metric, labeler))

    def _axis_name(self, results: Results, metric: str, labeler: Labeler) -> str:
        if not self.than:
            return labeler.axis(metric)
        level = quantity(metric, results.tuned(self.than).by_seed(metric).mean())
        start = "" if any(bar.where for bar in self.bars) else f" from {level}"
        return f"change in {labeler.key(metric)}{start}{unit_of_change(metric)}"
