"""Nothing is lost: not to a kill, a full disk, a failing run or a second command."""

import errno
import multiprocessing
import os
import random
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from support import write

import regexp
from regexp.cli.main import main
from regexp.config.composer import Composer
from regexp.config.request import read_requests
from regexp.errors import StoppedError
from regexp.execution import resume
from regexp.execution.experiment import execute
from regexp.execution.observer import Observer
from regexp.planning import stacking
from regexp.planning.plan import make_plan
from regexp.store.store import Store

SWEEP = [
    *("regularizer=dropout", "regularizer.dropout.rate=0.1,0.3", "augmentation=mixup", "seed=0,1"),
    *("trainer.schedule=cosine", "trainer.epochs=20", "trainer.batch_size=32", "model.hidden=[8]"),
    *("probe=[]", "trainer.device=cpu", "name=sweep"),
]
only_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a fork server")


def start(*words):
    """The command in a process of its own, forked from one that has the imports done."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["regexp.api", "regexp.cli.progress", "matplotlib.figure"])
    process = context.Process(target=_command, args=(str(Path.cwd()), words))
    process.start()
    return process


def _command(folder, words):
    os.chdir(folder)
    with Path(f"{os.getpid()}.log").open("w") as sys.stdout:
        sys.stderr = sys.stdout
        status = main(["train", *words])
    os._exit(status)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def checkpoints():
    return {(each.path, each.step) for each in Store("runs").checkpoints}


def assert_same_as_unbroken(words=SWEEP, tolerance=0):
    expected = regexp.train(*words, "runs_dir=unbroken")
    found = pd.read_csv("runs/sweep/curves.csv")
    pd.testing.assert_frame_equal(
        found, pd.read_csv("unbroken/sweep/curves.csv"), rtol=0, atol=tolerance
    )
    for run in expected.results["id"]:
        for name, w in Store("unbroken").weights(run).items():
            np.testing.assert_allclose(Store("runs").weights(run)[name], w, rtol=0, atol=tolerance)


def stop_halfway(words=SWEEP):
    class Interrupter(Observer):
        def progress(self, stack, fraction):
            if fraction > 0.52:
                signal.raise_signal(signal.SIGINT)

    with pytest.raises(StoppedError):
        execute(make_plan(read_requests(Composer(), words)[0]), Interrupter())


@only_posix
@pytest.mark.slow
def test_twenty_kills_change_nothing():
    words, moments = [*SWEEP, "trainer.epochs=100", "trainer.stack_size=2"], random.Random(0)
    for _ in range(20):
        before = checkpoints()
        process = start(*words, "trainer.checkpoint_seconds=0")
        wait_for(lambda: checkpoints() != before or not process.is_alive())  # noqa: B023
        time.sleep(moments.uniform(0, 0.06))
        process.kill()
        process.join()
    assert checkpoints() or Store("runs").run_ids()
    regexp.train(*words)
    assert_same_as_unbroken(words)
    assert not checkpoints()


@only_posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_exits_and_says_how_to_go_on(number):
    process = start(*SWEEP, "trainer.epochs=100000", "trainer.checkpoint_seconds=0.05")
    wait_for(checkpoints)
    os.kill(process.pid, number)
    process.join(10)
    assert process.exitcode == 1
    assert "Repeat the command" in Path(f"{process.pid}.log").read_text()
    assert checkpoints()
    assert regexp.load_results("sweep").empty, "a stopped run is in no table"


def test_a_sweep_resumes_when_stacked_differently(cli, caplog):
    stop_halfway()
    cli(f"train {' '.join(SWEEP)} trainer.stack_size=1")
    assert caplog.text.count("at step 73 of 140") == 4
    assert_same_as_unbroken(tolerance=1e-5)


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"\xff" * 9]
)
def test_a_damaged_checkpoint_is_reported_and_the_result_is_the_same(damage, caplog):
    stop_halfway()
    [(path, _)] = checkpoints()
    path.write_bytes(damage(path.read_bytes()))
    regexp.train(*SWEEP)
    assert "is damaged" in caplog.text
    assert_same_as_unbroken()


def test_a_full_disk_loses_nothing(cli, monkeypatch):
    stop_halfway()
    before = {path: path.read_bytes() for path in Path("runs").rglob("*.safetensors")}

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in cli(f"train {' '.join(SWEEP)}", 1)
    assert {path: path.read_bytes() for path in Path("runs").rglob("*.safetensors")} == before
    assert not list(Path("runs").rglob("*.partial"))
    regexp.train(*SWEEP)
    assert_same_as_unbroken()


@only_posix
@pytest.mark.slow
def test_four_commands_at_once_train_each_run_once():
    write("mine/regularizer/tally.yaml", "_target_: tally.Tally")
    write(
        "mine/tally.py",
        """
        from regexp.regularizers.base import Regularizer

        class Tally(Regularizer):
            def after_step(self, parameters):
                with open("steps", "a") as file:
                    file.write("x" * len(parameters.flat))
        """,
    )
    words = [*SWEEP, "regularizer=[dropout,tally]", "trainer.stack_size=2", "--config-dir", "mine"]
    processes = [start(*words) for _ in range(4)]
    for process in processes:
        process.join(120)
    assert [process.exitcode for process in processes] == [0] * 4
    # Each command also takes one step while it plans, to see which files the component reads.
    assert len(Path("steps").read_text()) == 4 * 140 + len(processes)
    tables = {path.read_text().partition("\nruns ")[2] for path in Path().glob("*.log")}
    assert len(tables) == 1
    assert "±" in tables.pop()


def test_a_failing_run_spares_its_stack_is_listed_and_is_tried_again(cli):
    write("mine/regularizer/fragile.yaml", "_target_: fragile.Fragile\nlam: 0")
    write(
        "mine/fragile.py",
        """
        from pathlib import Path
        from regexp.regularizers.l2 import L2

        class Fragile(L2):
            def after_step(self, parameters):
                if (self.lam == 2).any() and not Path("mended").exists():
                    raise KeyError("two is too much")
        """,
    )
    line = (
        "train regularizer=fragile regularizer.fragile.lam=1,2,3 trainer.epochs=1 name=f -cd mine"
    )
    assert "two is too much" in cli(line, 1)
    runs = pd.read_csv("runs/f/results.csv")
    assert runs["status"].tolist() == ["done", "failed", "done"]
    assert "fragile.py" in cli(f"runs {runs['id'][1]}")
    Path("mended").touch()
    assert "2 already done, 1 to train" in cli(line)


def test_running_out_of_memory_splits_the_stack(monkeypatch):
    build = resume.Learner

    def cramped(specs, *others):
        if len(specs) > 1:
            raise torch.OutOfMemoryError
        return build(specs, *others)

    monkeypatch.setattr(resume, "Learner", cramped)
    assert regexp.train(*SWEEP).results["status"].tolist() == ["done"] * 4


@pytest.fixture
def taking_turns(monkeypatch):
    """Four stacks take turns as they would on a GPU, each turn a step."""
    monkeypatch.setattr(stacking, "stacks_at_once", lambda *_: 4)
    monkeypatch.setattr(resume, "TURN_SECONDS", 0)
    return [*SWEEP, "trainer.stack_size=1"]


def test_stacks_that_take_turns_all_save_at_a_stop_and_end_as_they_would_alone(taking_turns):
    stop_halfway(taking_turns)
    assert sorted(step for _, step in checkpoints()) == [72, 72, 72, 73]
    regexp.train(*taking_turns)
    assert_same_as_unbroken(tolerance=1e-5)


def test_a_stack_that_finds_no_memory_beside_others_trains_after_them(taking_turns, monkeypatch):
    build, started = resume.Learner, []

    def cramped(specs, *others):
        started.append(specs[0]["seed"])
        if len(started) == 2:
            raise torch.OutOfMemoryError
        return build(specs, *others)

    monkeypatch.setattr(resume, "Learner", cramped)
    assert regexp.train(*taking_turns).results["status"].tolist() == ["done"] * 4
    assert started == [0, 0, 1, 1, 0]


def test_a_finished_stack_leaves_no_tensors_behind():
    import gc

    from regexp.training.learner import Learner

    alive = []

    class Counter(Observer):
        def finished(self, stack):
            alive.append(sum(type(each) is Learner for each in gc.get_objects()))

    words = ["dataset=mnist", "budget=smoke", "model=lenet", "regularizer=dropout", "seed=range(6)"]
    gc.collect()
    gc.disable()  # a reference cycle would keep a GPU's memory until the collector happens to run
    try:
        execute(make_plan(read_requests(Composer(), words)[0]), Counter())
    finally:
        gc.enable()
    assert len(set(alive)) == 1


def test_editing_a_yaml_during_a_sweep_changes_nothing():
    write("mine/optimizer/adam.yaml", "_target_: regexp.optimizers.adam.Adam\nlr: 1.0e-3")
    plan = make_plan(read_requests(Composer("mine"), SWEEP)[0])
    write("mine/optimizer/adam.yaml", "_target_: regexp.optimizers.adam.Adam\nlr: 0.5")
    execute(plan, Observer())
    assert_same_as_unbroken()


@pytest.mark.parametrize(
    "launcher",
    [
        "hydra/launcher=joblib hydra.launcher.n_jobs=2",
        pytest.param("hydra/launcher=submitit_local", marks=only_posix),
    ],
)
@pytest.mark.slow
def test_launchers_give_the_same_results(cli, launcher):
    words = [*SWEEP, "trainer.stack_size=2"]
    cli(f"train {' '.join(words)} {launcher}")
    assert_same_as_unbroken(words)
    assert len(list(Path("runs/store/launcher").glob("*/[01]"))) == 2


def test_parallel_jobs_divide_the_threads(monkeypatch):
    import torch

    from regexp.config.launchers import launcher_of
    from regexp.execution.launcher import Launched

    monkeypatch.setattr(torch, "get_num_threads", lambda: 16)
    [request] = read_requests(Composer(), ["hydra/launcher=joblib", "hydra.launcher.n_jobs=4"])
    assert Launched(launcher_of(request)).threads(jobs=10) == 4
    assert Launched(launcher_of(request)).threads(jobs=2) == 8
