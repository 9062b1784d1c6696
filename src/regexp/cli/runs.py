"""`regexp runs`."""

import argparse
import shlex
from collections import Counter
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from regexp.cli.display import print_table
from regexp.cli.keys import read_keys
from regexp.errors import UsageError, suggestion
from regexp.store.cleanup import RECOVERED, clean, unused_runs
from regexp.store.records import Record
from regexp.store.store import Store
from regexp.store.tensorboard import export_curves

USAGE = """\
  regexp runs                                  each experiment, and how far it is
  regexp runs status=diverged dataset=mnist    single runs; also name, exp, arm, seed or a setting
  regexp runs 3fa2                             one run, with the command that trains it
  regexp runs --clean                          delete the runs that no experiment lists
All take runs_dir=FOLDER.\
"""
STATUSES = ("done", "diverged", "failed", "damaged", "not run")
MAX_ROWS = 100


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    parser.epilog = USAGE
    parser.add_argument("words", nargs="*", metavar="ID | key=value")
    parser.add_argument("--all", action="store_true", help="list every matching run")
    parser.add_argument("--clean", action="store_true", help="delete runs that no manifest lists")
    parser.add_argument("--tensorboard", metavar="FOLDER", help="export the matching runs' curves")
    flags = parser.parse_intermixed_args(words)
    filters = read_keys(word for word in flags.words if "=" in word)
    store, ids = Store(filters.pop("runs_dir", "runs")), [w for w in flags.words if "=" not in w]
    if flags.clean:
        if filters or ids:
            raise UsageError(
                "--clean takes no filter. Delete an experiment's folder to free its runs."
            )
        _clean(store)
    elif ids:
        for prefix in ids:
            _show(store, store.find(prefix))
    elif flags.tensorboard:
        rows = [(row, record) for row, record in _matching(store, filters) if record]
        export_curves({f"{row['name']}/{r.id}": r for row, r in rows}, Path(flags.tensorboard))
        command = shlex.join(["tensorboard", "--logdir", flags.tensorboard])
        print(f"Exported {len(rows):,} runs. See them with: {command}")
    elif filters or flags.all:
        _list_runs(_matching(store, filters), flags.all)
    else:
        _list_experiments(store)


def _clean(store: Store) -> None:
    deleted, recovered = clean(store)
    print(f"Deleted {deleted:,} runs that no experiment lists.")
    if recovered:
        print(
            f"Kept {recovered:,} unlisted runs of regexp 0.2.0, where a merge or a reused name "
            f"could lose their manifest. They are now the experiment {RECOVERED}. To free them, "
            f"delete {store.folder(RECOVERED)} and clean again."
        )


def _status(store: Store, record: Record | None) -> str:
    if record is None:
        return "not run"
    return "damaged" if store.damage(record) else record.status


def _list_experiments(store: Store) -> None:
    rows, manifests = [], list(store.manifests(replaced=True))
    status_of = cache(lambda run: _status(store, store.record(run)))
    for manifest in manifests:
        counts = Counter(map(status_of, manifest.run_ids))
        rows.append(
            [manifest.name, *(counts[status] or "" for status in STATUSES), manifest.command]
        )
    if not rows:
        print(f"Nothing has run in {store.root}. Try: regexp train +exp=weight_decay_2d")
    else:
        print_table(["name", *STATUSES, "command"], rows)
    if replaced := [
        each.name for each in manifests if store.folder(each.name).parent != store.root
    ]:
        print(
            "A name with @ is an experiment whose name another has taken. To free its runs, "
            f"delete its folder, such as {store.folder(replaced[0])}, and clean."
        )
    are_readable = len(manifests) == len(store.names(replaced=True))
    if are_readable and (unused := len(unused_runs(store))):
        print(f"{unused:,} stored runs are in no experiment. `regexp runs --clean` deletes them.")


def _matching(store: Store, filters: dict[str, str]) -> list[tuple[dict[str, Any], Record | None]]:
    found, keys = [], set[str]()
    for manifest in store.manifests(replaced=True):
        shared = {"name": manifest.name, "exp": manifest.experiment, "budget": manifest.budget}
        for entry in manifest.all_entries:
            record = store.record(entry.id)
            row = _flat(record.spec) if record and any("." in key for key in filters) else {}
            row |= shared | entry.options | entry.settings
            row |= {"id": entry.id, "arm": entry.arm, "seed": entry.seed}
            row["status"] = _status(store, record)
            keys.update(row)
            if all(key in row and _equals(row[key], text) for key, text in filters.items()):
                found.append((row | {"settings": entry.settings}, record))
    for key in filters.keys() - keys if keys else ():
        raise UsageError(f"No run has the key {key}. {suggestion(key, keys)}")
    return found


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _equals(value: Any, text: str) -> bool:
    """Says whether `text` names `value`. It may list several values, with commas between."""
    if isinstance(value, list):
        return text.replace(" ", "") == f"[{','.join(map(str, value))}]"
    for option in text.split(","):
        try:
            if str(value).lower() == option.lower() or value == float(option):
                return True
        except ValueError:
            continue
    return False


def _list_runs(found: list[tuple[dict[str, Any], Record | None]], everything: bool) -> None:
    keys, metrics = ["id", "name", "arm", "seed", "status"], ["val_loss", "test_loss", "test_error"]
    rows = []
    for row, record in found if everything else found[:MAX_ROWS]:
        values = [record.metrics.get(metric) if record else None for metric in metrics]
        settings = " ".join(f"{key}={value}" for key, value in row["settings"].items())
        rows.append(
            [*map(row.get, keys), *("" if v is None else f"{v:.4f}" for v in values), settings]
        )
    print_table([*keys, *metrics, "settings"], rows)
    print(
        f"{len(found):,} runs match." + (" --all lists them all." if len(rows) < len(found) else "")
    )


def _show(store: Store, record: Record) -> None:
    shown = {k: v for k, v in asdict(record).items() if k not in ("curves", "command", "error")}
    print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True), end="")
    if record.error:
        print(f"\n{record.error.strip()}")
    if damage := store.damage(record):
        print(f"\n{damage}")
    print(f"\nTo train it again:\n  {record.command}")
