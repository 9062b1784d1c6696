"""Write a file whole or not at all."""

import os
import uuid
from pathlib import Path

PARTIAL_FILES = f".{'[0-9a-f]' * 32}.partial"
"""Matches the names that files have while they are being written."""


def write_atomically(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Replaces a file in one step. `durable` waits for the disk, in case the power fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
