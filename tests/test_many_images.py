"""Images that stay on disk, and images that a table lists."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import photos_in, write

import regexp
from regexp.datasets import cached_images, image_folder
from regexp.datasets.data import is_on_disk, pixels_of
from regexp.datasets.image_folder import ImageFolder
from regexp.errors import RegexpError, UsageError

TRAIN = "dataset=image_folder dataset.path=photos dataset.size=8 trainer.epochs=2 report.figures={}"
CONVNET = "model=convnet model={channels:[4],kernels:[3],strides:[1]}"


def keep_on_disk(monkeypatch):
    monkeypatch.setattr(cached_images, "MAX_BYTES_IN_MEMORY", 0)
    image_folder._read_folders.cache_clear()


def loaded(path="photos", **settings):
    return ImageFolder(path=str(Path(path).resolve()), size=8, **settings).load()


@pytest.mark.parametrize("keys", ["dataset.seed=0,1 trainer.batch_size=4", CONVNET])
def test_images_on_disk_train_as_those_in_memory_do(monkeypatch, keys):
    photos_in("photos", 10)
    words = f"{TRAIN} {keys} augmentation=flip".split()
    expected = regexp.train(*words).results
    keep_on_disk(monkeypatch)
    found = regexp.train(*words).results
    assert set(found["id"]).isdisjoint(expected["id"])
    assert found["test_loss"].tolist() == expected["test_loss"].tolist()


def test_a_comparison_of_images_on_disk_keeps_copies_together(monkeypatch):
    paths = photos_in("photos", 10)
    shutil.copy(paths[0], "photos/ant/copy.png")
    keep_on_disk(monkeypatch)
    found = regexp.compare(*f"{TRAIN} budget=smoke methods=[flip]".split())
    groups = pd.read_csv(found.folder / "split.csv").set_index("row")["group"]
    assert groups[str(paths[0])] == groups[str(Path("photos/ant/copy.png"))]
    assert groups.nunique() == 20


def test_an_image_is_decoded_once_and_again_if_it_or_its_cache_changes(monkeypatch):
    paths, read, decoded = photos_in("photos", 10), cached_images.read_image, []
    keep_on_disk(monkeypatch)
    monkeypatch.setattr(
        cached_images, "read_image", lambda p, size: decoded.append(p) or read(p, size)
    )
    first = loaded()
    assert is_on_disk(first.train.x)
    pixels = pixels_of(first.train.x)
    assert len(decoded) == 20
    Image.new("RGB", (9, 9), "red").save(paths[0])
    second = loaded()
    assert second.fingerprint != first.fingerprint
    assert len(decoded) == 21
    shutil.rmtree("cache")
    unchanged = np.array([image.path.name != "0.png" for image in first.train.x])
    assert np.array_equal(pixels_of(first.train.x[unchanged]), pixels[unchanged])
    with pytest.raises(RegexpError, match="has changed since"):
        pixels_of(np.r_[first.train.x, first.val.x, first.test.x])


def test_two_files_that_change_places_are_not_taken_for_each_other(monkeypatch):
    monkeypatch.setattr(cached_images, "MIN_BYTES_TO_CACHE", 0)
    paths = [Path("black.bmp"), Path("white.bmp")]
    for path in paths:
        Image.new("RGB", (4, 4), path.stem).save(path)
        os.utime(path, (0, 0))
    assert cached_images.raw_examples(paths, 4).mean((1, 2, 3)).tolist() == [0, 255]
    paths[1].replace(paths[0])
    assert cached_images.raw_examples(paths[:1], 4).mean() == 255


def test_a_cache_that_cannot_be_written_says_where_to_put_it(monkeypatch):
    photos_in("photos", 10)
    keep_on_disk(monkeypatch)
    Path("cache").touch()
    with pytest.raises(RegexpError, match="Set REGEXP_CACHE"):
        loaded()


def table_of(paths, **columns):
    names = [str(path.relative_to("photos")) for path in paths]
    return pd.DataFrame({"file": names, "species": [p.parent.name for p in paths], **columns})


@pytest.mark.parametrize(
    "options", [{}, {"header": False}, {"sep": ";", "encoding": "utf-8-sig"}, {"index": True}]
)
def test_a_table_of_paths_gives_the_data_of_its_folder(options):
    table = table_of(photos_in("photos", 10))
    table["file"] = table["file"].str.replace("/", "\\")
    table.to_csv("photos/labels.csv", **{"index": False} | options)
    assert loaded("photos/labels.csv").fingerprint == loaded().fingerprint


@pytest.mark.parametrize(("column", "key"), [("group", "auto"), ("patient_id", "auto"), ("x", "x")])
def test_a_group_stays_on_one_side_of_every_split(column, key):
    paths = photos_in("photos", 20)
    table = table_of(paths, **{column: [f"p{row // 4}" for row in range(40)]})
    table.rename(columns={"species": "label"}).to_csv("photos/labels.csv", index=False)
    data = loaded("photos/labels.csv", group=key)
    group = {str(path.resolve()): row // 4 for row, path in enumerate(paths)}
    sides = [{group[name] for name in s.rows.names} for s in (data.train, data.val, data.test)]
    assert sum(map(len, sides)) == 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\nant/0.png,a\nant/lost.png,b\n", "Line 3 .* there is no such image"),
        ("file,one,two\nant/0.png,a,c\nant/1.png,b,d\n", "with dataset.target"),
        ("file,label\n1,a\n2,b\n", "No column .* names images"),
    ],
)
def test_a_wrong_table_of_paths_is_refused(text, message):
    photos_in("photos", 2)
    write("photos/labels.csv", text)
    with pytest.raises(UsageError, match=message):
        loaded("photos/labels.csv")


def test_predict_takes_a_table_of_paths_and_works_in_parts(cli, monkeypatch):
    paths = photos_in("photos", 10)
    table_of(paths)[::-1].to_csv("photos/new.csv", index=False)
    expected = regexp.load_model(regexp.train(*TRAIN.split(), "name=m").name).probabilities(paths)
    monkeypatch.setattr(image_folder, "IMAGES_AT_ONCE", 3)
    cli("predict model=m input=photos/new.csv")
    found = pd.read_csv("predictions.csv")
    assert list(found)[:3] == ["file", "species", "prediction"]
    assert found["probability_ant"].tolist() == pytest.approx(
        expected["ant"].tolist()[::-1], abs=1e-6
    )
