"""Final metrics against a swept key, by arm, or beside one another."""

import textwrap
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from regexp.analysis.labels import Labeler, is_fraction
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate, estimate
from regexp.report.panels.base import Copy, arm_colours
from regexp.report.panels.lines import Line, LinePanel, possible_range, scale_x
from regexp.report.style import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Sweep(LinePanel):
    kind: Literal["sweep"]
    x: str = ""
    """By default the swept key with the most values. With none, the metrics stand side by side."""
    zero: dict[str, Any] | None = None
    """The runs that stand for x = 0, such as an arm without the method."""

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
        return Metrics(kind="metrics", y=self.y, where=self.where, each=self.each, title=self.title)

    def fits(self, results: Results) -> bool:
        done = results.done
        measured = [metric for metric in self.y if metric in done and done[metric].notna().any()]
        return self.x in done and bool(measured) and bool(done[self.x].notna().any())

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        column = results.runs[self.x].dropna()
        is_number = pd.api.types.is_numeric_dtype(column) and bool(np.isfinite(column).all())
        values = np.sort(column.unique()) if is_number else np.asarray(column.unique())
        lines = self.lines(results, labeler)
        by_arm = arm_colours(results)
        for index, line in enumerate(lines):
            found = _estimates(line, self.x, values)
            if np.isnan(found.mean).all():
                continue
            if is_number:
                own = np.isin(values, line.results.runs[self.x])  # lines may have other values
                part = Estimate(found.mean[own], found.half_width[own], found.count)
                self.plot(axes, line, values[own], part, "o" * (len(values) < 20))
                _mark_divergence(axes, line, self.x)
            else:
                coloured = self.x == "arm" and len(lines) == 1
                colours = [by_arm[value] if coloured else line.colour for value in values]
                _points(axes, line, (index + 0.5) / len(lines), found, colours)
        if is_number:
            scale_x(axes, values)
        else:
            _name_places(axes, [labeler.name(value) for value in values])
        self.finish(axes, "" if self.x == "arm" else labeler.key(self.x), labeler)


@dataclass(frozen=True, kw_only=True)
class Metrics(LinePanel):
    """Several metrics of the same runs, side by side."""

    kind: Literal["metrics"]

    def fits(self, results: Results) -> bool:
        return all(len(results.by_seed(metric)) for metric in self.y)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        lines = replace(self, y=self.y[:1]).lines(results, labeler)
        for index, line in enumerate(lines):
            colour = line.colour if len(lines) > 1 else INK
            found = _together([estimate(line.results.by_seed(metric)) for metric in self.y])
            _points(axes, line, (index + 0.5) / len(lines), found, [colour] * len(self.y))
        _name_places(axes, [labeler.key(metric) for metric in self.y])
        self.finish(axes, "", labeler)


def _estimates(line: Line, key: str, values: np.ndarray) -> Estimate:
    done = line.results.done
    if line.metric not in done:
        return _together([estimate([])] * len(values))
    by_seed = done.groupby([key, "seed"])[line.metric].mean().dropna()
    groups = {value: part.to_numpy() for value, part in by_seed.groupby(level=0)}
    return _together([estimate(groups.get(value, [])) for value in values])


def _mark_divergence(axes: "Axes", line: Line, key: str) -> None:
    runs = line.results.runs
    if len(values := runs[key][runs["status"] == "diverged"].unique()):
        at_top = axes.get_xaxis_transform()
        axes.plot(
            values,
            [0.97] * len(values),
            "X",
            c=line.colour,
            ms=9,
            transform=at_top,
            label="diverged",
        )


def _together(estimates: list[Estimate]) -> Estimate:
    means, widths = np.array([[each.mean, each.half_width] for each in estimates]).T
    return Estimate(means, widths, len(estimates))


def _points(axes: "Axes", line: Line, offset: float, found: Estimate, colours: list[str]) -> None:
    """`offset`, from 0 to 1, keeps the points of different lines apart."""
    scale = 100 if is_fraction(line.metric) else 1
    reach = np.nan_to_num(scale * np.abs(possible_range(line.metric, found) - found.mean))
    for place, colour in enumerate(colours):
        axes.errorbar(
            place + (offset - 0.5) / 2,
            scale * found.mean[place],
            reach[:, [place]],
            fmt="o" if line.dashes == "-" else "s",
            capsize=4 if reach[:, place].any() else 0,
            color=colour,
            label=line.label if line.label and not place else None,
        )


def _name_places(axes: "Axes", names: list[str]) -> None:
    width = 38 // len(names)
    if max(len(word) for name in names for word in ["", *name.split()]) > width:
        axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(len(names)), [textwrap.fill(name, width) for name in names])
    axes.set_xlim(-0.5, len(names) - 0.5)
