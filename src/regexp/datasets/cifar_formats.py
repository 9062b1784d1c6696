"""Read CIFAR in the forms it is published in: binary records, Python pickles and Parquet."""

import codecs
import io
import pickle
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from regexp.datasets.sources import Arrays, DamagedDataError, in_content_order

SHAPE = (3, 32, 32)
PIXELS = 3 * 32 * 32
MAX_BYTES = 2**28

Batch = tuple[np.ndarray, np.ndarray]


def parse_records(content: bytes, classes: int) -> Batch:
    """Reads records of a label and three color planes. CIFAR-100 has a coarse label first."""
    label_bytes = 1 if classes == 10 else 2
    if not content or len(content) % (label_bytes + PIXELS):
        raise DamagedDataError("a batch does not hold a whole number of records")
    records = np.frombuffer(content, np.uint8).reshape(-1, label_bytes + PIXELS)
    labels = records[:, label_bytes - 1]
    if labels.max() >= classes:
        raise DamagedDataError(f"a batch has the label {labels.max()}, of {classes} classes")
    return records[:, label_bytes:].reshape(-1, *SHAPE), labels


class _ArraysOnly(pickle.Unpickler):
    """Builds arrays and nothing else, so that a pickle cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            ("numpy", "ndarray"): np.ndarray,
            ("numpy", "dtype"): np.dtype,
            ("numpy", "_reconstruct"): np.empty(0).__reduce__()[0],
            ("_codecs", "encode"): codecs.encode,
        }
        if (key := (module.partition(".")[0], name)) not in allowed:
            raise DamagedDataError(f"a pickle asks for {module}.{name}, which is not an array")
        return allowed[key]


def parse_pickle(content: bytes) -> Batch:
    loaded = _ArraysOnly(io.BytesIO(content), encoding="bytes").load()
    batch = {key.decode() if isinstance(key, bytes) else key: item for key, item in loaded.items()}
    labels = batch["fine_labels" if "fine_labels" in batch else "labels"]
    return np.asarray(batch["data"], np.uint8).reshape(-1, *SHAPE), np.asarray(labels)


def parse_parquet(content: bytes) -> Batch:
    import pyarrow.parquet
    from PIL import Image

    table = pyarrow.parquet.read_table(io.BytesIO(content))
    encoded = (io.BytesIO(cell["bytes"]) for cell in table["img"].to_pylist())
    images = np.stack([np.asarray(Image.open(image).convert("RGB")) for image in encoded])
    labels = table["fine_label" if "fine_label" in table.column_names else "label"]
    return images.transpose(0, 3, 1, 2), labels.to_numpy()


def parse_cifar(files: Sequence[Path], classes: int) -> Arrays:
    batches: dict[str, list[Batch]] = {"train": [], "test": []}
    for name, content in _contents(files):
        if not name.startswith(("data_batch", "train", "test")):
            continue
        if name.endswith(".bin"):
            batch = parse_records(content, classes)
        else:
            batch = parse_parquet(content) if name.endswith(".parquet") else parse_pickle(content)
        batches["test" if name.startswith("test") else "train"].append(batch)
    arrays: Arrays = {}
    for split, parts in batches.items():
        if not parts:
            raise DamagedDataError(f"the {split} images are missing")
        images, labels = map(np.concatenate, zip(*parts, strict=True))
        arrays |= in_content_order(split, images, labels)
    return arrays


def _contents(files: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    for path in files:
        if not path.name.endswith((".tar.gz", ".tgz", ".tar")):
            yield path.name, path.read_bytes()
            continue
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile() and (file := archive.extractfile(member)):
                    yield PurePosixPath(member.name).name, file.read(MAX_BYTES)
