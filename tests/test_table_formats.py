"""Tables as R, pandas, Weka, spreadsheets and the UCI archive save them."""

import csv
import gzip
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from table_support import CLEAN, ROWS, assert_same_examples, table

from regexp.datasets.tables import files
from regexp.errors import UsageError


@pytest.mark.parametrize("character", "≥€µ°éß中")
def test_valid_utf8_is_utf8(character):
    text = "x,outcome\n" + f"1,a\n2,{character}5\n" * 6
    assert set(table(text).read()[0].targets) == {"a", f"{character}5"}


@pytest.mark.parametrize("content", [bytes(range(256)) * 4, CLEAN.encode("utf-16-le")], ids=len)
def test_a_file_that_is_not_text_is_refused(content):
    with pytest.raises(UsageError, match=r"Cannot read t\.csv as text"):
        table(content).read()


def as_r(sep=" ", decimal=".", corner=False, row_names=None):
    """Writes ROWS with quoted text and row names, as write.table and write.csv do."""

    def cell(value):
        if isinstance(value, str):
            return f'"{value}"'
        return "NA" if np.isnan(value) else str(value).replace(".", decimal)

    names = row_names or [str(number) for number in range(1, 61)]
    rows = [[name, *row] for name, row in zip(names, ROWS.to_numpy(), strict=True)]
    return "".join(sep.join(map(cell, row)) + "\n" for row in [[""] * corner + [*ROWS], *rows])


def reread(frame):
    frame.to_csv("first.csv")
    return pd.read_csv("first.csv")


RESTARTING = ROWS.set_axis([*range(45), *range(15)])
LEVELS = ROWS.set_axis(pd.MultiIndex.from_product([["p", "q"], range(30)]))
SAVED = {
    "write.table": as_r,
    "write.table with tabs": lambda: as_r("\t"),
    "write.table with commas": lambda: as_r(","),
    "write.table with decimal commas": lambda: as_r(decimal=","),
    "write.table with names": lambda: as_r(row_names=[f"Car {n} GT" for n in range(60)]),
    "write.csv": lambda: as_r(",", corner=True),
    "write.csv2": lambda: as_r(";", ",", corner=True),
    "R's X": lambda: as_r(",", corner=True).replace('""', '"X"'),
    "R's X in a sample": lambda: as_r(",", ".", True, [f"{n * 7 % 99}" for n in range(60)]).replace(
        '""', "X"
    ),
    "readr's ...1": lambda: as_r(",", corner=True).replace('""', "...1"),
    "Inf": lambda: as_r().replace("NA", "Inf", 1).replace("NA", "-Inf"),
    "a repeated index": RESTARTING.to_csv,
    "an index of few labels": ROWS.set_axis(ROWS["outcome"].tolist()).to_csv,
    "two levels": LEVELS.to_csv,
    "five levels": ROWS.set_axis(pd.MultiIndex.from_arrays([ROWS["age"].values] * 5)).to_csv,
    "Unnamed: 0": lambda: reread(reread(RESTARTING)).to_csv(),
    "index": lambda: RESTARTING.reset_index().to_csv(index=False),
    "index and level_0": lambda: RESTARTING.reset_index().reset_index().to_csv(),
    "index at the end": lambda: ROWS.assign(index=RESTARTING.index).to_csv(index=False),
    "level_0 and level_1": lambda: LEVELS.reset_index().to_csv(index=False),
    "single spaces": lambda: ROWS.to_csv(sep=" "),
    "no index label": lambda: RESTARTING.to_csv(index_label=False),
    "runs of spaces": lambda: as_r("  \t "),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_from_r_or_pandas_is_the_clean_table(way):
    assert_same_examples(table(SAVED[way]()))


def test_columns_that_only_look_like_an_index_stay():
    for name, values in {"index": ROWS["dose"], "X": ROWS["age"], "level_1": ROWS["town"]}.items():
        rows = pd.concat([values.rename(name), ROWS], axis=1)
        assert table(rows).load().fitted["columns"][0]["name"] == name
    line = pd.DataFrame({"X": range(1, 61), "outcome": ROWS["dose"]})
    assert table(line).read()[0].x.shape == (58, 1)


@pytest.mark.parametrize("name", ["n", "instant", "_c0", "RowNumber"])
def test_a_first_column_that_numbers_the_rows_is_an_index_under_any_name(name):
    saved = ROWS.rename_axis(name).to_csv()
    assert_same_examples(table(saved))
    assert table(saved, keep=[name]).load().fitted["columns"][0]["name"] == name


def test_a_count_that_starts_again_is_a_feature():
    rows = ROWS.set_axis(ROWS.index % 30).rename_axis("cycle")
    assert table(rows.to_csv()).load().fitted["columns"][0]["name"] == "cycle"


def test_an_unquoted_comma_in_every_row_is_not_a_row_name():
    with pytest.raises(UsageError, match=r"Line 2 .* has 3 cells"):
        table("x,outcome\n" + "1,5,a\n2,5,b\n" * 9).read()


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "tar.gz", "zst"])
def test_a_compressed_table_is_the_clean_table(suffix):
    if suffix == "zst":
        Path("t.csv.zst").write_bytes(pyarrow.compress(CLEAN.encode(), "zstd", asbytes=True))
    else:
        ROWS.to_csv(f"t.csv.{suffix}", index=False)
    assert_same_examples(table(name=f"t.csv.{suffix}"))


def packed(kind):
    buffer = io.BytesIO()
    if kind == "parquet":
        ROWS.to_parquet(buffer, compression="gzip")
    elif kind == "tar":
        ROWS.to_csv(buffer, index=False, compression={"method": "tar", "archive_name": "t.csv"})
    else:
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("t.data.gz", gzip.compress(CLEAN.encode()))
            archive.writestr("t.names", "About the data")
    return buffer.getvalue()


MISNAMED = {
    "t.tgz": lambda: gzip.compress(packed("tar")),
    "t.csv": lambda: gzip.compress(CLEAN.encode()),
    "t.csv.gz": lambda: CLEAN,
    "t.xls": lambda: ROWS.to_csv(sep="\t", index=False),
    "t.parquet.gzip": lambda: packed("parquet"),
    "t.zip": lambda: packed("zip"),
}


@pytest.mark.parametrize("name", MISNAMED)
def test_a_format_is_known_by_its_content_and_not_by_its_name(name):
    assert_same_examples(table(MISNAMED[name](), name))


def test_json_is_not_taken_for_delimited_text():
    with pytest.raises(UsageError, match=r"is a \.jsonl file"):
        table(ROWS.to_json(orient="records", lines=True), "t.jsonl", target="-1").read()


def test_the_first_name_in_a_header_of_numpy_can_be_the_target():
    assert_same_examples(table("# " + ROWS[["outcome", *ROWS.columns[:3]]].to_csv(index=False)))


def test_an_archive_gives_its_only_table_and_is_bounded(monkeypatch):
    with zipfile.ZipFile("t.zip", "w") as archive:
        for name in ("__MACOSX/._t.csv", "README.txt", "t.names"):
            archive.writestr(name, "About the data")
        archive.writestr("data/t.csv", CLEAN)
    assert_same_examples(table(name="t.zip"))
    with zipfile.ZipFile("t.zip", "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(UsageError, match=r"Unpack it.*data/t\.csv, other\.csv"):
        table(name="t.zip").read()
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    with pytest.raises(UsageError, match=r"dataset\.path: .* holds more than the limit of 1 MB"):
        table(gzip.compress(b"1,2\n" * 300_000), "t.gz").read()


BARE = {"index": False, "header": False, "na_rep": "?", "lineterminator": "\n"}
QUOTED = ROWS.to_csv(sep="|", quoting=csv.QUOTE_NONNUMERIC, **BARE).replace('"?"', "?")
UCI = {
    "commas": ROWS.to_csv(**BARE),
    "commas and spaces": QUOTED.replace("|", ", "),
    "runs of spaces": "  " + QUOTED.replace("|", "   ").replace("\n", " \n "),
    "spaces and a tab": QUOTED.replace('"|', '"\t').replace("|", "   "),
    "a doubled tab": QUOTED.replace("|", "\t\t", 1).replace("|", "\t"),
    "a comment": "|1x3 Cross validator\n" + ROWS.to_csv(**BARE),
    "currency": ROWS.to_csv(float_format="${:.2f}".format, **BARE),
    "row numbers": ROWS.to_csv(**BARE | {"index": True}),
}


@pytest.mark.parametrize("way", UCI)
def test_a_table_with_no_header_keeps_its_first_row(way):
    assert_same_examples(table(UCI[way], "t.data", target="-1"))


def test_columns_go_by_number_or_by_the_name_they_are_given():
    assert_same_examples(table(UCI["commas"], target="1", drop=["V2"]), target="age", drop=["2"])
    words = "".join(f"{'ab'[n % 2]},{'xyz'[n % 3]},{'pq'[n % 2]}\n" for n in range(12))
    assert len(table(words, target="V3").read()[0].x) == 12
    # The first row has the value 3, which is also the number of the target's column.
    digits = "".join(f"{n + 3},{n % 5},{n % 2}\n" for n in range(12))
    assert table(digits, target="3").read()[0].targets.tolist() == ["0", "1"] * 6


def test_a_header_of_numbers_is_a_header():
    rows = ROWS[["age", "dose", "age"]].set_axis(range(3), axis=1)
    assert table(rows, target="2").read()[0].targets[:, 0].tolist() == ROWS["age"].tolist()
    ratings = pd.DataFrame(np.arange(80).reshape(20, 4) % 5)
    assert table(ratings, target="3").read()[0].targets[:, 0].tolist() == ratings[3].tolist()
    assert len(table(rows, target="3", header=False).read()[0].x) == 61


def test_a_test_file_may_end_its_labels_with_a_period():
    text = ROWS.replace({"ill": ">50K", "well": "type 2"}).to_csv(**BARE)
    Path("t.test").write_text(text.replace("\n", ".\n"), "utf-8")
    main, test = table(text, "t.data", target="-1", test_path="t.test").read()
    assert test.targets.tolist() == main.targets.tolist()


def test_new_rows_for_a_table_with_no_header_may_lack_the_target():
    rows = ROWS[["outcome", "age", "dose"]].dropna()
    dataset = table(rows.to_csv(**BARE), target="1")
    fitted, expected = dataset.load().fitted, rows.iloc[:, 1:].to_numpy()
    rows.iloc[:, 1:].to_csv("new.csv", **BARE)
    for new in ("t.csv", "new.csv", expected, pd.read_csv("t.csv", header=None)):
        np.testing.assert_array_equal(dataset.new_examples(new, fitted), expected)
    with pytest.raises(UsageError, match="Give the 3 columns"):
        dataset.new_examples([[1.0]], fitted)


def test_arff_keeps_its_declared_types():
    text = """% A comment, with commas
        @RELATION ward
        @attribute 'body mass' REAL
        @attribute code {3, 1, 2}
        @attribute\ttown\tstring
        @attribute outcome{0,1}
        @data
    """
    rows = "1.5, 1, 'L\\'Aquila, AQ', 0\n% Another\n?,2,Gent,1\n{2 'New York', 3 1}\n"
    read = table(text + rows * 4, "t.arff").read()[0]
    assert read.x[:3, 1:].tolist() == [["1", "l'aquila, aq"], ["2", "gent"], ["3", "new york"]]
    np.testing.assert_array_equal(read.x[:3, 0].astype(float), [1.5, np.nan, 0])
    assert read.targets[:3].tolist() == ["0", "1", "1"]


def test_a_merged_cell_holds_for_all_its_rows():
    rows = ROWS.sort_values("town")[["town", "age", "dose", "outcome"]]
    rows.set_index(["town", "age"]).to_excel("t.xlsx")
    assert_same_examples(table(name="t.xlsx"), rows)


def test_a_stray_value_far_away_is_refused_and_a_stray_format_is_not():
    ROWS.to_excel("t.xlsx", sheet_name="data", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book["data"]["XFD5000"].number_format = "0.0"
    book.create_sheet("scratch")["XFD5000"] = 1
    book.save("t.xlsx")
    with pytest.raises(UsageError, match=r"dataset\.path: .* row 5,000 and column 16,384"):
        table(name="t.xlsx").read()
    assert_same_examples(table(name="t.xlsx", sheet="data"))


SPARSE = {
    "content.xml": '<table:table table:name="a"><table:table-row table:number-rows-repeated="4999">'
    '</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="16383"/>'
    '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>',
    "xl/worksheets/sheet1.bin": b"\x81\x01\0\x94\x01\x10" + struct.pack("<4I", 0, 4999, 0, 16383),
}


@pytest.mark.parametrize(("name", "member"), list(zip(["t.ods", "t.xlsb"], SPARSE, strict=True)))
def test_other_workbooks_are_measured_too(name, member):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr(member, SPARSE[member])
    with pytest.raises(UsageError, match="row 5,000 and column 16,384"):
        table(name=name).read()
