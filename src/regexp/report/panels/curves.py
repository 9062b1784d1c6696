"""Metrics against the epoch."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results, with_derived
from regexp.analysis.statistics import estimate
from regexp.report.panels.guides import Guide
from regexp.report.panels.lines import Line, LinePanel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Curves(LinePanel):
    kind: Literal["curves"]
    mark_best_of: str | None = None
    """An arm with early stopping, whose median best epoch is marked."""
    settings: list[str] = field(default_factory=list)
    """Keys that arms set, such as their rates. The legend gives their values."""

    def lines(self, results: Results, labeler: Labeler) -> list[Line]:
        lines = []
        for line in super().lines(results, labeler):
            runs, named = line.results.runs, self.line_keys(results)
            keys = [key for key in self.settings if key in runs and key not in named]
            values = {key: runs[key].iloc[0] for key in keys if runs[key].nunique() == 1}
            label = ", ".join(filter(None, [line.label, labeler.settings(values)]))
            lines.append(replace(line, label=label))
        return lines

    def fits(self, results: Results) -> bool:
        curves = with_derived(replace(results, runs=results.done[:1]).curves())
        return any(metric in curves and curves[metric].notna().any() for metric in self.y)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        for line in self.lines(results, labeler):
            curves = with_derived(line.results.where({"status": "done"}).curves())
            statuses = line.results.runs["status"]
            if diverged := int((statuses == "diverged").sum()):
                count = f"{diverged} of {len(statuses)} diverged"
                line = replace(line, label=f"{line.label} ({count})" if line.label else count)
                if line.results.done.empty:
                    axes.plot([], [], "X", color=line.color, label=line.label)
            if line.metric not in curves or curves[line.metric].isna().all():
                continue
            # A mean over only the seeds that ran longest would mislead, so those epochs go.
            by_seed = curves.pivot_table(line.metric, "seed", "epoch").dropna(axis=1)
            self.plot(axes, line, by_seed.columns, estimate(by_seed), "o" * (by_seed.shape[1] < 4))
        epochs = [
            epoch
            for entry in results.manifest.entries
            if entry.arm == self.mark_best_of and entry.id in results.records
            if (epoch := results.records[entry.id].metrics.get("best_epoch"))
        ]
        if epochs:
            median = sorted(epochs)[len(epochs) // 2]
            label = f"best epoch\n(median {median:.0f})"
            Guide(label=label, x=median, at=0.03, below=True).draw(axes, 1)
        self.finish(axes, "epoch", labeler)
