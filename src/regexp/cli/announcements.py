"""What a command says of its device, and of a long wait, before it trains."""

from regexp.backends.devices import describe, device_for
from regexp.planning.plan import Plan

DEVICE_NAMES = {"cpu": "the CPU", "cuda": "the GPU", "mps": "Apple's GPU"}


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
