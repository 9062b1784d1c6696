"""Arrays in .npz files, and the splitting of users' own data."""

import numpy as np
import pandas as pd
import pytest

from regexp.config.composer import Composer
from regexp.config.request import read_requests
from regexp.datasets.arrays import NumpyArrays
from regexp.datasets.channels import channels_of
from regexp.datasets.copies import copy_groups
from regexp.datasets.data import Examples
from regexp.errors import UsageError
from regexp.tuning.preparation import Preparation

GENERATOR = np.random.default_rng(0)
LABELS = np.arange(40) % 2
VECTORS = GENERATOR.normal(size=(40, 3))
IMAGES = GENERATOR.integers(256, size=(40, 6, 6, 3), dtype=np.uint8)
GIVEN = {
    **{"x_train": VECTORS[:24], "x_val": VECTORS[24:34], "x_test": VECTORS[34:]},
    **{"y_train": LABELS[:24], "y_val": LABELS[24:34], "y_test": LABELS[34:]},
}


@pytest.fixture
def dataset(tmp_path_factory):
    def make(arrays, **settings):
        np.savez(path := tmp_path_factory.mktemp("npz") / "a.npz", **arrays)
        return NumpyArrays(path=str(path), **{"task": "auto"} | settings)

    return make


@pytest.fixture
def load(dataset):
    return lambda arrays, **settings: dataset(arrays, **settings).load()


def sizes(data):
    return len(data.train), len(data.val), len(data.test)


def test_npz_takes_vectors_and_images_and_runs_no_code(load):
    assert load({"X": VECTORS, "y": GENERATOR.random(40)}).classes == ()
    data = load({"x_train": IMAGES, "y_train": LABELS, "x_test": IMAGES[:6], "y_test": LABELS[:6]})
    assert (data.test.x == IMAGES[:6].transpose(0, 3, 1, 2)).all()
    assert "6 of the 6 given test examples repeat the training set" in " ".join(data.notes)
    with pytest.raises(UsageError, match="plain arrays"):
        load({"x": np.array([{}] * 40), "y": LABELS})


@pytest.mark.parametrize(
    ("x", "y", "splits"),
    [
        ("{}_images", "{}_labels", "train val test"),
        ("X_{}", "Y_{}", "Training Validation Testing"),
        ("{}X", "{}Y", "train valid test"),
        ("x{}", "y{}", "train dev test"),
        ("{}_set_x", "{}_set_y", "TRAIN VAL TEST"),
        ("{}_data", "{}_targets", "train eval test"),
        ("{}_tokens", "{}_label", "train val holdout"),
        ("{}", "{}_labels", "train val test"),
        ("X{}", "y_{}", "tr va te"),
        ("{}_imgs", "{}_lbls", "train vali test"),
    ],
)
def test_splits_are_found_however_the_arrays_are_named(load, x, y, splits):
    names = [pattern.format(split) for pattern in (x, y) for split in splits.split()]
    assert (
        load(dict(zip(names, GIVEN.values(), strict=True))).fingerprint == load(GIVEN).fingerprint
    )


def test_a_given_validation_split_validates_unless_folds_are_asked_for(load):
    data = load(GIVEN)
    assert sizes(data) == (24, 10, 6)
    assert data.notes[-1] == (
        "Found 2 classes (0, 1) with 40 examples: 24 to train on, 10 given to validate on, and 6 "
        "given to test on."
    )
    assert sizes(load(GIVEN, val_size=0)) == (34, 0, 6)
    assert sizes(load(GIVEN, folds=2)) == (17, 17, 6)


@pytest.mark.parametrize(("words", "examples"), [([], {24}), (["dataset.val_size=0"], {27, 28})])
def test_a_search_tunes_on_a_given_validation_split_unless_it_is_waived(words, examples):
    np.savez("a.npz", **GIVEN)
    words = ["dataset=npz", "dataset.path=a.npz", "methods=[]", "search.learning_rates=2", *words]
    design = Preparation(read_requests(Composer(root="compare"), words)[0]).design
    assert {len(design.pool.rows(each.held_out)[0]) for each in design.splits[None]} == examples
    assert bool(design.folds) == ("dataset.val_size=0" in words)


def test_arrays_that_are_not_used_are_named(load):
    data = load({"x": VECTORS, "y": LABELS, "x_test": VECTORS, "about": np.array([{}])})
    assert sizes(data) == (26, 6, 8)
    assert "x_test, about" in data.notes[0]


def test_seeds_and_folds_do_not_change_the_notes(load):
    rows = GENERATOR.integers(40, size=90)
    arrays = {"x": VECTORS[rows], "y": LABELS[rows] == 1}
    sweep = [{}, {"seed": 1}, {"folds": 5, "fold": 2}, {"val_size": 0}]
    assert len({load(arrays, **settings).notes for settings in sweep}) == 1


@pytest.mark.parametrize(
    ("shape", "channels"),
    [
        *(((32, 32, 13), "last"), ((13, 32, 32), "first"), ((32, 48, 13), "last")),
        *(((9, 9, 200), "last"), ((3, 4, 4), "first"), ((4, 4, 3), "last"), ((20, 30, 1), "last")),
    ],
)
def test_the_channel_axis_is_found(shape, channels):
    assert channels_of(shape, "auto") == channels


@pytest.mark.parametrize("shape", [(8, 8, 8), (20, 30, 40)])
def test_an_ambiguous_channel_axis_is_asked_for(shape):
    with pytest.raises(UsageError, match=r"dataset\.channels=last"):
        channels_of(shape, "auto")
    assert channels_of(shape, "last") == "last"


@pytest.mark.parametrize(("channels", "axes"), [("last", (0, 1)), ("first", (0, 2))])
def test_sequences_keep_their_shape_and_are_standardized_by_feature(dataset, channels, axes):
    x = IMAGES[:, 0] * np.arange(1, 7)[:, None] * [1, 10, 100]
    arrays = dataset({"x": x, "y": LABELS}, channels=channels)
    data = arrays.load()
    assert data.input_shape == (6, 3)
    assert data.train.x.mean(axes) == pytest.approx(0, abs=1e-5)
    assert data.train.x.std(axes) == pytest.approx(1, abs=1e-5)
    again = arrays.encode(arrays.new_examples(x, data.fitted), data.fitted)
    assert (again == data.test.x[0]).all((1, 2)).any()


def test_three_axes_are_sequences_if_their_features_have_different_units(load):
    weather = GENERATOR.normal([1e5, 15, 0.5], [500, 8, 0.2], size=(40, 12, 3))
    for x, axes in ((weather, (0, 1)), (weather.swapaxes(1, 2), (0, 2))):
        data = load({"x": x, "y": LABELS})
        assert data.train.x.std(axes) == pytest.approx([1, 1, 1], abs=1e-3)
        assert "taken as sequences" in data.notes[0]
    spectrograms = GENERATOR.random((40, 64, 8)) / np.arange(1, 65)[:, None] ** 2
    for x in (GENERATOR.random((40, 12, 8)), spectrograms):
        data = load({"x": x, "y": LABELS})
        assert data.input_shape == (1, *x.shape[1:])
        assert "taken as gray images" in data.notes[0]


def test_one_of_several_numbered_inputs_is_not_chosen(load):
    assert sizes(load({"x1": VECTORS, "y1": LABELS})) == (26, 6, 8)
    with pytest.raises(UsageError, match="Name the arrays"):
        load({"x1": VECTORS, "x2": VECTORS, "y": LABELS})


@pytest.mark.parametrize("x", [IMAGES.astype(int) % 5, IMAGES * 3.5 - 7])
def test_without_standardizing_only_bytes_are_rescaled(load, x):
    arrays = {"x": x, "y": LABELS, "x_test": x[:4], "y_test": LABELS[:4]}
    data = load(arrays, standardize=False)
    assert data.test.x.dtype == np.float32
    assert (data.test.x == x[:4].transpose(0, 3, 1, 2)).all()


def test_an_outlier_does_not_put_the_test_images_on_another_scale(load):
    x, test = IMAGES / 255, IMAGES[:4] / 255
    test[0, 0, 0, 0] = 200
    data = load({"x": x, "y": LABELS, "x_test": test, "y_test": LABELS[:4]})
    assert data.test.x == pytest.approx(test.transpose(0, 3, 1, 2))


def test_without_standardizing_token_ids_arrive_unchanged(load):
    tokens = GENERATOR.integers(50_000, size=(40, 5))
    tokens[:, 0] = 101  # Tokenizers start every sequence with the same id.
    arrays = {"x": tokens, "y": LABELS, "x_test": tokens[:4], "y_test": LABELS[:4]}
    assert (load(arrays, standardize=False).test.x == tokens[:4]).all()


def test_a_given_mean_and_std_replace_the_images_own(load):
    given = {"mean": [0.4, 0.5, 0.6], "std": [0.1, 0.2, 0.3]}
    assert given.items() <= load({"x": IMAGES, "y": LABELS}, **given).fitted.items()
    assert "mean" not in load({"x": IMAGES, "y": LABELS}, standardize=False).fitted
    with pytest.raises(UsageError, match="one value a channel"):
        load({"x": IMAGES, "y": LABELS}, mean=[0.5, 0.5])
    with pytest.raises(UsageError, match="for images"):
        load({"x": VECTORS, "y": LABELS}, **given)


SCALES = {
    "bytes": IMAGES,
    "unit": IMAGES / 255,
    "signed": IMAGES / 127.5 - 1,
    "floats to 255": IMAGES * 0.9999,
    "12 bits": (IMAGES / 255 * 4095).round().astype(np.uint16),
    "16 bits": IMAGES.astype(np.uint16) * 257,
}


@pytest.mark.parametrize("trained", SCALES)
def test_images_on_any_scale_reach_the_model_between_0_and_1(dataset, trained):
    x = {"x": SCALES[trained], "y": LABELS, "x_test": IMAGES[:4], "y_test": LABELS[:4]}
    arrays, expected = dataset(x), IMAGES.transpose(0, 3, 1, 2) / 255
    data = arrays.load()
    white = 255 if trained == "bytes" else 1
    assert data.test.x / white == pytest.approx(expected[:4], abs=2e-4)
    for given in {trained, "bytes", "bytes" if trained == "signed" else "unit"}:
        inputs = arrays.encode(arrays.new_examples(SCALES[given], data.fitted), data.fitted)
        assert np.abs(inputs / white - expected).max() < 2e-4, given


def test_bytes_are_refused_where_their_scale_cannot_be_known(dataset):
    arrays = dataset({"x": IMAGES - 1000.5, "y": LABELS})
    with pytest.raises(UsageError, match="same scale"):
        arrays.new_examples(IMAGES, arrays.load().fitted)


def test_one_hot_targets_are_classes_and_whole_floats_are_bytes(dataset):
    images = GENERATOR.integers(256, size=(104, 6, 6)).astype(float)
    arrays = dataset({"x": images, "y": np.eye(26)[np.arange(104) % 26]})
    data = arrays.load()
    assert (len(data.classes), data.train.x.dtype) == (26, np.uint8)
    with pytest.raises(UsageError, match="from 0 to 255"):
        arrays.new_examples(images * 257, data.fitted)


def test_a_hundred_numbered_classes_are_classes_and_counts_are_not(load):
    x = GENERATOR.normal(size=(1000, 3))
    assert len(load({"x": x, "y": np.arange(1000) % 100}).classes) == 100
    assert load({"x": x, "y": GENERATOR.geometric(0.1, 1000)}).classes == ()


@pytest.mark.parametrize("x", [VECTORS, IMAGES])
@pytest.mark.parametrize("settings", [{}, {"folds": 4, "fold": 0}, {"folds": 4, "fold": 3}])
def test_copies_stay_on_one_side_of_every_split(load, x, settings):
    rows = GENERATOR.permutation(200) % 40
    data = load({"x": x[rows], "y": LABELS[rows]}, **settings)
    splits = [{each.tobytes() for each in split.x} for split in (data.train, data.val, data.test)]
    assert sum(map(len, splits)) == 40
    assert len(data.test) == 40
    assert "160 of the 200 examples are copies" in " ".join(data.notes)


def test_no_copy_of_a_given_validation_example_is_set_aside_to_test(load):
    data = load({"x": VECTORS, "y": LABELS, "x_val": VECTORS[:20], "y_val": LABELS[:20]})
    assert sizes(data) == (32, 20, 8)
    assert not np.isin(data.test.x, data.val.x).any()


def copies_in(table):
    x = pd.DataFrame(table).to_numpy(object)
    return len(x) - len(set(copy_groups([Examples(x[:, :-1], x[:, -1].astype(int))])))


@pytest.mark.parametrize(
    ("rows", "columns", "values"), [(200, 3, 2), (1000, 10, 2), (1000, 16, 2), (2000, 3, 40)]
)
def test_rows_that_agree_by_chance_are_not_copies(rows, columns, values):
    table = np.random.default_rng(1).integers([*[values] * columns, 2], size=(rows, columns + 1))
    assert pd.DataFrame(table).duplicated().any()
    assert copies_in(table) == 0


def test_copies_are_found_among_text_and_gaps_and_a_blank_record_is_none():
    generator = np.random.default_rng(1)
    table = pd.DataFrame(generator.normal(size=(300, 4)).clip(0)).assign(
        word=generator.choice(["a", "b"], 300), size=generator.random(300), y=0
    )
    table.loc[::3, 0] = np.nan
    assert copies_in(pd.concat([table, table[:30]])) == 30
    blank = pd.DataFrame([[0, 0, 0, 0, "a", 0, 0]] * 100, columns=table.columns)
    assert copies_in(pd.concat([table, blank])) == 0
