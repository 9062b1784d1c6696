"""MNIST, from its IDX files."""

import gzip
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regexp.datasets.images import PublishedImages
from regexp.datasets.sources import (
    Arrays,
    DamagedDataError,
    DataSource,
    fingerprint,
    in_content_order,
)

NAMES = (
    *("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    *("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
)
MAX_BYTES = 2**26


def parse_idx(content: bytes) -> np.ndarray:
    """Reads two zero bytes, 8 for uint8, the number of axes, their lengths, and the values."""
    if len(content) < 4 or content[:3] != b"\0\0\x08" or content[3] not in (1, 3):
        raise DamagedDataError("it does not start like an IDX file")
    start = 4 + 4 * content[3]
    shape = struct.unpack(f">{content[3]}I", content[4:start].ljust(start - 4, b"\0"))
    if len(content) != start + math.prod(shape) or not all(shape):
        raise DamagedDataError("an IDX file's length is not the one its header states")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def _parse(files: Sequence[Path]) -> Arrays:
    def array(name: str) -> np.ndarray:
        path = next((path for path in files if path.name.replace(".", "-").startswith(name)), None)
        if path is None:
            raise DamagedDataError(f"{name} is missing")
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return parse_idx(file.read(MAX_BYTES))

    train_x, train_y, test_x, test_y = map(array, NAMES)
    train = in_content_order("train", train_x[:, None], train_y)
    return train | in_content_order("test", test_x[:, None], test_y)


@dataclass(frozen=True, kw_only=True)
class MNIST(PublishedImages):
    shape = (1, 28, 28)
    class_count = 10
    source = DataSource(
        name="mnist",
        credit="LeCun, Cortes and Burges",
        layouts=tuple(
            tuple(f"{folder}{name}{ending}" for name in NAMES)
            for folder in ("MNIST/raw/", "")
            for ending in ("", ".gz")
        ),
        mirrors=(tuple(f"https://ossci-datasets.s3.amazonaws.com/mnist/{n}.gz" for n in NAMES),),
        parse=_parse,
        is_genuine=lambda arrays: fingerprint(arrays) == "14a6040071063a58",
    )
