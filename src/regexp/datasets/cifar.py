"""CIFAR-10 and CIFAR-100."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regexp.datasets.cifar_formats import SHAPE, parse_cifar
from regexp.datasets.images import PublishedImages
from regexp.datasets.sources import Arrays, DataSource, fingerprint

CREDIT = "Krizhevsky, Nair and Hinton"
TORONTO = "https://www.cs.toronto.edu/~kriz"
BATCHES = (*(f"data_batch_{number}" for number in range(1, 6)), "test_batch")


def _on_the_hub(name: str, folder: str) -> tuple[str, ...]:
    base = f"https://huggingface.co/datasets/uoft-cs/{name}/resolve/main/{folder}"
    return tuple(f"{base}/{split}-00000-of-00001.parquet" for split in ("train", "test"))


def _has_cifar100_counts(arrays: Arrays) -> bool:
    counts = [np.bincount(arrays[f"{split}_y"]).tolist() for split in ("train", "test")]
    return counts == [[500] * 100, [100] * 100]


@dataclass(frozen=True, kw_only=True)
class CIFAR10(PublishedImages):
    shape = SHAPE
    class_count = 10
    source = DataSource(
        name="cifar10",
        credit=CREDIT,
        layouts=(
            tuple(f"cifar-10-batches-bin/{batch}.bin" for batch in BATCHES),
            tuple(f"cifar-10-batches-py/{batch}" for batch in BATCHES),
            ("cifar-10-binary.tar.gz",),
            ("cifar-10-python.tar.gz",),
        ),
        mirrors=(
            _on_the_hub("cifar10", "plain_text"),
            (f"{TORONTO}/cifar-10-binary.tar.gz",),
            (f"{TORONTO}/cifar-10-python.tar.gz",),
        ),
        parse=partial(parse_cifar, classes=10),
        is_genuine=lambda arrays: fingerprint(arrays) == "4b13c46869e1a5ee",
    )


@dataclass(frozen=True, kw_only=True)
class CIFAR100(PublishedImages):
    shape = SHAPE
    class_count = 100
    source = DataSource(
        name="cifar100",
        credit=CREDIT,
        layouts=(
            ("cifar-100-binary/train.bin", "cifar-100-binary/test.bin"),
            ("cifar-100-python/train", "cifar-100-python/test"),
            ("cifar-100-binary.tar.gz",),
            ("cifar-100-python.tar.gz",),
        ),
        mirrors=(_on_the_hub("cifar100", "cifar100"), (f"{TORONTO}/cifar-100-binary.tar.gz",)),
        parse=partial(parse_cifar, classes=100),
        is_genuine=_has_cifar100_counts,
    )
