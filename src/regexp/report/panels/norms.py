"""What a network's norms and margins say about it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from regexp.analysis.intervals import interval
from regexp.analysis.labels import Labeler, is_fraction
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, arm_colors, evenly, first_has
from regexp.report.panels.lines import readable_log_ticks, scale_x
from regexp.report.style import GRAY, INK, PURPLE, SKY, SPLIT_COLORS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "osD"


@dataclass(frozen=True, kw_only=True)
class Bound(Panel):
    """The bound on the test error and the test error itself, both in percent, against a key."""

    kind: Literal["bound"]
    x: str

    caption = "Marks: means over seeds, with 95% intervals."

    def fits(self, results: Results) -> bool:
        return self.x in results.varying() and len(results.by_seed("bound")) > 0

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib.patches import Rectangle
        from matplotlib.ticker import FuncFormatter

        parts = evenly(results.split(results.varying(but=(self.x,))), 3)
        shades = (SKY, INK, PURPLE) if len(parts) > 1 else (INK,)
        for metric in ("bound", "test_error"):
            for rank, (values, part) in enumerate(parts):
                cells = sorted(part.split([self.x]), key=lambda cell: cell[0][self.x])
                x = [at[self.x] for at, _ in cells]
                found = [interval(cell, metric) for _, cell in cells]
                mean, reach = 100 * np.array([[each.mean, each.half_width] for each in found]).T
                color = shades[rank] if metric == "bound" else SPLIT_COLORS["test"]
                name = labeler.key(metric)
                if metric == "bound" and values:
                    name = f"{name}, {labeler.settings(values)}"
                axes.plot(x, mean, marker=MARKERS[rank], color=color, label=name)
                axes.vlines(x, np.maximum(mean - reach, mean / 3), mean + reach, color=color)
        scale_x(axes, np.sort(results.runs[self.x].unique()))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axes.set(yscale="log", xlabel=labeler.key(self.x), ylabel="error")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}%"))
        axes.minorticks_off()
        # The shading is added as a plain artist, so that it does not stretch the axis.
        axes.update_datalim([(x[0], 200)])
        shading = Rectangle((0, 100), 1, 1e30, color="0.94", zorder=0)
        shading.set_transform(axes.get_yaxis_transform())
        axes.add_artist(shading)
        where: dict[str, Any] = {
            "xycoords": axes.get_yaxis_transform(),
            "textcoords": "offset points",
        }
        axes.annotate(
            "above 100%: says nothing", (0.02, 100), (0, 4), c=GRAY, size="small", **where
        )


@dataclass(frozen=True, kw_only=True)
class UnitNorms(Panel):
    """The length of each hidden unit's incoming weights, from the longest down."""

    kind: Literal["unit_norms"]

    caption = "Bars: the first seed."

    def fits(self, results: Results) -> bool:
        return first_has(results, "unit_norms")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        shown = results.where({"status": "done", "seed": "min"})
        parts, colors = shown.groups(), arm_colors(results)
        for rank, (values, part) in enumerate(parts):
            norms, width = part.first_arrays()["unit_norms"], 0.84 / len(parts)
            places = np.arange(len(norms)) + 0.58 + (rank + 0.5) * width
            color = colors[part.runs["arm"].iloc[0]]
            axes.bar(places, norms, width, color=color)
            axes.plot([], [], color=color, linewidth=8, label=labeler.settings(values) or None)
        axes.set(
            xlabel="hidden unit, from the longest down", ylabel="length of its incoming weights"
        )


@dataclass(frozen=True, kw_only=True)
class WeightHistogram(Panel):
    """The histogram that the probe `weights` keeps, on a logarithmic scale."""

    kind: Literal["weight_histogram"]

    shows_one_run = True
    caption = "Bars: means over seeds."

    def fits(self, results: Results) -> bool:
        return first_has(results, "weight_bins", "weight_share")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        bins, shares = results.first_arrays()["weight_bins"], results.stacked("weight_share")
        assert shares is not None
        color = arm_colors(results)[results.runs["arm"].iloc[0]]
        axes.fill_between(bins, 100 * shares.mean(0), step="mid", color=color, linewidth=0)
        axes.set(yscale="log", ylim=(0.05, 100), xlabel="weight", ylabel="share of weights (%)")
        readable_log_ticks(axes.yaxis)
        axes.locator_params("x", nbins=4)


@dataclass(frozen=True, kw_only=True)
class Scatter(Panel):
    """One metric against another, with a mark for each run. Gray lines join the runs of a seed."""

    kind: Literal["scatter"]
    x: str
    y: str

    caption = "A line joins runs on the same data."

    def fits(self, results: Results) -> bool:
        return all(len(results.by_seed(metric)) for metric in (self.x, self.y))

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        def points(part: Results) -> list[np.ndarray]:
            runs = part.done.sort_values(self.x)
            return [runs[m].to_numpy() * (100 if is_fraction(m) else 1) for m in (self.x, self.y)]

        for _, part in results.split(["seed"]):
            axes.plot(*points(part), color="0.8", linewidth=0.8)
        colors = arm_colors(results)
        for values, part in results.split(["arm"]):
            axes.plot(
                *points(part), "o", color=colors[values["arm"]], label=labeler.settings(values)
            )
        axes.set(xlabel=labeler.axis(self.x), ylabel=labeler.axis(self.y))
        axes.grid(axis="y", alpha=0.25)
