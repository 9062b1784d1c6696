import base64
import json
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from simulated import results_of
from support import write

import regexp
from regexp.report.formats import as_csv, as_latex, as_markdown
from regexp.report.outline import outline_of

HOSTILE = ["<script>alert(1)</script>", "$5 or $6", "100%", "_a_b", "=1+1", "a|b & c#{d}\\e"]


B = [10, 20, 30]


def test_an_ensemble_averages_probabilities_and_a_unanimous_vote_needs_all():
    # The logits of these three average to class 1, and their probabilities to class 0.
    truth = np.array([[1.0, 0.0]])
    arrays = {
        f"a{i}0": {"test_probabilities": np.array([[1 - p, p]]), "test_truth": truth}
        for i, p in enumerate([0.2, 0.2, 0.999])
    }
    outline = outline_of({"derive": [{"kind": "ensembles", "over": "lam"}]})
    runs = outline.completed(results_of({("a", i): [1] for i in range(3)}, arrays=arrays)).runs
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


def figure_experiment():
    panels = [{"kind": "curves", "y": [metric]} for metric in ("train_loss", "val_loss")]
    report = {"figures": {"f": {"panels": panels, "single_panels": True}}}
    sweep = {"arms": {HOSTILE[0]: [], "b": ["optimizer.lr=0.1"]}}
    experiment = {"report": report, "sweep": sweep, "trainer": {"epochs": 2}, "probe": {}}
    write("mine/exp/two.yaml", f"# @package _global_\n{json.dumps(experiment)}")
    return partial(regexp.train, "+exp=two", "name=two", config_dir="mine")


def test_the_two_styles_keep_their_own_files():
    train = figure_experiment()
    slides = train().figures[0].read_bytes()
    assert train("style=paper").figures == [Path("runs/two/f.paper.png")]
    assert Path("runs/two/f.png").read_bytes() == slides
    paper = Path("runs/two/f.paper.png").read_bytes()
    assert train().figures == [Path("runs/two/f.png")]
    assert Path("runs/two/f.paper.png").read_bytes() == paper != slides


def test_a_panel_is_saved_alone_as_a_slide_and_only_a_real_runs_footer_can_go(cli):
    train = figure_experiment()
    train()
    assert [Image.open(f"runs/two/f.panel{n}.png").size for n in (1, 2)] == [(1920, 1080)] * 2
    for words, is_there in (("", True), ("footer=false", False)):
        cli(f"report name=two {words}")
        for name in ("f", "f.panel1"):
            assert ("quick budget" in Path(f"runs/two/{name}.svg").read_text("utf-8")) == is_there
    train("budget=smoke", "name=smoke")
    cli("report name=smoke footer=false")
    assert "SMOKE RUN" in Path("runs/smoke/f.svg").read_text("utf-8")


def test_a_notebook_shows_the_table_and_the_figures_with_text_as_text():
    found = figure_experiment()()
    shown = BeautifulSoup(found._repr_html_(), "html.parser")
    assert [row.td.text for row in shown.select("tbody tr")] == [HOSTILE[0], "b"]
    (image,) = shown.select("img")
    assert base64.b64decode(image["src"].partition(",")[2]) == found.figures[0].read_bytes()


def test_a_picture_of_one_run_passes_over_derived_rows():
    panels = [{"kind": "boundary"}, {"kind": "curves", "y": ["train_loss"]}]
    derive = [{"kind": "ensembles", "over": "optimizer.lr"}]
    experiment = {"report": {"derive": derive, "figures": {"f": {"panels": panels}}}}
    write("mine/exp/vote.yaml", f"# @package _global_\n{json.dumps(experiment)}")
    words = ["+exp=vote", "trainer.epochs=2", "optimizer.lr=0.1,0.2", "+probe=predictions"]
    assert [path.name for path in regexp.train(*words, config_dir="mine").figures] == ["f.png"]


def test_an_ensemble_that_lacks_a_member_settles_no_claim():
    results = results_of({("a", 1): [1, 1], ("a", 2): [1, None]})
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
