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
from regexp.errors import RegexpError, StoppedError
from regexp.execution import process_pool
from regexp.execution.observer import Observer
from regexp.planning.data_cache import DataCache
from regexp.planning.plan import make_plan
from regexp.store.store import Store
from regexp.tuning.comparison import Comparison
from regexp.tuning.preparation import Preparation
from regexp.tuning.references import References
from regexp.tuning.space import DECAY, EPOCHS, LR, Axis, Effort, Space

SMALL = [
    "search={strengths:3,learning_rates:1,decays:[0],rounds:1,round_size:2,seeds:4}",
    "model.hidden=[16]",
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
        Space([STRENGTH], RATES, True, epochs=20),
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


def test_the_rounds_train_for_longer_and_for_shorter():
    space = Space([STRENGTH], RATES, True, epochs=20)
    grid = space.grid(EFFORT)
    first = space.around(grid[0], grid, 3)
    assert [trial[EPOCHS] for trial in first] == [60, 7, 20]
    assert [trial[EPOCHS] for trial in space.around(first[0], grid + first, 2)] == [180, 60]


@pytest.mark.slow
def test_every_row_is_tested_once_and_the_sparse_penalty_is_found_and_delivered(cli, monkeypatch):
    monkeypatch.setattr("regexp.tuning.design.FIRST_ROWS", 30)
    table("t.csv", 150, signal=3)
    found = compare("methods=[l1]", "optimizer.lr=0.03")
    ranking = found.ranking.set_index("method")
    assert found.winner == ranking.index[0] == "l1"
    assert found.conclusion.startswith("l1 helps")
    assert list(ranking.index[-3:]) == ["linear model", "gradient boosting", "constant guess"]
    assert ranking["test_loss"]["constant guess"] == pytest.approx(np.log(2), abs=0.01)
    assert ranking["test_loss"]["linear model"] < 0.5

    rows, split, tested, search = (
        pd.read_csv(path)
        for path in (
            "t.csv",
            *(found.folder / f"{n}.csv" for n in ("split", "predictions", "search")),
        )
    )
    assert tested["row"].tolist() == split["row"].tolist() == list(range(150))
    assert tested["fold"].tolist() == split["fold"].tolist()
    assert tested["target"].tolist() == rows["y"].tolist()
    chances = np.where(rows["y"] == "yes", tested["probability_yes"], tested["probability_no"])
    assert -np.log(chances).mean() == pytest.approx(ranking["test_loss"]["best in each fold"], 1e-4)
    assert 0.3 < search["is_complete"].mean() < 0.5, "hopeless trials stop after one fold"
    assert search["trainer.epochs"].nunique() == 3
    report = (found.folder / "ranking.md").read_text("utf-8")
    assert all(words in report for words in ("t.csv", "'y'", "tested once", "l1 helps", "| l2 |"))

    record, *_ = Store("runs").model_runs(found.name)
    assert record.examples == 150
    assert record.spec["regularizer"]["temperature"]["value"] == ranking["temperature"]["l1"]
    for command in (ranking["command"]["l1"].removeprefix("regexp "), f"train from={found.name}"):
        assert "1 already done, 0 to train" in cli(f"{command} dry_run=true")
    assert "Deleted 0 runs" in cli("runs --clean")
    assert not list(found.folder.glob(".trials*"))
    monkeypatch.setattr(Comparison, "_search", lambda _: pytest.fail("It searched again."))
    assert compare("methods=[l1]", "optimizer.lr=0.03").conclusion == found.conclusion


@pytest.mark.slow
def test_the_test_set_changes_no_choice_and_a_small_one_widens_the_intervals():
    table("t.csv", 100, signal=3)
    rankings = []
    for rows, signal in ((1000, 3), (30, 0)):
        table("test.csv", rows, signal, seed=1)
        words = ["dataset.test_path=test.csv", "methods=[early_stopping]", "trainer.epochs=8"]
        rankings.append(compare(*words).ranking)
    chosen = ["method", "settings", "val_loss", "temperature"]
    pd.testing.assert_frame_equal(rankings[0][chosen], rankings[1][chosen])
    large, small = ((r["test_error_high"] - r["test_error_low"]).min() for r in rankings)
    assert small > 3 * large


@pytest.mark.slow
def test_noise_that_each_patient_repeats_has_no_winner_and_an_honest_error():
    table("t.csv", 40, signal=0)
    rows = pd.read_csv("t.csv").rename_axis("patient").reset_index().loc[np.arange(200) // 5]
    rows.assign(x0=np.random.default_rng(1).random(200)).to_csv("t.csv", index=False)
    words = ["methods=[]", "trainer.epochs=60", "search.rounds=0"]
    found = compare(*words)
    assert found.winner is None
    assert "not clearly better than a constant guess" in found.conclusion
    assert found.ranking["test_error"].min() > 0.3
    assert compare(*words, "dataset.group=none").ranking["test_error"].min() < 0.1


def test_a_regression_from_a_frame_is_judged_in_its_own_units():
    x = np.random.default_rng(0).standard_normal((60, 2))
    frame = pd.DataFrame({"a": x[:, 0], "y": 1000 * x[:, 0] + 100 * x[:, 1]})
    words = [*SMALL, "methods=[]", "search.metric=mae", "dataset.test_size=30"]
    words += ["trainer.epochs=2", "optimizer.lr=1e-4"]
    found = regexp.compare(*words, data=frame, target="y")
    linear = found.ranking.set_index("method").loc["linear model"]
    assert 50 < linear["test_mae_low"] < linear["test_mae"] < linear["test_rmse"] < 150
    assert "The linear model wins" in found.conclusion


@pytest.mark.slow
def test_the_command_line_draws_the_curves_and_for_two_features_the_boundaries(cli):
    table("t.csv", 60, signal=3)
    drop = shlex.quote(f"dataset.drop=[{','.join(f'x{i}' for i in range(2, 20))}]")
    printed = cli(
        f"compare dataset=table dataset.path=t.csv dataset.target=Y {drop} budget=smoke name=c"
    )
    assert "  regexp train from=c\n" in printed
    for name in (
        "ranking.csv",
        "ranking.md",
        "results.csv",
        "ranking.png",
        "validation.png",
        "boundaries.png",
    ):
        assert Path("runs/c", name).is_file()


@pytest.mark.slow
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
        ("dataset.test_folds=3", "own sweeps"),
        ("search.metric=rmse", "no metric for classes"),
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


def request(*words):
    data = ["dataset=table", "dataset.path=t.csv", "dataset.target=y"]
    return read_requests(Composer(root="compare"), [*data, *words])[0]


def test_the_trials_vary_the_learning_rate_share_stacks_and_keep_a_pinned_decay():
    table("t.csv", 63, signal=3)
    search = Comparison(request("methods=[dropout]", "regularizer.l2.lam=0.003"))._search()
    plan = search.trials.plan(search.first_fits(search.grid()))
    assert len(plan.runs) == 3 * 16 * (10 + 5), "two test folds share each pair of folds"
    assert len(plan.stacks) == 3 * 2
    with_dropout = [run.spec for run in plan.runs if "dropout" in run.spec["regularizer"]]
    assert len({spec["optimizer"]["lr"] for spec in with_dropout}) == 2
    assert {spec["regularizer"]["l2"]["lam"] for spec in with_dropout} == {0.003}
    spec = plan.runs[-1].spec
    assert DataCache()(spec).fingerprint == plan.data(spec).fingerprint, "a job can load it too"


def test_early_stopping_keeps_validation_rows_even_if_the_command_sets_none_aside():
    table("t.csv", 60, signal=3)
    found = compare("methods=[early_stopping]", "dataset.val_size=0", "trainer.epochs=2").results
    assert set(found["arm"][found["val_loss"].notna()]) == {"early_stopping"}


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
    found = compare("methods=[]", "budget=smoke", *words)
    specs = [Store("runs").record(run).spec["dataset"] for run in found.results["id"]]
    assert {(s["seed"], s["test_size"]) for s in specs} == {(7 if "seed=7" in words else 0, 0.2)}
    assert "tuning sees no test row" in found.notes[-1]


def test_a_file_that_changes_during_the_search_gives_no_ranking():
    table("t.csv", 60, signal=3)
    planned = Comparison(request(*SMALL, "methods=[]", "budget=smoke"))
    table("t.csv", 60, signal=3, seed=1)
    with pytest.raises(RegexpError, match="data has changed"):
        planned.run(Observer())


def test_a_stopped_comparison_goes_on_with_the_trials_that_it_has(monkeypatch, cli):
    def stop(*_):
        raise StoppedError

    table("t.csv", 60, signal=3)
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr("regexp.tuning.comparison.assess", stop)
        compare("methods=[]", "budget=smoke", "name=c")
    assert "Deleted 0" in cli("runs --clean")
    assert "not finished" in cli("export name=c", 2)
    trained = []
    monkeypatch.setattr(Observer, "finished", lambda _, stack: trained.extend(stack.runs))
    compare("methods=[]", "budget=smoke", "name=c")
    assert [run.id for run in trained] == [run.id for run in Store("runs").model_runs("c")]
    assert Store("runs").names(replaced=True) == ["c"]


def test_every_run_has_the_precision_and_the_device_of_the_plain_run(monkeypatch):
    def choosing_fp64_once(request, data):
        monkeypatch.setattr("regexp.tuning.preparation.make_plan", make_plan)
        plan = make_plan(request, data)
        plan.runs[0].spec["trainer"].update(precision="fp64", device="cpu")
        return plan

    monkeypatch.setattr("regexp.tuning.preparation.make_plan", choosing_fp64_once)
    table("t.csv", 60, signal=3)
    for run in Preparation(request("methods=[]", "trainer.precision=auto")).template.runs:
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
    assert set(found.results["arm"]) == {"none", "l2"}


def test_the_scores_of_examples_need_no_test_set():
    table("t.csv", 60, signal=3)
    data = ["dataset=table", "dataset.path=t.csv", "dataset.target=y", "dataset.test_size=0"]
    results = regexp.train(*data, "probe=examples", "trainer.epochs=1").results
    assert results["status"].tolist() == ["done"]
    assert results["test_loss"].isna().all()


@pytest.mark.slow
def test_a_helper_process_changes_no_result_and_its_death_loses_none(monkeypatch):
    table("t.csv", 60, signal=3)
    words = ["methods=[dropout,l1]", "dataset.test_size=0.2", "trainer.steps=20"]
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


def test_the_method_with_no_hidden_layers_delivers_ridge_regression():
    from sklearn.linear_model import Ridge

    generator = np.random.default_rng(0)
    x = generator.standard_normal((40, 1)) + 0.3 * generator.standard_normal((40, 12))
    rows = pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] - x[:, 1] + 0.05 * x[::-1, 2])
    words = [
        "methods=[no_hidden_layers]",
        "search.strengths=2",
        "search.rounds=0",
        "search.seeds=2",
    ]
    found = regexp.compare(
        *words, "dataset.test_size=8", "report.figures={}", data=rows, target="y"
    )
    best = found.ranking.iloc[0]
    assert (best["method"], best["recommended"]) == ("no_hidden_layers", True)
    standardized = (x - x.mean(0)) / x.std(0)
    ridge = Ridge(len(x) * best["regularizer.l2.lam"]).fit(standardized, rows["y"])
    predicted = regexp.load_model(found.name).predict(rows).to_numpy()
    assert predicted == pytest.approx(ridge.predict(standardized), abs=2e-3)


def test_outliers_are_clipped_unless_the_features_are_not_standardized():
    table("t.csv", 60, signal=3)
    for words, clip in (([], 3), (["dataset.standardize=false"], None)):
        runs = Comparison(request(*words)).prepared.template.runs
        assert {run.spec["model"]["clip"] for run in runs if run.spec["model"]["hidden"]} == {clip}
    words = ["dataset=table", "dataset.path=t.csv", "dataset.target=y", "trainer.epochs=2"]
    model = regexp.load_model(regexp.train(*words, "model.clip=3", "probe=[]").name)
    far, farther = (model.probabilities(pd.read_csv("t.csv")[:1].assign(x0=x)) for x in (1e3, 1e6))
    assert 0.01 < far["yes"].item() < 0.99
    assert far.to_numpy().sum() == pytest.approx(1, abs=1e-12)
    assert far.to_numpy() == pytest.approx(farther.to_numpy(), abs=1e-4)


def test_no_hidden_layers_takes_part_only_where_the_recipe_is_regexps_own():
    table("t.csv", 60, signal=3)
    for words, takes_part in (
        ([], True),
        (["model.hidden=[5]"], False),
        (["optimizer=sgd"], False),
    ):
        names = [method.name for method in Comparison(request(*words)).prepared.methods]
        assert ("no_hidden_layers" in names) == takes_part
    with pytest.raises(regexp.UsageError, match=r"takes no optimizer\.lr"):
        Comparison(request("methods=[no_hidden_layers]", "optimizer.lr=0.1"))


def test_a_key_of_a_method_that_diverges_does_not_stop_the_others():
    table("t.csv", 60, signal=3)
    words = ["methods=[input_noise]", "regularizer.input_noise.std=1e38", "dataset.test_size=20"]
    found = compare(*words, "trainer.epochs=2", "search.rounds=0")
    assert found.ranking.set_index("method")["verdict"]["input_noise"] == "no result"
    assert len(regexp.load_model(found.name).predict("t.csv")) == 60


def test_a_class_that_appears_late_is_the_rare_one_and_costs_the_references_little():
    table("t.csv", 100, signal=3)
    rows = pd.read_csv("t.csv").assign(day=pd.date_range("2020-01-01", periods=100))
    rows.assign(y=rows["y"].where(rows.index < 90, "late")).to_csv("t.csv", index=False)
    search = (comparison := Comparison(request(*SMALL, "methods=[]")))._search()
    design = comparison.prepared.design
    assert "'late' (10.0%)" in design.description("table")[0]
    last = design.test_folds[-1]
    references = References(search.folds, search.scorer, "loss")
    chances = references.linear(design.pool.data((last,)), design.splits[last])
    np.testing.assert_allclose(chances.sum(1), 1, rtol=1e-5)
    np.testing.assert_allclose(chances[:, 0], 0.5 / 91.5)
