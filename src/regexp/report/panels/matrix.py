"""A grid of numbers: a row for each metric, a column for each arm, a row's least marked."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Matrix(Panel):
    kind: Literal["matrix"]
    rows: list[str]
    x_label: str = ""
    y_label: str = ""

    caption = "Shaded: the least mean of its row."

    def fits(self, results: Results) -> bool:
        return all(len(results.by_seed(metric)) for metric in self.rows)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        parts = results.split(results.varying())
        means = np.array([[part.by_seed(row).mean() for _, part in parts] for row in self.rows])
        least = means == np.nanmin(means, axis=1, keepdims=True)
        axes.imshow(least, "Blues", vmin=0, vmax=3, aspect="auto")
        for (row, column), mean in np.ndenumerate(means):
            text = "" if np.isnan(mean) else number(float(mean), 3 if abs(mean) >= 1e-3 else 2)
            axes.text(column, row, text, ha="center", va="center", size="small")
        axes.set_xticks(range(len(parts)), [labeler.settings(values) for values, _ in parts])
        axes.set_yticks(range(len(self.rows)), [labeler.key(row) for row in self.rows])
        axes.tick_params(length=0)
        axes.set(xlabel=self.x_label, ylabel=self.y_label, frame_on=False)
