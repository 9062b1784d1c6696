import gzip
import io
import os
import pickle
import struct
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import DATA, specs

import regexp
from regexp.datasets.cifar import CIFAR10, CIFAR100
from regexp.datasets.cifar_formats import parse_cifar, parse_pickle, parse_records
from regexp.datasets.data import RowIndex
from regexp.datasets.esl import ESL
from regexp.datasets.mnist import MNIST, parse_idx
from regexp.datasets.sources import DamagedDataError, data_folder, fingerprint
from regexp.datasets.splitting import split_rows

GENERATOR = np.random.default_rng(0)
PIXELS = GENERATOR.integers(256, size=(8, 3, 32, 32), dtype=np.uint8)
LABELS = np.array([3, 99, 0, 41, 7, 7, 12, 5])


def data(line):
    return DATA(specs(line)[0])


def split(strata, seed=0, train_size=None, val_size=0.2, folds=None, fold=0, groups=None):
    index = None if groups is None else RowIndex(np.arange(len(groups)), groups)
    generator = np.random.default_rng(seed)
    return split_rows(np.array(strata), generator, train_size, val_size, folds, fold, index)


def test_splits_are_stratified_disjoint_seeded_and_nested():
    strata = np.array([0] * 900 + [1] * 100)
    train, val = split(strata, train_size=200)
    assert (strata[train].sum(), strata[val].sum()) == (20, 20)
    assert not set(train) & set(val)
    smaller, same_val = split(strata, train_size=50)
    assert set(smaller) < set(train)
    assert (same_val == val).all()
    assert set(split(strata, seed=1)[1]) != set(val)


def test_folds_cover_every_row_once_with_every_class():
    strata = np.arange(40) % 2
    folds = [split(strata, folds=4, fold=fold)[1] for fold in range(4)]
    assert sorted(np.concatenate(folds)) == list(range(40))
    assert [strata[rows].sum() for rows in folds] == [5] * 4


def test_a_split_without_groups_is_the_one_that_stored_runs_had():
    train, val = split([0, 1, 1, 2, 0, 1, 1, 0, 1, 0], val_size=3)
    assert (train.tolist(), val.tolist()) == ([7, 5, 9, 8, 0, 1, 3], [6, 4, 2])


@settings(max_examples=30)
@given(st.lists(st.integers(1, 30), min_size=10, max_size=30), st.integers(2, 10))
def test_folds_keep_groups_whole_and_none_is_empty(sizes, count):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    folds = [split(groups % 2, folds=count, fold=fold, groups=groups) for fold in range(count)]
    assert sorted(np.concatenate([val for _, val in folds])) == list(range(len(groups)))
    for train, val in folds:
        assert len(val)
        assert not set(groups[train]) & set(groups[val])


def test_a_grouped_split_is_stratified_and_leaves_a_huge_group_to_training():
    groups = np.r_[np.arange(200) // 2, [100] * 100]
    train, val = split(groups % 2, groups=groups)
    assert np.bincount(groups[val] % 2).tolist() == [30, 30]
    assert (groups[train] == 100).sum() == 100


def test_label_noise_changes_training_labels_only():
    clean, noisy = (
        data(f"dataset=rings dataset.train_size=2000 dataset.label_noise={n}") for n in (0, 0.4)
    )
    assert (clean.train.y != noisy.train.y).mean() == pytest.approx(0.2, abs=0.025)
    assert (clean.val.y == noisy.val.y).all()
    assert (clean.test.y == noisy.test.y).all()


def test_the_mixtures_lattice_gives_the_error_that_sampling_does():
    from regexp.datasets.mixture import Mixture, bayes_margin

    mixture = Mixture(train_size=200)
    drawn = mixture.draw(100_000, np.random.default_rng(1))
    sampled = ((bayes_margin(mixture.centers, drawn.x) > 0) != drawn.y).mean()
    assert mixture.load().drawing["bayes_error"][0] == pytest.approx(sampled, abs=0.004)


@pytest.mark.parametrize(
    ("shape", "rule"),
    [
        ("circle", lambda x: np.hypot(*x.T) < 3),
        ("xor", lambda x: x.prod(1) > 0),
        ("gauss", lambda x: x.sum(1) > 0),
        ("spiral", lambda x: np.cos(np.arctan2(*x.T) - 0.7 * np.pi * np.hypot(*x.T)) > 0),
    ],
)
def test_playgrounds_shapes(shape, rule):
    train = data(f"dataset=playground dataset.shape={shape}").train
    assert (rule(train.x) == train.y).all()


def cifar100_files(form, folder, order):
    """Eight images, four to train and four to test, as the publisher of each form lays them out."""
    files = []
    for name, rows in (("train", order), ("test", order + 4)):
        flat, labels = PIXELS[rows].reshape(4, -1), LABELS[rows]
        if form == "parquet":
            encoded = [io.BytesIO() for _ in rows]
            for file, image in zip(encoded, PIXELS[rows], strict=True):
                Image.fromarray(image.transpose(1, 2, 0)).save(file, "png")
            images = [{"bytes": file.getvalue(), "path": None} for file in encoded]
            files.append(folder / f"{name}-00000-of-00001.parquet")
            pd.DataFrame({"img": images, "fine_label": labels, "coarse_label": 0}).to_parquet(
                files[-1]
            )
        elif form == "pickle":
            files.append(folder / name)
            files[-1].write_bytes(pickle.dumps({b"data": flat, b"fine_labels": labels.tolist()}, 2))
        else:
            files.append(folder / f"{name}.bin")
            files[-1].write_bytes(np.c_[labels // 5, labels, flat].astype(np.uint8).tobytes())
    if form != "archive":
        return files
    with tarfile.open(folder / "cifar.tar.gz", "w:gz") as archive:
        for file in files:
            archive.add(file, f"../../escaped/{file.name}")
    return [folder / "cifar.tar.gz"]


@pytest.mark.parametrize("form", ["binary", "pickle", "parquet", "archive"])
def test_every_form_of_cifar_gives_the_same_rows_in_the_same_order(form, tmp_path):
    expected = parse_cifar(cifar100_files("binary", tmp_path, np.arange(4)), 100)
    found = parse_cifar(cifar100_files(form, tmp_path, np.array([2, 0, 3, 1])), 100)
    assert fingerprint(found) == fingerprint(expected)
    assert (found["train_x"][found["train_y"] == 99] == PIXELS[1]).all()
    assert not (tmp_path.parents[1] / "escaped").exists(), "an archive is never unpacked"


def test_cifar100_trains_from_the_folder_that_torchvision_fills(monkeypatch):
    (folder := data_folder() / "cifar-100-python").mkdir(parents=True)
    cifar100_files("pickle", folder, np.arange(4))
    line = ["dataset=cifar100", "dataset.val_size=0", "model=linear", "trainer.epochs=1"]
    with pytest.raises(DamagedDataError, match="differs from the published"):
        regexp.train(*line)
    monkeypatch.setattr(CIFAR100, "source", replace(CIFAR100.source, is_genuine=bool))
    assert regexp.train(*line).results["status"].tolist() == ["done"]


def test_a_pickle_cannot_run_code():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    with pytest.raises(DamagedDataError, match="not an array"):
        parse_pickle(pickle.dumps({b"data": Payload()}))
    assert not Path("ran").exists()


IDX = b"\0\0\x08\x03" + struct.pack(">3I", 2, 3, 4) + bytes(range(24))
RECORDS = np.c_[[1, 2], PIXELS[:2].reshape(2, -1)].astype(np.uint8).tobytes()


def test_idx_is_read_row_by_row():
    assert parse_idx(IDX).tolist() == np.arange(24).reshape(2, 3, 4).tolist()


@given(st.integers(0, len(IDX) - 1))
def test_a_cut_idx_file_is_refused(length):
    with pytest.raises(DamagedDataError):
        parse_idx(IDX[:length])


@given(st.integers(0, 15), st.integers(1, 255))
def test_a_corrupted_idx_header_is_refused(place, change):
    with pytest.raises(DamagedDataError):
        parse_idx(IDX[:place] + bytes([IDX[place] ^ change]) + IDX[place + 1 :])


@given(st.integers(0, len(RECORDS) - 1).filter(lambda length: length != 3073), st.integers(10, 255))
def test_cut_or_corrupted_cifar_records_are_refused(length, label):
    for content in (RECORDS[:length], bytes([label]) + RECORDS[1:]):
        with pytest.raises(DamagedDataError):
            parse_records(content, 10)


def test_real_cifar10_is_normalized_by_its_training_split(real):
    real(CIFAR10)
    assert CIFAR10(val_size=0).load().fitted["std"] == pytest.approx(
        [0.247, 0.243, 0.262], abs=6e-4
    )
    few = CIFAR10(train_size=20).load()
    assert few.fitted["mean"] == pytest.approx(few.train.x.mean((0, 2, 3)) / 255, abs=1e-6)


def test_real_mnist_loads_gzipped_and_is_refused_with_one_pixel_changed(
    real, tmp_path, monkeypatch
):
    real(MNIST)
    arrays = MNIST.source.load()
    assert (len(arrays["train_x"]), len(arrays["test_x"])) == (60_000, 10_000)
    monkeypatch.setenv("REGEXP_DATA", str(tmp_path))
    for name, key in zip(
        MNIST.source.layouts[-1], ("train_x", "train_y", "test_x", "test_y"), strict=True
    ):
        array = arrays[key].squeeze().astype(np.uint8)[::-1]
        header = bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape)
        (tmp_path / name).write_bytes(gzip.compress(header + array.tobytes(), 0))
    assert fingerprint(MNIST.source.load()) == fingerprint(arrays)
    changed = arrays | {"test_x": arrays["test_x"].copy()}
    changed["test_x"][0, 0, 0, 0] ^= 1
    assert not MNIST.source.is_genuine(changed)


def test_the_books_points_give_what_rs_nnet_gives(real):
    real(ESL)
    assert ESL(val_size=0).load().drawing["bayes_error"][0] == pytest.approx(0.2101, abs=5e-5)
    sweep = ["regularizer.l2.lam=0,2e-4", "seed=range(200)", "probe=[]", "trainer.evaluations=1"]
    runs = regexp.train("+exp=weight_decay_2d", "dataset=esl", *sweep).results
    free, decayed = (runs[runs["regularizer.l2.lam"] == lam] for lam in (0, 2e-4))
    assert 200 * decayed["objective"].min() == pytest.approx(80.06, abs=0.05)
    assert 200 * decayed["objective"].median() == pytest.approx(80.22, rel=0.01)
    assert decayed["test_error"].median() == pytest.approx(0.234, abs=0.005)
    assert free["test_error"].median() > 0.26


def test_seeds_share_a_published_test_set(real):
    real(MNIST)
    for autoencode in (False, True):
        one, other = (
            MNIST(train_size=50, val_size=50, seed=seed, autoencode=autoencode).load()
            for seed in (0, 1)
        )
        assert one.test is other.test
        assert one.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("dataset.train_size=10000000", "dataset.train_size"),
        ("dataset.train_size=1000000000", "dataset.train_size"),
        ("dataset.val_size=1000000000", "dataset.val_size"),
        ("dataset.val_size=0.99999999", "dataset.val_size"),
        ("dataset.features=900000", "dataset.features"),
        ("dataset.features=1000000000", "dataset.features"),
        ("dataset=polynomial dataset.degree=1000000000", "dataset.degree"),
        ("dataset=mixture dataset.val_size=1000000000", "dataset.val_size"),
    ],
)
def test_huge_generated_data_is_refused_by_its_key(words, key):
    with pytest.raises(regexp.UsageError, match=key):
        data(words if "dataset=" in words else f"dataset=regression {words}")
