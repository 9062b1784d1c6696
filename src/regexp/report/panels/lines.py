"""What the panels with lines share: a line for each arm and swept value, and its band."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from regexp.analysis.labels import Labeler, is_fraction, number
from regexp.analysis.results import Results, as_cell
from regexp.analysis.statistics import Estimate
from regexp.report.panels.base import Copy, Panel, arm_colors, evenly
from regexp.report.panels.guides import Guide
from regexp.report.style import METHOD_COLORS, PALETTE, colors_for, metric_colors, metric_dashes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LINES = 8
CAPPED = ("_accuracy", "_share", "_rate", "_ece")


@dataclass(frozen=True)
class Line:
    results: Results
    metric: str
    label: str
    color: str
    dashes: str


@dataclass(frozen=True, kw_only=True)
class LinePanel(Panel):
    y: list[str]
    x_label: str = ""
    y_label: str = ""
    methods: list[str] = field(default_factory=list)
    """The method whose color each of `y` takes, if they stand for methods."""
    log_x: bool = False
    log_y: bool = False
    x_ticks: list[float] | None = None
    x_range: tuple[float | None, float | None] = (None, None)
    y_range: tuple[float | None, float | None] = (None, None)
    """In the metric's own unit, so that 0.3 is an error of 30%. An end that is null is fitted."""
    guides: list[Guide] = field(default_factory=list)
    bands: bool = True

    caption = "Bands and bars: 95% interval of the mean over seeds."

    def note(self, results: Results) -> str:
        return self.caption if self.bands and results.done["seed"].nunique() > 1 else ""

    def copies(self, results: Results, labeler: Labeler) -> list[Copy]:
        def with_guides(part: Results) -> "LinePanel":
            guides = [guide.measured(results, part, self.each, self.y[-1]) for guide in self.guides]
            return replace(self, guides=guides)

        return [
            (with_guides(part), title, part) for _, title, part in super().copies(results, labeler)
        ]

    def line_keys(self, results: Results) -> list[str]:
        return results.varying()

    def heading(self, values: dict[str, Any], results: Results, labeler: Labeler) -> str:
        heading, count = (
            super().heading(values, results, labeler),
            len(results.split(self.line_keys(results))),
        )
        return f"{heading} ({MAX_LINES} of {count} lines)".strip() if count > MAX_LINES else heading

    def lines(self, results: Results, labeler: Labeler) -> list[Line]:
        """List the lines. Color tells groups of runs apart, or else the metrics of one group."""
        keys = self.line_keys(results)
        parts = evenly(results.split(keys), MAX_LINES)
        by_name = arm_colors(results)
        by_metric = [colors_for(self.methods)[name] for name in self.methods]
        by_metric, dashes = by_metric or metric_colors(self.y), metric_dashes(self.y)
        # A swept value does not borrow the color that an arm has in the next panel.
        arms = {by_name[entry.arm] for entry in results.manifest.entries}
        by_place = sorted(PALETTE, key=lambda color: len(arms) > 1 and color in arms)
        swept = [values for values, _ in parts]
        colors = _method_colors(swept) or [by_place[place] for place in _places(swept, results)]
        lines = []
        for (values, part), own in zip(parts, colors, strict=True):
            color = by_name[part.runs["arm"].iloc[0]] if set(values) <= {"arm"} else own
            for rank, metric in enumerate(self.y):
                names = [
                    labeler.settings(values, keys),
                    labeler.key(metric) if len(self.y) > 1 else "",
                ]
                label = ", ".join(filter(None, names))
                if len(parts) == 1 and (len(self.y) > 1 or len(arms) == 1 or self.methods):
                    lines.append(Line(part, metric, label, by_metric[rank % len(by_metric)], "-"))
                else:
                    lines.append(Line(part, metric, label, color, dashes[rank]))
        return lines

    def plot(self, axes: "Axes", line: Line, x: Any, found: Estimate, marker: str = "") -> None:
        scale = 100 if is_fraction(line.metric) else 1
        look = {"color": line.color, "linestyle": line.dashes, "marker": marker}
        axes.plot(x, scale * found.mean, label=line.label or None, **look)  # type: ignore[arg-type]
        if self.bands and np.isfinite(found.half_width).any():
            low, high = possible_range(line.metric, found)
            if self.log_y and not np.all(low > 0):  # Such an axis has no place for zero.
                low = np.maximum(low, found.mean / 3)
            _band(axes, x, scale * found.mean, scale * low, scale * high, line.color)

    def finish(self, axes: "Axes", x_label: str, labeler: Labeler) -> None:
        axes.set_xlabel(self.x_label or x_label)
        axes.set_ylabel(self.y_label or _common_name(self.y, labeler))
        axes.grid(axis="y", alpha=0.25)
        if self.log_x:
            axes.set_xscale("log")
        if self.log_y:
            axes.set_yscale("log", nonpositive="mask")
        scale = 100 if is_fraction(self.y[0]) else 1
        for guide in self.guides:
            guide.draw(axes, scale)
        if self.x_range != (None, None):
            axes.set_xlim(*self.x_range)
        if self.y_range != (None, None):
            axes.set_ylim(*(end and scale * end for end in self.y_range))
        for axis, is_log in ((axes.xaxis, self.log_x), (axes.yaxis, self.log_y)):
            if is_log:
                readable_log_ticks(axis)
        if self.x_ticks:
            axes.set_xticks(self.x_ticks, [number(float(tick)) for tick in self.x_ticks])


def _band(axes: "Axes", x: Any, mean: Any, low: Any, high: Any, color: str) -> None:
    """Shade an interval behind all lines, and make room on the axis for its median width."""
    limits = axes.dataLim.frozen()
    axes.fill_between(x, low, high, color=color, alpha=0.12, linewidth=0, zorder=0.5)
    axes.dataLim.set_points(limits.get_points())
    for edge in (low, high):
        usual = np.nanmedian(np.abs(edge - mean))
        axes.update_datalim(np.c_[x, np.clip(edge, mean - usual, mean + usual)])


def possible_range(metric: str, found: Estimate) -> tuple[Any, Any]:
    """Cut the interval to what the metric can be: no loss is negative, and no share above 1."""
    is_capped = metric.endswith((*CAPPED, "_error")) and not np.any(found.mean > 1)
    low = found.low if np.any(found.mean < 0) or "gap" in metric else np.maximum(found.low, 0)
    return low, np.minimum(found.high, 1) if is_capped else found.high


def _method_colors(lines: list[dict[str, Any]]) -> list[str]:
    """Return the methods' colors if each line's one swept value names a method, or else nothing."""
    names = [name for values in lines if len(values) == 1 for name in values.values()]
    colors = [METHOD_COLORS[name] for name in names if name in METHOD_COLORS]
    return colors if len(set(colors)) == len(lines) else []


def _places(lines: list[dict[str, Any]], results: Results) -> list[int]:
    """Find each line's place among the experiment's values, so that panels agree on colors."""
    keys = {key for values in lines for key in values}
    everything: list[dict[str, Any]] = []
    for entry in results.manifest.entries:
        values = {
            k: as_cell(v) for k, v in ({"arm": entry.arm} | entry.settings).items() if k in keys
        }
        if values not in everything and len(everything) < len(PALETTE):
            everything.append(values)
    if all(values in everything for values in lines):
        return [everything.index(values) for values in lines]
    return list(range(len(lines)))


def _common_name(metrics: Sequence[str], labeler: Labeler) -> str:
    if len(metrics) == 1:
        return labeler.axis(metrics[0])
    endings = {metric.rpartition("_")[2] for metric in metrics}
    return (endings.pop() if len(endings) == 1 else "value") + " (%)" * is_fraction(metrics[0])


def readable_log_ticks(axis: Any) -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

    low, high = sorted(axis.get_view_interval())
    wide = 200 if axis.axis_name == "y" else 30  # Labels side by side need more room.
    steps = (1,) if high > wide * low else (1, 2, 5)
    is_narrow = high <= 8 * low
    axis.set_major_locator(
        MaxNLocator(5, steps=[1, 2, 5, 10]) if is_narrow else LogLocator(subs=steps, numticks=7)
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(float(value))))
    axis.set_minor_formatter(NullFormatter())


def scale_x(axes: "Axes", values: np.ndarray) -> None:
    """Make the x axis logarithmic if the values span decades, with room for zero at the left."""
    positive = values[values > 0]
    if len(positive) and positive.max() >= 16 * positive.min() and values.min() >= 0:
        if values.min() == 0:
            axes.set_xscale("symlog", linthresh=positive.min(), linscale=0.9)
        else:
            axes.set_xscale("log")
        axes.minorticks_off()
        decades = 10.0 ** np.arange(
            np.ceil(np.log10(positive.min())), np.log10(values.max()) + 1e-9
        )
        if len(values) > 5 and len(decades) > 1:
            values = np.array([*values[values == 0], *decades[:: -(-len(decades) // 6)]])
    elif len(values) > 7 or (np.diff(values) < np.ptp(values) / 7).any():
        axes.locator_params("x", nbins=5)
        return
    ticks = evenly(list(values), 7)
    axes.set_xticks(ticks, [number(float(value)) for value in ticks])
