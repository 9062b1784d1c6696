"""Published data sets: where their files lie, and how we know that they are the real thing."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import platformdirs
import safetensors.numpy

from regexp.errors import RegexpError

Arrays = dict[str, np.ndarray]


class DamagedDataError(RegexpError):
    """A file is not what its name says."""


class MissingDataError(RegexpError):
    def __init__(self, source: "DataSource") -> None:
        super().__init__(f"{source.name} is not in {data_folder()}.")
        self.source = source


def data_folder() -> Path:
    return Path(os.environ.get("REGEXP_DATA") or platformdirs.user_cache_dir("regexp")).expanduser()


@dataclass(frozen=True)
class DataSource:
    name: str
    credit: str
    layouts: tuple[tuple[str, ...], ...]
    """Sets of files under the data folder, any one of which holds it all."""
    mirrors: tuple[tuple[str, ...], ...]
    """Sets of addresses, in the order to try them."""
    parse: Callable[[Sequence[Path]], Arrays]
    is_genuine: Callable[[Arrays], bool]

    def copy_in(self, folder: Path) -> Path:
        """Returns where a download is kept, in a form that loads quickly."""
        return folder / f"{self.name}.safetensors"

    def files_in(self, folder: Path) -> list[Path] | None:
        layouts = [[folder / name for name in layout] for layout in self.layouts]
        candidates = [[self.copy_in(folder)], *layouts]
        return next((files for files in candidates if all(map(Path.is_file, files))), None)

    def read(self, files: Sequence[Path]) -> Arrays:
        try:
            is_copy = files[0].suffix == ".safetensors"
            arrays = safetensors.numpy.load_file(files[0]) if is_copy else self.parse(files)
            if self.is_genuine(arrays):
                return arrays
            cause = "the content differs from the published set"
        except Exception as error:  # each library has its own errors for damaged input
            cause = str(error) or type(error).__name__
        raise DamagedDataError(f"not a good copy of {self.name} ({cause})")

    def load(self) -> Arrays:
        if not (files := self.files_in(data_folder())):
            raise MissingDataError(self)
        return _read_once(self, tuple(files))


@lru_cache(maxsize=2)
def _read_once(source: DataSource, files: tuple[Path, ...]) -> Arrays:
    try:
        return source.read(files)
    except DamagedDataError as error:
        place = files[0] if len(files) == 1 else files[0].parent
        raise DamagedDataError(
            f"{place} is {error}. Run `regexp data fetch {source.name}` to get a new one."
        ) from None


def fingerprint(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).reshape(-1).data)
    return digest.hexdigest()[:16]


def in_content_order(split: str, images: np.ndarray, labels: np.ndarray) -> Arrays:
    """Copies order their rows differently. This order gives them all the same splits and ids."""
    images = np.ascontiguousarray(images)
    keys = [hashlib.sha256(image.data).digest() for image in images]
    order = np.lexsort((labels, np.array(keys)))
    return {f"{split}_x": images[order], f"{split}_y": labels[order].astype(np.int64)}
