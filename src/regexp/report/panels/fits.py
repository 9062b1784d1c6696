"""The functions that a regression on one variable has learned, beside the true one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from regexp.analysis.bias_variance import decompose, fits_by_seed
from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import OneRunPanel, Panel, arm_colors, first_has
from regexp.report.style import GRAY, INK, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FITS = 30


@dataclass(frozen=True, kw_only=True)
class Fit(OneRunPanel):
    """One run's function, over its training points."""

    kind: Literal["fit"]

    def fits(self, results: Results) -> bool:
        return first_has(results, "fitted_curve")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        data = results.first_data()[0]
        draw_true_function(axes, data)
        fit = results.first_arrays()["fitted_curve"]
        axes.plot(data["curve_inputs"], fit, c=VERMILION, label="the fit")
        axes.plot(data["points"], data["labels"], "o", c=GRAY, zorder=1, label="training points")
        reach = max(axes.get_ylim()[1], 1.05 * np.abs(data["labels"]).max())
        axes.set_ylim(-reach, reach)


@dataclass(frozen=True, kw_only=True)
class Fits(Panel):
    """Every seed's function, whose spread is the variance, and their mean, which has the bias."""

    kind: Literal["fits"]
    average_over: str = ""
    """A swept key. The fits of each seed are averaged over it, as those of an ensemble are."""

    caption = "Thin lines: a fit for each draw of the data."

    def needs_a_copy_for(self, key: str) -> bool:
        return key != self.average_over

    def fits(self, results: Results) -> bool:
        return results.done["seed"].nunique() > 1 and fits_by_seed(results) is not None

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        members, data = fits_by_seed(results), results.first_data()[0]
        assert members is not None
        fits, color = members.mean(1), arm_colors(results)[results.runs["arm"].iloc[0]]
        axes.plot(data["curve_inputs"], fits[:MAX_FITS].T, color=color, alpha=0.4, linewidth=1)
        axes.plot(data["curve_inputs"], fits.mean(0), color=INK, label="mean of the fits")
        draw_true_function(axes, data)
        bias, variance, _ = decompose(fits, data["true_curve"]).mean(0)
        # The unbiased estimate of a bias² near zero can fall just below it.
        summary = f"bias² {max(bias, 0):.3f}\nvariance {variance:.3f}"
        axes.text(0.04, 0.98, summary, transform=axes.transAxes, va="top")


def draw_true_function(axes: "Axes", data: dict[str, Any]) -> None:
    axes.plot(data["curve_inputs"], data["true_curve"], "--", color=INK, label="true function")
    reach = 2 * np.abs(data["true_curve"]).max()
    axes.set(xlabel="x", ylabel="y", ylim=(-reach, reach))
    axes.locator_params(nbins=4)
