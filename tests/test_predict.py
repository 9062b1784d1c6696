"""From a trained model to predictions, through a name, a file or Python."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import write
from table_support import ROWS

import regexp
from regexp.prediction import saved
from regexp.store import tensors

QUICK = ["trainer.epochs=2", "model.hidden=[3]", "probe=[]", "name=m"]


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("regexp.report.output.figure_files", lambda *_: {})


def train(*words, frame=ROWS):
    return regexp.train(*QUICK, *words, data=frame, target="outcome")


def test_a_name_and_a_file_predict_alike_and_keep_the_inputs_rows(cli):
    train("seed=0,1", "regularizer=temperature", "regularizer.temperature.value=2")
    new = ROWS.drop(columns="outcome")[::-1].assign(note="=1+1", prediction="old")
    new[["note", "town", "prediction", "dose", "age"]].to_csv("new.csv", index=False, sep=";")
    cli("predict model=m input=new.csv output=a.csv")
    expected = regexp.load_model("m").probabilities(new)
    cli("export name=m")
    shutil.rmtree("runs")
    cli("predict model=model.safetensors input=new.csv output=b.csv")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    found = pd.read_csv("b.csv")
    assert found["age"].tolist() == new["age"].tolist()
    assert set(found["note"]) == {"'=1+1"}
    assert set(found["prediction (input)"]) == {"old"}
    assert found["prediction"].tolist() == expected.idxmax(axis=1).tolist()
    np.testing.assert_allclose(found[["probability_ill", "probability_well"]], expected, atol=1e-6)
    assert b"frames" not in Path("model.safetensors").read_bytes()


def test_a_temperature_divides_the_logits_and_changes_no_weight():
    plain, warm = (
        regexp.load_model(*train("regularizer=[dropout,temperature]", word).results["id"])
        for word in ("regularizer.temperature.value=1", "regularizer.temperature.value=4")
    )
    for method in (None, "scaling", "analytic"):
        first, second = (np.log(m.probabilities(ROWS, method)).diff(axis=1) for m in (plain, warm))
        np.testing.assert_allclose(first["well"], 4 * second["well"], atol=1e-5)


def test_balanced_class_weights_make_a_guess_even():
    rows = pd.DataFrame({"x": np.arange(100) % 2, "outcome": np.arange(100) < 10})
    words = ["trainer.epochs=150", "optimizer.lr=0.05", "model.init_scale=0", "dataset.val_size=0"]
    for weight, share in (("none", 0.1), ("balanced", 0.5)):
        found = train(*words, f"trainer.class_weight={weight}", frame=rows)
        assert regexp.load_model(found.name).probabilities(rows)[True].mean() == pytest.approx(
            share, abs=0.01
        )


@pytest.mark.parametrize(
    "classes", [[3, 7], [False, True], ["1", "2"], [0.5, 2.0], ["ill", "well"]]
)
def test_results_keep_a_frames_index_and_the_classes_own_type(classes):
    frame = ROWS.assign(outcome=classes * 30).set_axis([f"p{row}" for row in range(60)])
    train("dataset.task=classification", frame=frame)
    model = regexp.load_model("m")
    found, probabilities = model.predict(frame), model.probabilities(frame)
    assert found.index.equals(frame.index)
    assert probabilities.index.equals(frame.index)
    assert found.dtype == frame["outcome"].dtype
    assert list(probabilities) == classes


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=m input=renamed.csv", "no column 'dose'"),
        ("model=m input=total.csv", "or remove that row"),
        ("model=m input=empty.csv", "no rows"),
        ("model=m input=absent.csv", "no file or folder"),
        ("model=m input=renamed.csv output=renamed.csv", "replace the input"),
        ("model=m input=renamed.csv output=out.xlsx", "output=out.csv"),
        ("input=renamed.csv", "model has no value"),
        ("model=mm input=renamed.csv", "Did you mean m?"),
        ("model=other.safetensors input=renamed.csv", "no model of regexp"),
    ],
)
def test_a_wrong_request_writes_nothing(cli, words, message):
    train()
    ROWS.rename(columns={"dose": "amount"}).to_csv("renamed.csv", index=False)
    ROWS.assign(age="Total").to_csv("total.csv", index=False)
    ROWS[:0].to_csv("empty.csv", index=False)
    tensors.write(Path("other.safetensors"), {"w": np.zeros(2)})
    assert message in cli(f"predict {words}", 2)
    assert not Path("predictions.csv").exists()


def test_a_sweep_is_no_model_and_from_repeats_one_of_its_runs(cli):
    run = train("optimizer.lr=0.1,0.2").results["id"][1]
    assert "different settings" in cli("export name=m", 2)
    assert "1 already done" in cli(f"train from={run}")
    assert "1 to train" in cli(f"train from={run} optimizer.lr=0.3 dry_run=true")


def test_a_model_file_that_is_damaged_or_names_other_code_is_refused(cli):
    train()
    cli("export name=m")
    content = bytearray((path := Path("model.safetensors")).read_bytes())
    content[-1] ^= 1
    Path("bad.safetensors").write_bytes(content)
    with pytest.raises(regexp.UsageError, match="damaged"):
        regexp.load_model("bad.safetensors")
    [run] = saved.read_model_file(path, None)
    write("planted.py", "open('ran', 'w')")
    for target in ("planted.Net", "os.system", "regexp.models.modules.state.copy"):
        run.spec["model"]["_target_"] = target
        saved.write_model_file([run], path)
        with pytest.raises(regexp.UsageError):
            regexp.load_model(path)
    assert not Path("ran").exists()


def test_arrays_and_images_are_predicted_from_their_files(cli):
    generator = np.random.default_rng(0)
    x = generator.integers(256, size=(20, 8, 8, 3), dtype=np.uint8)
    np.savez("a.npz", x=x[:, 0, 0] / 7, y=x[:, 0, 0, 0] / 3)
    for index, image in enumerate(x):
        (folder := Path("photos", "ab"[index % 2])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{index}.png")
    for kind, path, columns in (
        ("npz", "a.npz", ["row", "prediction"]),
        ("image_folder", "photos", ["path", "prediction", "probability_a", "probability_b"]),
    ):
        regexp.train(*QUICK, f"dataset={kind}", f"dataset.path={path}")
        assert "20 rows" in cli(f"predict model=m input={path}")
        assert list(pd.read_csv("predictions.csv")) == columns


def test_a_footnote_is_skipped_with_a_warning_and_a_dict_is_one_row(cli, caplog):
    train()
    write("new.csv", "age;dose;town\n40;1,5;Rome\n40;;Rome\nSource: the ward\n")
    assert "2 rows" in cli("predict model=m input=new.csv")
    expected = regexp.load_model("m").probabilities({"age": 40, "dose": 1.5, "town": "Rome"})
    assert pd.read_csv("predictions.csv")["probability_ill"][0] == pytest.approx(expected["ill"][0])
    assert "Left out the footnote from line 4" in caplog.text


def test_a_missing_column_whose_name_is_a_number_is_not_taken_by_position():
    train(frame=ROWS.rename(columns={"dose": "1"}))
    with pytest.raises(regexp.UsageError, match="no column '1'"):
        regexp.load_model("m").predict(ROWS.drop(columns="dose"))


def test_a_frame_may_have_types_that_parquet_lacks(caplog):
    rows = np.arange(60)
    frame = pd.DataFrame(
        {
            "band": pd.cut(rows % 7, 3),
            "code": pd.Categorical([10.0, 20.0, None] * 20),
            "mixed": pd.Categorical([1, "a", "a", "a"] * 15),
            "sparse": pd.arrays.SparseArray(rows % 5),
            "outcome": pd.Categorical(rows % 2),
        }
    )
    dated = train(frame=frame.set_axis(pd.period_range("2020-01", periods=60, freq="M")))
    assert any("is the time" in note for note in dated.notes)
    train(frame=frame.set_axis(pd.MultiIndex.from_product([range(30), [1, "b"]])))
    model = regexp.load_model("m")
    assert model.predict(frame).dtype == int
    columns = {each["name"]: each.get("categories") for each in model.preprocessing[1]["columns"]}
    assert columns["code"] == ["", "10", "20"]
    assert (len(columns["band"]), columns["sparse"]) == (3, None)
    assert "has no input" not in caplog.text


def test_a_run_that_diverged_is_no_model(cli):
    words = ["optimizer=sgd", "optimizer.lr=1e9", "trainer.epochs=20"]
    train(*words, frame=ROWS.assign(outcome=ROWS.index**1.5))
    assert "diverged" in cli("export name=m", 2)
