"""Carry out a plan: train what is missing, then write the experiment's folder."""

import time
from collections.abc import Sequence
from pathlib import Path

from regexp.analysis.results import Results
from regexp.errors import RegexpError
from regexp.execution.executor import Executor, InProcess
from regexp.execution.launcher import Launched
from regexp.execution.observer import Observer, Relay
from regexp.execution.process_pool import ProcessPool, suits_a_pool
from regexp.execution.saving import save_descriptions
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.report.output import Output, write_output
from regexp.report.reference import save_reference

REDRAW_SECONDS = 45


def execute(plan: Plan, observer: Observer, prefers_pool: bool = False) -> Output:
    plan.store.save_manifest(plan.manifest)
    # Descriptions are saved with the runs too. Saving them here restores any that was lost.
    save_descriptions(plan.store, (plan.data(run.spec) for run in plan.runs))
    train_missing(plan, _Redrawing(observer, plan), prefers_pool)
    output = _draw(plan)
    if folder := plan.request.config["reference_dir"]:
        stored = Results.load(plan.store, plan.manifest)  # The output has derived rows too.
        save_reference(stored, Path(folder))
    return output


def train_missing(plan: Plan, observer: Observer, prefers_pool: bool = False) -> None:
    if plan.stacks:
        executor_for(plan, prefers_pool).train(plan, observer)


def executor_for(plan: Plan, prefers_pool: bool) -> Executor:
    if plan.launcher:
        return Launched(plan.launcher)
    return ProcessPool() if prefers_pool and suits_a_pool(plan) else InProcess()


def _draw(plan: Plan) -> Output:
    results = Results.load(plan.store, plan.manifest)
    return write_output(
        results, plan.store.folder(plan.manifest.name), plan.request.config["style"]
    )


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
            self.drawn(_draw(self._plan))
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
