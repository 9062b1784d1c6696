"""Arrays that are slow to compute, kept between commands. They may be deleted at any time."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from regexp.errors import RegexpError
from regexp.store import tensors
from regexp.store.records import DamagedFileError


def cache_folder() -> Path:
    given = os.environ.get("REGEXP_CACHE")
    return Path(given or platformdirs.user_cache_dir("regexp")).expanduser()


@dataclass(frozen=True, slots=True)
class CacheEntry:
    path: str

    @classmethod
    def of(cls, kind: str, *key: object) -> "CacheEntry":
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        return cls(str(cache_folder().absolute() / kind / name[:2] / f"{name}.safetensors"))

    def array(self) -> np.ndarray | None:
        with suppress(OSError, DamagedFileError):
            return tensors.read(Path(self.path))["array"]
        return None

    def header(self) -> Any:
        """Returns what was saved beside the array, which is much quicker to read."""
        with suppress(OSError, DamagedFileError):
            return tensors.read_header(Path(self.path))
        return None

    def save(self, array: np.ndarray, header: Any = None) -> None:
        try:
            tensors.write(Path(self.path), {"array": array}, header)
        except OSError as error:
            raise RegexpError(
                f"Cannot write to the cache in {cache_folder()}: {error.strerror}. Set "
                "REGEXP_CACHE to a folder that has room, and repeat the command."
            ) from None
