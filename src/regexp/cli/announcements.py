"""What a command says of its device, and of a long wait, before it trains."""

from regexp.analysis.labels import counted
from regexp.analysis.results import FULL_SIZE
from regexp.backends.devices import describe, device_for
from regexp.planning.duration import seconds_on_the_cpu
from regexp.planning.plan import Plan

DEVICE_NAMES = {"cpu": "the CPU", "cuda": "the GPU", "mps": "Apple's GPU"}
UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def print_device(plan: Plan, share: str = "Training") -> None:
    """`share` says which part of the command's work the plan is."""
    precisions = " and ".join(sorted({run.spec["trainer"]["precision"] for run in plan.runs}))
    if plan.launcher and plan.launcher.is_cluster:
        print(f"Device: whichever each job is given, in {precisions}.", flush=True)
        return
    if devices := dict.fromkeys(device_for(run.spec) for run in plan.runs):
        names = " and ".join(f"{DEVICE_NAMES[each.type]} ({describe(each)})" for each in devices)
        print(f"Device: {names}, in {precisions}.", flush=True)
    is_long = any(budget in FULL_SIZE for budget in plan.request.budgets)
    if is_long and (seconds := seconds_on_the_cpu(plan)):
        print(
            f"{share} will take about {duration(seconds)} on this CPU. budget=quick is sized for "
            "a laptop. Ctrl-C stops, and repeating the command goes on.",
            flush=True,
        )


def duration(seconds: float) -> str:
    unit, length = next((each for each in UNITS if seconds >= 2 * each[1]), UNITS[-1])
    return counted(max(1, round(seconds / length)), unit)
