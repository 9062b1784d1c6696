"""A panel that follows each seed from one metric to the next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

from regexp.analysis.labels import Labeler, is_fraction, number
from regexp.analysis.results import Results
from regexp.report.panels.lines import LinePanel
from regexp.report.style import VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Seeds(LinePanel):
    """Draws a thin line through each seed's values of `y`, and a thick one through their means."""

    kind: Literal["seeds"]

    shows_one_run = True
    caption = "Thin lines: single seeds. Thick line: their mean."

    def fits(self, results: Results) -> bool:
        return all(len(results.by_seed(metric)) for metric in self.y)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        is_percent = is_fraction(self.y[0])
        values = pd.concat(map(results.by_seed, self.y), axis=1) * (100 if is_percent else 1)
        places, means = range(len(self.y)), values.mean().to_numpy()
        axes.plot(places, values.T.to_numpy(), ".-", color="0.65", linewidth=1)
        axes.plot(places, means, "o-", color=VERMILION, linewidth=3.5, markersize=9)
        for place, mean in enumerate(means):
            axes.annotate(
                number(float(mean)) + "%" * is_percent,
                (place, mean),
                (12 if place else -12, 0),
                textcoords="offset points",
                ha="left" if place else "right",
                va="center",
                color=VERMILION,
                weight="bold",
            )
        axes.set_xticks(places, [labeler.key(metric) for metric in self.y], size="medium")
        axes.set_xlim(-0.5, len(self.y) - 0.5)
        self.finish(axes, "", labeler)
