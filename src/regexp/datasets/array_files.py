"""Reads the inputs and targets of each split from an .npz file, whatever they are named."""

import zipfile
import zlib
from pathlib import Path
from typing import get_args

import numpy as np

from regexp.datasets.own import listed
from regexp.datasets.split_names import Split, parse_names
from regexp.errors import UsageError

MAX_BYTES = 2_000_000_000
# Where a file has two arrays for one purpose, the earlier name is preferred.
INPUTS = ("x", "images", "image", "imgs", "img", "inputs", "input", "input ids", "features", "data")
TARGETS = ("y", "labels", "label", "lbls", "targets", "target", "outputs", "output")

Pair = tuple[np.ndarray, np.ndarray]


def read_pairs(path: Path, for_testing: bool) -> tuple[dict[Split, Pair], list[str]]:
    """Returns the inputs and targets by split, and notes. A test file gives only one split."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UsageError(f"{path} unpacks to over {MAX_BYTES / 1e9:g} GB. Use a sample.")
        with np.load(path, allow_pickle=False) as file:
            keys = _keys_by_split(list(file), for_testing)
            if ("test" if for_testing else "train") not in keys:
                raise UsageError(
                    f"{path} holds {listed(list(file)) or 'nothing'}. Name the arrays x and y, or "
                    "x_train, y_train, x_test and y_test."
                )
            pairs = {split: _checked(file, path, *names) for split, names in keys.items()}
            unused = [name for name in file if not any(name in each for each in keys.values())]
    except (ValueError, zipfile.BadZipFile, zlib.error, EOFError, MemoryError) as error:
        raise UsageError(
            f"Cannot read {path} ({error}). Save plain arrays with numpy.savez(path, x=..., y=...)."
        ) from None
    note = f"Left out of {path}, as not the inputs and targets of a split: {listed(unused)}."
    return pairs, [note] if unused else []


def read_inputs(path: Path) -> np.ndarray:
    """Returns the examples to predict for, from an .npy or an .npz file."""
    try:
        file = np.load(path, allow_pickle=False)
    except (ValueError, zipfile.BadZipFile, EOFError, IsADirectoryError):
        raise UsageError(
            f"This model takes arrays, and {path} holds none. Save them with numpy.save."
        ) from None
    if isinstance(file, np.ndarray):
        return np.atleast_1d(file)
    with file:
        names = list(file)
        plain = {name: rest for name, (split, rest) in parse_names(names).items() if not split}
        if not (name := names[0] if len(names) == 1 else _named(plain, INPUTS)):
            raise UsageError(f"{path} holds {listed(names) or 'nothing'}. Name the inputs x.")
        return _array(file, path, name)


def _keys_by_split(names: list[str], for_testing: bool) -> dict[Split, tuple[str, str]]:
    if names == ["arr_0", "arr_1"]:  # numpy.savez(path, x, y) gives these names.
        return {"test" if for_testing else "train": (names[0], names[1])}
    parsed = parse_names(names)
    found: dict[Split | None, tuple[str, str]] = {}
    for split in (None, *get_args(Split)):
        words = {name: rest for name, (each, rest) in parsed.items() if each == split}
        y = _named(words, TARGETS)
        others = [name for name in words if words[name] not in TARGETS]
        x = others[0] if len(others) == 1 else _named(words, INPUTS)
        if x and y:
            found[split] = x, y
    if for_testing:
        best = next((found[split] for split in ("test", None, "val") if split in found), None)
        return {"test": best} if best else {}
    # Plain x and y train only where no arrays are named for training, which come later.
    return {split or "train": keys for split, keys in found.items()}


def _named(words: dict[str, str], choices: tuple[str, ...]) -> str | None:
    """Returns the array with the best of these names, unless that is one of `x1`, `x2`, ..."""
    for choice in choices:
        names = [name for name in words if words[name] == choice]
        if plain := names if len(names) == 1 else [n for n in names if not n[-1].isdigit()]:
            return plain[0]
    return None


def _checked(file: np.lib.npyio.NpzFile, path: Path, x_name: str, y_name: str) -> Pair:
    x, y = _array(file, path, x_name), _array(file, path, y_name)
    if y.ndim == 2 and y.shape[0] == 1:
        y = y.T
    if x.dtype.kind not in "biuf" or x.ndim > 4 or len(x) != len(y) or not x.size or not y.size:
        raise UsageError(
            f"In {path}, {x_name} is {x.dtype} {list(x.shape)} and {y_name} is {list(y.shape)}. "
            f"They need a row for each example, and {x_name} needs numbers on at most four axes. "
            "For text, use dataset=table."
        )
    y = y.reshape(len(y), -1)
    has_gaps = y.dtype.kind == "f" and not np.isfinite(y).all()
    if has_gaps or np.isinf(x).any() or (x.ndim > 2 and np.isnan(x).any()):
        raise UsageError(
            f"{path} has an infinity, or NaN in a target, image or sequence. Remove those rows."
        )
    return x, y


def _array(file: np.lib.npyio.NpzFile, path: Path, name: str) -> np.ndarray:
    try:
        return np.atleast_1d(file[name])
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise UsageError(
            f"In {path}, {name} holds Python objects, and loading those could run code. Save plain "
            "arrays: convert names with .astype(str), and pad sequences to one length."
        ) from None
