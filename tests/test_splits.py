"""A table is split as its model will be used: by group, by time, and with no copy of the target."""

import numpy as np
import pandas as pd
import pytest
from table_support import table

from regexp.errors import UsageError
from regexp.tuning.splits import Pool, fold_count, outer_folds, validation_splits

ROWS = np.arange(120)
DAYS = pd.date_range("2021-01-01", periods=120)
SHUFFLED = np.random.default_rng(0).permutation(120)


def frame(**columns):
    generator = np.random.default_rng(1)
    x = generator.standard_normal((120, 2)).round(4)
    return pd.DataFrame({**columns, "a": x[:, 0], "b": x[:, 1], "outcome": ROWS % 2})


def parts(dataset):
    data = dataset.load()
    return [split.rows.names for split in (data.train, data.val, data.test)]


def features(dataset):
    return [column["name"] for column in dataset.load().fitted["columns"]]


def are_apart(values, splits):
    sets = [set(np.asarray(values)[rows]) for rows in splits]
    return all(sets) and sum(map(len, sets)) == len(set().union(*sets))


@pytest.mark.parametrize(
    ("name", "values", "settings"),
    [
        ("patient_id", ROWS % 20, {}),
        ("Subject", [f"p{row // 6}" for row in ROWS], {}),
        ("name", [f"phon_R01_S{row // 6:02}_{row % 6}" for row in ROWS], {}),
        ("file", [f"scan{row // 6}-{'abcdef'[row % 6]}.png" for row in ROWS], {}),
        ("ward", [f"w{row // 6}" for row in ROWS], {"group": "ward"}),
    ],
)
@pytest.mark.parametrize("more", [{}, {"folds": 3, "fold": 1}, {"test_folds": 5, "test_fold": 2}])
def test_a_subjects_rows_stay_on_one_side(name, values, settings, more):
    dataset = table(frame(**{name: values}), **settings, **more)
    assert are_apart(ROWS % 20 if name == "patient_id" else ROWS // 6, parts(dataset))
    assert features(dataset) == ["a", "b"]
    assert "names 20 groups" in " ".join(dataset.load().notes)


@pytest.mark.parametrize(
    ("name", "values", "settings"),
    [
        ("region_id", ROWS % 4, {}),
        ("order", [f"ORD-{2010 + row % 8}-{100 + row}" for row in ROWS], {}),
        ("patient_id", ROWS % 20, {"group": "none"}),
        ("date_of_birth", DAYS, {}),
        ("day", DAYS, {"time": "none"}),
    ],
)
def test_other_columns_leave_the_split_random(name, values, settings):
    with_column = parts(table(frame(**{name: values}), **settings))
    assert all(map(np.array_equal, with_column, parts(table(frame(), "plain.csv"))))


@pytest.mark.parametrize(
    ("times", "settings"),
    [
        (DAYS.strftime("%Y-%m-%d"), {}),
        (DAYS.strftime("%d.%m.%Y %H:%M"), {}),
        (DAYS.strftime("%m/%d/%y"), {}),
        (DAYS.strftime("%d %b %Y"), {}),
        (2000 + ROWS // 10, {"time": "when"}),
    ],
)
@pytest.mark.parametrize("more", [{}, {"folds": 3, "fold": 1}, {"test_folds": 9, "test_fold": 6}])
def test_every_split_trains_on_the_past(times, settings, more):
    dataset = table(frame(when=np.asarray(times)[SHUFFLED]), **settings, **more)
    train, val, test = (SHUFFLED[rows] for rows in parts(dataset))
    assert train.max() < val.min() <= val.max() < test.min()
    assert are_apart(np.asarray(times), [train, val, test])


def test_groups_that_come_one_after_another_are_split_by_both():
    train, val, test = parts(table(frame(patient=ROWS // 7, day=DAYS)))
    assert are_apart(ROWS // 7, [train, val, test])
    assert train.max() < val.min() <= val.max() < test.min()


@pytest.mark.parametrize(
    ("columns", "choices"),
    [
        ({"user_id": ROWS % 20, "item_id": ROWS // 6}, ["group=user_id", "group=item_id"]),
        ({"start": DAYS, "end": DAYS[::-1]}, ["time=start", "time=end", "time=none"]),
        ({"store_id": ROWS % 12, "day": DAYS}, ["group=store_id", "time=day"]),
        ({"day": [f"{1 + row % 12}/{1 + row // 12}/2020" for row in SHUFFLED]}, ["2024-01-31"]),
    ],
)
def test_what_is_ambiguous_stops_and_names_the_choices(columns, choices):
    with pytest.raises(UsageError) as error:
        table(frame(**columns)).load()
    assert all(choice in str(error.value) for choice in choices)


def test_a_test_file_keeps_its_groups_and_its_time_to_itself():
    rows = frame(patient=ROWS // 6)
    rows[93:].to_csv("test.csv", index=False)
    with pytest.raises(UsageError, match="group=patient"):
        table(rows[:93], test_path="test.csv").load()
    train, val, _ = parts(table(test_path="test.csv", group="patient"))
    assert sorted([*train, *val]) == list(range(90))
    assert are_apart(ROWS // 6, [train, val])

    rows = frame(day=DAYS)
    rows[80::2].to_csv("later.csv", index=False)
    train, val, _ = parts(table(rows.drop(ROWS[80::2]), "d.csv", test_path="later.csv", time="day"))
    assert sorted([*train, *val]) == list(range(80))
    assert "plays no part" in " ".join(table(name="d.csv", test_path="later.csv").load().notes)


def test_the_target_under_other_labels_is_left_out_unless_it_is_kept():
    alive = np.where(ROWS % 2, "no", "yes")
    dataset = table(frame(alive=alive, almost=np.where(ROWS == 0, "no", alive)))
    assert features(dataset) == ["almost", "a", "b"]
    assert "'dataset.keep=[alive]'" in " ".join(dataset.load().notes)
    assert "alive" in features(table(keep=["alive"]))
    rows = frame().assign(outcome=ROWS**1.5, feet=(ROWS**1.5 / 0.3048).round(1))
    assert features(table(rows, "r.csv")) == ["a", "b"]


@pytest.mark.parametrize("columns", [{}, {"patient": ROWS // 5}, {"day": DAYS}])
def test_no_search_sees_its_test_fold_and_the_tested_runs_have_that_very_fold(columns):
    dataset = table(frame(**columns), test_size=0)
    settings = {"_target_": "regexp.datasets.tables.table.Table", **vars(dataset)}
    folds = fold_count(dataset.corpus().pool)
    pool, tested = Pool.of(settings, folds), []
    for fold in outer_folds(pool):
        rows = parts(table(test_folds=folds, test_fold=fold))[2]
        assert rows.tolist() == np.flatnonzero(pool.numbers == fold).tolist()
        tested += rows.tolist()
        for split in validation_splits(pool, fold, rows=1000):
            data = pool.data(split.held_out, stops_early=True)
            fitted = [data.train.rows.names, data.val.rows.names]
            validated = np.flatnonzero(pool.numbers == split.fold)
            assert are_apart(columns.get("patient", ROWS), [*fitted, validated, rows])
            assert "day" not in columns or fitted[1].max() < validated.min() < rows.min()
    assert sorted(tested) == list(range(60 * ("day" in columns), 120))


@pytest.mark.parametrize(
    "sizes", [[96, 18, 3, 2, 1], [40, 40, 40], [100, 10, 10], [60, 56, 1, 1, 1, 1]]
)
@pytest.mark.parametrize("key", ["group", "time"])
def test_a_few_uneven_groups_or_times_fill_every_part_of_every_fold(sizes, key):
    dataset = table(frame(site=np.repeat(range(len(sizes)), sizes)), **{key: "site"})
    assert len(parts(dataset)[0]) and len(parts(dataset)[2])
    settings = {"_target_": "regexp.datasets.tables.table.Table", **vars(dataset), "test_size": 0}
    pool = Pool.of(settings, folds := fold_count(Pool.of(settings, 0).examples))
    assert set(pool.numbers) >= set(range(folds))
    for fold in outer_folds(pool):
        for split in validation_splits(pool, fold, rows=1000):
            data = pool.data(split.held_out, stops_early=True)
            assert len(data.train) and len(data.val) and len(data.test)


def test_two_groups_are_refused_with_the_cause():
    with pytest.raises(UsageError, match=r"too few groups.*dataset\.group=none"):
        table(frame(site=ROWS // 100), group="site").load()


def test_a_test_file_with_no_times_takes_no_training_row_away():
    frame(day="").to_csv("test.csv", index=False)
    train, val, _ = parts(table(frame(day=DAYS), test_path="test.csv", time="day"))
    assert len(train) + len(val) == 120
