"""Vectors, sequences or images, as NumPy arrays in an .npz file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from regexp.datasets import own, pixels
from regexp.datasets.array_files import MAX_BYTES, read_pairs
from regexp.datasets.channels import Channels, arranged, arranged_like, channels_of, feature_axis
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.images import normalization
from regexp.datasets.own import Labeled, OwnData, Task
from regexp.datasets.tables.encoding import encode_columns, fit_columns
from regexp.errors import UsageError

MAX_IMBALANCE = 10


@dataclass(frozen=True, kw_only=True)
class NumpyArrays(OwnData):
    task: Task
    channels: Channels | Literal["auto"] = "auto"
    """Where the channel axis is. With three axes, `first` and `last` mean sequences."""

    def read(self) -> tuple[Labeled, Labeled | None]:
        return self._read()[1:]

    def _read(self) -> tuple[Channels, Labeled, Labeled | None]:
        given = {"dataset.path": self.path, "dataset.test_path": self.test_path}
        paths = [own.existing(p, key, MAX_BYTES) for key, p in given.items() if p is not None]
        files = tuple((path, own.version_of(path)) for path in paths)
        return _read_files(files, self.task, self.channels, self._rescales)

    @property
    def _rescales(self) -> bool:
        """Whether pixels are brought to [0, 1], as augmentations and a given mean expect."""
        return bool(self.standardize or self.mean or self.std)

    def fit(self, train: Examples) -> Fitted:
        x, fitted = train.x, own.target_statistics(train)
        if x.ndim == 2:
            names = [str(index) for index in range(x.shape[1])]
            columns = fit_columns(x, names, [True] * len(names), bool(self.standardize))
            return fitted | {"columns": columns}
        fitted |= {"channels": self._read()[0], "input_shape": list(x.shape[1:])}
        if x.ndim == 4:
            is_bytes = x.dtype == np.uint8
            fitted |= {
                "bytes": is_bytes,
                "range": pixels.BYTES if is_bytes else pixels.pixel_range(x),
            }
            return fitted | normalization(self, self.encode(x, fitted))
        if self.standardize:
            axes = (0, 1) if fitted["channels"] == "last" else (0, 2)
            mean, std = x.mean(axes, float, keepdims=True), x.std(axes, float, keepdims=True)
            std[std <= 1e-12 * abs(mean)] = 1  # The feature is constant, except for rounding.
            fitted |= {"x_mean": mean[0].tolist(), "x_std": std[0].tolist()}
        return fitted

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        if "columns" in fitted:
            return encode_columns(x, fitted["columns"])
        if "x_std" in fitted:
            return np.asarray((x - fitted["x_mean"]) / fitted["x_std"], np.float32)
        if "range" in fitted and not fitted["bytes"] and self._rescales:
            return pixels.on_unit_scale(x, fitted["range"])
        return super().encode(x, fitted)

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        shape, channels = fitted.get("input_shape", ()), fitted.get("channels", "first")
        x, as_bytes = arranged_like(np.asarray(rows), shape, channels), fitted.get("bytes", False)
        # A run from version 0.2.0 has no range, which is then known only for bytes.
        scale = pixels.BYTES if as_bytes else fitted.get("range")
        if scale and np.isfinite(x).all():
            return pixels.on_scale_of_training(x, scale, as_bytes)
        return x.astype(float)


@lru_cache(maxsize=2)
def _read_files(
    files: tuple[tuple[Path, Any], ...],
    task: Task,
    given: Channels | Literal["auto"],
    rescales: bool,
) -> tuple[Channels, Labeled, Labeled | None]:
    """Returns the layout and the examples. The training arrays decide what all others mean."""
    pairs, notes = read_pairs(files[0][0], for_testing=False)
    for path, _ in files[1:]:
        if "test" in pairs:
            notes.append(f"dataset.test_path replaces the test arrays in {files[0][0]}.")
        test, test_notes = read_pairs(path, for_testing=True)
        pairs, notes = pairs | test, notes + test_notes
    x, y = pairs.pop("train")
    channels = channels_of(x.shape[1:], given)
    if x.ndim == 3 and given == "auto":
        channels = feature_axis(x)
        notes.append(_note_on_three_axes(channels))
    x = _stored(arranged(x, channels), rescales)
    as_targets, task_notes = _target_reader(y, task)
    others = {}
    for split, (other_x, other_y) in pairs.items():
        other_x = arranged_like(other_x, x.shape[1:], channels)
        if other_x.shape[1:] != x.shape[1:] or _target_form(other_y) != _target_form(y):
            raise UsageError(
                f"The {split} arrays have another shape, or another kind of target, than the "
                "training arrays. Save them alike."
            )
        if x.ndim == 4:
            as_bytes = x.dtype == np.uint8
            other_x = pixels.on_scale_of_training(other_x, pixels.pixel_range(x), as_bytes)
        else:
            other_x = _stored(other_x, rescales)
        others[split] = Labeled(other_x, as_targets(other_y))
    main = Labeled(x, as_targets(y), (*notes, *task_notes), others.get("val"))
    return channels, main, others.get("test")


def _note_on_three_axes(channels: Channels) -> str:
    if channels == "none":
        return "The examples are taken as gray images. For sequences, add dataset.channels=last."
    return (
        f"The examples are taken as sequences, with the features on the {channels} axis. For gray "
        "images, add dataset.channels=none."
    )


def _stored(x: np.ndarray, rescales: bool) -> np.ndarray:
    """Returns images as bytes or float32, and other inputs as floats that hold them exactly."""
    if x.ndim == 4:
        may_be_bytes = rescales or x.dtype == np.uint8
        return pixels.compact(x) if may_be_bytes else np.ascontiguousarray(x, np.float32)
    return x.astype(np.result_type(x, np.float32), copy=False)


def _target_form(y: np.ndarray) -> tuple[int, bool]:
    return y.shape[1], y.dtype.kind in "US"


def _target_reader(
    y: np.ndarray, task: Task
) -> tuple[Callable[[np.ndarray], np.ndarray], list[str]]:
    """Decides what the training targets are, and returns a function that reads others alike."""
    if y.dtype.kind in "US":
        return lambda y: np.array([_as_text(name) for name in y[:, 0].tolist()], object), []
    if task != "regression" and _is_one_hot(y):
        return lambda y: own.class_names(y.argmax(1)), []
    if task == "classification" and y.shape[1] > 1:
        raise UsageError(
            f"The targets have {y.shape[1]} columns and are not one-hot. Give each example one "
            "class, or use dataset.task=regression."
        )
    has_classes = y.shape[1] == 1 and (
        own.numbers_are_classes(y, task) or (task == "auto" and _are_class_numbers(y[:, 0]))
    )
    notes = [own.task_note("y", has_classes)] if task == "auto" else []
    return lambda y: own.class_names(y[:, 0]) if has_classes else y.astype(float), notes


def _as_text(name: str | bytes) -> str:
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else name


def _is_one_hot(y: np.ndarray) -> bool:
    return y.shape[1] > 1 and np.count_nonzero(y) == len(y) and bool((y.max(1) == 1).all())


def _are_class_numbers(y: np.ndarray) -> bool:
    """Tells many classes, numbered from 0 or 1, from counts, whose large values are rare."""
    values, counts = np.unique(y, return_counts=True)
    is_numbered = values[0] in (0, 1) and (np.diff(values) == 1).all()
    is_even = counts.min() >= max(2, np.median(counts) / MAX_IMBALANCE)
    return bool(y.dtype.kind in "iu" and is_numbered and is_even and len(values) <= own.MAX_CLASSES)
