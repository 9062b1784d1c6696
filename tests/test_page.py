import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import options, write

import regexp
from regexp.report.page import page, sections
from regexp.report.reference import load_reference
from regexp.store.reference import shipped_folder

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</script><script>document.title='taken'</script>"


def test_every_experiment_has_whole_reference_results_on_real_data_and_they_are_small():
    for experiment in options("exp"):
        results = load_reference(shipped_folder() / f"{experiment}-quick")
        assert set(results.runs["status"]) <= {"done", "diverged"}
        assert not results.is_smoke
    assert sum(path.stat().st_size for path in shipped_folder().glob("*/*")) < 10e6


@pytest.mark.slow
def test_own_runs_take_the_references_place_but_smoke_runs_and_trials_do_not(cli, monkeypatch):
    shutil.copytree(shipped_folder() / "ridge-quick", "shipped/ridge-quick")
    monkeypatch.setattr(page, "shipped_folder", lambda: Path("shipped"))
    regexp.train("+exp=ridge", "budget=smoke", "report.figures={}")
    regexp.train("+exp=ridge", "arms=[l2]", "seed=0", "trainer.epochs=5")
    assert "0 experiments from your runs, 1 from the reference" in cli("report")
    written = Path("runs/report/index.html").stat().st_mtime_ns
    cli("report")
    assert Path("runs/report/index.html").stat().st_mtime_ns == written
    write("mine/exp/ridge.yaml", "# @package _global_\ntrainer: {epochs: 1}")
    regexp.train("+exp=ridge", "reference_dir=packed", config_dir="mine")
    assert "1 experiments from your runs, 0 from the reference" in cli("report")
    assert "Reference results" not in Path("runs/report/index.html").read_text("utf-8")
    assert (
        load_reference(Path("packed/ridge-quick"))
        .table()
        .equals(regexp.load_results("ridge-quick"))
    )


def test_full_size_results_have_a_section_of_their_own(cli, monkeypatch):
    monkeypatch.setattr(page, "shipped_folder", lambda: Path("shipped"))
    write("mine/exp/tiny.yaml", "# @package _global_\ntrainer: {epochs: 1}\nprobe: {}")
    words = "train +exp=tiny --config-dir mine"
    cli(f"{words} budget=quick,gpu reference_dir=shipped runs_dir=elsewhere")
    cli(f"{words} budget=paper")
    assert "1 experiments from your runs, 1 from the reference" in cli("report")
    shown = re.findall('<section id="(.*?)"', Path("runs/report/index.html").read_text("utf-8"))
    assert shown == ["tiny-quick", "tiny-paper"]


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.slow
def test_the_page_loads_offline_keeps_text_as_text_and_its_sliders_move(cli, monkeypatch):
    from playwright.sync_api import sync_playwright

    slider = {"key": "optimizer.lr", "title": HOSTILE}
    odd = {
        "sweep": {"grid": ["optimizer.lr=0,0.1"]},
        "report": {"title": HOSTILE, "sliders": [slider]},
    }
    write(
        "mine/exp/odd.yaml", f"# @package _global_\n{json.dumps(odd | {'trainer': {'epochs': 2}})}"
    )
    regexp.train("+exp=odd", config_dir="mine")
    monkeypatch.setattr(sections, "FORMATS", ("png",))  # the page shows no other
    monkeypatch.setattr(page, "MIN_FOR_WORKERS", 99)
    cli("report")
    path, problems = Path("runs/report/index.html").resolve(), []
    assert path.stat().st_size < 15e6
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", problems.append)
        tab.on(
            "request",
            lambda r: r.url.startswith(("data:", path.as_uri())) or problems.append(r.url),
        )
        tab.goto(path.as_uri())
        assert (
            tab.locator("section").count()
            == len(list(shipped_folder().glob("*/manifest.json"))) + 1
        )
        assert HOSTILE in tab.locator("#odd-quick h2").inner_text()
        assert tab.title() != "taken"
        assert tab.locator(".slider").count() == 5
        for each in tab.locator(".slider").all():
            picture = each.locator(".plane")
            before = picture.evaluate("canvas => canvas.toDataURL()")
            each.locator("input").press("ArrowRight")
            assert picture.evaluate("canvas => canvas.toDataURL()") != before
    assert problems == []


def test_a_damaged_or_unfinished_experiment_does_not_stop_the_page(cli, monkeypatch, caplog):
    monkeypatch.setattr(page, "shipped_folder", lambda: Path("nothing shipped"))
    runs = [
        regexp.train("trainer.epochs=1", f"seed={n}", f"name=n{n}").results["id"][0] for n in (0, 1)
    ]
    Path("runs/store/runs", runs[0], "arrays.safetensors").write_bytes(b"")
    Path("runs/n1/curves.png").write_bytes(b"")
    searching = json.loads(Path("runs/n1/manifest.json").read_text()) | {"entries": []}
    write("runs/searching/manifest.json", json.dumps(searching))
    assert "Other runs on the page: 1" in cli("report")
    assert "n0 is left out" in caplog.text


def test_a_reference_keeps_the_blocks_that_it_needs_and_the_page_shows_its_evidence(
    cli, monkeypatch
):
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
    monkeypatch.setattr(page, "shipped_folder", lambda: Path("shipped"))
    monkeypatch.setattr(sections, "FORMATS", ("png",))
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
