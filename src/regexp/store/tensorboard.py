"""Export runs' curves to TensorBoard."""

from collections.abc import Mapping
from pathlib import Path

from regexp.errors import UsageError
from regexp.store.records import Record


def export_curves(records: Mapping[str, Record], folder: Path) -> None:
    """Writes each run's curves under its key in `records`, the name that TensorBoard shows."""
    try:
        from tensorboard.summary import Writer
    except ImportError:
        raise UsageError("This needs an extra: install regexp with [tensorboard].") from None
    for name, record in records.items():
        if any((folder / name).glob("events.*")):  # A run's curves never change.
            continue
        writer, curves = Writer(str(folder / name)), dict(record.curves)
        epochs = curves.pop("epoch", [])
        for metric, values in curves.items():
            for epoch, value in zip(epochs, values, strict=True):
                if epoch is not None and value is not None:
                    writer.add_scalar(metric, value, int(epoch))
        writer.close()
