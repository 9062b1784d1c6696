"""Unpack a table's file within the limits on its size, and decode its text."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow

from regexp.errors import UsageError

MAX_BYTES, MAX_CELLS = 100_000_000, 10_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TABLES = (".csv", ".tsv", ".data", ".dat", ".test", ".arff", *WORKBOOKS, *PARQUET)
OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pyarrow.input_stream,
}


@dataclass(frozen=True)
class File:
    path: Path
    key: str
    """The setting that names the file, for messages."""

    def __str__(self) -> str:
        return str(self.path)

    def unpack(self) -> tuple[bytes, str]:
        """Returns the table's bytes and its own suffix, which is .csv for t.csv.gz."""
        name = Path(self.path.name.lower())
        if name.suffix in OPENERS:
            content, name = self._read(OPENERS[name.suffix](self.path)), Path(name.stem)
        else:
            content = self._read(self.path.open("rb"))
        if name.suffix == ".zip":
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                member = self._only_table([n for n in archive.namelist() if not n.endswith("/")])
                content, name = self._read(archive.open(member)), Path(member.lower())
        elif name.suffix == ".tar":
            with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
                member = self._only_table([each.name for each in tar if each.isfile()])
                content, name = self._read(tar.extractfile(member)), Path(member.lower())
        return content, name.suffix

    def decode(self, content: bytes) -> str:
        """Decodes by the byte-order mark, or else as UTF-8 if that is valid, or as Windows-1252."""
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(content or b"\n", user_encodings=["utf-8", "cp1252"])
        text, encoding = decoded.unicode_markup or "", str(decoded.original_encoding)
        # Binary data, and UTF-16 that lacks its mark, are full of zero bytes.
        is_garbled = decoded.contains_replacement_characters or text.count("\0") > len(text) / 4
        if is_garbled or not encoding.startswith(("utf-", "cp1252")):
            raise UsageError(f"Cannot read {self} as text. Save it as CSV in UTF-8, or as Excel.")
        return text

    def check_cells(self, count: int, remedy: str = "Use a sample of it.") -> None:
        if count > MAX_CELLS:
            raise UsageError(
                f"{self.key}: {self} is over the limit of {MAX_CELLS:,} cells. {remedy}"
            )

    def check_bytes(self, count: int, limit: int) -> None:
        if count > limit:
            raise UsageError(
                f"{self.key}: {self} holds more than the limit of {limit / 1e6:,.0f} MB. Use a "
                "sample of it."
            )

    def _read(self, stream: IO[bytes] | None) -> bytes:
        assert stream is not None
        with stream:
            content = stream.read(MAX_BYTES + 1)
        self.check_bytes(len(content), MAX_BYTES)
        return content

    def _only_table(self, members: list[str]) -> str:
        """Picks an archive's table from among descriptions and the hidden files of macOS."""
        visible = [name for name in members if not PurePosixPath(name).name.startswith(".")]
        tables = [name for name in visible if name.lower().endswith(TABLES)] or visible
        if len(tables) != 1:
            raise UsageError(
                f"{self} holds {len(tables)} files that could be the table. Unpack it, and give "
                f"one as {self.key}: {', '.join(tables[:10])}"
            )
        return tables[0]
