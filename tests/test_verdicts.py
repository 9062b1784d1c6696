"""The scores of a comparison, and what it concludes from them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from regexp.analysis.conclusion import conclusion
from regexp.analysis.evaluation import BOOSTING, GUESS, LINEAR, SEARCH, Candidate, Evaluation
from regexp.analysis.statistics import estimate_on_folds
from regexp.analysis.verdicts import Verdicts
from regexp.datasets.data import Data, Examples, RowIndex
from regexp.tuning.held_out import HeldOutRows
from regexp.tuning.scoring import Scorer, Targets

FOLDS = np.repeat(range(5), 10).tolist()


def verdicts_of(gains, noise=0.02, guess=0.7, metric="loss"):
    """`gains` are over a baseline of 0.5, in the order of the validation scores."""
    generator, candidates = np.random.default_rng(0), []
    kinds = {SEARCH: "search", LINEAR: "reference", BOOSTING: "reference", GUESS: "reference"}
    for place, (name, gain) in enumerate(({**gains, "none": 0, GUESS: 0.5 - guess}).items()):
        wobble = noise * generator.standard_normal(50) * (name != "none")
        table = np.tile(0.5 - gain + wobble - wobble.mean(), (3, 1))
        sign = -1 if metric == "auc" else 1
        scores = {"loss": table, metric: 0.5 + sign * (table - 0.5)}
        kind = kinds.get(name, "method")
        candidates.append(
            Candidate(name=name, kind=kind, validation={metric: sign * place}, scores=scores)
        )
    sizes = {"examples": 1000, "test_examples": 1000, "classifies": True, "files": {}}
    return Verdicts(Evaluation(metric=metric, candidates=candidates, block_folds=FOLDS, **sizes))


@pytest.mark.parametrize(
    ("gains", "settings", "words", "recommended"),
    [
        ({"l1": 0.05, "l2": 0}, {}, "l1 helps: it improves the test loss by 0.0500", "l1"),
        ({"l1": 0.05, "l2": 0}, {"metric": "auc"}, "l1 helps: it improves the test AUC", "l1"),
        ({"l1": 0.001, "l2": 0}, {"noise": 0.01}, "equivalent to no regularizer", "l1"),
        ({"l1": 0.01, "l2": 0}, {"noise": 0.1}, "cannot tell whether l1 helps", "l1"),
        ({"l1": -0.05, "l2": 0.05}, {}, "l2 helps", "l2"),
        ({"l1": -0.05, "l2": -0.05}, {}, "Using no regularizer helps", "none"),
        ({"l2": 0.05, SEARCH: 0.01}, {"noise": 0.08}, "cannot tell whether l2 helps", "l2"),
        ({"l2": 0.06, SEARCH: 0.05}, {}, "going by the line 'best in each fold'", "l2"),
        ({"l2": 0.05, LINEAR: 0.2}, {"guess": 0.44}, "A reference model is, so try", "l2"),
        ({"l2": 0.05}, {"guess": 0.44}, "not clearly better than a constant guess", "l2"),
        ({"l2": 0.05, LINEAR: 0.1, BOOSTING: 0}, {}, "The linear model wins", "l2"),
    ],
)
def test_the_conclusion_and_its_recommendation(gains, settings, words, recommended):
    verdicts = verdicts_of(gains, **settings)
    assert words in conclusion(verdicts)
    assert verdicts.recommended.name == recommended
    assert verdicts.of(verdicts.recommended) != "worse"


def test_the_rows_that_would_tell_do_tell():
    verdicts = verdicts_of({"l2": 0.02}, noise=0.2)
    rows = float(conclusion(verdicts).partition("About ")[2].split()[0].replace(",", ""))
    standard_error = verdicts.gain("l2").half_width / 1.96 * np.sqrt(1000 / rows)
    assert 0.02 / standard_error == pytest.approx(1.96 + 0.84, rel=0.03)


def test_luck_that_a_whole_fold_shares_widens_the_interval():
    generator = np.random.default_rng(0)
    draws = generator.standard_normal((400, 1, 50)) + generator.standard_normal((400, 1, 5)).repeat(
        10, 2
    )
    covered = [
        np.mean([abs((e := estimate_on_folds(each, folds)).mean) < e.half_width for each in draws])
        for folds in ([], FOLDS)
    ]
    assert covered[0] < 0.7 < 0.85 < covered[1]


def rows_of(y, classes, metric, groups=None):
    index = RowIndex(np.arange(len(y)), np.arange(len(y)) if groups is None else groups)
    split = Examples(np.zeros((len(y), 1)), y, index=index)
    data = Data(split, split, split, tuple(map(str, range(classes))), {})
    return HeldOutRows({0: data}, Scorer.of(data, y, is_balanced=False), metric)


def test_the_metrics_are_scikit_learns():
    generator = np.random.default_rng(0)
    y, p = generator.choice(3, 300, p=[0.5, 0.1, 0.4]), generator.dirichlet([1] * 3, (2, 300))
    mean, found = p.mean(0), rows_of(y, 3, "loss").scores(p)
    assert {name: table.mean() for name, table in found.items()} == pytest.approx(
        {
            "loss": metrics.log_loss(y, mean),
            "error": 1 - metrics.accuracy_score(y, mean.argmax(1)),
            "auc": metrics.roc_auc_score(y, mean, multi_class="ovr"),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, mean.argmax(1)),
            "recall": metrics.recall_score(y, mean.argmax(1), labels=[1], average="macro"),
        }
    )
    values, guesses = generator.standard_normal((300, 1)), generator.standard_normal((1, 300, 1))
    found = rows_of(values, 0, "rmse").scores(guesses)
    assert found["rmse"].mean() == pytest.approx(np.sqrt(np.mean((values - guesses) ** 2)))
    assert found["mae"].mean() == pytest.approx(np.abs(values - guesses).mean())
    assert found["r2"].mean() == pytest.approx(1 - found["error"].mean())


def test_rows_of_one_subject_count_as_one():
    generator = np.random.default_rng(0)
    y, p = generator.integers(2, size=50), generator.dirichlet([2, 2], (1, 50))
    alone = rows_of(y, 2, "loss").scores(p)["loss"]
    repeated = rows_of(y.repeat(9), 2, "loss", np.arange(50).repeat(9)).scores(p.repeat(9, 1))
    widths = [estimate_on_folds(each, []).half_width for each in (alone, repeated["loss"])]
    assert widths[1] == pytest.approx(widths[0])


def test_the_temperature_undoes_overconfidence_and_stays_finite_with_no_mistake():
    generator, scorer = np.random.default_rng(0), Scorer(np.ones(3))
    logits = generator.standard_normal((20_000, 3))
    y = (softmax(logits, 1).cumsum(1) < generator.random((20_000, 1))).sum(1)
    probabilities, temperature = scorer.calibrated(3 * logits, Targets.plain(y))
    assert temperature == pytest.approx(3, rel=0.03)
    np.testing.assert_allclose(probabilities, softmax(logits, 1), atol=0.02)
    probabilities, _ = scorer.calibrated(9 * np.eye(3)[y[:30]], Targets.plain(y[:30]))
    assert probabilities.max() == pytest.approx((30 + 2 / 3) / 32, abs=1e-3)


def test_the_auc_compares_rows_only_within_their_fold():
    generator, scorer = np.random.default_rng(0), Scorer(np.ones(2))
    folds = [(generator.random(40) < share).astype(int) for share in (0.2, 0.5, 0.8)]
    targets = Targets.joined([Targets.plain(y) for y in folds])
    guess = np.repeat([0.65, 0.5, 0.35], 40)
    assert scorer.score("auc", targets, np.c_[1 - guess, guess]) == pytest.approx(0.5)
    p = generator.random((3, 40))
    areas = list(map(metrics.roc_auc_score, folds, p))
    expected = np.average(areas, weights=[y.sum() * (1 - y).sum() for y in folds])
    assert scorer.score("auc", targets, np.c_[1 - p.ravel(), p.ravel()]) == pytest.approx(expected)


def judged_by(metric, y, p):
    """Judges a method that predicts `p`, exactly as the baseline does."""
    rows = rows_of(y, 2, metric)
    candidates = [Candidate(name=name, scores=rows.scores(p)) for name in ("l2", "none")]
    sizes = {"examples": len(y), "test_examples": len(y), "classifies": True, "files": {}}
    widths = rows.least_half_widths()
    return Verdicts(
        Evaluation(metric=metric, candidates=candidates, least_half_widths=widths, **sizes)
    )


@pytest.mark.parametrize("metric", ["error", "recall", "balanced_accuracy", "auc"])
def test_agreeing_on_a_few_rows_shows_no_equivalence(metric):
    for count, outcome in ((12, "no clear difference"), (1200, "equivalent")):
        y = np.arange(count) % 2
        assert judged_by(metric, y, np.eye(2)[y][None]).outcome == outcome


def test_a_test_set_without_the_rare_class_is_not_blamed_on_divergence():
    y = np.zeros(20, int)
    assert "lack a class" in conclusion(judged_by("auc", y, np.eye(2)[y][None]))


def test_the_loss_decides_between_methods_that_tie():
    evaluation = verdicts_of({"l1": 0, "l2": 0}, metric="error").evaluation
    tied = [
        replace(each, validation={"error": 0.1, "loss": 0.2 if each.name == "l2" else 0.3})
        for each in evaluation.candidates
    ]
    assert Verdicts(replace(evaluation, candidates=tied)).methods[0].name == "l2"


def test_one_group_or_one_huge_group_does_not_narrow_the_interval():
    generator = np.random.default_rng(0)
    y, p = np.zeros(100, int), generator.dirichlet([2, 2], (1, 100))

    def width(groups):
        return estimate_on_folds(rows_of(y, 2, "loss", groups).scores(p)["loss"], []).half_width

    assert width(np.zeros(100, int)) == pytest.approx(width(np.arange(100)))
    groups = np.r_[np.zeros(91, int), 1:10]
    p[0, :, 0] = np.where(groups, 0.9, 0.4)
    assert width(groups) > -np.log(0.4 / 0.9), "the loss is that of a single group"
