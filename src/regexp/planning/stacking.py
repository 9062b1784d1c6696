"""Group runs into stacks: those that differ only in numbers, up to what memory allows."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from regexp.datasets.data import Data
from regexp.planning.code import digest
from regexp.planning.identity import without
from regexp.planning.preflight import preflight
from regexp.planning.runs import DataCache, Run, Stack
from regexp.planning.sizing import stack_size, stacks_at_once
from regexp.stack.components import Settings
from regexp.store.records import Entry


def stacks_of(
    runs: Sequence[Run],
    entries: Sequence[Entry],
    data: DataCache,
    is_finished: Callable[[str], bool],
) -> list[Stack]:
    """The stacks with work left, seeds outermost so that a first picture exists early.

    Finished runs keep their places. Every process then forms the same stacks, and locks by them.
    """
    entry = {each.id: each for each in reversed(entries)}
    waves: dict[str, int] = {}
    families = defaultdict(list)
    for run in runs:
        waves[run.id] = waves.get(run.spec["trainer"]["init_from"], -1) + 1
        families[_family(run.spec, data(run.spec)), waves[run.id]].append(run)
    stacks = []
    for (kind, wave), family in families.items():
        if all(is_finished(run.id) for run in family):
            continue
        family.sort(key=lambda run: run.spec["seed"])
        datasets = [data(run.spec) for run in family]
        learner = preflight([run.spec for run in family], datasets[0])
        most = stack_size(learner, datasets)
        at_once = stacks_at_once(learner, min(most, len(family)), len(datasets[0].train))
        size = math.ceil(len(family) / math.ceil(len(family) / most))
        for start in range(0, len(family), size):
            members = tuple(family[start : start + size])
            if not all(is_finished(run.id) for run in members):
                label = _label([entry[run.id] for run in members])
                stacks.append(Stack(members, label, kind, wave, at_once))
    return sorted(stacks, key=lambda stack: (stack.wave, stack.runs[0].spec["seed"]))


def _family(spec: Settings, data: Data) -> str:
    """What the members of a stack have in common. Their data need only agree in shape."""
    shared: dict[str, Any] = without(spec, lambda field: field.per_member)
    shapes = [(s.x.shape, s.x.dtype.str, s.y.shape) for s in (data.train, data.val, data.test)]
    shared["dataset"] = [shapes, data.classes, sorted(data.fitted), data.plane is None]
    shared["seed"] = shared["trainer"]["init_from"] = None
    return digest(shared)


def _label(entries: Sequence[Entry]) -> str:
    named = (entry.arm.partition(" #")[0] for entry in entries)  # without compare's trial numbers
    arms = [arm for arm in dict.fromkeys(named) if arm != "default"]
    first, last = entries[0].seed, entries[-1].seed
    seeds = f"seed {first}" if first == last else f"seeds {first} to {last}"
    return ", ".join([*arms[:3], *([f"{len(entries)} runs"] if len(entries) > 1 else []), seeds])
