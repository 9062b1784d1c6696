"""The figures of `compare`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.evaluation import BASELINE, GUESS, Candidate, evaluation_of
from regexp.analysis.labels import Labeler
from regexp.analysis.metrics import METRICS
from regexp.analysis.results import Results
from regexp.analysis.verdicts import Verdicts
from regexp.report.panels.base import Panel, arm_colors
from regexp.report.panels.lines import readable_log_ticks
from regexp.report.style import GRAY, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS_WITHOUT_BANDS = 15


@dataclass(frozen=True, kw_only=True)
class Differences(Panel):
    """Each candidate's test metric, less the baseline's."""

    kind: Literal["differences"]
    metric: Literal["loss", "error"] | None = None
    """By default it is the metric of the search."""

    caption = (
        "The best on validation data is on top. Bars: 95% intervals over seeds and test rows. "
        "Shaded: differences too small to matter."
    )

    def fits(self, results: Results) -> bool:
        return results.manifest.search is not None and not results.done.empty

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        verdicts, colors = Verdicts(evaluation := evaluation_of(results)), arm_colors(results)
        key = self.metric or evaluation.metric
        scale, unit = (100, " (points)") if METRICS[key].in_percent else (1, "")
        for place, row in enumerate(_rows_on(axes, verdicts)):
            found = evaluation.estimate(row.name, key, than=BASELINE)
            mark, color = "o" if row.kind == "method" else "s", colors.get(row.name, INK)
            width = np.nan_to_num(scale * found.half_width)
            axes.errorbar(scale * found.mean, place, xerr=width, capsize=4, fmt=mark, c=color)
        axes.axvline(0, color=GRAY, linewidth=0.8, zorder=0)
        if key == evaluation.metric and np.isfinite(reach := scale * verdicts.tolerance):
            axes.axvspan(-reach, reach, color=GRAY, alpha=0.15, linewidth=0, zorder=0)
        axes.locator_params("x", nbins=5)
        better = "left" if METRICS[key].sign > 0 else "right"
        axes.set_xlabel(f"test {METRICS[key].label} minus that of none{unit}; {better} is better")


@dataclass(frozen=True, kw_only=True)
class Costs(Panel):
    """The time that each method's tuned network takes, as a multiple of the baseline's."""

    kind: Literal["costs"]

    caption = "Times are those of the tested runs, with their evaluation."

    def fits(self, results: Results) -> bool:
        return results.manifest.search is not None and BASELINE in set(results.done["arm"])

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        seconds, colors = results.done.groupby("arm")["seconds"].mean(), arm_colors(results)
        for place, row in enumerate(_rows_on(axes, Verdicts(evaluation_of(results)))):
            if row.name in seconds:
                axes.barh(place, seconds[row.name] / seconds[BASELINE], 0.6, color=colors[row.name])
        axes.axvline(1, color=GRAY, linewidth=0.8)
        axes.set_xlabel("time, as a multiple of that of none")


def _rows_on(axes: "Axes", verdicts: Verdicts) -> list[Candidate]:
    """Names the candidates along the vertical axis, and returns them from the top down."""
    # The constant guess is so far behind that it would squeeze the others together.
    others = [e for e in verdicts.evaluation.candidates if e.kind != "method" and e.name != GUESS]
    rows = [*verdicts.methods, *others]
    if others:
        axes.axhline(len(verdicts.methods) - 0.5, color=GRAY, linewidth=0.8, linestyle=":")
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    for place in range(1, len(rows), 2) if len(rows) > MAX_ROWS_WITHOUT_BANDS else ():
        axes.axhspan(place - 0.5, place + 0.5, color=GRAY, alpha=0.06, linewidth=0, zorder=0)
    return rows


@dataclass(frozen=True, kw_only=True)
class Trials(Panel):
    """One method's validation score against its strength."""

    kind: Literal["trials"]

    caption = "Each trial has one seed. Those that were stopped early are not drawn."

    def _method(self, results: Results) -> tuple[str, list[str]]:
        method = results.runs["arm"].iloc[0]
        return method, results.manifest.search.keys[method] if results.manifest.search else []

    def fits(self, results: Results) -> bool:
        return bool(self._method(results)[1])

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        (method, keys), evaluation = self._method(results), evaluation_of(results)
        metric, trials, key = METRICS[evaluation.metric], evaluation.trials(), keys[0]
        by_trial = trials[trials["arm"] == method].groupby(keys)[f"val_{evaluation.metric}"]
        scores = by_trial.mean(skipna=False).rename("score").dropna().reset_index()
        chosen, baseline = evaluation[method], evaluation[BASELINE]
        if scores.empty or not (chosen and chosen.settings and baseline):
            return
        color = arm_colors(results)[method]
        axes.plot(scores[key], scores["score"], "o", color=color, alpha=0.6, mew=0)
        best = chosen.settings[key], chosen.validation[evaluation.metric]
        axes.plot(*best, "*", color=INK, markersize=13, label="chosen")
        axes.axhline(
            baseline.validation[evaluation.metric],
            color=GRAY,
            linestyle="--",
            label="the best of none",
        )
        axes.set(xlabel=labeler.key(key), ylabel=f"validation {metric.label}", xscale="log")
        readable_log_ticks(axes.xaxis)
        # All panels get one range. Trials at a crushing strength would flatten the others.
        every = metric.sign * trials[f"val_{evaluation.metric}"]
        best_of_all, poor = (
            every.min(),
            max(every.quantile(0.8), metric.sign * baseline.validation[evaluation.metric]),
        )
        if spread := poor - best_of_all:
            ends = metric.sign * np.array([best_of_all - 0.1 * spread, poor + 0.3 * spread])
            axes.set_ylim(*sorted(ends))
