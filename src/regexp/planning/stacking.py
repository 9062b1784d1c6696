"""Groups runs into stacks: those that differ only in numbers, up to what memory allows."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from regexp.planning.code import digest
from regexp.planning.data_cache import DataCache
from regexp.planning.identity import without
from regexp.planning.preflight import preflight
from regexp.planning.runs import Run, Stack
from regexp.planning.sizing import check_batch_fits, stack_size, stacks_at_once
from regexp.stack.components import Settings
from regexp.store.records import Entry

Sizes = Callable[[Sequence[Run]], tuple[int, int]]
"""For runs of one family, how many a stack may hold and how many stacks may train at once."""


def stacks_of(
    runs: Sequence[Run],
    entries: Sequence[Entry],
    data: DataCache,
    is_finished: Callable[[str], bool],
    sizes: Sizes,
) -> list[Stack]:
    """Returns the stacks with work left, seeds outermost so that a first picture exists early.

    Finished runs keep their places. Every process then forms the same stacks, and locks by them.
    """
    entry = {each.id: each for each in reversed(entries)}
    waves: dict[str, int] = {}
    families = defaultdict(list)
    for run in runs:
        waves[run.id] = waves.get(run.spec["trainer"]["init_from"], -1) + 1
        families[family_of(run.spec, data), waves[run.id]].append(run)
    stacks = []
    for (kind, wave), family in families.items():
        if all(is_finished(run.id) for run in family):
            continue
        family.sort(key=lambda run: run.spec["seed"])
        most, at_once = sizes(family)
        size = math.ceil(len(family) / math.ceil(len(family) / most))
        for start in range(0, len(family), size):
            members = tuple(family[start : start + size])
            if not all(is_finished(run.id) for run in members):
                label = _label([entry[run.id] for run in members])
                stacks.append(Stack(members, label, kind, wave, at_once))
    return sorted(stacks, key=lambda stack: (stack.wave, stack.runs[0].spec["seed"]))


def checked_sizes(family: Sequence[Run], data: DataCache, is_local: bool) -> tuple[int, int]:
    """Checks a family of runs, and returns its `Sizes`."""
    specs, first = [run.spec for run in family], data(family[0].spec)
    learner, examples = preflight(specs, first), len(first.train)
    if is_local:
        check_batch_fits(learner, examples)
    most = stack_size(learner, first, len({data.summary(spec).fingerprint for spec in specs}) > 1)
    return most, stacks_at_once(learner, min(most, len(family)), examples)


def family_of(spec: Settings, data: DataCache) -> str:
    """Hashes what the members of a stack have in common. Their data need only agree in shape."""
    shared: dict[str, Any] = without(spec, lambda field: field.per_member)
    shared["dataset"] = data.summary(spec).layout
    shared["seed"] = shared["trainer"]["init_from"] = None
    return digest(shared)


def _label(entries: Sequence[Entry]) -> str:
    # What follows # only numbers the arms.
    named = (entry.arm.partition(" #")[0] for entry in entries)
    arms = [arm for arm in dict.fromkeys(named) if arm != "default"]
    first, last = entries[0].seed, entries[-1].seed
    seeds = f"seed {first}" if first == last else f"seeds {first} to {last}"
    return ", ".join([*arms[:3], *([f"{len(entries)} runs"] if len(entries) > 1 else []), seeds])
