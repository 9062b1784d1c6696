"""A store that version 0.2.0 wrote opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import regexp
from regexp.errors import RegexpError
from regexp.store.store import Store

FIXTURE = ROOT / "tests" / "fixtures" / "store_0_2_0"
PREDICTIONS = json.loads((FIXTURE / "predictions.json").read_text())
NAMES = [*PREDICTIONS, "ranking"]


@pytest.fixture(autouse=True)
def copied(scratch):
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)


def stored(name, file="results.csv"):
    return pd.read_csv(FIXTURE / "runs" / name / file, dtype={"id": str})


def test_its_results_load_and_are_listed_and_cleaning_deletes_none(cli):
    listed, runs = cli("runs"), Store("runs").run_ids()
    for name in NAMES:
        assert name in listed
        pd.testing.assert_frame_equal(regexp.load_results(name), stored(name))
    assert f"{len(Store('runs').manifest('ranking').run_ids)} runs match" in cli(
        "runs name=ranking status=done"
    )
    assert cli("runs --clean") == "Deleted 0 runs that no experiment lists.\n"
    assert Store("runs").run_ids() == runs
    assert Store("runs").names(replaced=True) == sorted(NAMES)


@pytest.mark.parametrize(
    ("name", "file"),
    [("table", "results.csv"), pytest.param("ranking", "ranking.csv", marks=pytest.mark.slow)],
)
def test_the_report_makes_its_tables_again(cli, name, file):
    Path("runs", name, file).unlink()
    cli(f"report name={name}")
    # Intervals are worked out anew, by today's method.
    expected = stored(name, file).filter(regex="(?<!_low)(?<!_high)$")
    made = pd.read_csv(Path("runs", name, file), dtype={"id": str})
    pd.testing.assert_frame_equal(made[expected.columns][: len(expected)], expected)
    assert list(Path("runs", name).glob("*.svg"))


@pytest.mark.parametrize("name", PREDICTIONS)
def test_its_models_predict_as_they_did(name):
    if name == "table":
        rows = pd.read_csv("patients.csv")
    elif name in ("photos", "tied"):
        rows = sorted(Path("photos").glob("*/*"))
    else:
        rows = np.load(f"{name}.npz")["x"]
    model = regexp.load_model(stored(name)["id"][0], config_dir="conf")
    found = model.probabilities(rows).iloc[:, 0] if model.classes else model.predict(rows)
    np.testing.assert_allclose(found[:6], PREDICTIONS[name], atol=1e-5)


def test_its_weights_are_noticed_when_they_are_cut_short_or_missing(cli):
    runs = [stored(name)["id"][0] for name in ("table", "vectors")]
    cut, missing = (Path("runs/store/runs", run, "weights.safetensors") for run in runs)
    cut.write_bytes(cut.read_bytes()[:-4])
    missing.unlink()
    assert "2 runs match" in cli("runs status=damaged")
    for run, fault in zip(runs, ("damaged", "missing"), strict=True):
        with pytest.raises(RegexpError, match=fault):
            regexp.load_model(run)


def test_reusing_one_of_its_names_keeps_the_experiment(cli):
    regexp.train("trainer.epochs=1", "probe=[]", "name=table")
    assert "Deleted 0" in cli("runs --clean")
    (name,) = (name for name in Store("runs").names(replaced=True) if "@" in name)
    pd.testing.assert_frame_equal(regexp.load_results(name), stored("table"))


@pytest.mark.slow
def test_runs_whose_manifest_a_merge_replaced_are_recovered_and_can_then_be_freed(cli):
    shutil.copytree("runs/vectors", "runs/table", dirs_exist_ok=True)
    assert "Deleted 0" in cli("runs --clean")
    assert regexp.load_results("recovered")["id"].tolist() == stored("table")["id"].tolist()
    cli("report name=recovered")
    for name in ("recovered", "grey"):
        shutil.rmtree(Path("runs", name))
    assert "Deleted 2" in cli("runs --clean")


def test_the_source_of_one_of_its_unfinished_runs_is_spared(cli):
    cli("runs --clean")
    source, path = stored("grey")["id"][0], Path("runs/table/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["command"] += f" trainer.init_from={source[:6]}"
    manifest["entries"][0]["id"] = "0" * 16
    path.write_text(json.dumps(manifest))
    shutil.rmtree("runs/grey")
    assert "Deleted 0" in cli("runs --clean")
