import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from PIL import Image
from support import COMPOSER, options

from regexp.cli import time_left
from regexp.planning.runs import Run, Stack
from regexp.report.outline import outline_of
from regexp.store.store import Store

SWEEP = "train -m +exp=weight_decay_2d budget=smoke seed=0,1 report.figures={} name=s"
CONTRACT = (
    "id arm seed status regularizer.l2.lam objective train_loss train_error val_loss "
    "val_error test_loss test_error seconds"
)


@pytest.mark.parametrize("experiment", options("exp"))
@pytest.mark.slow
def test_every_experiment_draws_its_figures_at_the_smoke_budget(cli, experiment):
    printed = cli(f"train +exp={experiment} budget=smoke")
    folder = Path("runs", f"{experiment}-smoke")
    outline = json.loads((folder / "manifest.json").read_text("utf-8"))["report"]
    assert outline_of(outline) == outline_of(COMPOSER.compose([f"+exp={experiment}"])["report"])
    for name in outline["figures"]:
        assert str(folder / f"{name}.png") in printed
        assert len(Image.open(folder / f"{name}.png").getcolors(2**24)) > 50
    assert set(pd.read_csv(folder / "results.csv")["status"]) <= {"done", "diverged"}
    claims = pd.read_csv(folder / "claims.csv")
    assert len(claims) > 0
    assert claims["verdict"].isna().all(), "a smoke run gives no verdict"


def test_repeating_trains_nothing_and_a_new_strength_trains_only_itself(cli):
    assert "4 runs, 0 already done, 4 to train" in cli(f"{SWEEP} regularizer.l2.lam=0,1e-3")
    first = pd.read_csv("runs/s/results.csv")
    assert list(first.columns[:13]) == CONTRACT.split()
    assert "4 already done, 0 to train" in cli(f"{SWEEP} regularizer.l2.lam=0,1e-3")
    assert "4 already done, 2 to train" in cli(f"{SWEEP} regularizer.l2.lam=0,1e-3,1e-2")
    pd.testing.assert_frame_equal(pd.read_csv("runs/s/results.csv")[:4], first)
    assert pd.read_csv("runs/s/curves.csv").groupby("id").size().tolist() == [5] * 6


def test_a_diverged_run_is_listed_and_is_no_failure(cli):
    assert "1 run diverged" in cli(
        "train optimizer=sgd optimizer.lr=0.1,1e30 trainer.epochs=5 name=d"
    )
    runs = pd.read_csv("runs/d/results.csv")
    assert runs["status"].tolist() == ["done", "diverged"]
    assert runs["test_error"].isna().tolist() == [False, True]


def test_a_dry_run_prints_the_plan_and_writes_nothing(cli):
    printed = cli("train +exp=mixup_cifar budget=paper dry_run=true")
    assert "36 runs" in printed
    assert "densenet" in printed
    assert not Path("runs").exists()


def test_cfg_job_shows_what_would_run_with_flags_anywhere(cli):
    line = "train +exp=dropout_cifar --cfg job budget=paper -m regularizer.dropout.rate=0.3"
    config = yaml.safe_load(cli(line))
    assert (config["regularizer"]["dropout"]["rate"], config["trainer"]["epochs"]) == (0.3, 1200)
    assert yaml.safe_load(cli("train optimizer=sgd --cfg job -p optimizer"))["momentum"] == 0.9
    assert "launcher" in cli("train --cfg hydra")


def regexp_without_torch(*words, **environment):
    program = (
        "import sys; sys.modules['torch'] = None; from regexp.cli.main import main; "
        "sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *words], capture_output=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("utf-8", "replace")


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("--help", "compare"),
        ("train --help", "weight_decay_2d"),
        ("list", "gaussian_dropout"),
        ("runs", "Nothing has run"),
        ("train --info defaults", "dataset/mixture"),
    ],
)
def test_help_and_listings_need_no_torch_and_survive_a_cp1252_console(words, shown):
    assert shown in regexp_without_torch(*words.split(), PYTHONIOENCODING="cp1252")


@pytest.mark.parametrize(
    ("line", "completion"),
    [
        ("regexp tr", "train"),
        ("regexp train +exp=mixup_c", "+exp=mixup_cifar"),
        ("regexp train -m seed=0,1 optimizer=sgd optimizer.mom", "optimizer.momentum="),
    ],
)
def test_tab_completion(line, completion):
    assert regexp_without_torch("-sc", "query=bash", COMP_LINE=line).split() == [completion]


def test_a_wrong_subcommand_is_explained(cli):
    assert "Did you mean train?" in cli("trian", 2)
    assert "regexp train +exp=ridge" in cli("+exp=ridge", 2)
    assert "Did you mean runs_dir?" in cli("report run_dir=x", 2)


def test_runs_filters_shows_and_cleans_only_when_asked(cli):
    line = "train trainer.epochs=1 probe=[] name=a regularizer=l2"
    cli(f"{line} regularizer.l2.lam=0,1e-3")
    cli(f"{line} regularizer.l2.lam=1e-3,1e-2")
    run = pd.read_csv("runs/a/results.csv")["id"][0]
    shutil.rmtree(Store("runs").folder(Store("runs").names(replaced=True)[1]))
    assert "1 stored runs are in no experiment" in cli("runs")
    assert run in (listed := cli("runs regularizer.l2.lam=0.001 status=done"))
    assert "1 runs match" in listed
    assert "Did you mean status?" in cli("runs stats=done", 2)
    command = cli(f"runs {run[:8]}").splitlines()[-1].strip().removeprefix("regexp ")
    assert "1 already done, 0 to train" in cli(command)
    manifest = Path("runs/a/manifest.json")
    whole = manifest.read_bytes()
    manifest.write_bytes(whole[:50])
    assert "damaged" in cli("runs --clean", 1)
    manifest.write_bytes(whole)
    assert len(list(Path("runs/store/runs").iterdir())) == 3
    assert "Deleted 1 runs" in cli("runs --clean")
    assert "2 already done" in cli(f"{line} regularizer.l2.lam=1e-3,1e-2")


def test_curves_export_to_tensorboard(cli):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    cli("train trainer.epochs=3 probe=[] name=a")
    cli("runs --tensorboard board")
    events = EventAccumulator(str(next(Path("board/a").iterdir()))).Reload()
    assert [event.step for event in events.Tensors("val_loss")] == [1, 2, 3]


def test_the_time_left_allows_for_a_resume_and_for_stacks_that_train_elsewhere(monkeypatch):
    now = [0]
    monkeypatch.setattr(time_left, "time", SimpleNamespace(monotonic=lambda: now[0]))
    stacks = [Stack((Run(str(index), {}, "", {}),), "", "kind", 0, 1) for index in range(3)]
    found = time_left.TimeLeft(stacks)
    found.progress(stacks[0], 0.5)
    assert found.seconds_left() is None
    now[0] = 10
    found.progress(stacks[0], 0.75)
    assert found.seconds_left() == pytest.approx(10 + 2 * 40)
    found.finished(stacks[1])
    assert found.seconds_left() == pytest.approx(10)
    for now[0] in (10.001, 70):  # a quick step, then a minute of compiling
        found.progress(stacks[0], 0.75)
    assert found.seconds_left() == pytest.approx(10, abs=0.01)


def test_a_repeated_command_imports_no_torch_and_notices_a_lost_run(cli):
    line = "train trainer.epochs=1 seed=0,1 name=r"
    first = cli(line)
    script = (
        f"import sys, regexp.cli.main as m; m.main({line.split()}); print('torch' in sys.modules)"
    )
    again = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert again.startswith("r: 2 runs, 2 already done, 0 to train.")
    assert again.endswith(first[first.index("\n\n") :] + "False\n")

    shutil.rmtree(next(Path("runs/store/runs").iterdir()))
    assert "1 already done, 1 to train" in cli(line)
    cli("train trainer.epochs=2 name=r")
    assert "Device:" in cli(line)
    assert len(pd.read_csv("runs/r/results.csv")) == 2
