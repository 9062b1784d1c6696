"""Panels that show how sure a network is, near its training data and away from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, first_has
from regexp.report.style import BLUE, INK, PALETTE, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_LABELED_PROBABILITY = 0.2
CLASS_COLORS = (*PALETTE, "#882255")
"""Each of ten classes keeps its color from one panel to the next."""


@dataclass(frozen=True, kw_only=True)
class ClassProbabilities(Panel):
    """Draws one run's class probabilities for an image as it turns, under the turned images."""

    kind: Literal["class_probabilities"]

    shows_one_run = True
    caption = "Class probabilities: one test image, and the first seed."

    def fits(self, results: Results) -> bool:
        return first_has(results, "degrees", "class_probability", "turned")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib.patheffects import withStroke

        arrays = results.first_arrays()
        degrees = arrays["degrees"]
        for label, p in enumerate(arrays["class_probability"]):
            if p.max() > MIN_LABELED_PROBABILITY:
                color = CLASS_COLORS[label % len(CLASS_COLORS)]
                axes.plot(degrees, p, color=color)
                peak = degrees[p.argmax()], p.max() + 0.025
                halo = [withStroke(linewidth=4, foreground="white")]
                axes.text(*peak, str(label), c=color, ha="center", weight="bold", path_effects=halo)
            else:
                axes.plot(degrees, p, color="0.8", linewidth=0.8, zorder=1)
        shown = arrays["turned"][::2].astype(float)
        half = degrees[1] - degrees[0]
        extent = (-half, degrees[-1] + half, 1.13, 1.33)
        axes.imshow(np.hstack(list(shown.mean(1))), "gray_r", extent=extent, aspect="auto")
        axes.set(xlim=extent[:2], ylim=(-0.02, 1.33), xticks=degrees[::2], yticks=[0, 0.5, 1])
        axes.set(xlabel="rotation (degrees)", ylabel="probability of each class")


@dataclass(frozen=True, kw_only=True)
class Band(Panel):
    """Draws a regression's mean prediction, with the spread of its samples."""

    kind: Literal["band"]
    truth: list[float] | None = None
    """The true function, as a polynomial's coefficients from the constant up."""

    shows_one_run = True
    caption = "Curves: the first seed. Shades: 1, 2 and 3 standard deviations over the masks."

    def fits(self, results: Results) -> bool:
        return first_has(results, "inputs", "prediction", "spread")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        arrays, data = results.first_arrays(), results.first_data()[0]
        x, mean, spread = arrays["inputs"], arrays["prediction"], arrays["spread"]
        for deviations in (1, 2, 3):
            reach = deviations * spread
            axes.fill_between(
                x, mean - reach, mean + reach, color=VERMILION, alpha=0.17, linewidth=0
            )
        if self.truth:
            true = np.polynomial.Polynomial(self.truth)(x)
            axes.plot(x, true, "--", color=INK, label="true function")
        axes.plot(x, mean, color=VERMILION, label="prediction")
        axes.plot(data["points"], data["labels"], "o", color=BLUE, label="training points")
        axes.set(xlabel="x", ylabel="y")
