"""`regexp extend` adds cells to the reference results, and loses none."""

from pathlib import Path

import pytest
from support import write

from regexp.execution import full_size
from regexp.report.reference import load_reference
from regexp.store.store import Store

EXTEND = "extend cells=cells.yaml reference_dir=shipped --config-dir conf"
EXPERIMENT = """
# @package _global_
dataset: {train_size: 20, seed: "${seed}"}
trainer: {epochs: %d}
sweep:
  grid: ["dataset=mixture,rings"]
  arms: {none: [], l2: [regularizer=l2]}
"""


@pytest.fixture(autouse=True)
def cells():
    write("conf/exp/table.yaml", EXPERIMENT % 3)
    write(
        "cells.yaml",
        """
        - {keys: +exp=table dataset=mixture, seeds: [0, 1], minutes: 600}
        - {keys: +exp=table dataset=rings, seeds: [0], minutes: 0.1}
        """,
    )


def shipped():
    return load_reference(Path("shipped/table-gpu"))


@pytest.mark.slow
def test_the_shipped_list_says_what_remains_and_trains_nothing(cli):
    printed = cli("extend")
    assert "model=densenet seed=0" in printed
    assert "GPU hours." in printed
    assert not Path("runs").exists()


def test_cells_that_fit_come_first_and_a_repeat_trains_nothing(cli):
    assert "The rest take about 20.0 GPU hours" in cli(EXTEND)
    assert "3 of 3 cells are done." in cli(f"{EXTEND} minutes=5")
    runs = shipped().runs
    assert runs["dataset"].tolist() == ["rings"] * 2 + ["mixture"] * 4
    assert runs["seed"].tolist() == [0, 0, 0, 0, 1, 1]
    assert "to train" not in cli(f"{EXTEND} minutes=5 runs_dir=elsewhere")


@pytest.mark.slow
def test_a_new_recipe_replaces_its_own_row_and_the_others_keep_their_records(cli):
    cli(f"{EXTEND} minutes=5")
    before = shipped()
    write("conf/exp/table.yaml", EXPERIMENT % 4)
    write("cells.yaml", "[{keys: +exp=table dataset=mixture, seeds: [1], minutes: 1}]")
    cli(f"{EXTEND} minutes=5 runs_dir=elsewhere")
    after = shipped()
    rings = before.where({"dataset": "rings"}).runs["id"]
    assert [after.records[run] for run in rings] == [before.records[run] for run in rings]
    mixture = after.where({"dataset": "mixture"}).runs["id"]
    assert [after.records[run].spec["trainer"]["epochs"] for run in mixture] == [4, 4]


def test_at_the_deadline_the_place_is_saved_and_a_repeat_goes_on(cli, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        times = iter([5, 5])
        patch.setattr(full_size.Deadline, "minutes_left", property(lambda _: next(times, -1)))
        assert "The time is up" in cli(f"{EXTEND} minutes=5")
    assert not Path("shipped").exists()
    assert not Store("runs").run_ids()
    assert "3 of 3 cells are done." in cli(f"{EXTEND} minutes=5")
    assert "at step 2 of 3" in caplog.text


@pytest.mark.slow
def test_a_rehearsal_never_reaches_the_reference(cli):
    write("cells.yaml", "[{keys: +exp=table dataset=mnist, seeds: [0], minutes: 1}]")
    assert "1 of 1 cells are done." in cli(f"{EXTEND} minutes=5 budget=smoke")
    assert load_reference(Path("runs/rehearsal/reference/table-gpu")).is_smoke
    assert not Path("shipped").exists()
