import shlex
from concurrent.futures import wait
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from support import write

import regexp
from regexp.config.composer import Composer
from regexp.config.request import read_requests
from regexp.errors import RegexpError
from regexp.execution import process_pool
from regexp.planning.plan import make_plan
from regexp.tuning.comparison import Comparison
from regexp.tuning.space import DECAY, LR, Axis, Effort, Space

SMALL = [
    "search={strengths:3,learning_rates:2,rounds:1,round_size:2,seeds:4,validation_rows:30}",
    "trainer.steps=120",
    "report.figures={}",
]
EFFORT = Effort(strengths=4, learning_rates=3, decays=[0, 1e-3], rounds=1, round_size=6)
RATES, STRENGTH = Axis(LR, 1e-3, 1e-1), Axis("rate", 0.1, 0.6, ceiling=0.95)


def table(name, rows, signal, seed=0):
    """Two of 20 features decide the class, or with no signal nothing does."""
    generator = np.random.default_rng(seed)
    x = generator.standard_normal((rows, 20)).round(3)
    y = signal * (x[:, 0] - x[:, 1]) + generator.standard_normal(rows) > 0
    pd.DataFrame(x).add_prefix("x").assign(y=np.where(y, "yes", "no")).to_csv(name, index=False)


def compare(*words):
    return regexp.compare("dataset=table", "dataset.path=t.csv", "dataset.target=y", *SMALL, *words)


@pytest.mark.parametrize(
    "space",
    [
        Space([], RATES, False),
        Space([STRENGTH], RATES, False),
        Space([STRENGTH], RATES, True),
        Space([STRENGTH, Axis("r", 1, 4)], RATES, True),
    ],
)
def test_every_method_gets_as_many_different_trials(space):
    grid = space.grid(EFFORT)
    trials = grid + space.around(grid[5], grid, EFFORT.round_size)
    assert len({tuple(sorted(trial.items())) for trial in trials}) == len(trials) == 30
    assert all(set(trial) == set(space.keys) for trial in trials)


def test_a_winner_on_the_edge_widens_the_grid_up_to_what_is_legal():
    space = Space([STRENGTH], RATES, True)
    new = space.around({"rate": 0.6, LR: 1e-3, DECAY: 0}, space.grid(EFFORT), 6)
    assert 0.6 < max(trial["rate"] for trial in new) <= 0.95
    assert min(trial[LR] for trial in new) < 1e-3 / 2


def test_compare_finds_the_sparse_penalty_and_its_command_reproduces_the_winner(cli):
    table("t.csv", 100, signal=3)
    table("test.csv", 1000, signal=3, seed=1)
    found = compare(
        "dataset.test_path=test.csv", "methods=[l1,early_stopping]", "search.validation_rows=100"
    )
    best = found.ranking.iloc[0]
    assert found.winner == best["method"] == "l1"
    assert best["test_loss_low"] < best["test_loss"] < best["test_loss_high"]
    assert best["loss_difference_high"] < 0
    assert found.ranking["trials"].nunique() == 1
    assert "1 already done, 0 to train" in cli(best["command"].removeprefix("regexp "))
    search = pd.read_csv(found.folder / "search.csv")
    assert search["test_loss"].isna().all(), "the search never sees the test set"
    assert not set(search["seed"]) & set(found.results["seed"])
    assert "Deleted 0 runs" in cli("runs --clean")

    table("test.csv", 30, signal=0, seed=2)
    scrambled = compare(
        "dataset.test_path=test.csv", "methods=[l1,early_stopping]", "search.validation_rows=100"
    )
    chosen = ["method", "settings", "val_loss"]
    pd.testing.assert_frame_equal(scrambled.ranking[chosen], found.ranking[chosen])
    widths = [
        (r["test_error_high"] - r["test_error_low"]).min()
        for r in (scrambled.ranking, found.ranking)
    ]
    assert widths[0] > 3 * widths[1], "a small test set widens the interval"


def test_labels_that_are_noise_have_no_winner():
    table("t.csv", 300, signal=0)
    found = compare("methods=[dropout]")
    assert found.winner is None
    assert found.conclusion.startswith("No winner")
    assert "better" not in set(found.ranking["verdict"])


def test_the_command_line_draws_the_curves_and_for_two_features_the_boundaries(cli):
    table("t.csv", 60, signal=3)
    drop = shlex.quote(f"dataset.drop=[{','.join(f'x{i}' for i in range(2, 20))}]")
    printed = cli(
        f"compare dataset=table dataset.path=t.csv dataset.target=Y {drop} budget=smoke name=c"
    )
    assert "regexp train" in printed
    for name in (
        "ranking.csv",
        "ranking.md",
        "results.csv",
        "ranking.png",
        "validation.png",
        "boundaries.png",
    ):
        assert Path("runs/c", name).is_file()


def test_mnist_stands_beside_the_published_table(cli):
    printed = cli("compare dataset=mnist budget=smoke report.figures={}")
    assert "dropout+max_norm" in printed
    assert "1.05%" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("methods=[dropuot]", "Did you mean dropout?"),
        ("probe=calibration", "own probes"),
        ("optimizer=muon model=linear methods=[]", "Muon steps hidden layers"),
        ("optimizer.lr=1,2", "own sweeps"),
        ("dataset.withhold_test=false", "own sweeps"),
        ("regularizer=dropout", "'methods=[a,b]'"),
        ("search.seed=3", "Did you mean seeds?"),
        ("methods=[crop]", "needs images"),
        ("dataset=table", "dataset.path has no value"),
        ("methods=[bare] -cd mine", "knob"),
    ],
)
def test_a_wrong_comparison_is_refused_before_training(cli, words, message):
    write("mine/regularizer/bare.yaml", "_target_: regexp.regularizers.base.Regularizer")
    assert message in cli(f"compare {words}", 2)
    assert not Path("runs").exists()


def test_the_trials_vary_the_learning_rate_and_a_pinned_decay_reaches_every_method():
    words = ["methods=[dropout]", "regularizer.l2.lam=0.003"]
    plan = Comparison(read_requests(Composer(root="compare"), words)[0]).first_round
    assert len(plan.runs) == len(plan.manifest.entries), "no two trials are the same run"
    with_dropout = [run.spec for run in plan.runs if "dropout" in run.spec["regularizer"]]
    assert len({spec["optimizer"]["lr"] for spec in with_dropout}) == 3
    assert {spec["regularizer"]["l2"]["lam"] for spec in with_dropout} == {0.003}


def test_early_stopping_keeps_validation_rows_even_if_the_command_sets_none_aside():
    table("t.csv", 60, signal=3)
    found = compare("methods=[early_stopping]", "dataset.val_size=0", "trainer.steps=10").results
    assert set(found["arm"][found["val_loss"].notna()]) == {"early_stopping"}


def comparison(*words, config_dir=None):
    data = ["dataset=table", "dataset.path=t.csv", "dataset.target=y"]
    return Comparison(read_requests(Composer(config_dir, "compare"), [*data, *SMALL, *words])[0])


def final_plan(planned):
    return planned._plan_final({name: trials[0] for name, trials in planned._trials.items()})


@pytest.mark.parametrize(
    "words",
    [
        ["dataset.seed=${seed}"],
        ["dataset.seed=${seed}", "seed=7"],
        ["dataset.test_size=${dataset.val_size}"],
    ],
)
def test_the_search_and_the_final_runs_split_off_the_same_test_rows(words):
    table("t.csv", 60, signal=3)
    planned = comparison("methods=[]", "search.validation_rows=40", *words)
    specs = [run.spec for plan in (planned.first_round, final_plan(planned)) for run in plan.runs]
    splits = {(spec["dataset"]["seed"], spec["dataset"]["test_size"]) for spec in specs}
    assert splits == {(7 if "seed=7" in words else 0, 0.2)}
    assert "tuning sees no test row" in planned.notes[-1]


def test_a_file_that_changes_during_the_search_gives_no_ranking():
    table("t.csv", 60, signal=3)
    planned = comparison("methods=[]")
    table("t.csv", 60, signal=3, seed=1)
    with pytest.raises(RegexpError, match="test set has changed"):
        final_plan(planned)


def test_every_plan_has_the_precision_and_the_device_of_the_plain_run(monkeypatch):
    def choosing_fp64_once(request, data):
        monkeypatch.setattr("regexp.tuning.comparison.make_plan", make_plan)
        plan = make_plan(request, data)
        plan.runs[0].spec["trainer"].update(precision="fp64", device="cpu")
        return plan

    monkeypatch.setattr("regexp.tuning.comparison.make_plan", choosing_fp64_once)
    table("t.csv", 60, signal=3)
    planned = comparison("methods=[]", "trainer.precision=auto")
    for run in (*planned.first_round.runs, *final_plan(planned).runs):
        assert (run.spec["trainer"]["precision"], run.spec["trainer"]["device"]) == ("fp64", "cpu")


@pytest.mark.slow
def test_a_default_method_that_the_model_cannot_take_is_left_out_unless_it_was_asked_for(cli):
    table("t.csv", 60, signal=3)
    line = "compare dataset=table dataset.path=t.csv dataset.target=y budget=smoke dry_run=true"
    line += " 'default_methods.classes=[l1,crop]'"
    printed = cli(f"{line} regularizer.l1.lam=0.01")
    assert "The method crop is left out" in printed
    assert "Methods: none, l2, l1." in printed
    assert "needs images" in cli(f"{line} 'methods=[l1,crop]'", 2)
    found = compare("default_methods.classes=[crop]", "budget=smoke", "search.rounds=0")
    assert "crop is left out" in found.notes[-1]
    assert set(found.ranking["method"]) == {"none", "l2"}


def test_the_scores_of_examples_need_no_test_set():
    table("t.csv", 60, signal=3)
    data = ["dataset=table", "dataset.path=t.csv", "dataset.target=y", "dataset.test_size=0"]
    results = regexp.train(*data, "probe=examples", "trainer.epochs=1").results
    assert results["status"].tolist() == ["done"]
    assert results["test_loss"].isna().all()


@pytest.mark.slow
def test_a_helper_process_changes_no_result_and_its_death_loses_none(monkeypatch):
    table("t.csv", 60, signal=3)
    words = ["methods=[dropout,l1]", "search.seeds=2", "trainer.steps=20"]
    alone = compare(*words, "runs_dir=alone").ranking
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    handed, submit, start = [], process_pool._Dispatcher._submit, process_pool._Dispatcher.run

    def kill_at_the_second(self, stack):
        submit(self, stack)
        handed.append(stack)
        if len(handed) == 2:
            next(iter(self._pool._processes.values())).terminate()

    def wait_at_first(self):
        if len(handed) < 2:
            wait(self._busy)
        start(self)

    monkeypatch.setattr(process_pool._Dispatcher, "_submit", kill_at_the_second)
    monkeypatch.setattr(process_pool._Dispatcher, "run", wait_at_first)
    pd.testing.assert_frame_equal(compare(*words).ranking, alone)
    assert len(handed) >= 2
