"""Remove the runs that nothing refers to, and export curves to TensorBoard."""

from collections.abc import Mapping
from pathlib import Path

from regexp.errors import UsageError
from regexp.store.records import Record
from regexp.store.store import Store


def unused_runs(store: Store) -> list[str]:
    """A damaged manifest stops this: the runs that it lists would look unused."""
    waiting = [run for name in store.names() for run in store.manifest(name).run_ids]
    used = set()
    while waiting:
        if (run := waiting.pop()) not in used:
            used.add(run)
            if (record := store.record(run)) and record.spec["trainer"]["init_from"]:
                waiting.append(record.spec["trainer"]["init_from"])
    return [run for run in store.run_ids() if run not in used]


def clean(store: Store) -> int:
    unused = unused_runs(store)
    for run in unused:
        store.delete_run(run)
    listed = {run for name in store.names() for run in store.manifest(name).run_ids}
    store.checkpoints.discard(lambda run: run not in listed or store.is_finished(run))
    store.delete_abandoned_files()
    return len(unused)


def export_curves(records: Mapping[str, Record], folder: Path) -> None:
    """`records` are by the name that TensorBoard is to show."""
    try:
        from tensorboard.summary import Writer
    except ImportError:
        raise UsageError("This needs an extra: install regexp with [tensorboard].") from None
    for name, record in records.items():
        if any((folder / name).glob("events.*")):  # a run's curves never change
            continue
        writer, curves = Writer(str(folder / name)), dict(record.curves)
        epochs = curves.pop("epoch", [])
        for metric, values in curves.items():
            for epoch, value in zip(epochs, values, strict=True):
                if epoch is not None and value is not None:
                    writer.add_scalar(metric, value, int(epoch))
        writer.close()
