"""Delete the runs that no experiment lists and no running command needs."""

import re
from collections.abc import Iterable

from regexp.store.records import Entry, Manifest, Record
from regexp.store.store import Store

RECOVERED = "recovered"
OPTION_GROUPS = ("dataset", "model", "optimizer", "trainer")


def unused_runs(store: Store) -> list[str]:
    """Lists what nothing needs. A damaged manifest raises, since its runs would look unused."""
    needed = _needed(store)
    return [run for run in store.run_ids() if run not in needed]


def clean(store: Store) -> tuple[int, int]:
    """Deletes the unused runs. Returns how many it deleted, and how many it recovered instead.

    Version 0.2.0 kept no copy of a manifest, so one of its runs may be unlisted only because a
    merge or a reused name replaced that manifest. Such runs become the experiment `recovered`.
    """
    if not store.exists():
        return 0, 0
    with store.reservations.closed():
        store.copy_old_manifests()
        found = map(store.record, unused_runs(store))
        lost = [record for record in found if record and not store.had_manifest_copy(record)]
        if lost:
            store.save_manifest(_listing(lost))
            store.note_manifest_copy(record.id for record in lost)
        needed = _needed(store)
        unused = [run for run in store.run_ids() if run not in needed]
        for run in unused:
            store.delete_run(run)
        store.checkpoints.discard(lambda run: run not in needed or store.is_finished(run))
    store.delete_abandoned_files()
    return len(unused), len(lost)


def _needed(store: Store) -> set[str]:
    """Returns the listed and the reserved runs, with every run that one of them starts from."""
    waiting, needed = list(store.reservations.runs()), set()
    listed = map(store.manifest, store.names(replaced=True))
    for manifest in (*listed, *store.moved_manifests()):
        waiting += [*manifest.run_ids, *_sources(store, manifest)]
    while waiting:
        if (run := waiting.pop()) not in needed:
            needed.add(run)
            if (record := store.record(run)) and record.spec["trainer"]["init_from"]:
                waiting.append(record.spec["trainer"]["init_from"])
    return needed


def _sources(store: Store, manifest: Manifest) -> list[str]:
    if manifest.sources is not None:
        return manifest.sources
    # A manifest of 0.2.0 names them only in its command, perhaps by the start of their ids.
    values = " ".join(re.findall(r"init_from[=:](\S+)", manifest.command))
    prefixes = tuple(re.findall(r"\b[0-9a-f]+\b", values))
    return [run for run in store.run_ids() if run.startswith(prefixes)] if prefixes else []


def _listing(records: Iterable[Record]) -> Manifest:
    """Makes a manifest with an arm for each group of runs that differ only in seed."""
    arms: dict[str, str] = {}
    entries = []
    for record in records:
        arm = arms.setdefault(repr(record.spec | {"seed": None}), f"group {len(arms) + 1}")
        seed, settings = record.spec["seed"], {"command": record.command}
        classes = {group: record.spec[group]["_target_"] for group in OPTION_GROUPS}
        options = {group: name.rpartition(".")[2] for group, name in classes.items()}
        entries.append(Entry(id=record.id, arm=arm, seed=seed, settings=settings, options=options))
    return Manifest(
        name=RECOVERED,
        experiment=None,
        budget="quick",
        is_trial=True,
        command="regexp runs --clean",
        axes=[],
        report={},
        entries=entries,
    )
