"""Unpack a table's file within the limits on its size, and decode its text."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow

from regexp.errors import UsageError

MAX_BYTES, MAX_CELLS = 100_000_000, 10_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".data", ".dat", ".test", ".arff", ".parquet", ".pq", *WORKBOOKS)
NOT_READ = (
    *(".json", ".jsonl", ".xml", ".html", ".pkl", ".pickle", ".feather", ".h5", ".rds", ".rda"),
    *(".rdata", ".dta", ".sav", ".sas7bdat", ".mat", ".npy", ".npz", ".z", ".7z", ".rar"),
)

# A file is known by its first bytes, since a name such as t.parquet.gzip can mislead.
ZIP, PARQUET, OLD_EXCEL = b"PK\3\4", b"PAR1\x15", b"\xd0\xcf\x11\xe0"
TAR = re.compile(rb".{257}ustar(\x0000|  \0)", re.DOTALL)
OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pyarrow.input_stream, compression="zstd"),
}
COMPRESSED = re.compile(r"\.(gz|gzip|bz2|xz|zst)$")
WORKBOOK_PARTS = ("xl/", "content.xml")
MAX_LAYERS = 4


@dataclass(frozen=True)
class File:
    path: Path
    key: str
    """The setting that names the file, for messages."""

    def __str__(self) -> str:
        return str(self.path)

    def unpack(self) -> tuple[bytes, str]:
        """Returns the table's bytes and its own suffix, which is .csv for t.csv.gz."""
        content, name = self._read(self.path.open("rb")), self.path.name
        for _ in range(MAX_LAYERS):
            if not (inner := self._inside(content, name)):
                break
            content, name = inner
        if (suffix := PurePosixPath(_uncompressed(name)).suffix) in NOT_READ:
            raise UsageError(
                f"{self.key}: {self} is a {suffix} file, which is not read as a table. Save the "
                "table as CSV, Excel or Parquet."
            )
        return content, suffix

    def _inside(self, content: bytes, name: str) -> tuple[bytes, str] | None:
        """Takes off one layer of compression or one archive, if there is any."""
        for start, opener in OPENERS.items():
            if re.match(start, content):
                return self._read(opener(io.BytesIO(content))), name
        if TAR.match(content):
            with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
                member = self._only_table([each.name for each in tar if each.isfile()])
                return self._read(tar.extractfile(member)), member
        if content.startswith(ZIP) and not name.endswith(".npz"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = [each for each in archive.namelist() if not each.endswith("/")]
                if not any(each.startswith(WORKBOOK_PARTS) for each in members):
                    member = self._only_table(members)
                    return self._read(archive.open(member)), member
        return None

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
        tables = [name for name in visible if _uncompressed(name).endswith(TABLES)] or visible
        if len(tables) != 1:
            raise UsageError(
                f"{self} holds {len(tables)} files that could be the table. Unpack it, and give "
                f"one as {self.key}: {', '.join(tables[:10])}"
            )
        return tables[0]


def _uncompressed(name: str) -> str:
    return COMPRESSED.sub("", name.lower())
