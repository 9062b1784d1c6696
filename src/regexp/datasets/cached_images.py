"""Decodes many images in parallel and only once. Those that would fill the memory stay on disk."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from os import cpu_count
from pathlib import Path
from typing import TypeVar

import numpy as np

from regexp.datasets.cache import CacheEntry
from regexp.datasets.data import ImageOnDisk
from regexp.datasets.image_files import read_image
from regexp.datasets.own import version_of
from regexp.errors import RegexpError, UsageError
from regexp.progress import tracked

MAX_BYTES_IN_MEMORY, MAX_BYTES_OF_DEEP_IMAGES = 500_000_000, 2_000_000_000
MIN_BYTES_TO_CACHE = 100_000  # A smaller file is decoded about as quickly as the cache is read.

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class CachedImage(ImageOnDisk):
    path: Path
    entry: CacheEntry
    dtype: str

    def pixels(self) -> np.ndarray:
        if (image := self.entry.array()) is None:
            image = read_image(self.path, self.shape[-1])
            if _header(image)["digest"] != self.digest.hex():
                raise RegexpError(f"{self.path} has changed since the command began. Repeat it.")
        return image


def raw_examples(paths: Sequence[Path], size: int, on_disk: bool = False) -> np.ndarray:
    """Returns an array of bytes, of `CachedImage`s, or of records if any image has more bits.

    A record holds the `pixels` as floats and the `dtype` of their file, since the scale of each
    data type is known only once the training split is.
    """
    values = 3 * size**2 * len(paths)
    if on_disk or values > MAX_BYTES_IN_MEMORY:
        cached = _in_parallel(partial(_cached, size=size), paths)
        if not (deep := next((each for each in cached if each.dtype != "uint8"), None)):
            return np.array(cached, object)
        if 4 * values > MAX_BYTES_OF_DEEP_IMAGES:
            raise UsageError(
                f"{deep.path} has more than 8 bits, and {len(paths):,} such images are over the "
                f"limit of {MAX_BYTES_OF_DEEP_IMAGES / 1e9:g} GB. Save it with 8 bits, or lower "
                "dataset.size."
            )
        images = [each.pixels() for each in cached]
    else:
        images = _in_parallel(partial(_decoded, size=size), paths)
    if all(image.dtype == np.uint8 for image in images):
        return np.ascontiguousarray(np.stack(images))
    record = np.dtype([("pixels", np.float32, images[0].shape), ("dtype", "U8")])
    return np.array([(image, image.dtype.name) for image in images], record)


def _decoded(path: Path, size: int) -> np.ndarray:
    is_slow = path.is_file() and path.stat().st_size >= MIN_BYTES_TO_CACHE
    return _cached(path, size).pixels() if is_slow else read_image(path, size)


def _cached(path: Path, size: int) -> CachedImage:
    entry = CacheEntry.of("images", str(path.resolve()), version_of(path), size)
    if (header := entry.header()) is None:
        image = read_image(path, size)
        entry.save(image, header := _header(image))
    digest = bytes.fromhex(header["digest"])
    return CachedImage(digest, (3, size, size), path, entry, header["dtype"])


def _header(image: np.ndarray) -> dict[str, str]:
    return {"digest": hashlib.sha256(image.tobytes()).hexdigest(), "dtype": image.dtype.name}


def _in_parallel(read: Callable[[Path], T], paths: Sequence[Path]) -> list[T]:
    with ThreadPoolExecutor(cpu_count()) as pool:  # Pillow frees the GIL while it decodes.
        return list(tracked(pool.map(read, paths), len(paths), "Reading"))
