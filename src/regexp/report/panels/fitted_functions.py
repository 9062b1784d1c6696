"""The functions that several runs have fitted to the same points."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, evenly, first_has
from regexp.report.panels.fits import draw_true_function
from regexp.report.style import GRAY, GREEN, INK, ORANGE, PURPLE, colors_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLORS = (ORANGE, GREEN, PURPLE, GRAY)


@dataclass(frozen=True, kw_only=True)
class FittedFunctions(Panel):
    """Draws the probe `fitted_curve` of up to four runs, over their training points."""

    kind: Literal["fitted_functions"]
    methods: list[str] = field(default_factory=list)
    """The method whose name and color each run takes, if the runs stand for methods."""

    caption = "Functions: the first seed."

    def needs_a_copy_for(self, key: str) -> bool:
        return key.startswith("dataset")

    def fits(self, results: Results) -> bool:
        return first_has(results, "fitted_curve")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib import rcParams

        data, shown = results.first_data()[0], results.where({"status": "done", "seed": "min"})
        parts = evenly(shown.split(shown.varying()), len(COLORS))
        looks = [
            (labeler.settings(values) or "the fit", color)
            for (values, _), color in zip(parts, COLORS, strict=False)
        ]
        if len(self.methods) == len(parts):
            looks = [(labeler.name(name), colors_for(self.methods)[name]) for name in self.methods]
        # Each curve is thinner than the one below it, so that all show where they coincide.
        widths = rcParams["lines.linewidth"] * (1 + 0.9 * np.arange(len(parts))[::-1])
        for (_, part), (label, color), width in zip(parts, looks, widths, strict=True):
            fit = part.first_arrays()["fitted_curve"]
            axes.plot(data["curve_inputs"], fit, color=color, linewidth=width, label=label)
        draw_true_function(axes, data)
        look = {"markeredgecolor": "white", "markersize": 2 * rcParams["lines.markersize"]}
        axes.plot(data["points"], data["labels"], "o", c=INK, label="training points", **look)
