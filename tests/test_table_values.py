"""Numbers in a table that are no measurements, and rows that are no examples."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from table_support import ROWS, assert_same_examples, table

from regexp.datasets.tables.text import spelled, spelled_floats
from regexp.errors import UsageError
from regexp.quoting import as_override


def with_code(values, code, rows=(5, 20, 40)):
    values = np.array(values, float)
    values[list(rows)] = code
    return ROWS.assign(x=values)


AGES, SPREAD = ROWS["age"], np.linspace(0, 1, 60).round(4) ** 2


@pytest.mark.parametrize(
    ("values", "code"),
    [
        *[(AGES, code) for code in (-999, -9999, 9999, 999, -99.9, -999.25)],
        (1e6 * SPREAD, -999),
        (1e6 * SPREAD - 150, -999),
        (1950 + AGES, 9999),
        (AGES % 5, 99),
        (AGES, 65535),
    ],
)
def test_a_sentinel_is_an_empty_cell(values, code):
    data = table(with_code(values, code)).load()
    assert data.fingerprint == table(with_code(values, np.nan), "clean.csv").load().fingerprint
    assert f"{code} means a missing value under 'x'" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("values", "code"),
    [*[(AGES, code) for code in (-1, -9, -200, 1e20, -(2**31))], (1000 * SPREAD + 0.5, -1)],
)
def test_a_code_that_no_list_holds_is_known_by_standing_apart(values, code):
    assert_same_examples(table(with_code(values, code)), with_code(values, np.nan))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (20_000 * SPREAD, 9999),
        (8000 * SPREAD, 9999),
        (4000 * SPREAD - 2000, -999),
        (1000 + AGES / 4, 999),
        (AGES, 99),
        (AGES % 20, -1),
        (AGES, -13.8155),
        (AGES // 10 * 20 + 9, 999),
    ],
)
def test_a_true_value_of_that_size_stays(values, code):
    dataset = table(with_code(values, code))
    assert dataset.read()[0].x[5, -1] == code
    assert dataset.new_examples("t.csv", dataset.load().fitted)[5, -1] == code


@pytest.mark.parametrize(("values", "code"), [(4000 * SPREAD - 2000, -999), (AGES, -200)])
def test_a_code_that_only_training_could_tell_is_missing_at_prediction_too(values, code):
    dataset = table(with_code(values, code, range(5, 15)))
    fitted = json.loads(json.dumps(dataset.load().fitted))
    assert np.isnan(dataset.new_examples("t.csv", fitted)[5, -1])


@pytest.mark.parametrize("values", [AGES, AGES % 2])
def test_a_row_whose_target_is_a_sentinel_is_left_out(values):
    dataset = table(with_code(values, -999), target="x", test_path="t.csv")
    assert_same_examples(dataset, with_code(values, np.nan), target="x")
    assert len(dataset.read()[1].x) == 57


def test_a_target_that_is_only_a_little_below_the_others_keeps_its_rows():
    assert len(table(with_code(AGES, -1), target="x").read()[0].x) == 60


def test_a_sentinel_that_the_training_file_lacks_is_missing_in_new_rows():
    new = ROWS.head(1).assign(age=9999, dose=999)
    new.to_csv("test.csv", index=False)
    dataset = table(ROWS, test_path="test.csv")
    for x in (dataset.read()[1].x, dataset.new_examples(new, dataset.load().fitted)):
        np.testing.assert_array_equal(x[0, :2].astype(float), [np.nan, 999])


def test_the_codes_can_be_listed():
    rows = with_code(with_code(AGES, -1, [0])["x"], -999, [1])
    for missing, expected in (([], [-1, -999]), ([-1], [np.nan, -999])):
        dataset = table(rows, missing=missing)
        for x in (dataset.read()[0].x, dataset.new_examples(rows, dataset.load().fitted)):
            np.testing.assert_array_equal(x[:2, -1].astype(float), expected)


SALES = ROWS[["town", "dose"]].assign(outcome=AGES * 1.5).sort_values("town")


def with_subtotals(label, how="sum", above=False):
    parts = []
    for town, rows in SALES.groupby("town"):
        sums = rows[["dose", "outcome"]].agg([how]).round(2).assign(town=label.format(town))
        parts += [sums, rows] if above else [rows, sums]
    return pd.concat(parts)[SALES.columns]


@pytest.mark.parametrize("label", ["Subtotal", "{} Total", "Total for {}:", "Summe", ""])
@pytest.mark.parametrize("above", [False, True])
def test_subtotals_between_the_rows_are_no_examples(label, above):
    rows = with_subtotals(label, above=above)
    assert_same_examples(table(rows), SALES)
    total = SALES[["dose", "outcome"]].agg(["sum"]).assign(town=label and "Grand Total")
    assert_same_examples(table(pd.concat([rows, total])), SALES)


@pytest.mark.parametrize("label", ["Итого", "Razem {}", "Σ"])
def test_subtotals_are_known_by_their_numbers_whatever_their_label(label):
    assert_same_examples(table(with_subtotals(label)), SALES)


def test_averages_between_the_rows_are_no_examples():
    assert_same_examples(table(with_subtotals("{} Average", "mean")), SALES)


@pytest.mark.parametrize("category", ["Total", "Average", "Subtotal gastrectomy", "All"])
def test_a_category_named_like_a_total_stays(category):
    rows = ROWS[["town", "age", "outcome"]].replace("Gent", category).assign(age=AGES % 3)
    assert len(table(rows).read()[0].x) == 60


def test_numbers_reach_the_model_as_written_without_standardization():
    rows = ROWS.assign(age=AGES * 100)
    data = table(rows, test_path="t.csv", standardize=False).load()
    assert data.test.x[:, 0].tolist() == rows["age"].tolist()
    filled = rows["dose"].fillna(data.fitted["columns"][1]["mean"])
    np.testing.assert_allclose(data.test.x[:, 1], filled, rtol=1e-6)


def test_a_suggested_override_is_one_word_to_the_shell():
    rows = ROWS.assign(**{"Weight (kg)": ["heavy", *AGES[1:]]})
    with pytest.raises(UsageError) as error:
        table(rows).read()
    suggested = str(error.value).rpartition(" or ")[2].removesuffix(".")
    assert shlex.split(suggested) == ['dataset.drop=["Weight (kg)"]']


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
@pytest.mark.parametrize("name", ["age", "Weight (kg)", "it's", "β ≥ 0.5", "a,b", "$x", "true"])
def test_a_suggested_override_reaches_hydra_through_zsh_as_it_is_meant(name):
    line = f"print -r -- {as_override('dataset.drop', [name])}"
    word = subprocess.check_output(["zsh", "-fc", line], encoding="utf-8").strip()
    assert OverridesParser.create().parse_override(word).value() == [name]


def test_a_note_says_when_a_column_has_more_values_than_inputs():
    rows = pd.concat([ROWS] * 3).assign(shop=[f"shop {row % 55}" for row in range(180)])
    assert "'shop' has 55 different values." in " ".join(table(rows).read()[0].notes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_column_of_floats_is_spelled_as_each_one_is(dtype):
    generator = np.random.default_rng(0)
    values = generator.standard_normal(3000) * 10.0 ** generator.integers(-12, 24, 3000)
    values = np.r_[values, values.round(), values.round(2), -0.0, np.nan, np.inf].astype(dtype)
    assert spelled_floats(values).tolist() == [spelled(value) for value in values]
