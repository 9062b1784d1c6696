import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from support import COMPOSER, options, write

import regexp
from regexp.config.request import read_requests
from regexp.report.outline import outline_of
from regexp.report.page import page, sources
from regexp.report.page.embedding import formula
from regexp.report.reference import load_reference
from regexp.store.reference import shipped_folder

TINY = """
    # @package _global_
    trainer: {epochs: 1, evaluations: 1}
    probe: {}
    sweep: {arms: {a: [], b: ["model.hidden=[3]"]}}
    report:
      title: Nothing overfits
      summary: Every network is fine.
      figures: {f: {shows: The lines fall., panels: [{kind: curves, y: [train_loss]}]}}
"""


@pytest.fixture(autouse=True)
def nothing_shipped(monkeypatch):
    for module in (page, sources):
        monkeypatch.setattr(module, "shipped_folder", lambda: Path("shipped"))
    monkeypatch.setattr(sources, "FORMATS", ("png", "svg"))
    monkeypatch.setattr(page, "MAX_WORKERS", 1)


def train_tiny(*words):
    write("mine/exp/tiny.yaml", TINY)
    return regexp.train("+exp=tiny", *words, config_dir="mine")


def sections():
    """Returns the text of each experiment's section, by its anchor."""
    soup = BeautifulSoup(Path("runs/report/index.html").read_text("utf-8"), "html.parser")
    ids = [element["id"] for element in soup.select("[id]")]
    assert len(set(ids)) == len(ids)
    found = soup.select(".experiment, #older-runs")
    return {each["id"]: " ".join(each.get_text().split()) for each in found}


@pytest.mark.parametrize("experiment", options("exp"))
def test_a_shipped_section_has_its_question_a_typeset_formula_and_what_to_see(experiment):
    outline = outline_of(read_requests(COMPOSER, [f"+exp={experiment}"])[0].config["report"])
    assert outline.chapter
    assert outline.question.endswith("?")
    assert all(figure.shows for figure in outline.figures.values())
    for text in [outline.formula] if isinstance(outline.formula, str) else outline.formula:
        assert "image" in formula(text), text


@pytest.mark.parametrize("text", ["$5 or $6", r"$\nonsense{$", "a < b"])
def test_a_formula_that_is_not_tex_stays_text(text):
    assert formula(text) == {"text": text}


def test_every_experiment_has_whole_reference_results_on_real_data_and_they_are_small():
    for experiment in options("exp"):
        results = load_reference(shipped_folder() / f"{experiment}-quick")
        assert set(results.runs["status"]) <= {"done", "diverged"}
        assert not results.is_smoke
    assert sum(path.stat().st_size for path in shipped_folder().glob("*/*")) < 10e6


def test_own_runs_take_the_references_place_but_not_smoke_runs_trials_or_other_claims(cli):
    train_tiny("reference_dir=shipped", "runs_dir=elsewhere")
    train_tiny("budget=smoke")
    train_tiny("seed=1")
    train_tiny("report.summary=Outdated")
    assert "0 experiments from your runs, 1 from the reference" in cli("report")
    written = Path("runs/report/index.html").stat().st_mtime_ns
    cli("report")
    assert Path("runs/report/index.html").stat().st_mtime_ns == written
    train_tiny("reference_dir=packed")
    assert "1 experiments from your runs, 0 from the reference" in cli("report")
    assert "Reference results" not in sections()["tiny"]
    packed = load_reference(Path("packed/tiny-quick"))
    assert packed.table().equals(regexp.load_results("tiny-quick"))


def test_quick_and_full_size_results_share_a_section(cli):
    train_tiny("reference_dir=shipped", "runs_dir=elsewhere")
    train_tiny("budget=paper")
    assert "1 experiments from your runs, 1 from the reference" in cli("report")
    ((anchor, text),) = sections().items()
    quick, full = text.split("At full size")
    assert anchor == "tiny"
    assert "quick budget" in quick
    assert "paper budget" in full
    assert "The lines fall." in quick
    assert "The lines fall." not in full


def test_the_reference_stays_until_the_users_run_is_whole(cli):
    train_tiny("reference_dir=shipped", "runs_dir=elsewhere")
    own = train_tiny()
    shutil.rmtree(Path("runs/store/runs", own.results["id"][1]))
    for path in own.folder.glob("*.[cp][sn][vg]"):
        path.unlink()
    assert "0 experiments from your runs, 1 from the reference" in cli("report")
    shown = sections()
    assert "Reference results" in shown["tiny"]
    assert "unfinished" in shown["your-runs-tiny-quick"]
    assert "Every network is fine." not in shown["your-runs-tiny-quick"]


def test_own_work_is_titled_by_what_differs_and_none_of_it_vanishes(cli, monkeypatch):
    monkeypatch.setattr(page, "MAX_OWN_IN_FULL", 2)
    train_tiny("reference_dir=shipped", "runs_dir=elsewhere")
    train_tiny("seed=1", "name=oldest")
    train_tiny("optimizer.lr=0.5", "name=tiny")
    pd.DataFrame({"x": range(0, 90, 3), "ill": [0, 1] * 15}).to_csv("wards.csv", index=False)
    train_tiny("dataset=table", "dataset.path=wards.csv", "dataset.target=ill", "name=wards")
    assert "Other runs on the page: 3" in cli("report")
    shown = sections()
    assert list(shown) == ["tiny", "your-runs-wards", "your-runs-tiny", "older-runs"]
    assert shown["your-runs-wards"].startswith("tiny: ill in wards.csv In the folder")
    assert shown["your-runs-tiny"].startswith("tiny with optimizer.lr=0.5")
    assert "tiny with seed=1, in oldest" in shown["older-runs"]
    for sentence in ("Nothing overfits", "Every network is fine.", "The lines fall."):
        assert [anchor for anchor, text in shown.items() if sentence in text] == ["tiny"]


def test_own_work_that_would_make_the_page_too_large_is_listed(cli, monkeypatch):
    monkeypatch.setattr(page, "MAX_BYTES", 1000)
    train_tiny()
    cli("report")
    assert list(sections()) == ["older-runs"]


def test_a_damaged_or_unfinished_experiment_does_not_stop_the_page(cli, caplog):
    runs = [
        regexp.train("trainer.epochs=1", f"seed={n}", f"name=n{n}").results["id"][0] for n in (0, 1)
    ]
    Path("runs/store/runs", runs[0], "arrays.safetensors").write_bytes(b"")
    Path("runs/n1/curves.png").write_bytes(b"")
    searching = json.loads(Path("runs/n1/manifest.json").read_text()) | {"entries": []}
    write("runs/searching/manifest.json", json.dumps(searching))
    assert "Other runs on the page: 1" in cli("report")
    assert "n0 is left out" in caplog.text


def test_a_reference_keeps_the_blocks_that_it_needs_and_the_page_shows_its_evidence(cli):
    claim = {
        "claim": "Training helps",
        "source": "The first slide",
        "kind": "less",
        "metric": "test_loss",
        "of": {"optimizer.lr": 0.1},
        "than": {"optimizer.lr": 0},
        "control": {"description": "no steps", "of": {"optimizer.lr": 0}},
        "published": {"value": 9, "source": "A paper"},
    }
    check = {"claim": "No loss is left", "kind": "at_most", "metric": "train_loss", "limit": 0}
    experiment = {
        "defaults": [{"override /dataset": "playground"}],
        "trainer": {"epochs": 5},
        "probe": {"examples": {}},
        "sweep": {"grid": ["optimizer.lr=0,0.1", "seed=range(4)"]},
        "report": {
            "claims": [claim],
            "checks": [check],
            "figures": {"f": {"panels": [{"kind": "curves", "y": ["train_loss"]}]}},
        },
    }
    write("mine/exp/tiny.yaml", f"# @package _global_\n{json.dumps(experiment)}")
    own = regexp.train("+exp=tiny", "reference_dir=shipped", "runs_dir=own", config_dir="mine")
    packed = load_reference(Path("shipped/tiny-quick"))
    assert set(packed.first_arrays()) == {"test_loss_blocks"}
    assert packed.first_data()[0] == {}
    assert cli("report").splitlines()[1:-1] == [
        "Claims: 1 reproduced. Checks: 1 failed.",
        "Controls: 1 claim where it did not come out.",
        "Failed: No loss is left (tiny-quick)",
        "Far from the published number: Training helps (tiny-quick; The first slide)",
    ]
    shown = pd.read_csv("runs/report/tiny-quick/claims.csv")
    assert shown["evidence"].tolist() == own.claims["evidence"].tolist()
    assert list(shown) == [
        "claim",
        "verdict",
        "evidence",
        "value",
        "low",
        "high",
        "seeds",
        "published",
    ]
    html = Path("runs/report/index.html").read_text("utf-8")
    terminal = " ".join(cli("train +exp=tiny --config-dir mine runs_dir=own").split())
    for words in ("The first slide", "and the test set", "(no steps) does not", "far apart"):
        assert words in html
        assert words in terminal
