"""Each kind of `derive` against an independent calculation."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from simulated import results_of

from regexp.analysis.bias_variance import decompose
from regexp.analysis.selection import describe_shown, to_show
from regexp.analysis.statistics import estimate
from regexp.report.outline import outline_of

X = np.linspace(-1, 1, 9)
TRUTH = np.sin(np.pi * X)
LINE = np.c_[X, np.ones(len(X))]
HAT = LINE @ np.linalg.pinv(LINE)
"""The matrix that turns targets into the values of their least-squares line."""
NOISE = 0.5
BIAS, VARIANCE = np.mean((HAT @ TRUTH - TRUTH) ** 2), NOISE**2 * 2 / len(X)


def derived(results, **derivation):
    return outline_of({"derive": [derivation]}).completed(results)


def fitted_lines(draws, generator):
    return (TRUTH + NOISE * generator.standard_normal((draws, len(X)))) @ HAT


def with_curves(fits):
    """Makes results from `fits` [member, seed, x], in which each member has its own λ."""
    arms = {("a", member): [0] * fits.shape[1] for member in range(len(fits))}
    arrays = {f"a{m}{s}": {"fitted_curve": fits[m, s]} for m, s in np.ndindex(fits.shape[:2])}
    return replace(results_of(arms, arrays=arrays), data=lambda _: ({"true_curve": TRUTH}, {}))


def test_bias_and_variance_of_a_fitted_line_are_unbiased_and_their_intervals_cover():
    generator = np.random.default_rng(0)
    terms = np.stack([decompose(fitted_lines(20, generator), TRUTH) for _ in range(2000)], axis=1)
    found, expected = estimate(terms.reshape(20, -1)), np.array([BIAS, VARIANCE, BIAS + VARIANCE])
    assert found.mean.reshape(-1, 3).mean(0) == pytest.approx(expected, abs=1e-3)
    covers = np.abs(found.mean.reshape(-1, 3) - expected) <= found.half_width.reshape(-1, 3)
    assert covers.mean(0).min() > 0.9


def test_bias_and_variance_are_derived_for_each_setting_and_each_size_of_ensemble():
    fits = fitted_lines(18, np.random.default_rng(1)).reshape(3, 6, -1)
    runs = derived(with_curves(fits), kind="bias_variance", ensemble_of={"arm": "a"}).runs

    def terms(curves):
        variance = curves.var(0, ddof=1).mean()
        bias = np.mean((curves.mean(0) - TRUTH) ** 2) - variance / len(curves)
        return [bias, variance, bias + variance]

    names = ["squared_bias", "variance", "squared_distance"]
    alone = runs[runs["arm"] == "a"].groupby("lam")[names].mean()
    np.testing.assert_allclose(alone, [terms(each) for each in fits])
    together = runs[runs["arm"] == "ensemble"].groupby("members")[names].mean()
    for size in (1, 2, 3):
        each = [terms(np.mean(group, 0)) for group in combinations(fits, size)]
        np.testing.assert_allclose(together.loc[size], np.mean(each, 0))


def test_an_ensembles_rates_are_those_counted_example_by_example():
    generator = np.random.default_rng(2)
    is_positive = generator.random(200) < 0.4
    p = 1 / (1 + np.exp(1 - 2 * is_positive - generator.standard_normal((3, 200))))
    truth = np.eye(2)[is_positive.astype(int)] / 200
    arrays = {
        f"a{member}0": {"test_probabilities": np.c_[1 - each, each], "test_truth": truth}
        for member, each in enumerate(p)
    }
    results = results_of({("a", member): [1] for member in range(3)}, arrays=arrays)
    runs = derived(results, kind="ensembles", over="lam").runs

    def rates(yes):
        return [np.mean(yes != is_positive), yes[~is_positive].mean(), 1 - yes[is_positive].mean()]

    names = ["test_error", "false_positive_rate", "false_negative_rate"]
    found, vote = runs[runs["members"] == 3].set_index("arm")[names], (p > 0.5).all(0)
    np.testing.assert_allclose(found.loc["average"], rates(p.mean(0) > 0.5))
    np.testing.assert_allclose(found.loc["unanimous"], rates(vote))
    kept = vote[is_positive].sum()
    strict = [rates(each >= np.sort(each[is_positive])[-kept]) for each in p]
    np.testing.assert_allclose(found.loc["threshold"], np.mean(strict, 0))
    alone = [rates(each > 0.5)[1:] for each in p]
    np.testing.assert_allclose(runs[runs["arm"] == "a"][names[1:]], alone)


SWEEP = {
    ("a", 1): {"cv_loss": [3, 1, 5], "test_loss": [10, 20, 30]},
    ("a", 2): {"cv_loss": [2, 4, None], "test_loss": [40, 5, 60]},
}
TUNED = {"kind": "tuned", "arm": "tuned", "over": "lam"}


def test_each_seed_is_tuned_by_its_own_metric_and_never_to_a_run_that_diverged():
    tuned = derived(results_of(SWEEP), **TUNED, by="cv_loss").where({"arm": "tuned"})
    assert tuned.runs[["picked", "test_loss"]].to_numpy().tolist() == [[2, 40], [1, 20], [1, 30]]
    assert to_show(tuned).runs["id"].tolist() == ["a20", "a11", "a12"]


def test_tuning_takes_the_given_value_where_nothing_was_measured():
    tuned = derived(results_of(SWEEP), **TUNED, by="val_loss", otherwise=1).where({"arm": "tuned"})
    assert tuned.by_seed("test_loss").tolist() == [10, 20, 30]


def test_a_seed_is_not_tuned_until_all_of_its_runs_have_ended():
    results = results_of(SWEEP)
    results.runs.loc[results.runs["id"] == "a20", "status"] = "not run"
    tuned = derived(results, **TUNED, by="cv_loss").where({"arm": "tuned"})
    assert tuned.done["seed"].tolist() == [1, 2]


ERRORS = {"a": {"test_error": [9, 3, 1, 4, 2]}, "b": {"test_error": [1, 9, 5, 6, 2]}}


def test_on_one_draw_of_the_data_each_setting_shows_its_median_run():
    shown = to_show(derived(results_of(ERRORS, dataset={"seed": 0}), kind="typical"))
    medians = [np.median(each["test_error"]) for each in ERRORS.values()]
    assert shown.runs["test_error"].tolist() == medians
    assert "initialization" in describe_shown(shown)


@pytest.mark.parametrize(("of", "seed"), [([{"arm": "a"}], 1), ([{"arm": "b"}], 2), ([], 3)])
def test_on_many_draws_all_settings_show_the_seed_nearest_the_medians(of, seed):
    errors = ERRORS | {"c": {"test_error": [1, 2, 5, 3, 4]}}
    shown = to_show(derived(results_of(errors), kind="typical", of=of))
    assert shown.runs["seed"].tolist() == [seed] * 3


def test_a_typical_seed_may_be_the_one_with_the_median_change():
    shown = to_show(
        derived(results_of(ERRORS), kind="typical", of=[{"arm": "b"}], than={"arm": "a"})
    )
    changes = np.subtract(ERRORS["b"]["test_error"], ERRORS["a"]["test_error"])
    assert changes[shown.runs["seed"]].tolist() == [np.median(changes)] * 2


def test_distance_is_relative_to_the_partner_with_the_same_seed():
    weights = {"a00": [3, 0], "a01": [1, 1], "b00": [3, 4], "b01": [1, 0]}
    arrays = {run: {"w": np.array(w)} for run, w in weights.items()}
    results = results_of({"a": [0, 0], "b": [0, 0]}, arrays=arrays)
    found = derived(results, kind="distance", array="w", of={"arm": "a"}, to={"arm": "b"})
    assert found.where({"arm": "a"}).runs["distance"].tolist() == pytest.approx([4 / 5, 1])
