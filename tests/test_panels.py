import numpy as np
import pytest
from matplotlib.figure import Figure
from test_report import results_of

from regexp.report.outline import outline_of
from regexp.report.style import GRAY, GREEN, SPLIT_COLORS, STYLES, metric_colors, metric_dashes

ARMS = {("a", 1): [1, 2, 3], ("a", 2): [2, 3, 4], ("b", 0): [5, 6, 10]}


def drawn(arms=ARMS, **keys):
    """The axes of a sweep of arm a over lam, and the panel's note."""
    block = {"kind": "sweep", "x": "lam", "y": ["test_loss"], "where": {"arm": "a"}} | keys
    outline = outline_of({"figures": {"f": {"panels": [block]}}})
    [(panel, _, part)] = outline.figures["f"].panels[0].copies(results_of(arms), outline.labeler)
    panel.draw(axes := Figure().add_subplot(), part, outline.labeler)
    return axes, panel.note(part)


def test_a_guide_stands_at_a_constant_or_at_the_mean_of_other_runs():
    guides = [
        {"label": "chance", "value": 9},
        {"label": "baseline", "where": {"arm": "b"}},
        {"label": "absent", "where": {"arm": "c"}},
    ]
    axes, _ = drawn(guides=guides)
    assert {text.get_text(): text.xy[1] for text in axes.texts} == {"chance": 9, "baseline": 7}
    assert axes.get_ylim()[1] > 9


def test_a_value_at_which_a_seed_diverged_is_marked_and_has_no_point():
    axes, _ = drawn(ARMS | {("a", 3): [1, None, 1], ("a", 4): [None] * 3})
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [2, 3, np.nan, np.nan])
    marks = {text.get_position()[0]: text.get_text() for text in axes.child_axes[0].texts}
    assert marks == {3: "1/3", 4: "✕"}


def test_one_seed_has_no_note_about_intervals():
    assert "95%" in drawn()[1]
    assert drawn({("a", 1): [1], ("a", 2): [2]})[1] == ""


def test_one_wide_interval_does_not_set_the_range_but_y_range_does():
    arms = ARMS | {("a", 3): [0, 0, 9]}
    assert drawn(arms)[0].get_ylim()[1] < 7
    assert drawn(arms, y_range=[1, 20])[0].get_ylim() == pytest.approx((1, 20))


def test_a_split_looks_the_same_whatever_stands_beside_it():
    for metrics in (["test_error", "crop_error"], ["train_loss", "val_loss", "test_loss"]):
        place = [name.startswith("test") for name in metrics].index(True)
        colors, dashes = metric_colors(metrics), metric_dashes(metrics)
        assert (colors[place], dashes[place]) == (SPLIT_COLORS["test"], "-")
        assert len(set(colors)) == len(set(dashes)) == len(metrics)


def test_the_note_under_a_figure_counts_only_the_runs_that_it_shows():
    panel = {"kind": "sweep", "x": "lam", "y": ["test_loss"], "where": {"arm": "a"}}
    outline = outline_of({"figures": {"f": {"panels": [panel, panel]}}})
    results = results_of(ARMS | {("a", 3): [1, None, 1], ("b", 1): [None] * 3})
    layout = outline.figures["f"].layout(results, outline.labeler, "")
    files = layout.render(STYLES["slides"], ["svg"]).files
    assert "1 of 9 runs diverged" in files["svg"].decode()


def test_a_swept_value_that_names_a_method_has_its_color():
    arms = {("a", "he"): [1, 2], ("a", "none"): [2, 3]}
    axes, _ = drawn(arms, x="arm")
    assert [line.get_color() for line in axes.lines if line.get_marker() == "o"] == [GREEN, GRAY]
