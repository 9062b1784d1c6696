import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

import regexp
from regexp.errors import RegexpError
from regexp.store import records
from regexp.store.records import Manifest

FORMAT_1 = ROOT / "tests" / "fixtures" / "store_format_1"
TINY = ["trainer.epochs=2", "model.hidden=[3]", "probe=[]"]


def test_a_store_of_format_1_opens_whole(cli):
    shutil.copytree(FORMAT_1, "runs")
    expected = pd.read_csv("runs/example/results.csv")
    pd.testing.assert_frame_equal(regexp.load_results("example"), expected)
    Path("runs/example/results.csv").unlink()
    cli("report name=example")
    pd.testing.assert_frame_equal(pd.read_csv("runs/example/results.csv"), expected)
    assert Path("runs/example/boundaries.svg").is_file()
    assert "regexp train" in cli(f"runs {expected['id'][0]}")
    drawing = safetensors.numpy.load_file(next(Path("runs/store/data").iterdir()))
    predicted = regexp.load_model(expected["id"][0]).predict(drawing["points"])
    assert (predicted != drawing["labels"]).mean() == pytest.approx(expected["train_error"][0])


def test_every_file_opens_without_regexp_and_a_run_says_where_it_came_from():
    run = regexp.train(*TINY).results["id"][0]
    for path in Path("runs").rglob("*.*"):
        assert path.suffix in (".json", ".csv", ".png", ".safetensors", ".lock")
        if path.suffix == ".safetensors":
            assert safetensors.numpy.load_file(path)
    record = json.loads(Path("runs/store/runs", run, "run.json").read_text())
    assert record["format"] == 1
    assert {"source", "regexp", "torch", "python", "device", "precision"} <= set(
        record["provenance"]
    )


def test_stores_merge_by_copying(cli):
    for seed, folder in enumerate(["here", "there"]):
        regexp.train(*TINY, f"seed={seed}", f"runs_dir={folder}")
    shutil.copytree("there", "here", dirs_exist_ok=True)
    assert "2 already done, 0 to train" in cli(f"train {' '.join(TINY)} seed=0,1 runs_dir=here")


def test_a_record_cut_short_by_a_power_failure_is_trained_again(cli):
    run = regexp.train(*TINY).results["id"][0]
    Path("runs/store/runs", run, "run.json").write_bytes(b"")
    assert "1 to train" in cli(f"train {' '.join(TINY)}")


def test_a_later_format_is_refused_and_left_alone(cli):
    path = Path("runs/store/runs", regexp.train(*TINY).results["id"][0], "run.json")
    path.write_text('{"format": 2}')
    assert "Upgrade" in cli(f"train {' '.join(TINY)}", 1)
    assert path.read_text() == '{"format": 2}'


@given(st.data())
def test_a_cut_or_corrupted_manifest_reads_or_gives_a_clear_error(data):
    whole = (FORMAT_1 / "example" / "manifest.json").read_bytes()
    place = data.draw(st.integers(0, len(whole) - 1))
    with pytest.raises(RegexpError, match="damaged"):
        records.loads(Manifest, whole[:place], Path("manifest.json"))
    corrupted = whole[:place] + data.draw(st.binary(max_size=3)) + whole[place + 1 :]
    try:
        assert isinstance(records.loads(Manifest, corrupted, Path("manifest.json")).entries, list)
    except RegexpError as error:
        assert "manifest.json" in str(error)


def test_repeating_the_command_mends_a_damaged_description_of_the_data():
    run = regexp.train(*TINY).results["id"][0]
    next(Path("runs/store/data").iterdir()).write_bytes(b"")
    with pytest.raises(RegexpError, match="Repeat the command"):
        regexp.load_model(run)
    regexp.train(*TINY)
    assert regexp.load_model(run).classes == ("0", "1")
