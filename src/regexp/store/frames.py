"""Keeps a DataFrame that was given from Python as a file, so that its runs can be repeated."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from regexp.errors import UsageError
from regexp.files import write_atomically


def save_frame(frame: pd.DataFrame, runs_dir: Path | str, targets: Collection[str]) -> Path:
    """Writes Parquet under a name that follows from the content, and returns the path."""
    if not isinstance(frame, pd.DataFrame):
        raise UsageError("data= takes a pandas DataFrame. For a file, give 'dataset.path=FILE'.")
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise UsageError(f"The DataFrame has two columns named '{repeated[0]}'. Rename one.")
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis("index of dates")
    levels: list[Any] = [n for n in frame.index.names if n is not None and str(n) not in frame]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    columns = {str(name): _storable(each, name in targets) for name, each in frame.items()}
    content = pd.DataFrame(columns).to_parquet()
    folder = Path(runs_dir).expanduser() / "store" / "frames"
    path = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.parquet"
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)
    return path


def _storable(column: "pd.Series[Any]", is_target: bool) -> "pd.Series[Any]":
    """Turns into text what Parquet cannot hold, such as mixed types or the intervals of pd.cut."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        if is_target:  # Its classes keep their own type.
            return _storable(column.astype(object), is_target)
        # Parquet remembers only of text that it is a category. 1.0 is written as 1, as in new rows.
        return _as_text(column).str.replace(r"^(-?\d+)\.0$", r"\1", regex=True).astype("category")
    kind = pd.api.types.infer_dtype(column)
    is_odd = kind.startswith(("mixed", "unknown", "complex", "interval", "period"))
    return _as_text(column) if is_odd and kind != "mixed-integer-float" else column


def _as_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return column.astype(object).map(str, na_action="ignore").astype("string")
