"""The boundaries of one seed's classifiers of two classes, and that of their ensemble."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import ndimage, special

from regexp.analysis.ensembles import scores
from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import OneRunPanel, first_has
from regexp.report.panels.boundary import fill_sides, finish_plane, zero_line
from regexp.report.style import GRAY, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ZOOM = 4
"""Probabilities jump between grid points, so the margins are interpolated before they are mixed."""


@dataclass(frozen=True, kw_only=True)
class EnsembleBoundary(OneRunPanel):
    kind: Literal["ensemble_boundary"]
    over: str
    """The key in which the members differ."""
    rule: Literal["average", "unanimous"] | None = None
    """With no rule, only the members are drawn."""

    def needs_a_copy_for(self, key: str) -> bool:
        return key != self.over

    def fits(self, results: Results) -> bool:
        if len(results.done) < len(results.runs):
            return False
        has_arrays = first_has(results, "margins", "test_probabilities")
        return has_arrays and len(results.first_arrays()["margins"]) == 1

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        members = results.where({"seed": "min"})
        grid = members.first_data()[0]["axes"]
        coarse, p = members.stacked("margins"), members.stacked("test_probabilities")
        assert coarse is not None
        assert p is not None
        margins = np.stack([ndimage.zoom(each[0].astype(float), ZOOM, order=1) for each in coarse])
        if self.rule is None:
            for margin in margins:
                fill_sides(axes, grid, margin, opacity=1 / len(margins))
                zero_line(axes, grid, margin, "a member's boundary", GRAY, width=0.5)
            errors = {"mean test": members.done["test_error"].mean()}
        else:
            is_mean = self.rule == "average"
            side = special.expit(margins).mean(0) - 0.5 if is_mean else margins.min(0)
            fill_sides(axes, grid, side)
            zero_line(axes, grid, side, "the ensemble's boundary", INK)
            errors = {"test": scores(p, members.first_arrays()["test_truth"])[self.rule][0]}
        finish_plane(axes, members, errors, has_ticks=False)
