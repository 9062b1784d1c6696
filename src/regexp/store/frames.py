"""Keeps a DataFrame that was given from Python as a file, so that its runs can be repeated."""

import hashlib
from pathlib import Path

import pandas as pd

from regexp.errors import UsageError
from regexp.files import write_atomically


def save_frame(frame: pd.DataFrame, runs_dir: Path | str) -> Path:
    """Writes Parquet under a name that follows from the content, and returns the path."""
    if not isinstance(frame, pd.DataFrame):
        raise UsageError("data= takes a pandas DataFrame. For a file, give 'dataset.path=FILE'.")
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise UsageError(f"The DataFrame has two columns named '{repeated[0]}'. Rename one.")
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("index of dates")
    # A column of Parquet has one type, so one that mixes types is written as text.
    for name in frame.columns[frame.dtypes == "object"]:
        if pd.api.types.infer_dtype(frame[name]).startswith(("mixed", "unknown")):
            frame[name] = frame[name].map(str, na_action="ignore")
    content = frame.to_parquet()
    folder = Path(runs_dir).expanduser() / "store" / "frames"
    path = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.parquet"
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)
    return path
