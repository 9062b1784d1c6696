"""From a request to a plan: runs with ids, their manifest, and the stacks still to train."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from regexp.backends.devices import choose_device
from regexp.config.expansion import Expansion, PlannedRun
from regexp.config.launchers import Launcher, launcher_of
from regexp.config.request import Request
from regexp.config.user_code import importing_from
from regexp.datasets.sources import MissingDataError
from regexp.errors import UsageError
from regexp.planning.code import digest
from regexp.planning.identity import run_id, without
from regexp.planning.runs import DataCache, Run, Stack
from regexp.planning.stacking import stacks_of
from regexp.report.outline import outline_of
from regexp.stack.components import Settings
from regexp.store.records import Entry, Manifest
from regexp.store.store import Store


@dataclass(frozen=True)
class Plan:
    request: Request
    store: Store
    manifest: Manifest
    runs: list[Run]
    stacks: list[Stack]
    data: DataCache
    missing: list[str]
    """Data sets that a dry run would have to download. Its runs then have no ids."""
    launcher: Launcher | None

    @property
    def notes(self) -> list[str]:
        """What was made of the data."""
        datasets = {digest(run.spec["dataset"]): run.spec for run in self.runs}.values()
        return list(dict.fromkeys(note for spec in datasets for note in self.data(spec).notes))

    @property
    def replaced(self) -> dict[str, list[str]]:
        """By group, the experiment's own methods that the command's choice has pushed out."""
        chosen = [o for o in self.request.overrides if not (o.adds or o.deletes) and any(o.values)]
        found = {
            group: [
                name
                for name in self.request.config[group]
                if not any(name in run.spec[group] for run in self.runs)
            ]
            for group in {o.key for o in chosen} & {"regularizer", "augmentation"}
        }
        return {group: names for group, names in sorted(found.items()) if names and self.runs}


def make_plan(request: Request, data: DataCache | None = None) -> Plan:
    """Every check happens here, before anything is trained or written."""
    launcher = launcher_of(request)
    outline_of(request.config["report"])
    store, data = Store(request.config["runs_dir"]), data or DataCache()
    with importing_from(request.composer.config_dir):
        expansion = Expansion(request)
        planned = expansion.runs
        _check_devices(planned)
        missing = _load_data(planned, data, download=not request.dry_run)
        runs = [] if missing else _identify(request, planned, data, store)
        ids = [run.id for run in runs] or [""] * len(planned)
        entries = [
            Entry(id=id_, arm=c.arm, seed=c.spec["seed"], settings=c.settings, options=c.options)
            for id_, c in zip(ids, planned, strict=True)
        ]
        runs = list({run.id: run for run in runs}.values())
        stacks = stacks_of(runs, entries, data, store.is_finished)
        suffix = _trial_suffix(request, planned)
    default_name = f"{request.experiment or request.composer.root}-{request.budget}{suffix}"
    manifest = Manifest(
        name=request.config["name"] or default_name,
        experiment=request.experiment,
        budget=request.budget,
        is_trial=bool(suffix),
        command=request.command(request.composer.root, request.words),
        axes=expansion.axes,
        report=request.config["report"],
        entries=entries,
    )
    return Plan(request, store, manifest, runs, stacks, data, missing, launcher)


def _check_devices(planned: Sequence[PlannedRun]) -> None:
    """Ahead of the other checks, which may wait for a download."""
    for name in {each.spec["trainer"]["device"] for each in planned}:
        choose_device(name, needs_float64=False)


def _load_data(planned: Sequence[PlannedRun], data: DataCache, download: bool) -> list[str]:
    missing: list[str] = []
    for dataset in {digest(each.spec["dataset"]): each.spec for each in planned}.values():
        try:
            data(dataset)
        except MissingDataError as error:
            if not download:
                missing.append(error.source.name)
                continue
            from regexp.datasets.download import fetch

            fetch(error.source)
    return list(dict.fromkeys(missing))


def _identify(
    request: Request, planned: Sequence[PlannedRun], data: DataCache, store: Store
) -> list[Run]:
    runs: list[Run] = []
    by_arm_and_seed: dict[tuple[str, int], list[str]] = {}
    for each in planned:
        spec = each.spec
        if source := spec["trainer"]["init_from"]:
            if source in request.sweep.arms:
                source = _only(by_arm_and_seed.get((source, spec["seed"]), []), source)
            else:
                source = store.find(source).id
            spec = spec | {"trainer": spec["trainer"] | {"init_from": source}}
        runs.append(
            Run(
                run_id(spec, data(spec).fingerprint), spec, request.command("train", each.overrides)
            )
        )
        by_arm_and_seed.setdefault((each.arm, spec["seed"]), []).append(runs[-1].id)
    return runs


def _only(runs: list[str], arm: str) -> str:
    if len(set(runs)) != 1:
        raise UsageError(
            f"trainer.init_from={arm} needs that arm to come earlier and to have one run for each "
            f"seed, but it has {len(runs)}. SweepConfig one value at a time."
        )
    return runs[0]


def _trial_suffix(request: Request, planned: Sequence[PlannedRun]) -> str:
    """Empty unless the command changes the runs, so a trial never overwrites the real figure."""
    overlays = tuple(o for o in request.overlays if o.startswith(("+exp=", "budget=")))
    config = request.composer.compose(overlays)
    if config["sweep"] == request.config["sweep"]:
        if not request.overrides and overlays == request.overlays:
            return ""
        plain = replace(request, overlays=overlays, overrides=(), config=config)
        with suppress(UsageError):  # an experiment may need its overrides
            if request.composer.root == "train" and _content(Expansion(plain).runs) == _content(
                planned
            ):
                return ""
    return f"-{_content(planned)}"


def _content(planned: Sequence[PlannedRun]) -> str:
    def named(spec: Settings) -> Any:
        return spec | {"trainer": without(spec["trainer"], lambda field: not field.named)}

    return digest(sorted(digest([each.arm, named(each.spec)]) for each in planned), length=6)
