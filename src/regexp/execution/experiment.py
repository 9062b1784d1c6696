"""Carry out a plan: train what is missing, then write the experiment's folder."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from regexp.analysis.results import Results
from regexp.errors import RegexpError
from regexp.execution.executor import Executor, InProcess
from regexp.execution.launcher import Launched
from regexp.execution.observer import Observer, Relay
from regexp.execution.process_pool import ProcessPool, suits_a_pool
from regexp.execution.saving import save_backbones, save_descriptions
from regexp.planning.plan import Plan, make_plan
from regexp.planning.runs import Stack
from regexp.report.folder import OutputFolder
from regexp.report.output import Output, write_output
from regexp.report.reference import save_reference
from regexp.store.records import Manifest

REDRAW_SECONDS = 45

log = logging.getLogger(__name__)


def execute(plan: Plan, observer: Observer) -> Output:
    with started(plan) as plan:
        # Descriptions are saved with the runs too. Saving them here restores any that was lost.
        save_descriptions(plan.store, (plan.data.summary(run.spec) for run in plan.runs))
        train_missing(plan, _Redrawing(observer, plan))
        output = draw(plan)
    if folder := plan.request.config["reference_dir"]:
        stored = Results.load(plan.store, plan.manifest)  # The output has derived rows too.
        save_reference(stored, Path(folder))
    return output


@contextmanager
def started(plan: Plan) -> Iterator[Plan]:
    """Saves the plan's manifest and reserves its runs, so that cleaning up spares them."""
    manifest, store = _with_sources(plan), plan.store
    with store.reservations.holding([*manifest.run_ids, *(manifest.sources or ())]):
        store.copy_old_manifests()
        store.forget_deleted_runs()
        stacked = {run.id for stack in plan.stacks for run in stack.runs}
        if not all(run.id in stacked or store.is_finished(run.id) for run in plan.runs):
            plan = make_plan(plan.request, plan.data)  # Runs were deleted since it was made.
        plan = replace(plan, manifest=manifest)
        _save_manifest(plan)
        save_backbones(store, plan.runs)
        yield plan


def _with_sources(plan: Plan) -> Manifest:
    sources = {run.spec["trainer"]["init_from"] for run in plan.runs}
    return replace(plan.manifest, sources=sorted(filter(None, sources)))


def _save_manifest(plan: Plan) -> None:
    store, name = plan.store, plan.manifest.name
    if replaced := store.save_manifest(plan.manifest):
        OutputFolder(store.folder(name)).move_to(store.folder(replaced))
        log.info("%s had other runs before. That experiment is now named %s.", name, replaced)


def train_missing(plan: Plan, observer: Observer, has_many_stacks: bool = False) -> None:
    if plan.stacks:
        executor_for(plan, has_many_stacks).train(plan, observer)


def executor_for(plan: Plan, has_many_stacks: bool) -> Executor:
    if plan.launcher:
        return Launched(plan.launcher)
    return ProcessPool() if suits_a_pool(plan, has_many_stacks) else InProcess()


def draw(plan: Plan) -> Output:
    _save_manifest(plan)  # Another command may have taken the name in the meantime.
    results = Results.load(plan.store, plan.manifest)
    folder, config = plan.store.folder(plan.manifest.name), plan.request.config
    return write_output(results, folder, config["style"], config["footer"])


class _Redrawing(Relay):
    """Draws the figures so far whenever a seed is done, so a long sweep shows results early."""

    def __init__(self, observer: Observer, plan: Plan) -> None:
        super().__init__(observer)
        self._plan, self._waiting, self._drawn_at = plan, list(plan.stacks), time.monotonic()

    def finished(self, stack: Stack) -> None:
        super().finished(stack)
        self._waiting.remove(stack)
        seeds = [each.runs[0].spec["seed"] for each in (stack, *self._waiting[:1])]
        if seeds[0] != seeds[-1] and time.monotonic() - self._drawn_at > REDRAW_SECONDS:
            try:
                self.drawn(draw(self._plan))
            except (RegexpError, OSError) as error:  # An early picture is not worth stopping for.
                log.debug("The figures so far were not drawn: %s", error)
            self._drawn_at = time.monotonic()


def raise_failures(experiments: Sequence[Results]) -> None:
    records = [record for results in experiments for record in results.records.values()]
    failed = [record for record in records if record.status == "failed"]
    if not failed:
        return
    by_cause: dict[str, list[str]] = {}
    for record in failed:
        by_cause.setdefault((record.error or "").strip().splitlines()[-1], []).append(record.id)
    lines = [f"  {cause}\n    in {', '.join(runs)}" for cause, runs in by_cause.items()]
    raise RegexpError(
        f"{len(failed)} of {len(records)} runs failed:\n" + "\n".join(lines) + "\n"
        f"`regexp runs {failed[0].id}` shows the whole error. Repeat the command to retry them."
    )
