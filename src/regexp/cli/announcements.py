"""What a command says before it trains: its runs, its device, and any long wait."""

from regexp.analysis.labels import Labeler, counted
from regexp.analysis.results import Results
from regexp.backends.devices import describe, device_for
from regexp.cli.display import print_rows
from regexp.planning.duration import long_wait
from regexp.planning.plan import Plan
from regexp.report.panels.base import evenly
from regexp.report.tables import MAX_SUMMARY_ROWS

DEVICE_NAMES = {"cpu": "the CPU", "cuda": "the GPU", "mps": "Apple's GPU"}


def print_plan(plan: Plan) -> None:
    manifest, total = plan.manifest, len(plan.runs) or len(plan.manifest.entries)
    done = sum(plan.store.is_finished(run.id) for run in plan.runs)
    stacks = f" in {counted(len(plan.stacks), 'stack')}" if plan.stacks else ""
    print(
        f"{manifest.name}: {counted(total, 'run')}, {done:,} already done, "
        f"{total - done:,} to train{stacks}.",
        flush=True,
    )
    print_device(plan, long_wait(plan))
    for note in plan.notes:
        print(f"Note: {note}")
    for group, names in plan.replaced.items():
        print(f"Note: {group}= replaces {' and '.join(names)}. To add to them, write +{group}=.")
    if manifest.budget == "smoke":
        print(
            "This is a smoke run, with generated stand-ins for published data. It gives no verdict."
        )
    for name in plan.missing:
        print(f"{name} would be downloaded first.")
    if plan.request.dry_run:
        groups = Results.load(plan.store, manifest).groups()
        rows = [
            [Labeler({}).settings(values) or "all", *_columns(part)]
            for values, part in evenly(groups, MAX_SUMMARY_ROWS)
        ]
        print_rows(["runs", "data", "model", "optimizer", "seeds", "done"], rows, len(groups))
        print("Nothing was trained: dry_run=true.")


def _columns(part: Results) -> list[str]:
    options = [part.runs[group].iloc[0] for group in ("dataset", "model", "optimizer")]
    ended = part.runs["status"].isin(["done", "diverged"]).sum()
    return [*options, str(len(part.runs)), str(ended)]


def print_device(plan: Plan, warning: str) -> None:
    """Names the device and the precision, and then gives any warning of a long wait."""
    precisions = " and ".join(sorted({run.spec["trainer"]["precision"] for run in plan.runs}))
    if plan.launcher and plan.launcher.is_cluster:
        print(f"Device: whichever each job is given, in {precisions}.", flush=True)
        return
    if devices := dict.fromkeys(device_for(run.spec) for run in plan.runs):
        names = " and ".join(f"{DEVICE_NAMES[each.type]} ({describe(each)})" for each in devices)
        print(f"Device: {names}, in {precisions}.", flush=True)
    if warning:
        print(warning, flush=True)
