"""NumPy arrays in an .npz file: `x` and `y`, or `x_train`, `y_train`, `x_test` and `y_test`."""

import zipfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from regexp.datasets import own
from regexp.datasets.channels import Channels, arranged, arranged_like, channels_of
from regexp.datasets.data import Examples, Fitted
from regexp.datasets.images import normalization
from regexp.datasets.own import Labelled, OwnData, Task
from regexp.datasets.tables.encoding import encode_columns, fit_columns
from regexp.errors import UsageError

MAX_BYTES = 2_000_000_000


@dataclass(frozen=True, kw_only=True)
class NumpyArrays(OwnData):
    task: Task
    channels: Channels | Literal["auto"] = "auto"
    """Where the channel axis is. With three axes, `first` and `last` mean sequences."""

    def read(self) -> tuple[Labelled, Labelled | None]:
        main = self._arrays(self.path, "dataset.path")
        pairs = [_pair(main, self.path, "", "_train")]
        if self.test_path is not None:
            test = self._arrays(self.test_path, "dataset.test_path")
            pairs.append(_pair(test, self.test_path, "", "_test"))
        elif "x_test" in main:
            pairs.append(_pair(main, self.path, "_test"))
        channels = self._channels()
        pairs = [(arranged(x, channels), y) for x, y in pairs]
        x, y = pairs[0]
        if any((other.shape[1:], t.shape[1]) != (x.shape[1:], y.shape[1]) for other, t in pairs):
            raise UsageError("The test examples have another shape than the training examples.")
        is_text, is_one_hot = y.dtype.kind in "US", _is_one_hot(y) and self.task != "regression"
        is_numbered = not is_text and y.shape[1] == 1 and own.numbers_are_classes(y, self.task)

        def targets(y: np.ndarray) -> np.ndarray:
            if is_text:
                return y[:, 0].astype(str).astype(object)
            if is_one_hot or is_numbered:
                return own.class_names(y.argmax(1) if is_one_hot else y[:, 0])
            return y.astype(float)

        as_bytes = x.ndim == 4 and x.max() > 1 and _fits_bytes(x)
        first, *others = (Labelled(_stored(x, as_bytes), targets(y)) for x, y in pairs)
        if self.task == "auto" and not (is_text or is_one_hot):
            first = replace(first, notes=(own.task_note("y", is_numbered),))
        return first, others[0] if others else None

    def _arrays(self, path: str, key: str) -> dict[str, np.ndarray]:
        found = own.existing(path, key, MAX_BYTES)
        return _load(found, own.version_of(found))

    def fit(self, train: Examples) -> Fitted:
        x, fitted = train.x, own.target_statistics(train)
        if x.ndim == 2:
            columns = fit_columns(x, [str(i) for i in range(x.shape[1])], [True] * x.shape[1])
            unscaled = {} if self.standardize else {"mean": 0.0, "std": 1.0}
            return fitted | {"columns": [column | unscaled for column in columns]}
        fitted |= {"channels": self._channels(), "input_shape": list(x.shape[1:])}
        if x.ndim == 4:
            return fitted | {"bytes": x.dtype == np.uint8} | normalization(self, x)
        if self.standardize:
            axes = (0, 1) if self.channels == "last" else (0, 2)
            mean, std = (f(x, axes, float, keepdims=True)[0] for f in (np.mean, np.std))
            fitted |= {"x_mean": mean.tolist(), "x_std": np.where(std, std, 1).tolist()}
        return fitted

    def _channels(self) -> Channels:
        x = _pair(self._arrays(self.path, "dataset.path"), self.path, "", "_train")[0]
        return channels_of(x.shape[1:], self.channels)

    def encode(self, x: np.ndarray, fitted: Fitted) -> np.ndarray:
        if "x_std" in fitted:
            return np.asarray((x - fitted["x_mean"]) / fitted["x_std"], np.float32)
        return encode_columns(x, fitted["columns"]) if x.ndim == 2 else super().encode(x, fitted)

    def new_examples(self, rows: Any, fitted: Fitted) -> np.ndarray:
        shape, channels = fitted.get("input_shape", ()), fitted.get("channels", "first")
        return _stored(arranged_like(np.asarray(rows), shape, channels), fitted.get("bytes", False))


@lru_cache(maxsize=2)
def _load(path: Path, _version: Any) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UsageError(f"{path} unpacks to over {MAX_BYTES / 1e9:g} GB. Use a sample.")
        with np.load(path, allow_pickle=False) as file:
            return {name.lower(): file[name] for name in file}
    except (ValueError, zipfile.BadZipFile, EOFError, MemoryError) as error:
        raise UsageError(
            f"Cannot read {path} ({error}). Save plain arrays with numpy.savez(path, x=..., y=...)."
        ) from None


def _pair(arrays: dict[str, np.ndarray], path: str, *endings: str) -> tuple[np.ndarray, np.ndarray]:
    ending = next((end for end in endings if {f"x{end}", f"y{end}"} <= arrays.keys()), None)
    if ending is None:
        raise UsageError(f"{path} holds {', '.join(arrays) or 'nothing'}. Name the arrays x and y.")
    x, y = np.atleast_1d(arrays[f"x{ending}"], arrays[f"y{ending}"])
    if x.dtype.kind not in "biuf" or x.ndim > 4 or len(x) != len(y) or not x.size:
        raise UsageError(
            f"In {path}, x is {x.dtype} {list(x.shape)} and y is {list(y.shape)}. They need a row "
            "for each example, and x needs numbers. For text, use dataset=table."
        )
    y = y.reshape(len(y), -1)
    has_gaps = y.dtype.kind == "f" and not np.isfinite(y).all()
    if has_gaps or np.isinf(x).any() or (x.ndim > 2 and np.isnan(x).any()):
        raise UsageError(f"{path} has an infinity, or NaN in a target or image. Remove those rows.")
    return x, y


def _is_one_hot(y: np.ndarray) -> bool:
    is_binary = y.dtype.kind in "biuf" and y.shape[1] > 1 and np.isin(y, [0, 1]).all()
    return bool(is_binary and (y.sum(1) == 1).all())


def _fits_bytes(x: np.ndarray) -> bool:
    return bool(x.min() >= 0 and x.max() <= 255 and (x == x.round()).all())


def _stored(x: np.ndarray, as_bytes: bool) -> np.ndarray:
    """The training images decide for all, since bytes are scaled to [0, 1] and floats not."""
    if as_bytes and not _fits_bytes(x):
        raise UsageError(
            "The training images hold whole numbers from 0 to 255. Give these that too."
        )
    if x.ndim == 2:
        return x.astype(float)
    return np.ascontiguousarray(x, np.uint8 if as_bytes else np.float32)
