"""Arrays in safetensors files, with JSON beside them in the header."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from regexp.files import write_atomically
from regexp.store.records import DamagedFileError

Arrays = dict[str, np.ndarray]

CHUNK_BYTES = 1 << 20


def write(path: Path, arrays: Arrays, header: Any = None, *, durable: bool = False) -> None:
    write_atomically(path, dumps(arrays, header), durable=durable)


def dumps(arrays: Arrays, header: Any = None) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides say.
    packed = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    return safetensors.numpy.save(packed, {"regexp": json.dumps(header)})


def read(path: Path) -> Arrays:
    try:
        return safetensors.numpy.load_file(path)
    except SafetensorError as error:
        raise DamagedFileError(f"{path} is damaged ({error}).") from None


def read_header(path: Path) -> Any:
    try:
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["regexp"])
    except (SafetensorError, ValueError, LookupError, TypeError) as error:
        raise DamagedFileError(f"{path} is damaged ({error}).") from None


def checksum_of_arrays(arrays: Arrays, start: int = 0) -> int:
    checksum = start
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return checksum


def checksum_of_file(path: Path) -> int:
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
