"""Final metrics against a swept key, by arm, or beside one another."""

import re
import textwrap
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from regexp.analysis.intervals import interval
from regexp.analysis.labels import Labeler, is_fraction
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate, estimate
from regexp.report.panels.base import Copy, arm_colors
from regexp.report.panels.lines import Line, LinePanel, possible_range, scale_x
from regexp.report.style import INK, SPLIT_COLORS, split_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Sweep(LinePanel):
    kind: Literal["sweep"]
    x: str = ""
    """By default the swept key with the most values. With none, the metrics stand side by side."""
    zero: dict[str, Any] | None = None
    """The runs that stand for x = 0, such as an arm without the method."""
    geometric: bool = False
    """Draw the geometric mean over seeds, for a positive metric that has a long tail."""

    def note(self, results: Results) -> str:
        note = super().note(results)
        return note.replace("the mean", "the geometric mean") if self.geometric else note

    def line_keys(self, results: Results) -> list[str]:
        return results.varying(but=(self.x,))

    def copies(self, results: Results, labeler: Labeler) -> list[Copy]:
        if not self.x:
            return self._for_any_sweep(results.where(self.where)).copies(results, labeler)
        copies = super().copies(results, labeler)
        if self.zero is None:
            return copies
        at_zero = results.where(self.zero).runs

        def with_zero(part: Results) -> Results:
            added = at_zero.assign(**{"arm": part.runs["arm"].iloc[0], self.x: 0.0})
            return replace(part, runs=pd.concat([added, part.runs], ignore_index=True))

        return [(panel, title, with_zero(part)) for panel, title, part in copies]

    def _for_any_sweep(self, results: Results) -> LinePanel:
        if keys := results.varying(but=tuple(self.each)):
            return replace(self, x=max(keys, key=lambda key: results.runs[key].nunique()))
        shared = {each.name: getattr(self, each.name) for each in fields(LinePanel)}
        return Metrics(kind="metrics", **shared)

    def fits(self, results: Results) -> bool:
        done = results.done
        measured = [metric for metric in self.y if metric in done and done[metric].notna().any()]
        return self.x in done and bool(measured) and bool(done[self.x].notna().any())

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        column = results.runs[self.x].dropna()
        is_number = pd.api.types.is_numeric_dtype(column) and bool(np.isfinite(column).all())
        values = np.sort(column.unique()) if is_number else np.asarray(column.unique())
        lines = self.lines(results, labeler)
        by_arm = arm_colors(results)
        for index, line in enumerate(lines):
            found = _estimates(line, self.x, values, self.geometric)
            if np.isnan(found.mean).all() and "diverged" not in set(line.results.runs["status"]):
                continue
            if is_number:
                own = np.isin(values, line.results.runs[self.x])  # Lines may differ in values.
                part = replace(found, mean=found.mean[own], half_width=found.half_width[own])
                self.plot(axes, line, values[own], part, "o" * (len(values) < 20))
            else:
                colored = self.x == "arm" and len(lines) == 1
                colors = [by_arm[value] if colored else line.color for value in values]
                _points(axes, line, (index + 0.5) / len(lines), found, colors)
        if is_number:
            scale_x(axes, values)
        else:
            _name_places(axes, [labeler.name(value) for value in values])
        self.finish(axes, "" if self.x == "arm" else labeler.key(self.x), labeler)
        places = values if is_number else np.arange(len(values))
        _mark_divergence(axes, lines, self.x, dict(zip(values, places, strict=True)))


@dataclass(frozen=True, kw_only=True)
class Metrics(LinePanel):
    """Several metrics of the same runs, side by side."""

    kind: Literal["metrics"]

    def fits(self, results: Results) -> bool:
        return all(len(results.by_seed(metric)) for metric in self.y)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        lines = replace(self, y=self.y[:1]).lines(results, labeler)
        for index, line in enumerate(lines):
            colors = [
                line.color if len(lines) > 1 else SPLIT_COLORS.get(split_of(metric), INK)
                for metric in self.y
            ]
            found = _together([interval(line.results, metric) for metric in self.y])
            _points(axes, line, (index + 0.5) / len(lines), found, colors)
        _name_places(axes, [labeler.key(metric) for metric in self.y])
        self.finish(axes, "", labeler)


class _GeometricMean(Estimate):
    """An estimate whose half width is that of its logarithm."""

    @property
    def low(self) -> Any:
        return self.mean * np.exp(-self.half_width)

    @property
    def high(self) -> Any:
        return self.mean * np.exp(self.half_width)


def _estimates(line: Line, key: str, values: np.ndarray, is_geometric: bool) -> Estimate:
    """Estimate the line's metric at each value, except where a seed diverged."""
    found = {
        value[key]: estimate(np.log(part.by_seed(line.metric)))
        if is_geometric
        else interval(part, line.metric)
        for value, part in line.results.split([key])
        # The mean of the other seeds would flatter a value at which one diverged.
        if value and "diverged" not in set(part.runs["status"])
    }
    each = _together([found.get(value, estimate([])) for value in values])
    return _GeometricMean(np.exp(each.mean), each.half_width, each.count) if is_geometric else each


def _mark_divergence(axes: "Axes", lines: list[Line], key: str, places: dict[Any, float]) -> None:
    """Mark diverged runs in a strip above the plot, where they cannot be read as values."""
    shares = [
        (line, (runs["status"] == "diverged").groupby(runs[key]).agg(["sum", "size"]))
        for line in {id(line.results): line for line in lines}.values()
        if ((runs := line.results.runs)["status"] == "diverged").any()
    ]
    if not shares:
        return
    strip = axes.inset_axes((0, 1.02, 1, 0.075 * len(shares)), sharex=axes, facecolor="0.94")
    for row, (line, counts) in enumerate(shares):
        color = line.color if len({id(each.results) for each in lines}) > 1 else INK
        for value, diverged, size in counts[counts["sum"] > 0].itertuples():
            mark = "✕" if diverged == size else f"{diverged}/{size}"
            look = {"ha": "center", "va": "center_baseline", "size": "small", "weight": "bold"}
            strip.text(places[value], row, mark, c=color, **look)  # type: ignore[arg-type]
    strip.set_ylim(-0.5, len(shares) - 0.5)
    strip.set_yticks([(len(shares) - 1) / 2], ["diverged"], size="small")
    strip.tick_params(which="both", length=0, labelbottom=False)
    strip.spines[:].set_visible(False)


def _together(estimates: list[Estimate]) -> Estimate:
    means, widths = np.array([[each.mean, each.half_width] for each in estimates]).T
    return Estimate(means, widths, len(estimates))


def _points(axes: "Axes", line: Line, offset: float, found: Estimate, colors: list[str]) -> None:
    """Draw means with error bars. `offset`, from 0 to 1, keeps different lines' points apart."""
    scale = 100 if is_fraction(line.metric) else 1
    reach = np.nan_to_num(scale * np.abs(possible_range(line.metric, found) - found.mean))
    for place, color in enumerate(colors):
        axes.errorbar(
            place + (offset - 0.5) / 2,
            scale * found.mean[place],
            reach[:, [place]],
            fmt="o" if line.dashes == "-" else "s",
            capsize=4 if reach[:, place].any() else 0,
            color=color,
            label=line.label if line.label and not place else None,
        )


def _name_places(axes: "Axes", names: list[str]) -> None:
    width = 38 // len(names)
    if max(len(word) for name in names for word in re.split(r"[ -]", name)) > width:
        axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(len(names)), [textwrap.fill(name, width) for name in names])
    axes.set_xlim(-0.5, len(names) - 0.5)
