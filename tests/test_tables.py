from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import specs, write
from table_support import CLEAN, ROWS

import regexp
from regexp.datasets.tables import files
from regexp.errors import UsageError
from regexp.stack.components import build

GENERATOR = np.random.default_rng(1)
SEMICOLONS = ROWS.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")


def load(words):
    return build([specs(f"dataset=table {words}")[0]["dataset"]]).load()


def load_table(content, words="", name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(f"dataset.path={name} dataset.target=outcome {words}")


SAVED = {
    "semicolons and decimal commas": SEMICOLONS,
    "Windows text": SEMICOLONS.encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": ROWS.to_csv(index=False, sep="\t").encode("utf-16"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n", 9),
    "a title": "Outcome\nWard 3, spring,,\n\n" + CLEAN,
    "a sep line": "sep=;\n" + SEMICOLONS,
    "a footnote": CLEAN + "\nSource: the ward's records\n",
    "another case": CLEAN.replace("outcome", " OUTCOME "),
    "NA for missing": ROWS.to_csv(index=False, na_rep="N/A"),
    "thousands": ROWS.to_csv(index=False, float_format="{:,.2f}".format),
    "a unit": ROWS.to_csv(index=False, float_format="{:.2f} mg".format),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "pandas' index": ROWS.to_csv(),
    "a repeated header": CLEAN + CLEAN.partition("\n")[0],
    "None for missing": ROWS.to_csv(index=False, na_rep="None"),
    "currency and spaces": ROWS.to_csv(
        index=False, sep=";", float_format=lambda x: f"{x:_.2f} €".replace("_", "\u202f")
    ),
    "a class in capitals": CLEAN.replace("well", "WELL", 1).replace("ill", "ill.", 1),
    "typography": CLEAN.replace("Saint-", "Saint–", 2).replace("Gent", "Ｇｅｎｔ\0", 1),
    "a totals row": CLEAN + "Total,41000,,60\nMean:,700,,\n",
    "a row of units": CLEAN.replace("\n", "\nyears,mg,,\n", 1),
    "an id with points": ROWS.assign(PatientID=np.arange(60.0) * 7).to_csv(index=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_is_the_clean_table(way):
    assert load_table(SAVED[way], name="saved.csv").fingerprint == load_table(CLEAN).fingerprint


def test_excel_and_parquet_are_the_clean_table():
    ROWS.to_parquet("t.parquet")
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(book, sheet_name="cover")
        ROWS.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    for name in ("t.parquet", "t.xlsx"):
        assert (
            load(f"dataset.path={name} dataset.target=outcome").fingerprint
            == load_table(CLEAN).fingerprint
        )


def read_table(content, words="", name="t.csv"):
    """The rows as read, before any split or scaling."""
    if content is not None:
        Path(name).write_text(content, encoding="utf-8")
    line = f"dataset=table dataset.path={name} dataset.target=outcome {words}"
    return build([specs(line)[0]["dataset"]]).read()[0]


def test_typed_cells_and_a_saved_index_are_the_clean_table():
    rows = ROWS.assign(
        smoker=ROWS["age"] % 2 == 0,
        seen=pd.date_range("2024-01-01", periods=60),
        visits=pd.array([None, *GENERATOR.integers(5, size=59)], "Int64"),
    )
    rows.astype({"town": "category", "dose": "float32"}).set_index("age").to_parquet("t.parquet")
    mixed = rows.astype({"dose": object})
    mixed.loc[[0, 3], "dose"] = [str(rows["dose"][0]).replace(".", ","), "n/a"]
    mixed.to_excel("t.xlsx")
    clean = load_table(rows.to_csv(index=False))
    assert [c["name"] for c in clean.fitted["columns"]] == [
        "age",
        "dose",
        "town",
        "smoker",
        "visits",
    ]
    for name in ("t.parquet", "t.xlsx"):
        assert load(f"dataset.path={name} dataset.target=outcome").fingerprint == clean.fingerprint


def test_a_decimal_comma_applies_to_text_cells_and_not_to_stored_numbers():
    pd.DataFrame({"x": [1.234, "2,345", 0.5], "outcome": list("aba")}).to_excel("t.xlsx")
    assert read_table(None, "dataset.decimal=comma", "t.xlsx").x[:, 0].tolist() == [
        1.234,
        2.345,
        0.5,
    ]
    with pytest.raises(UsageError, match="'2,345' under 'x', which could be thousands"):
        read_table(None, "", "t.xlsx")


def test_a_stored_decimal_is_not_thousands():
    pd.DataFrame({"x": [Decimal("1.234"), Decimal(2)], "outcome": list("ab")}).to_parquet("t.pq")
    assert read_table(None, "dataset.decimal=comma", "t.pq").x[:, 0].tolist() == [1.234, 2]


def test_numbers_as_accountants_write_them():
    cells = ["1.5-", "(2.5)", "−3", "-$4", "($1,200.50)", "1'000", "1,23,456", "+7 %", "1E3", "８"]
    read = read_table("x;outcome\n" + "".join(f"{c};{'ab'[i % 2]}\n" for i, c in enumerate(cells)))
    assert read.x[:, 0].tolist() == [-1.5, -2.5, -3, -4, -1200.5, 1000, 123456, 7, 1000, 8]


@pytest.mark.parametrize("target", ["price", "1,5", "null"])
def test_a_wrong_target_lists_the_real_columns(target):
    write("t.csv", "Trial 3\nx;y\n" + "".join(f"1,5;{n},25\n" for n in range(12)))
    word = target if target == "null" else f"'{target}'"
    with pytest.raises(UsageError, match=r"Choose from: x, y\.$"):
        load(f"dataset.path=t.csv dataset.target={word}")


def test_words_that_may_be_values_are_mentioned_and_can_be_kept():
    text = "gene,pain,outcome\n" + "AA,None,EU\nAa,Mild,NA\nbb,Mild,None\n" * 6
    read = read_table(text)
    assert read.x[:2].tolist() == [["aa", "none"], ["bb", "mild"]]
    assert set(read.targets) == {"EU", "None"}
    assert "If 'NA' is a class, add 'dataset.categorical=[outcome]'" in read.notes[0]
    assert "'AA' and 'Aa' are one value" in read_table(text.replace("NA", "AS")).notes[0]
    read = read_table(text, "dataset.categorical=[gene,outcome]")
    assert read.x[:3, 0].tolist() == ["AA", "Aa", "bb"]
    assert read.targets[:3].tolist() == ["EU", "NA", "None"]


def test_zero_padded_classes_are_codes():
    assert load_table("x,outcome\n" + "1,1\n2,01\n4,2\n" * 6).classes == ("1", "2", "01")


def test_consecutive_years_are_a_feature_and_an_unlabeled_total_is_no_example():
    rows = "".join(f"{n + 1},{1990 + n},{n}.5\n" for n in range(20))
    read = read_table("row,year,outcome\n" + rows + ",,200\nSource: the census\n")
    assert read.x.tolist() == [[year] for year in range(1990, 2010)]
    assert read.targets.max() == 19.5
    for mention in ("line 22 of t.csv: it sums up", "'row': it is an id", "dataset.drop=[year]"):
        assert mention in " ".join(read.notes)


def test_a_wide_table_is_read_with_few_notes():
    x = GENERATOR.random((12, 8000))
    x[0] = np.nan
    read = read_table(pd.DataFrame(x).add_prefix("g").assign(outcome=list("ab") * 6).to_csv())
    np.testing.assert_array_equal(read.x, x)
    assert len(read.notes) < 25


def test_preprocessing_is_fitted_on_training_rows_only():
    data = load_table(CLEAN)
    assert data.classes == ("ill", "well")
    assert data.train.x[:, 0].mean() == pytest.approx(0, abs=1e-6)
    assert data.train.x[:, 0].std() == pytest.approx(1)
    assert abs(np.concatenate([data.val.x, data.test.x])[:, 0].mean()) > 0.01
    assert (data.train.x[:, -3:].sum(1) == 1).all()


def test_an_id_a_constant_a_date_and_a_lone_class_are_handled_and_mentioned():
    rows = ROWS.assign(
        patient_id=GENERATOR.permutation(999)[:60],
        ward="A",
        name=[f"p{i}" for i in range(60)],
        seen="2024-01-02",
    )
    rows.loc[0, ["outcome", "seen"]] = ["unknown", "2024-02-03"]
    data = load_table(rows.to_csv(index=False))
    for mention in (
        "'patient_id': it is an id",
        "'ward': it is constant",
        "'name'",
        "'seen'",
        "'unknown' has one example",
    ):
        assert mention in " ".join(data.notes)
    assert [column["name"] for column in data.fitted["columns"]] == ["age", "dose", "town"]
    assert (data.train.y == data.classes.index("unknown")).sum() == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("outcome", "outcomes"), "Did you mean outcomes"),
        (CLEAN.replace(f"\n{ROWS['age'][1]},", "\nold,", 1), "'old' under 'age'"),
        (CLEAN + "1,2,3,4,5\n", "Line 62 .* has 5 cells"),
        ("x;outcome\n" + "1,234;a\n2,345;b\n" * 9, "dataset.decimal"),
        (CLEAN.replace("dose", "age"), "2 columns named 'age'"),
        ("x,outcome\n1,a\n2,b\n2,b\n", "3 usable examples"),
        (ROWS.assign(outcome="ill").to_csv(index=False), "the same target"),
        ("", "is empty"),
        ("x,outcome\n", "only a header"),
        ("x,outcome\n" + "850,a\n1.200,b\n" * 9, "Line 3 .* '1.200' .*dataset.decimal"),
        ("x,outcome\n" + "1,a\n2,b\n" * 9 + "5'10,a\n", "'5'10' under 'x'"),
        ("x,outcome\n" + "1,a\n2,b\n" * 9 + '3,"a\n4,b\n5,a\n', "Line 20 .* opens a quote"),
        ("x,outcome\n" + "1,+\n2,-\n" * 9, r"If '-' is a class, add 'dataset.categorical"),
        ("1.5,0\n2.5,1\n" * 9, "no header.*dataset.target=-1"),
    ],
)
def test_a_table_that_cannot_be_read_surely_is_refused_with_the_cause(content, message):
    with pytest.raises(UsageError, match=message):
        load_table(content)


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_CELLS", 220)
    with pytest.raises(UsageError, match="limit of 220 cells"):
        load_table(CLEAN)
    with Path("huge.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(UsageError, match=r"dataset\.path: .* limit of 100 MB"):
        load("dataset.path=huge.csv dataset.target=y")


def test_ids_follow_the_files_content_and_not_its_path():
    def run(name, content):
        write(name, content)
        words = [
            "dataset=table",
            f"dataset.path={name}",
            "dataset.target=outcome",
            "trainer.epochs=1",
        ]
        return regexp.train(*words).results["id"][0]

    assert (
        run("a.csv", CLEAN)
        == run("données (2).csv", CLEAN)
        != run("a.csv", CLEAN.replace("ill", "well", 1))
    )


@pytest.mark.parametrize("target", ["outcome", "age"])
def test_a_stored_model_predicts_raw_rows_without_the_training_file(target):
    write("t.csv", CLEAN)
    words = [
        f"dataset.target={target}",
        "dataset.test_path=t.csv",
        "optimizer.lr=0.01",
        "trainer.epochs=40",
    ]
    runs = regexp.train(
        "dataset=table", "dataset.path=t.csv", *words, "regularizer=dropout", "seed=0,1"
    ).results
    Path("t.csv").rename("new.csv")
    model, rows = regexp.load_model(runs["id"][0]), ROWS.drop(columns=target).iloc[:, ::-1]
    predicted = model.predict(rows)
    assert (model.predict("new.csv") == predicted).all()
    assert (model.uncertainty(rows) > 0).all()
    if target == "age":
        mean_square = (
            2
            * runs["test_loss"][0]
            * load("dataset.path=new.csv dataset.test_path=new.csv dataset.target=age").fitted[
                "y_std"
            ][0]
            ** 2
        )
        assert np.mean((predicted - ROWS["age"]) ** 2) == pytest.approx(mean_square, rel=1e-3)
        return
    assert (predicted != ROWS["outcome"]).mean() == pytest.approx(runs["test_error"][0], abs=1e-6)
    members = [regexp.load_model(run).probabilities(rows) for run in runs["id"]]
    pd.testing.assert_frame_equal(
        regexp.load_model(*runs["id"]).probabilities(rows), sum(members) / 2
    )
    assert model.predict(
        [{"age": 79, "dose": None, "town": "Brno"}], method="analytic"
    ).tolist() == ["ill"]
    with pytest.raises(UsageError, match="no column 'dose'"):
        model.predict(rows.drop(columns="dose"))
