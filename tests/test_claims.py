from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulated import DRAWN, LATTICE, SHARED, judged, results_of

from regexp.analysis.findings import tally
from regexp.analysis.intervals import caveat, interval
from regexp.analysis.statistics import estimate, estimate_on_sample, estimate_ratio
from regexp.errors import UsageError
from regexp.report.outline import outline_of

CLAIM = {
    "claim": "c",
    "kind": "less",
    "metric": "test_loss",
    "of": {"arm": "a"},
    "than": {"arm": "b"},
}
B = [10, 20, 30]
LOWER, HIGHER, CLOSE, NOISY = [9, 18.9, 29.1], [11, 21.1, 30.9], [10.01, 20, 29.99], [5, 26, 30]
BLOCKS = np.array([[1.0, 3, 8, 4], [2, 3, 9, 6], [2, 5, 9, 5]])


def findings(claim, arms, dataset=DRAWN, **report):
    return judged({"claims": [CLAIM | claim]} | report, results_of(arms, dataset))


def verdicts(claim, arms, **report):
    return [finding.verdict for finding in findings(claim, arms, **report)]


@pytest.mark.parametrize(
    ("kind", "reproduced", "contradicted"),
    [
        ("less", LOWER, HIGHER),
        ("more", HIGHER, LOWER),
        ("same", CLOSE, HIGHER),
        ("differs", LOWER, CLOSE),
        ("less", LOWER, B),
    ],
)
def test_each_comparison_can_have_each_verdict(kind, reproduced, contradicted):
    claim = {"kind": kind, "tolerance": 0.1}
    found = [verdicts(claim, {"a": a, "b": B}) for a in (reproduced, contradicted, NOISY)]
    assert found == [["reproduced"], ["contradicted"], ["inconclusive"]]


def test_the_whole_interval_must_pass_the_least_effect():
    # The interval runs from -1.25 to -0.75.
    found = [
        verdicts({"least_effect": least}, {"a": LOWER, "b": B})[0] for least in (0.7, 0.8, 1.3)
    ]
    assert found == ["reproduced", "inconclusive", "contradicted"]


@pytest.mark.parametrize("a", [[1], [1, 2, None], [1, 2, np.nan]])
def test_one_seed_a_diverged_run_or_a_missing_value_settles_nothing(a):
    assert verdicts({}, {"a": a, "b": B}) == ["inconclusive"]


def test_a_mean_can_be_compared_with_a_value():
    found = [verdicts({"than": None, "than_value": v}, {"a": [1.9, 2, 2.1]})[0] for v in (3, 2, 1)]
    assert found == ["reproduced", "inconclusive", "contradicted"]


def test_a_metric_that_spans_decades_is_compared_by_ratio():
    arms = {"a": [1, 1, 1], "b": [1e5, 1e6, 1e7]}
    assert verdicts({}, arms) == ["inconclusive"]
    [decades] = findings({"logarithmic": True, "least_effect": 3}, arms)
    [ratio] = findings({"ratio": True, "least_effect": 1e4}, arms)
    assert (decades.verdict, ratio.verdict) == ("reproduced", "inconclusive")
    assert (decades.value, ratio.high) == pytest.approx((-6, 10**decades.high))
    assert "above 0" in findings({"ratio": True}, arms | {"a": [0, 1, 1]})[0].evidence


@pytest.mark.parametrize(
    ("control", "verdict", "words"),
    [
        (CLOSE, "reproduced", "does not come out"),
        (LOWER, "inconclusive", "comes out, which"),
        ([1, None, 1], "inconclusive", "cannot be judged"),
    ],
)
def test_a_claim_needs_its_control_not_to_come_out(control, verdict, words):
    claim = {"control": {"description": "a placebo", "of": {"arm": "c"}}}
    [found] = findings(claim, {"a": LOWER, "b": B, "c": control})
    assert found.verdict == verdict
    assert f"The control (a placebo) {words}" in found.evidence
    assert verdicts(claim, {"a": HIGHER, "b": B, "c": control}) == ["contradicted"]


@pytest.mark.parametrize(
    ("second", "verdict"),
    [(LOWER, "reproduced"), (NOISY, "inconclusive"), (HIGHER, "contradicted")],
)
def test_a_statement_has_one_verdict_over_open_values_and_over_listed_comparisons(second, verdict):
    arms = {("a", 1): LOWER, ("a", 2): second, "b": B}
    listed = {"comparisons": [{"of": {"arm": "a", "lam": lam}} for lam in (1, 2)]}
    assert verdicts({"source": "a slide"}, arms) == verdicts(listed, arms) == [verdict]
    assert verdicts({}, arms) == ["reproduced", verdict], "with no source, each value has a row"


def test_one_narrow_miss_among_several_comparisons_is_no_contradiction():
    arms = {("a", 1): LOWER, ("a", 2): [10.65, 21, 31.35], "b": B}
    [found] = findings({"source": "a slide"}, arms)
    assert [part.verdict for part in found.parts] == ["reproduced", "contradicted"]
    assert found.verdict == "inconclusive"


def test_open_values_pair_up_and_lists_of_arms_cross():
    arms = {("a", 1): LOWER, ("a", 2): [0, 0.1, 0], ("b", 1): B, ("b", 2): [1, 1, 1]}
    assert [each.claim for each in findings({}, arms)] == ["c (λ = 1)", "c (λ = 2)"]
    by_arm = findings({"of": {"lam": 2}, "than": {"lam": 1}}, arms)
    assert [each.claim for each in by_arm] == ["c (a)", "c (b)"]
    crossed = {"of": {"arm": ["a", "b"]}, "than": {"arm": ["c", "d"]}}
    found = findings(crossed, dict.fromkeys("abcd", B))
    assert [each.claim for each in found] == ["c (a, c)", "c (a, d)", "c (b, c)", "c (b, d)"]


@pytest.mark.parametrize(("kind", "holds", "fails"), [("at_most", 30, 29), ("at_least", 10, 11)])
def test_a_bound_is_a_check_that_one_run_fails(kind, holds, fails):
    found = [verdicts({"kind": kind, "limit": limit}, {"a": B})[0] for limit in (holds, fails)]
    assert found == ["passed", "failed"]
    assert verdicts({"kind": kind, "limit": holds}, {"b": B}) == ["not checked"]


def test_checks_are_counted_apart_and_a_correction_stands_under_the_statement():
    corrected = {"claim": "d", "kind": "at_most", "limit": "val_loss"}
    claim = {"kind": "more", "source": "a slide", "corrected": corrected}
    found = findings(claim, {"a": {"test_loss": LOWER, "val_loss": B}, "b": B}, checks=[CLAIM])
    assert [(each.claim, each.source) for each in found] == [
        ("As written: c", "a slide"),
        ("Corrected: d", "a slide"),
        ("c", ""),
    ]
    assert tally(each.verdict for each in found) == "Claims: 1 contradicted. Checks: 2 passed."


def test_a_share_of_a_gain_needs_the_gain_itself():
    claim = {"kind": "recovers", "by": {"arm": "c"}, "least_effect": 0.5}
    fulls = ([8.9, 18.8, 29], [6, 16.1, 26], NOISY)
    found = [verdicts(claim, {"a": LOWER, "b": B, "c": full})[0] for full in fulls]
    assert found == ["reproduced", "contradicted", "inconclusive"]


def test_the_interval_of_a_ratio_is_fiellers():
    above, below = np.array([1.0, 1.4, 0.7, 1.2]), np.array([2.0, 2.5, 2.1, 1.7])
    (va, cov), (_, vb) = np.cov(above, below) / 4 * stats.t.ppf(0.975, 3) ** 2
    a, b = above.mean(), below.mean()
    ends = sorted(np.roots([b**2 - vb, -2 * (a * b - cov), a**2 - va]))
    assert estimate_ratio(above[:, None], below[:, None]) == pytest.approx((a / b, *ends))


def test_a_run_that_never_reaches_the_loss_can_only_be_slower():
    derive = [{"kind": "epochs_to_reach", "value": 0.5}]
    arms = {"a": {"curve": [[1, 1, 1, 1]] * 2}, "b": {"curve": [[0.9, 0.1, 0.6, 0]] * 2}}
    claim = {"kind": "more", "metric": "epochs_to_reach"}
    [found] = findings(claim | {"least_effect": 2}, arms, derive=derive)
    assert (found.verdict, found.value, found.high) == ("reproduced", 4 - 1.5, np.inf)
    assert verdicts(claim | {"least_effect": 3}, arms, derive=derive) == ["inconclusive"]


def test_best_is_chosen_on_validation_data_and_in_a_claim_by_each_seed():
    results = results_of(
        {
            ("a", 1): {"val_loss": [1, 5], "test_loss": [10, 20]},
            ("a", 2): {"val_loss": [2, 3], "test_loss": [1, 2]},
            ("a", 3): {"val_loss": [None, 0], "test_loss": [None, 30]},
        }
    )
    assert results.where({"lam": "best"}).runs["test_loss"].tolist() == [1, 2]
    assert results.tuned({"lam": "best"}).runs["test_loss"].tolist() == [10, 30]
    waiting = replace(results, runs=results.runs.replace({"status": {"diverged": "not run"}}))
    assert "not run" in waiting.tuned({"lam": "best"}).runs["status"].tolist()


@pytest.mark.parametrize(
    ("claim", "remedy"),
    [
        ({"than": None}, "Add than"),
        ({"metric": "val_loss", "of": {"lam": "best"}}, "a test metric"),
    ],
)
def test_a_comparison_that_cannot_be_fair_has_no_verdict(claim, remedy):
    [found] = findings(claim | {"source": "s"}, {"a": {"val_loss": LOWER}, "b": {"val_loss": B}})
    assert found.verdict == "inconclusive"
    assert remedy in found.evidence


def test_intervals_over_seeds_are_students():
    found, expected = estimate(NOISY), stats.ttest_1samp(NOISY, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("dataset", "is_added"),
    [(SHARED, True), (DRAWN | {"seed": 0}, True), (DRAWN, False), (LATTICE | {"seed": 0}, False)],
)
def test_only_a_shared_finite_test_set_adds_its_variance(dataset, is_added):
    errors = {"test_error": BLOCKS, "train_error": [0, 0, 0]}
    expected = estimate_on_sample(BLOCKS) if is_added else estimate(BLOCKS.mean(1))
    for metric in ("test_error", "test_accuracy", "gap"):
        found = interval(results_of({"a": errors}, dataset), metric)
        assert found.half_width == pytest.approx(expected.half_width)


def test_a_shared_test_set_without_blocks_gives_no_verdict_and_says_why():
    [found] = findings({}, {"a": LOWER, "b": B}, SHARED)
    assert found.verdict == "inconclusive"
    assert "+probe=examples" in found.evidence
    assert "variance is left out" in caveat(results_of({"a": B}, SHARED), ["test_loss"])


def test_seeds_that_share_their_data_say_so():
    [found] = findings({}, {"a": LOWER, "b": B}, LATTICE | {"seed": 0})
    assert found.verdict == "reproduced"
    assert "that draw only" in found.evidence


def test_a_run_that_is_meant_to_diverge_needs_no_blocks():
    arms = {"a": BLOCKS, "b": [None, BLOCKS[0] + 85, None]}
    assert findings({"diverged_as": 90}, arms, SHARED)[0].verdict == "reproduced"


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ([0.113, 0.115], "Ours: 88.6%, far apart."),
        ([0.063, 0.065], "Ours: 93.6%, close."),
        ([0.09, 0.138], "Ours: 88.6%, apart, but within our interval."),
    ],
)
def test_a_published_number_is_compared_with_ours(errors, words):
    published = {"value": 0.938, "source": "A paper", "reading": "recalled", "recipe": "longer"}
    claim = {"metric": "test_accuracy", "published": published}
    [found] = findings(claim, {"a": {"test_error": errors}, "b": {"test_error": [0.5, 0.5]}})
    assert found.published == (
        f"Published test accuracy 93.8% (A paper; recalled, not checked). {words} "
        "How the recipes differ: longer."
    )
    assert found.is_far_from_published == ("far" in words)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"least_efect": 1}, "Did you mean least_effect"),
        ({"least_effect": -1}, "least_effect cannot be -1"),
        ({"control": {"description": "d", "off": {}}}, "no key report.claims.control.off"),
        ({"control": {"of": {}}}, "control.description is missing"),
        ({"claim": None}, "claim is missing"),
        ({"kind": "recovers"}, "needs by"),
        ({"ratio": True, "least_effect": 0.5}, "a factor of 1 or more"),
        ({"metric": "test_error", "published": {"value": 4.2, "source": "s"}}, "0.042"),
    ],
)
def test_a_faulty_claim_is_refused_with_its_remedy(claim, message):
    with pytest.raises(UsageError, match=message):
        outline_of({"claims": [CLAIM | claim]})
