"""Cross-validation on one draw of the data: its curve, its choice, and the best in hindsight."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.analysis.selection import describe_shown, to_show
from regexp.report.panels.base import Panel, first_has
from regexp.report.panels.lines import readable_log_ticks, scale_x
from regexp.report.style import SPLIT_COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVES = {
    "train_loss": ("train", "training"),
    "cv_loss": ("val", "cross-validation"),
    "test_loss": ("test", "test"),
}


@dataclass(frozen=True, kw_only=True)
class ValidationCurve(Panel):
    kind: Literal["validation_curve"]
    x: str

    def note(self, results: Results) -> str:
        return f"Curves: {describe_shown(_one_seed(results))}."

    def needs_a_copy_for(self, key: str) -> bool:
        return key != self.x

    def fits(self, results: Results) -> bool:
        shown = _one_seed(results)
        is_measured = first_has(shown, "fold_loss") and shown.done["cv_loss"].notna().any()
        return self.x in shown.runs and bool(is_measured)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib import rcParams

        shown = _one_seed(results)
        runs = shown.done.sort_values(self.x)
        for metric, (split, name) in CURVES.items():
            axes.plot(runs[self.x], runs[metric], "o-", color=SPLIT_COLOURS[split], label=name)
        marks = (("cv_loss", "o", "picked", -1), ("test_loss", "D", "best in hindsight", 1))
        for metric, marker, name, side in marks:
            best, size = runs.nsmallest(1, metric).iloc[0], rcParams["lines.markersize"]
            place, colour = (best[self.x], best[metric]), SPLIT_COLOURS[CURVES[metric][0]]
            axes.plot(*place, marker, c=colour, ms=2.6 * size, mfc="none", mew=size / 2.5)
            text = f"{name}: {labeler.key(self.x)} = {number(float(place[0]))}"
            axes.text(
                0.5,
                0.88 - 0.04 * side,
                text,
                c=colour,
                ha="center",
                weight="bold",
                transform=axes.transAxes,
            )
        losses = runs[list(CURVES)].to_numpy(float)
        axes.set(xlabel=labeler.key(self.x), ylabel="loss", yscale="log")
        axes.set_ylim(np.nanmin(losses) / 1.2, np.nanmax(losses) * 3)
        axes.grid(axis="y", alpha=0.25)
        scale_x(axes, runs[self.x].to_numpy())
        readable_log_ticks(axes.yaxis)


def _one_seed(results: Results) -> Results:
    shown = to_show(results)
    return shown.where({"seed": int(shown.runs["seed"].min())})
