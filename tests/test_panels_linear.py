"""The panels of the linear experiments draw true geometry, checked on the shipped results."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from regexp.report.outline import outline_of
from regexp.report.reference import load_reference
from regexp.report.style import METHOD_COLORS
from regexp.store.reference import shipped_folder


def drawn(experiment, figure, place=0, **changes):
    """Returns the axes and the runs of each copy of one of a figure's panels."""
    results = load_reference(shipped_folder() / f"{experiment}-quick")
    outline, copies = outline_of(results.manifest.report), []
    panel = replace(outline.figures[figure].panels[place], **changes)
    for copy, _, part in panel.copies(results, outline.labeler):
        copy.draw(axes := Figure().add_subplot(), part, outline.labeler)
        copies.append((axes, part))
    return copies


def lines_of(axes):
    return {line.get_label(): line for line in axes.lines}


@pytest.mark.parametrize(("place", "p"), [(0, 2), (1, 1)])
def test_the_ball_touches_the_contour_without_crossing_it(place, p):
    [(axes, _)] = drawn("penalty_geometry", "geometry", place)
    radius = np.linalg.norm(axes.patches[0].get_xy(), p, axis=1)
    contour = axes.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(radius, radius[0])
    assert np.linalg.norm(contour, p, axis=1).min() == pytest.approx(radius[0], rel=0.01)


def test_the_arrows_are_the_hessians_eigenvectors_and_carry_their_curvatures():
    [(axes, part)] = drawn("penalty_geometry", "geometry")
    x = part.first_data()[0]["points"]
    arrows, labels = axes.texts[::2], axes.texts[1::2]
    assert len(arrows) == 2
    for arrow, label in zip(arrows, labels, strict=True):
        vector, s = np.subtract(arrow.xy, arrow.xyann), float(label.get_text().split()[-1])
        np.testing.assert_allclose(x.T @ x @ vector / len(x), s * vector, atol=0.005)


def test_the_dual_ball_just_fits_in_the_margin_and_the_three_separators_differ():
    angles = []
    for axes, part in drawn("max_margin", "max_margin"):
        w, lines = part.first_arrays()["best_separator"], lines_of(axes)
        margin = np.abs(part.first_data()[0]["points"] @ w).min()
        np.testing.assert_allclose(np.abs(axes.patches[0].get_xy() @ w), margin)
        assert (lines["ball of the dual norm"].get_xydata() @ w).max() == pytest.approx(
            margin, rel=1e-3
        )
        angles.append(np.degrees(np.arctan2(w[1], w[0])))
    assert np.diff(angles).min() > 10


def test_the_bound_and_the_test_error_are_both_in_percent():
    [(axes, part)] = drawn("norm_bound", "norm_bound")
    means = part.done.groupby("dataset.train_size")[["bound", "test_error"]].mean()
    np.testing.assert_allclose(lines_of(axes)["bound"].get_ydata(), 100 * means["bound"])
    np.testing.assert_allclose(lines_of(axes)["test error"].get_ydata(), 100 * means["test_error"])


def test_strengths_names_a_line_by_its_penalty_unless_two_arms_share_one():
    [(axes, _)] = drawn("penalty_geometry", "sparsity", 1)
    colors = {label: line.get_color() for label, line in lines_of(axes).items()}
    assert colors == {"L1": METHOD_COLORS["l1"], "L2": METHOD_COLORS["l2"]}
    [(axes, _)] = drawn("penalty_geometry", "sparsity", 1, where={"arm": ["sparse_l2", "dense_l2"]})
    assert set(lines_of(axes)) == {"3 features matter, L2", "all features matter, L2"}


def test_every_fitted_function_passes_through_the_training_points():
    for axes, part in drawn("small_decay", "small_decay"):
        data = part.first_data()[0]
        fits = [line for label, line in lines_of(axes).items() if label.startswith("initial")]
        assert len(fits) == 3
        for fit in fits:
            at_points = np.interp(data["points"][:, 0], *fit.get_data())
            np.testing.assert_allclose(at_points, data["labels"].ravel(), atol=0.05)
