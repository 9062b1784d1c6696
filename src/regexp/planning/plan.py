"""From a request to a plan: runs with ids, their manifest, and the stacks still to train."""

from collections.abc import Sequence
from dataclasses import dataclass

from regexp.backends.devices import choose_device
from regexp.config.expansion import Expansion, PlannedRun
from regexp.config.launchers import Launcher, launcher_of
from regexp.config.request import Request
from regexp.config.user_code import importing_from
from regexp.datasets.sources import MissingDataError
from regexp.errors import UsageError
from regexp.planning import backbones, defaults, naming
from regexp.planning.data_cache import DataCache
from regexp.planning.files_read import files_read, own_components
from regexp.planning.hardware import Hardware
from regexp.planning.identity import run_id
from regexp.planning.runs import Run, Stack
from regexp.planning.stacking import checked_sizes, family_of, stacks_of
from regexp.report.outline import outline_of
from regexp.store.records import Entry, Manifest
from regexp.store.store import Store

# A dry run checks no model above this size, since merely building it would take gigabytes.
MAX_PARAMETERS_IN_A_DRY_RUN = 50_000_000


@dataclass(frozen=True)
class Plan:
    request: Request
    store: Store
    manifest: Manifest
    runs: list[Run]
    stacks: list[Stack]
    data: DataCache
    missing: list[str]
    """Data sets and backbones that a dry run would have to download. Its runs then have no ids."""
    launcher: Launcher | None
    notes: list[str]
    """What was made of the data and of the model."""
    is_light: bool
    """Whether every run takes so little memory that each core can train one."""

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
    """Makes every check, before anything is trained or written."""
    launcher = launcher_of(request)
    outline_of(request.config["report"])
    store, data = Store(request.config["runs_dir"]), data or DataCache()
    with importing_from(request.composer.config_dir):
        expansion = Expansion(request)
        planned = expansion.runs
        _check_devices(planned)
        is_trial, notes = naming.is_trial(request, planned), list[str]()
        if not (missing := backbones.to_download(planned) if request.dry_run else []):
            planned = backbones.with_backbones(planned, request, notes)
        missing += _load_data(planned, data, download=not request.dry_run)
        ready = [] if missing else planned
        runs, entries, stacks, is_light = _plan_runs(request, ready, data, store, launcher, notes)
        of_data = [note for run in runs for note in data.summary(run.spec).notes]
        notes = list(dict.fromkeys([*of_data, *notes]))
        name = request.config["name"] or naming.default_name(
            request, planned, None if missing else data, is_trial
        )
    manifest = Manifest(
        name=name,
        experiment=request.experiment,
        budget=request.budget,
        is_trial=is_trial,
        command=request.command(request.composer.root, request.words),
        axes=expansion.axes,
        report=request.config["report"],
        entries=entries or [_entry("", each) for each in planned],
    )
    return Plan(request, store, manifest, runs, stacks, data, missing, launcher, notes, is_light)


def _plan_runs(
    request: Request,
    planned: Sequence[PlannedRun],
    data: DataCache,
    store: Store,
    launcher: Launcher | None,
    notes: list[str],
) -> tuple[list[Run], list[Entry], list[Stack], bool]:
    planned = list(defaults.with_inputs_for_the_model(planned, data, notes))
    planned = defaults.without_rescaling(planned, request, notes)
    hardware = Hardware([each.spec for each in planned], data, launcher)
    planned = list(defaults.on_hardware(planned, hardware))
    runs = _identify(request, planned, data, store)
    entries = [_entry(run.id, each) for run, each in zip(runs, planned, strict=True)]
    runs = list({run.id: run for run in runs}.values())

    def sizes(family: Sequence[Run]) -> tuple[int, int]:
        is_huge = hardware.parameter_count(family[0].spec) > MAX_PARAMETERS_IN_A_DRY_RUN
        is_local = not (request.dry_run or (launcher and launcher.is_cluster))
        return (1, 1) if is_huge and request.dry_run else checked_sizes(family, data, is_local)

    stacks = stacks_of(runs, entries, data, store.is_finished, sizes)
    is_light = all(hardware.is_light(run.spec) for run in runs)
    return runs, entries, stacks, is_light


def _entry(id_: str, run: PlannedRun) -> Entry:
    return Entry(
        id=id_, arm=run.arm, seed=run.spec["seed"], settings=run.settings, options=run.options
    )


def _check_devices(planned: Sequence[PlannedRun]) -> None:
    """Checks the devices first, because the other checks may wait for a download."""
    for name in {each.spec["trainer"]["device"] for each in planned} - {"auto"}:
        choose_device(name, needs_float64=False)


def _load_data(planned: Sequence[PlannedRun], data: DataCache, download: bool) -> list[str]:
    missing: list[str] = []
    for dataset in {DataCache.key(each.spec): each.spec for each in planned}.values():
        try:
            data.summary(dataset)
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
    files: dict[str, dict[str, str]] = {}
    by_arm_and_seed: dict[tuple[str, int], list[str]] = {}
    for each in planned:
        spec = each.spec
        if source := spec["trainer"]["init_from"]:
            if source in request.sweep.arms:
                source = _only(by_arm_and_seed.get((source, spec["seed"]), []), source)
            else:
                source = store.find(source).id
            spec = spec | {"trainer": spec["trainer"] | {"init_from": source}}
        family = family_of(spec, data) if own_components(spec) else ""
        if family and family not in files:
            files[family] = files_read(spec, data(spec), request.composer.config_dir)
        read, command = files.get(family, {}), request.command("train", each.overrides)
        runs.append(Run(run_id(spec, data.summary(spec).fingerprint, read), spec, command, read))
        by_arm_and_seed.setdefault((each.arm, spec["seed"]), []).append(runs[-1].id)
    return runs


def _only(runs: list[str], arm: str) -> str:
    if len(set(runs)) != 1:
        raise UsageError(
            f"trainer.init_from={arm} needs that arm to come earlier and to have one run for each "
            f"seed, but it has {len(runs)}. Sweep one value at a time."
        )
    return runs[0]
