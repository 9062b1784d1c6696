"""Nothing that is stored gets lost or silently damaged."""

import shutil
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from support import write

import regexp
from regexp.config.composer import Composer
from regexp.config.request import read_requests
from regexp.errors import RegexpError, UsageError
from regexp.execution import experiment, runner
from regexp.execution.observer import Observer
from regexp.planning.plan import make_plan
from regexp.store.frames import save_frame
from regexp.store.store import Store

TINY = ["trainer.epochs=1", "model.hidden=[3]", "probe=[]"]
SEARCH = ["budget=smoke", "methods=[]", "model.hidden=[2]", "name=c"]

composer = cache(Composer)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Drawing would take most of these tests' time."""

    def figures(results, *_):
        return {"curves.png": repr(sorted(results.records)).encode()}

    monkeypatch.setattr("regexp.report.output.figure_files", figures)
    monkeypatch.setattr("regexp.report.page.sections._figure", lambda *_: {})
    monkeypatch.setattr("regexp.report.page.page._html", lambda *_: "")
    # So would composing the same config again and again.
    monkeypatch.setattr("regexp.api.Composer", composer)
    monkeypatch.setattr("regexp.cli.train.Composer", composer)


def train(*words):
    return regexp.train(*TINY, *words).results["id"].tolist()


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def replaced_names(root="runs"):
    return [name for name in Store(root).names(replaced=True) if "@" in name]


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-2] ^= 1
    path.write_bytes(content)


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_report_leaves_a_folder_alone_if_some_or_all_of_its_runs_are_absent(cli):
    runs = train("seed=0,1", "name=a")
    before = contents("runs/a")
    for absent in (f"runs/store/runs/{runs[0]}", "runs/store"):
        shutil.rmtree(absent)
        assert "left as it is" in cli("report name=a", 1)
        assert contents("runs/a") == before


def test_a_report_draws_what_an_interrupted_experiment_has_so_far(cli, monkeypatch):
    done = train("name=a")
    monkeypatch.setattr(runner, "train", interrupt)
    cli(f"train {' '.join(TINY)} seed=0,1 name=a", 1)
    cli("report name=a")
    assert pd.read_csv("runs/a/results.csv", dtype=str)["id"].tolist() == done


def test_a_name_cannot_lead_out_of_the_store(cli):
    train("name=x", "runs_dir=.")
    Path("runs").mkdir()
    before = contents("x")
    for name in ("../x", str(Path("x").resolve()), "..", "../x@12345678"):
        assert "not the name of a folder" in cli(f"report 'name={name}'", 2)
        with pytest.raises(UsageError, match="not the name of a folder"):
            regexp.load_results(name)
    assert contents("x") == before


def test_reusing_a_name_keeps_the_earlier_experiment_until_its_folder_is_deleted(cli):
    first = train("name=a")
    figure = Path("runs/a/curves.png").read_bytes()
    second = train("name=a", "seed=1")
    assert train("name=a", "seed=1") == second
    assert "Deleted 0" in cli("runs --clean")
    (name,) = replaced_names()
    assert name in cli("runs")
    assert (Store("runs").folder(name) / "curves.png").read_bytes() == figure
    cli(f"report name={name}")
    assert regexp.load_results(name)["id"].tolist() == first
    assert regexp.load_results("a")["id"].tolist() == second
    shutil.rmtree("runs/a")
    assert "Deleted 2" in cli("runs --clean")


def test_merging_keeps_both_experiments_of_one_name_or_of_names_that_differ_in_case(cli):
    here, there = train("name=a"), train("name=A", "seed=1", "runs_dir=there")
    shutil.copytree("there/store", "runs/store", dirs_exist_ok=True)
    shutil.copytree("there/A", "runs/a", dirs_exist_ok=True)  # macOS and Windows do this.
    assert "Deleted 0" in cli("runs --clean")
    assert regexp.load_results()["id"].tolist() == there + here


@pytest.mark.parametrize("file", ["mine/results.csv", "mine/manifest.json", "mine"])
def test_a_folder_of_the_users_own_is_not_written_over(cli, file):
    write(file, "{}")
    assert "did not write" in cli(f"train {' '.join(TINY)} name=mine runs_dir=.", 2)
    assert Path(file).read_text() == "{}"


@pytest.mark.slow
def test_cleaning_spares_the_runs_of_a_comparison_that_reuses_a_name(cli, monkeypatch):
    train("name=c")
    with monkeypatch.context() as patch:
        patch.setattr("regexp.tuning.comparison.assess", interrupt)
        cli(f"compare {' '.join(SEARCH)}", 1)
    assert len(Store("runs").run_ids()) > 1
    assert "Deleted 0" in cli("runs --clean")
    assert len(regexp.load_results("c")) == 1
    regexp.compare(*SEARCH)
    assert len(replaced_names()) == 1, "the rounds of the search leave no experiments behind"


def test_cleaning_spares_a_running_command_even_if_its_folder_is_deleted(cli):
    class Cleaning(Observer):
        def finished(self, stack):
            shutil.rmtree("runs/a")
            assert "Deleted 0" in cli("runs --clean")

    plan = make_plan(read_requests(composer(), [*TINY, "name=a"])[0])
    experiment.execute(plan, Cleaning())
    assert len(regexp.load_results("a")) == 1


def test_a_run_that_is_deleted_after_planning_is_trained_again(cli):
    train("name=a")
    plan = make_plan(read_requests(composer(), [*TINY, "name=b"])[0])
    shutil.rmtree("runs/a")
    assert "Deleted 1" in cli("runs --clean")
    assert len(experiment.execute(plan, Observer()).results.done) == 1


def test_cleaning_spares_the_source_of_an_unfinished_run(cli, monkeypatch):
    (source,) = train("name=source")
    line = f"""train {" ".join(TINY)} 'trainer.init_from="{source}"'"""
    with monkeypatch.context() as patch:
        patch.setattr(runner, "train", interrupt)
        cli(line, 1)
    shutil.rmtree("runs/source")
    assert "Deleted 0" in cli("runs --clean")
    cli(line)


@pytest.mark.parametrize(
    ("harm", "file"),
    [
        (flip_a_bit, "weights"),
        (Path.unlink, "arrays"),
        pytest.param(Path.unlink, "weights", marks=pytest.mark.slow),
        pytest.param(flip_a_bit, "arrays", marks=pytest.mark.slow),
    ],
)
def test_a_damaged_or_missing_file_never_loads_and_its_run_is_trained_again(cli, harm, file):
    run, _ = train("probe=examples", "seed=0,1")
    path = Path("runs/store/runs", run, f"{file}.safetensors")
    harm(path)
    with pytest.raises(RegexpError, match="Repeat the command"):
        regexp.load_model(run)
    assert "1 runs match" in cli("runs status=damaged")
    assert "1 already done, 1 to train" in cli(f"train {' '.join(TINY)} probe=examples seed=0,1")
    assert regexp.load_model(run).classes == ("0", "1")


def test_a_changed_bit_in_the_description_of_the_data_is_noticed_and_repaired():
    (run,) = train()
    flip_a_bit(next(Path("runs/store/data").iterdir()))
    with pytest.raises(RegexpError, match="Repeat the command"):
        regexp.load_model(run)
    train()
    assert regexp.load_model(run).classes == ("0", "1")


def test_a_file_that_is_open_in_excel_stops_nothing_and_loses_nothing(monkeypatch, caplog):
    def refusing(action):
        def act(*paths, **options):
            if Path("runs/a/results.csv") in paths:
                raise PermissionError(13, "The file is being used by another process")
            return action(*paths, **options)

        return act

    first = train("name=a")
    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, refusing(getattr(Path, name)))
        second = train("name=a", "seed=1")
    assert "results.new1.csv" in caplog.text
    for file, runs in (("results.csv", first), ("results.new1.csv", second)):
        assert pd.read_csv(f"runs/a/{file}", dtype=str)["id"].tolist() == runs
    train("name=a", "seed=1")
    assert pd.read_csv("runs/a/results.csv", dtype=str)["id"].tolist() == second
    assert not Path("runs/a/results.new1.csv").exists()


def test_a_merge_does_not_put_a_failure_in_the_place_of_a_result(monkeypatch):
    [run] = train("name=a")
    monkeypatch.setattr(runner, "train", lambda *_: 1 / 0)
    with pytest.raises(RegexpError, match="1 of 1 runs failed"):
        train("name=a", "runs_dir=laptop")
    assert Store("laptop").record(run).status == "failed"
    shutil.copytree("laptop", "runs", dirs_exist_ok=True)
    assert regexp.load_results("a")["status"].tolist() == ["done"]
    assert Store("runs").weights(run)


def test_a_stored_dataframe_that_is_cut_short_is_written_again():
    frame = pd.DataFrame({"x": [1, 2]})
    path = save_frame(frame, "runs", targets=[])
    path.write_bytes(path.read_bytes()[:-9])
    pd.testing.assert_frame_equal(pd.read_parquet(save_frame(frame, "runs", targets=[])), frame)


def test_cleaning_spares_an_experiment_that_was_moved_into_another_folder(cli):
    runs = train("name=a")
    write("runs/archive/notes/manifest.json", "{}")
    Path("runs/a").rename("runs/archive/a")
    cli("runs --clean")
    assert Store("runs").run_ids() == runs
