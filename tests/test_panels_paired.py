"""The panels that pair runs by their seed: `changes`, `bars` and `seeds`."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from simulated import SHARED, judged, results_of

from regexp.report.outline import outline_of
from regexp.report.panels.changes import change

ARMS = {("a", 1): [9, 18, 27], ("a", 2): [11, 22, 33], "b": [10, 20, 30]}


def drawn(block, arms=ARMS):
    outline = outline_of({"figures": {"f": {"panels": [block]}}})
    [(panel, _, part)] = outline.figures["f"].panels[0].copies(results_of(arms), outline.labeler)
    panel.draw(axes := Figure().add_subplot(), part, outline.labeler)
    return axes


def test_a_change_has_the_interval_of_the_claim_about_it():
    blocks = np.random.default_rng(0).normal(size=(2, 4, 5)) + np.outer([1, 0], range(5))[:, None]
    results = results_of({"a": blocks[0], "b": blocks[1]}, SHARED)
    claim = {"claim": "c", "kind": "more", "metric": "test_loss"}
    [finding] = judged({"claims": [claim | {"of": {"arm": "a"}, "than": {"arm": "b"}}]}, results)
    found = change(results.where({"arm": "a"}), results.where({"arm": "b"}), "test_loss")
    assert (found.low, found.high) == pytest.approx((finding.low, finding.high))


def test_changes_are_drawn_against_the_swept_key():
    block = {"kind": "changes", "x": "lam", "y": ["test_loss"], "where": {"arm": "a"}}
    axes = drawn(block | {"than": {"arm": "b"}})
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[1, -2], [2, 2]])
    assert [text.get_text() for text in axes.texts] == ["b: 20"]


@pytest.mark.parametrize(("than", "widths"), [(None, [18, 22]), ({"arm": "b"}, [-2, 2])])
def test_a_bar_is_a_mean_or_a_change_and_a_diverged_one_is_left_out(than, widths):
    bars = [{"label": str(lam), "of": {"arm": "a", "lam": lam}} for lam in (1, 2, 3)]
    block = {"kind": "bars", "metric": "test_loss", "bars": bars, "than": than}
    axes = drawn(block, ARMS | {("a", 3): [1, None, 1]})
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(widths)


def test_each_seed_has_a_line_from_one_metric_to_the_next():
    arms = {"a": {"test_loss": [1, 3], "val_loss": [2, 6]}}
    axes = drawn({"kind": "seeds", "y": ["test_loss", "val_loss"]}, arms)
    assert [list(line.get_ydata()) for line in axes.lines] == [[1, 2], [3, 6], [2, 4]]


def test_changes_of_an_error_are_written_in_points_beside_the_baselines_level():
    errors = {"a": [0.0999, 0.1999], "c": [0.12, 0.22], "b": [0.1, 0.2]}
    bars = [{"label": arm, "of": {"arm": arm}} for arm in "ac"]
    block = {"kind": "bars", "metric": "test_error", "bars": bars, "than": {"arm": "b"}}
    axes = drawn(block, {arm: {"test_error": values} for arm, values in errors.items()})
    assert [text.get_text() for text in axes.texts] == ["0.0", "+2.0"]
    assert axes.get_xlabel() == "change in test error from 15.0% (points)"


def test_each_bar_may_have_its_own_baseline():
    arms = {("a", 1): [9, 19], ("a", 2): [1, 2], ("b", 1): [10, 20], ("b", 2): [4, 5]}
    bars = [{"label": str(lam), "of": {"arm": "a"}, "where": {"lam": lam}} for lam in (1, 2)]
    axes = drawn({"kind": "bars", "metric": "test_loss", "bars": bars, "than": {"arm": "b"}}, arms)
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([-1, -3])
    assert axes.get_xlabel() == "change in test loss"
