"""Folders of images: their layouts, and their files' modes and bit depths."""

import shutil
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image
from support import write

import regexp
from regexp.datasets.image_files import read_image
from regexp.datasets.image_folder import ImageFolder
from regexp.errors import UsageError

GENERATOR = np.random.default_rng(0)


def fill(folder, count):
    Path(folder).mkdir(parents=True)
    for index in range(count):
        Image.fromarray(GENERATOR.integers(256, size=(4, 4), dtype=np.uint8)).save(
            Path(folder, f"{index}.png")
        )


def classes_in(pattern, count):
    for name in ("ant", "bee"):
        fill(f"photos/{pattern.format(name)}", count)


def photos(**settings):
    return ImageFolder(path=str(Path("photos").resolve()), **{"size": 6} | settings)


def sizes(data):
    return len(data.train), len(data.val), len(data.test)


@pytest.mark.parametrize(
    "folders",
    [
        "Train/{} Val/{} Test/{}",
        "Training/{} Validation/{} Testing/{}",
        "training/{} validation/{} evaluation/{}",
        "train/{} eval/{} test/{}",
        "train_set/{} dev_set/{} testset/{}",
        "seg_train/seg_train/{} seg_valid/seg_valid/{} seg_test/seg_test/{}",
        "archive/insects/TRAIN/{} archive/insects/VALID/{} archive/insects/TEST/{}",
        "InsectsTrain/{}/images InsectsVal/{} InsectsTest/{}",
        "{}/train {}/val {}/test",
        "{} val/{} test/{}",
    ],
)
def test_splits_are_found_however_their_folders_are_named(folders):
    for pattern, count in zip(folders.split(), (6, 2, 1), strict=True):
        classes_in(pattern, count)
    data = photos().load()
    assert (data.classes, sizes(data)) == (("ant", "bee"), (12, 4, 2))
    assert len(data.notes) == 1


@pytest.mark.parametrize("unlabeled", ["test", "test/unknown", "test/test", "seg_pred/seg_pred"])
def test_unlabeled_images_are_left_out_and_named(unlabeled):
    classes_in("train/{}", 5)
    classes_in("valid/{}", 2)
    fill(f"photos/{unlabeled}", 3)
    data = photos().load()
    assert sizes(data) == (8, 4, 2)
    assert "Left out 3 images" in data.notes[0]
    assert str(Path(unlabeled)) in data.notes[0]


@pytest.mark.parametrize("extra", ["test", "Test/unknown", "insects/{}"])
def test_a_test_folder_or_a_second_copy_beside_the_classes_is_no_class(extra):
    classes_in("{}", 5)
    classes_in(extra, 2) if "{}" in extra else fill(f"photos/{extra}", 4)
    data = photos().load()
    assert (data.classes, sum(sizes(data))) == (("ant", "bee"), 10)
    assert "Left out 4 images" in data.notes[0]


@pytest.mark.parametrize("classes", [("control", "test"), ("invalid", "valid")])
def test_one_of_two_folders_is_a_class_whatever_its_name(classes):
    for name in classes:
        fill(f"photos/{name}", 5)
    assert photos().load().classes == classes


def test_the_case_of_a_class_may_differ_between_splits():
    classes_in("train/{}", 5)
    fill("photos/test/BEE", 2)
    assert photos().load().test.y.tolist() == [1, 1]


def test_the_command_prints_the_classes_and_the_split_sizes(cli):
    classes_in("Train/{}", 6)
    classes_in("Test/{}", 2)
    printed = " ".join(cli("train dataset=image_folder dataset.path=photos dry_run=true").split())
    assert "2 classes (ant, bee) with 16 examples: 12 to train and validate on, and 4" in printed


def test_a_class_may_be_named_like_a_split():
    for folder in ("car", "train", "test_tube", "train_station/old", "train_station/new"):
        fill(f"photos/things/{folder}", 3)
    assert photos().load().classes == ("car", "test_tube", "train", "train_station")


def test_splits_without_classes_are_refused():
    fill("photos/Train", 6)
    fill("photos/Test", 6)
    with pytest.raises(UsageError, match="named as splits"):
        photos().load()


def test_a_separate_test_folder_may_lie_inside_and_its_repeats_are_counted():
    classes_in("{}", 5)
    classes_in("later/wrapped/{}", 1)
    shutil.copy("photos/ant/0.png", "photos/later/wrapped/ant/again.png")
    data = photos(test_path="photos/later").load()
    assert (data.classes, sizes(data)) == (("ant", "bee"), (8, 2, 3))
    assert data.notes[0].startswith("1 of the 3 given test examples repeat the training set")


RAMP = np.linspace(0, 1, 36).reshape(6, 6)
DEPTHS = {
    "1 bit": ("png", lambda x: x > 0.5),
    "12 bits": ("png", lambda x: (4095 * x).round().astype(np.uint16)),
    "12 bits in color": ("png", lambda x: (4095 * np.dstack([x] * 3)).round().astype(np.uint16)),
    "16 bits": ("pgm", lambda x: (65535 * x).round().astype(np.uint16)),
    "16 bits with alpha": ("png", lambda x: (65535 * np.dstack([x, x**0])).astype(np.uint16)),
    "16 bits in color": ("tif", lambda x: (65535 * np.dstack([x] * 3)).round().astype(np.uint16)),
    "signed": ("tif", lambda x: (3000 * x - 1000).round().astype(np.int16)),
    "signed bytes": ("tif", lambda x: (140 * x - 100).round().astype(np.int8)),
    "12 bits from a camera": ("ppm", lambda x: (4095 * np.dstack([x] * 3)).round().astype(">u2")),
    "32 bits": ("tif", lambda x: (x * (2**32 - 1)).astype(np.uint32)),
    "floats": ("tif", lambda x: x.astype(np.float32)),
    "large doubles": ("tif", lambda x: 1e7 * x),
    "floats in color": ("tif", lambda x: 255 * np.dstack([x] * 3).astype(np.float32)),
}


def save(path, values):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if values.dtype == bool or path.endswith("pgm"):
        Image.fromarray(values).save(path)
    elif path.endswith("ppm"):
        Path(path).write_bytes(b"P6 6 6 65535\n" + values.tobytes())
    else:
        imagecodecs.imwrite(path, values)


@pytest.mark.parametrize("depth", DEPTHS)
def test_images_of_any_depth_keep_their_contrast_on_one_scale(depth):
    ending, convert = DEPTHS[depth]
    for index in range(10):
        save(f"photos/{index % 2}/{index}.{ending}", convert(RAMP * (1, 0.25)[index % 2]))
    save("bytes.png", (RAMP * 255).round().astype(np.uint8))
    dataset = photos()
    data = dataset.load()
    full, dim, white = (RAMP > 0.5, 0 * RAMP, 255) if depth == "1 bit" else (RAMP, RAMP / 4, 1)
    expected = np.stack([full, dim])[data.train.y, None]
    assert np.abs(data.train.x / white - expected).max() < 1e-3
    # A dim image alone is not stretched, and bytes mix with the training images' own depth.
    for paths in ([f"photos/1/1.{ending}"], [f"photos/1/1.{ending}", "bytes.png"]):
        x = dataset.encode(dataset.new_examples(paths, data.fitted), data.fitted) / white
        assert np.abs(x - np.stack([dim, RAMP])[: len(paths), None]).max() < 1 / 500


@pytest.mark.parametrize("gap", [np.nan, -9999, np.finfo(np.float32).min])
def test_a_pixel_with_no_value_takes_no_contrast_from_the_others(gap):
    save("map.tif", np.where(RAMP, RAMP, gap).astype(np.float32))
    assert np.abs(read_image(Path("map.tif"), 6) - RAMP.clip(RAMP[0, 1])).max() < 1e-6


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("name", ["cut.png", "cut.tif"])
def test_a_deep_image_that_is_cut_short_is_named(name):
    save(name, GENERATOR.integers(2**16, size=(6, 6, 3), dtype=np.uint16))
    Path(name).write_bytes(Path(name).read_bytes()[:90])
    with pytest.raises(UsageError, match=name):
        read_image(Path(name), 6)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_bands_are_not_taken_for_colors(dtype):
    imagecodecs.imwrite("bands.tif", GENERATOR.integers(99, size=(13, 6, 6), dtype=dtype))
    with pytest.raises(UsageError, match="dataset=npz"):
        read_image(Path("bands.tif"), 6)


def test_floats_are_predicted_right_after_training_on_bytes():
    classes_in("{}", 5)
    save("floats.tif", RAMP.astype(np.float32))
    dataset = photos()
    fitted = dataset.load().fitted
    assert (
        np.abs(dataset.encode(dataset.new_examples("floats.tif", fitted), fitted) - RAMP).max()
        < 1e-6
    )


def test_the_test_images_do_not_decide_the_scale():
    for index in range(10):
        save(f"photos/train/{index % 2}/{index}.png", (4095 * RAMP).astype(np.uint16))
    save("photos/test/0/bright.png", (65535 * RAMP).astype(np.uint16))
    assert photos().load().fitted["ranges"] == {"uint16": [0, 4095]}


@pytest.mark.parametrize("name", ["turned.png", "turned.tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_image_is_turned_upright(name, dtype):
    values, exif = (RAMP * 255).astype(dtype), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(values).save(name, exif=exif)
    assert (read_image(Path(name), 6) == np.rot90(values, -1)).all()


def test_a_folder_of_images_of_mixed_sizes_and_modes():
    for name, level in (("dark", 40), ("light", 220)):
        Path("photos", name).mkdir(parents=True)
        for index, mode in enumerate(["RGB", "L", "RGBA", "P", "CMYK", "I;16"] * 2):
            gray = np.full((9 + index, 30 - index), level, np.uint8)
            image = (
                Image.fromarray(gray * np.uint16(257))
                if mode == "I;16"
                else Image.fromarray(gray).convert(mode)
            )
            image.save(f"photos/{name}/{index}.{'JPG' if mode == 'CMYK' else 'png'}")
    write("photos/dark/.DS_Store", "")
    write("photos/dark/notes.txt", "")
    data = photos(size=8).load()
    assert "notes.txt" in data.notes[0]
    assert np.abs(255 * data.train.x.mean((1, 2, 3)) - np.where(data.train.y, 220, 40)).max() < 2
    words = "dataset=image_folder dataset.path=photos dataset.size=8 model=linear trainer.epochs=30"
    model = regexp.load_model(regexp.train(*words.split(), "probe=[]").results["id"][0])
    assert model.predict(["photos/light/0.png", "photos/dark/1.png"]).tolist() == ["light", "dark"]
    write("photos/dark/broken.png", "not an image")
    with pytest.raises(UsageError, match=r"broken\.png"):
        photos().load()


@pytest.mark.parametrize(
    ("images", "others"),
    [
        ("{}/images", "{}/masks"),
        ("images/{}", "masks/{}"),
        ("Images/{}", "annotations/{}"),
        ("{}", "{}/@eaDir"),
    ],
)
def test_masks_and_thumbnails_are_no_examples(images, others):
    classes_in(images, 6)
    classes_in(others, 2)
    data = photos().load()
    assert (data.classes, sum(sizes(data))) == (("ant", "bee"), 12)


@pytest.mark.parametrize(("name", "classes"), [("unlabeled", 2), ("val", 2), ("masks", 3)])
def test_a_folder_with_no_labels_beside_the_classes_is_no_class(name, classes):
    classes_in("{}", 6)
    fill(f"photos/{name}", 6)
    assert len(photos().load().classes) == classes


def test_classes_that_all_hold_the_same_folders_are_pointed_out():
    classes_in("fold1/{}", 3)
    classes_in("fold2/{}", 3)
    assert "Every class holds the folders ant, bee." in photos().load().notes[0]


def test_transparency_never_leaves_an_image_blank():
    gray = GENERATOR.integers(256, size=(4, 4), dtype=np.uint8)
    for color, opacity in ((np.full_like(gray, 255), gray), (gray, np.zeros_like(gray))):
        Image.fromarray(np.dstack([color, opacity])).save("drawing.png")
        np.testing.assert_allclose(read_image(Path("drawing.png"), 4)[0], gray, atol=1)
