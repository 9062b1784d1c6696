import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import write

import regexp
from regexp.analysis.claims import judge
from regexp.analysis.results import Results, table_of
from regexp.analysis.statistics import estimate, estimate_on_sample
from regexp.report.formats import as_csv, as_latex, as_markdown
from regexp.report.outline import outline_of
from regexp.store.records import Entry, Manifest, Record

HOSTILE = ["<script>alert(1)</script>", "$5 or $6", "100%", "_a_b", "=1+1", "a|b & c#{d}\\e"]


def results_of(arms, arrays=None):
    """Each arm's test losses by seed. None is a run that diverged."""
    entries, records = [], {}
    for (arm, lam), values in arms.items():
        for seed, value in enumerate(values):
            run = f"{arm}{lam}{seed}"
            entries.append(
                Entry(id=run, arm=arm, seed=seed, settings={"lam": lam}, options={"dataset": "d"})
            )
            metrics = {} if value is None else {"test_loss": value, "val_loss": -value}
            blank = {"command": "", "finished": "", "spec": {}, "data": "", "provenance": {}}
            status = "diverged" if value is None else "done"
            records[run] = Record(
                id=run, status=status, metrics=metrics, examples=1, stand_in=False, **blank
            )
    manifest = Manifest(
        name="n",
        experiment=None,
        budget="quick",
        is_trial=False,
        command="",
        axes=["lam"],
        report={},
        entries=entries,
    )
    return Results(manifest, table_of(manifest, records), records, (arrays or {}).get, None)


def verdicts(claim, arms):
    outline = outline_of(
        {"claims": [{"claim": "c", "metric": "test_loss", "of": {"arm": "a"}} | claim]}
    )
    return [finding.verdict for finding in judge(outline.claims, results_of(arms), outline.labeler)]


B = [10, 20, 30]
LOWER, HIGHER, CLOSE, NOISY = [9, 18.9, 29.1], [11, 21.1, 30.9], [10.01, 20, 29.99], [5, 26, 30]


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
    claim = {"kind": kind, "than": {"arm": "b"}, "tolerance": 0.1}
    found = [verdicts(claim, {("a", 0): a, ("b", 0): B}) for a in (reproduced, contradicted, NOISY)]
    assert found == [["reproduced"], ["contradicted"], ["inconclusive"]]


@pytest.mark.parametrize(("kind", "holds", "fails"), [("at_most", 30, 29), ("at_least", 10, 11)])
def test_a_bound_fails_by_one_run(kind, holds, fails):
    found = [verdicts({"kind": kind, "limit": limit}, {("a", 0): B}) for limit in (holds, fails)]
    assert found == [["passed"], ["failed"]]


@pytest.mark.parametrize("a", [[1], [1, 2, None]])
def test_one_seed_or_a_diverged_run_settles_nothing(a):
    assert verdicts({"kind": "less", "than": {"arm": "b"}}, {("a", 0): a, ("b", 0): B}) == [
        "inconclusive"
    ]


def test_a_swept_value_that_the_claim_leaves_open_gets_its_own_verdict():
    arms = {("a", 1): LOWER, ("a", 2): HIGHER, ("b", 0): B}
    assert verdicts({"kind": "less", "than": {"arm": "b"}}, arms) == ["reproduced", "contradicted"]


def test_best_is_chosen_on_validation_data_and_never_diverged():
    results = results_of({("a", 1): LOWER, ("a", 2): HIGHER, ("a", 3): [99, 99, None]})
    assert set(results.where({"lam": "best"}).runs["lam"]) == {2}


def test_a_mean_can_be_compared_with_a_value():
    arms = {("a", 0): [1.9, 2, 2.1]}
    found = [verdicts({"kind": "less", "than_value": v}, arms)[0] for v in (3, 2, 1)]
    assert found == ["reproduced", "inconclusive", "contradicted"]


def test_intervals_are_students():
    found, expected = estimate(NOISY), stats.ttest_1samp(NOISY, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_an_interval_over_seeds_and_examples_covers_the_truth():
    generator = np.random.default_rng(0)
    scores = [
        generator.normal(size=(1, 30)) + 0.1 * generator.normal(size=(5, 1)) for _ in range(1000)
    ]
    assert (
        0.93
        < np.mean([abs(e.mean) < e.half_width for e in map(estimate_on_sample, scores)])
        < 0.975
    )


def test_an_ensemble_averages_probabilities_and_a_unanimous_vote_needs_all():
    # The logits of these three average to class 1, and their probabilities to class 0.
    truth = np.array([[1.0, 0.0]])
    arrays = {
        f"a{i}0": {"test_probabilities": np.array([[1 - p, p]]), "test_truth": truth}
        for i, p in enumerate([0.2, 0.2, 0.999])
    }
    outline = outline_of({"derive": [{"kind": "ensembles", "over": "lam"}]})
    runs = outline.completed(results_of({("a", i): [1] for i in range(3)}, arrays)).runs
    error = runs.dropna(subset="members").set_index(["arm", "members"])["test_error"]
    assert error["average"].tolist() == pytest.approx([1 / 3, 2 / 3, 0])
    assert error["unanimous"].tolist() == pytest.approx([1 / 3, 0, 0])


def test_text_stays_text_in_tables():
    table = pd.DataFrame({"=name": HOSTILE, "value": -1.5})
    assert as_csv(table).splitlines()[0::5] == ["'=name,value", "'=1+1,-1.5"]
    assert r"\<script\>" in as_markdown(table, "")
    assert r"\$5 or \$6" in as_latex(table, "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles():
    table = pd.DataFrame({"λ ± α": [*HOSTILE, "[8]", "2×10⁻⁴", "~^é"], "x": "*"})
    write(
        "t.tex",
        "\\documentclass{article}\\begin{document}\n" + as_latex(table, "a\nb") + "\\end{document}",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout


def test_text_stays_text_in_plots_and_the_same_results_give_the_same_bytes(cli):
    arms = {name: [f"optimizer.lr=0.0{index + 1}"] for index, name in enumerate(HOSTILE)}
    experiment = {
        "sweep": {"arms": arms},
        "report": {"title": HOSTILE[1]},
        "probe": {"boundary": {}},
    }
    write("mine/exp/odd.yaml", f"# @package _global_\n{json.dumps(experiment)}")
    regexp.train("+exp=odd", "trainer.epochs=2", "probe=[]", "name=odd", config_dir="mine")
    cli("report name=odd")
    drawn = {path: path.read_bytes() for path in Path("runs/odd").glob("curves.*")}
    assert {path.suffix for path in drawn} == {".png", ".svg", ".pdf", ".csv"}
    svg = Path("runs/odd/curves.svg").read_text("utf-8")  # it notes each text as it was set
    for text in ("<!-- _a_b -->", "<!-- $5 or $6 -->", "&lt;script&gt;"):
        assert text in svg
    Path("runs/odd/curves.png").unlink()
    cli("report name=odd")
    assert {path: path.read_bytes() for path in drawn} == drawn
    cli("report name=odd style=paper")
    assert Path("runs/odd/curves.png").read_bytes() != drawn[Path("runs/odd/curves.png")]


def test_a_metric_that_spans_decades_can_be_compared_in_decades():
    claim, arms = (
        {"kind": "less", "than": {"arm": "b"}},
        {("a", 0): [1, 1, 1], ("b", 0): [1e5, 1e6, 1e7]},
    )
    assert verdicts(claim, arms) == ["inconclusive"]
    assert verdicts(claim | {"logarithmic": True}, arms) == ["reproduced"]


def test_an_ensemble_that_lacks_a_member_settles_no_claim():
    results = results_of({("a", 1): [1, 1], ("a", 2): [1, None]}, {"a10": {}, "a11": {}, "a20": {}})
    runs = outline_of({"derive": [{"kind": "ensembles", "over": "lam"}]}).completed(results).runs
    assert set(runs["status"][(runs["arm"] == "average") & (runs["seed"] == 1)]) == {"diverged"}


def test_null_is_the_largest_size():
    results = results_of({("a", 50): B, ("a", None): B, ("a", 7): B})
    assert [results.where({"lam": end}).runs["lam"].iloc[0] for end in ("min", "max")] == [
        7,
        "null",
    ]


def test_lines_of_different_keys_or_close_values_have_different_names():
    keys, labeler = ["regularizer.l1.lam", "regularizer.l2.lam"], outline_of({}).labeler
    assert [labeler.settings({key: 0.01}, keys) for key in keys] == [
        "l1.lam = 0.01",
        "l2.lam = 0.01",
    ]
    assert labeler.settings({"optimizer.beta2": 0.9999}) == "beta2 = 0.9999"
