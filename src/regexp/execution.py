"""Carry out a plan: train what is missing, then write the experiment's folder."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from regexp.errors import RegexpError
from regexp.planning.crew import Crew, suits_a_crew
from regexp.planning.launching import launch, launcher_config
from regexp.planning.plan import Plan
from regexp.report.output import Output, write_output
from regexp.report.reference import save_reference
from regexp.report.results import Results
from regexp.training.jobs import Stack
from regexp.training.records import save_descriptions
from regexp.training.runner import Runner

REDRAW_SECONDS = 45


class Observer:
    """Told how training goes. This one ignores it."""

    def begin(self, plan: Plan) -> None: ...

    def progress(self, stack: Stack, fraction: float) -> None: ...

    def finished(self, stack: Stack) -> None: ...

    def drawn(self, output: Output) -> None: ...

    def end(self) -> None: ...


def train_missing(
    plan: Plan, observer: Observer, after_stack: Callable[[Stack], None] | None = None
) -> None:
    if not plan.stacks:
        return
    if (config := launcher_config(plan.request)) is not None:
        errors = launch(plan, config)
        if errors and any(plan.store.record(run.id) is None for run in plan.runs):
            causes = "\n".join(dict.fromkeys(errors))
            raise RegexpError(f"Some jobs did not end. Repeat the command to go on.\n{causes}")
        return
    observer.begin(plan)
    try:
        finished = after_stack or observer.finished
        runner = Runner(plan.store, plan.data, observer.progress, finished)
        if suits_a_crew(plan):
            Crew(plan, runner).run()
        else:
            runner.run(plan.stacks)
    finally:
        observer.end()


def execute(plan: Plan, observer: Observer) -> Output:
    launcher_config(plan.request)  # a wrong launcher must fail before anything is written
    plan.store.save_manifest(plan.manifest)
    save_descriptions(plan.store, (plan.data(run.spec) for run in plan.runs))  # mends a lost one
    drawn_at, waiting = time.monotonic(), list(plan.stacks)

    def draw() -> Output:
        results = Results.load(plan.store, plan.manifest)
        folder = plan.store.folder(plan.manifest.name)
        return write_output(results, folder, plan.request.config["style"])

    def draw_when_a_seed_is_done(stack: Stack) -> None:
        nonlocal drawn_at
        observer.finished(stack)
        waiting.remove(stack)
        seed_is_done = waiting and waiting[0].runs[0].spec["seed"] != stack.runs[0].spec["seed"]
        if seed_is_done and time.monotonic() - drawn_at > REDRAW_SECONDS:
            observer.drawn(draw())
            drawn_at = time.monotonic()

    train_missing(plan, observer, draw_when_a_seed_is_done)
    output = draw()
    if folder := plan.request.config["reference_dir"]:
        stored = Results.load(plan.store, plan.manifest)  # the output has derived rows too
        save_reference(stored, Path(folder))
    return output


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
