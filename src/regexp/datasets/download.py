"""Fetches a published data set from the first source that delivers a good copy."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import obstore
import safetensors.numpy
from filelock import FileLock
from obstore.store import HTTPStore
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from regexp.datasets.sources import DamagedDataError, DataSource, data_folder
from regexp.errors import RegexpError
from regexp.files import write_atomically

PATIENCE_SECONDS = 20.0
RETRIES = 5
FIRST_PAUSE_SECONDS = 0.5
MIN_BYTES_A_SECOND = 10_000
MAX_BYTES = 2**30


class DownloadError(Exception):
    """A source did not deliver a file."""


def fetch(source: DataSource) -> None:
    """Makes sure that a good copy is in the data folder."""
    folder = data_folder()
    try:
        if has_good_copy(source):
            return
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{source.name}.lock"):
            if not has_good_copy(source):  # Another process may have fetched it meanwhile.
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
    """Checks `files` and keeps their content. Archives are read in memory, never unpacked."""
    content = safetensors.numpy.save(source.read(files))
    write_atomically(source.copy_in(data_folder()), content, durable=True)


def _try_sources(source: DataSource, folder: Path) -> None:
    failures = []
    for addresses in source.mirrors:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            try:
                return install(source, [_download(url, Path(scratch)) for url in addresses])
            except (DownloadError, DamagedDataError) as error:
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
    with path.open("wb") as file, Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task(path.name, total=None)
        since, had = time.monotonic(), 0
        for chunk, size in _chunks(url):
            if size > MAX_BYTES:
                raise DownloadError("it sends far more than the data set's size")
            progress.update(task, total=size, advance=file.write(chunk))
            if (waited := time.monotonic() - since) > 2 * PATIENCE_SECONDS:
                if (speed := (file.tell() - had) / waited) < MIN_BYTES_A_SECOND:
                    raise DownloadError(f"too slow, at {speed:.0f} bytes a second")
                since, had = time.monotonic(), file.tell()
    return path


def _chunks(url: str) -> Iterator[tuple[bytes, int]]:
    """Yields the pieces of a file, each with the size of the whole.

    obstore retries a request that fails, and resumes a transfer that breaks off or stalls.
    """
    base, _, name = url.rpartition("/")
    patience = timedelta(seconds=PATIENCE_SECONDS)
    unlimited = timedelta(days=1)  # The defaults would end a slow but steady transfer.
    try:
        store = HTTPStore(
            base,
            client_options={
                "allow_http": url.startswith("http:"),
                "connect_timeout": patience / 4,
                "read_timeout": patience,
                "timeout": unlimited,
            },
            retry_config={
                "max_retries": RETRIES,
                "retry_timeout": unlimited,
                "backoff": {"init_backoff": timedelta(seconds=FIRST_PAUSE_SECONDS)},
            },
        )
        response = store.get(name)
        size = response.meta["size"]
        for chunk in response.stream(min_chunk_size=1):
            yield chunk, size
    except (obstore.exceptions.BaseError, OSError) as error:
        # The first line ends with the cause, after an account of the retries.
        raise DownloadError(str(error).splitlines()[0].split(" - ", 1)[-1]) from None
