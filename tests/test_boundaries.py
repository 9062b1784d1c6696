"""The figures and the page's sliders draw the boundary where the model has it."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from simulated import results_of

from regexp.analysis.labels import Labeler
from regexp.report.panels.boundary import Boundary
from regexp.report.sliders import Slider

STEPS, RADIUS = np.linspace(0, 1, 96), 0.3


def distance_from_circle(side):
    return np.hypot(*np.meshgrid(*[np.linspace(-0.5, 0.5, side)] * 2)) - RADIUS


def drawn(arrays):
    """Returns the points of the boundary in a figure, and in a slider."""
    errors = {"train_error": [0], "test_error": [0]}
    results = results_of(
        {("a", 1): errors, ("a", 2): errors}, arrays={"a10": arrays, "a20": arrays}
    )
    data = {"axes": np.stack([STEPS] * 2), "points": np.zeros((1, 2)), "labels": np.zeros(1)}
    results = replace(results, data=lambda _: (data, {"classes": ["0", "1"]}))
    axes = Figure().add_subplot()
    Boundary(kind="boundary").draw(axes, results, Labeler({}))
    frame = Slider(key="lam").sliders(results, Labeler({}))[0]["frames"][0]
    return np.concatenate(axes.collections[-1].allsegs[0]), np.concatenate(frame["boundary"])


@pytest.mark.parametrize("slope", [1e-3, 10, 1e4])
def test_figure_and_slider_draw_one_boundary_however_small_or_large_the_margins(slope):
    arrays = {
        "margins": np.clip(slope * distance_from_circle(96), -20, 20).astype(np.float16)[None],
        "regions": np.packbits(distance_from_circle(384) > 0, axis=1),
    }
    figure, slider = drawn(arrays)
    assert np.abs(np.hypot(*(figure - 0.5).T) - RADIUS).max() < 1.5e-3
    assert len(figure) == len(slider)
    assert KDTree(figure).query(slider)[0].max() < 1e-3
