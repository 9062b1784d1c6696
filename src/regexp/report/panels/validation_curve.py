"""Cross-validation on one draw of the data: its curve, its choice, and the best in hindsight."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.analysis.selection import describe_shown, to_show
from regexp.report.panels.base import Panel
from regexp.report.panels.lines import scale_x
from regexp.report.style import SPLIT_COLORS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVES = {
    "train_loss": ("train", "training"),
    "cv_loss": ("val", "cross-validation"),
    "test_loss": ("test", "test"),
}
CHOICES = {"cv_loss": ("o", "picked"), "test_loss": ("D", "best in hindsight")}
HEADROOM = 2.5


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
        return self.x in shown.runs and all(len(shown.by_seed(metric)) for metric in CURVES)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib import rcParams

        runs, size = _one_seed(results).done.sort_values(self.x), rcParams["lines.markersize"]
        for metric, (split, name) in CURVES.items():
            axes.plot(runs[self.x], runs[metric], "o-", color=SPLIT_COLORS[split], label=name)
        for row, (metric, (marker, name)) in enumerate(CHOICES.items()):
            value, loss = runs.nsmallest(1, metric)[[self.x, metric]].iloc[0]
            color = SPLIT_COLORS[CURVES[metric][0]]
            axes.plot(value, loss, marker, c=color, ms=2.6 * size, mfc="none", mew=size / 2.5)
            text = f"{name}: {labeler.key(self.x)} = {number(float(value))}"
            axes.text(0.98, 0.1 - 0.075 * row, text, c=color, ha="right", transform=axes.transAxes)
        # One wild fold can make the loss huge, which would flatten the rest of the curves.
        top = HEADROOM * max(runs[metric].min() for metric in CHOICES)
        axes.set(xlabel=labeler.key(self.x), ylabel="loss", ylim=(0, top))
        axes.grid(axis="y", alpha=0.25)
        axes.locator_params("y", nbins=5)
        scale_x(axes, runs[self.x].to_numpy())


def _one_seed(results: Results) -> Results:
    shown = to_show(results)
    return shown.where({"seed": int(shown.runs["seed"].min())})
