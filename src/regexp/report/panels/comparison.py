"""The figures of `compare`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.analysis.ranking import BASELINE, Ranking, trial_scores
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, arm_colours
from regexp.report.panels.lines import readable_log_ticks
from regexp.report.style import GREY, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Differences(Panel):
    kind: Literal["differences"]
    metric: Literal["loss", "error"]

    caption = "Best on validation data on top. Bars: 95% interval over seeds and test examples."

    def fits(self, results: Results) -> bool:
        return results.manifest.search is not None and not results.done.empty

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        table, colours = Ranking().table(results), arm_colours(results)
        scale, unit = (100, " (points)") if self.metric == "error" else (1, "")
        for place, row in enumerate(table.to_dict("records")):
            mean, high = (scale * row[f"{self.metric}_difference{end}"] for end in ("", "_high"))
            colour = colours.get(row["method"], GREY)
            axes.errorbar(
                mean, place, xerr=np.nan_to_num(high - mean), fmt="o", c=colour, capsize=4
            )
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.set_yticks(range(len(table)), table["method"])
        axes.set_ylim(len(table) - 0.5, -0.5)
        axes.locator_params("x", nbins=5)
        axes.set_xlabel(f"test {self.metric} − the baseline's{unit}")


@dataclass(frozen=True, kw_only=True)
class Trials(Panel):
    """One method's validation score against its strength."""

    kind: Literal["trials"]

    caption = "Line: the best at each strength of the first grid. Later trials may beat it."

    def source(self, results: Results) -> Results:
        return results.trials()

    def _method(self, results: Results) -> tuple[str, list[str]]:
        method = results.runs["arm"].iloc[0]
        return method, results.manifest.search.keys[method] if results.manifest.search else []

    def fits(self, results: Results) -> bool:
        return bool(self._method(results)[1])

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        assert results.manifest.search
        (method, (key, *_)), trials = self._method(results), results.trials()
        scores, colour = trial_scores(trials, method).dropna(), arm_colours(results)[method]
        if scores.empty:
            return
        axes.plot(scores[key], scores["score"], "o", color=GREY, alpha=0.35, mew=0, label="a trial")
        # Strengths on the first grid were each tried with several rates, so their best compare.
        repeats = scores[key].value_counts()
        on_grid = scores[scores[key].isin(repeats.index[repeats >= min(2, repeats.max())])]
        axes.plot(curve := on_grid.groupby(key)["score"].min(), color=colour)
        best = scores.iloc[int(scores["score"].argmin())]
        axes.plot(best[key], best["score"], "*", color=INK, markersize=13, label="chosen")
        baseline = trial_scores(trials, BASELINE)["score"].min()
        axes.axhline(baseline, color=GREY, linestyle="--", linewidth=1, label="the baseline's best")
        axes.set(xlabel=labeler.key(key), ylabel=labeler.key(results.manifest.search.metric))
        axes.set_xscale("log")
        readable_log_ticks(axes.xaxis)
        # Trials at a bad learning rate or a crushing strength would flatten the curve.
        low, high = min(best["score"], baseline), np.clip(curve.max(), 1.3 * baseline, 2 * baseline)
        if high > low:
            axes.set_ylim(low - 0.08 * (high - low), high + 0.08 * (high - low))
