"""Fetch a published data set from the first source that delivers a good copy."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import requests
import safetensors.numpy
import urllib3
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from regexp.datasets.sources import DamagedDataError, DataSource, data_folder
from regexp.errors import RegexpError
from regexp.files import write_atomically

PATIENCE_SECONDS = 20.0
MIN_BYTES_A_SECOND = 10_000
MAX_BYTES = 2**30


class TrickleError(Exception):
    pass


def fetch(source: DataSource) -> None:
    """Make sure that a good copy is in the data folder."""
    folder = data_folder()
    try:
        if has_good_copy(source):
            return
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{source.name}.lock"):
            if not has_good_copy(source):  # another process may have held the lock to fetch it
                _try_sources(source, folder)
    except OSError as error:
        raise RegexpError(
            f"Cannot write {source.name} to {folder}: {error.strerror}. "
            "Set REGEXP_DATA to a folder that holds it, or to one that you can write to."
        ) from None


def has_good_copy(source: DataSource) -> bool:
    try:
        source.load()
    except RegexpError:
        return False
    return True


def install(source: DataSource, files: Sequence[Path]) -> None:
    """Check `files` and keep their content. Archives are read in memory, never unpacked."""
    content = safetensors.numpy.save(source.read(files))
    write_atomically(source.copy_in(data_folder()), content, durable=True)


def _try_sources(source: DataSource, folder: Path) -> None:
    failures = []
    for addresses in source.mirrors:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            try:
                return install(source, [_download(url, Path(scratch)) for url in addresses])
            except requests.ConnectionError:
                failures.append(f"  {addresses[0]}: cannot connect")
            except (
                requests.RequestException,
                urllib3.exceptions.HTTPError,
                TrickleError,
                DamagedDataError,
            ) as error:
                failures.append(f"  {addresses[0]}: {error}")
    raise RegexpError(
        f"{source.name} is not in {folder}, and no source delivered it:\n"
        + "\n".join(failures)
        + f"\nGet {' and '.join(source.mirrors[-1])} some other way and run `regexp data "
        f"import {source.name} FILE...`, or set REGEXP_DATA to a folder that holds "
        f"{source.layouts[0][0]} and its companions. budget=smoke needs no data."
    )


def _download(url: str, folder: Path) -> Path:
    path = folder / url.rsplit("/", 1)[-1]
    columns = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with requests.get(url, stream=True, timeout=PATIENCE_SECONDS) as response:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        with path.open("wb") as file, Progress(*columns, console=Console(stderr=True)) as progress:
            task = progress.add_task(path.name, total=int(length) if length.isdigit() else None)
            since, had = time.monotonic(), 0
            while chunk := response.raw.read1(2**20, decode_content=True):
                progress.advance(task, file.write(chunk))
                if file.tell() > MAX_BYTES:
                    raise DamagedDataError("it sends far more than the data set's size")
                if (waited := time.monotonic() - since) > PATIENCE_SECONDS:
                    if (speed := (file.tell() - had) / waited) < MIN_BYTES_A_SECOND:
                        raise TrickleError(f"too slow, at {speed:.0f} bytes a second")
                    since, had = time.monotonic(), file.tell()
    return path
