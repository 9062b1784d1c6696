"""Estimates how long a plan takes on the CPU, from a few steps of each kind of stack."""

import time
from dataclasses import replace

import torch

from regexp.analysis.labels import counted
from regexp.analysis.results import FULL_SIZE
from regexp.backends.devices import device_for
from regexp.datasets.data import Examples
from regexp.planning.plan import Plan
from regexp.planning.runs import Stack
from regexp.stack.global_generators import forked
from regexp.training.learner import Learner
from regexp.training.model import is_stackable
from regexp.training.step import train_step

MAX_ROWS = {"stacked": 2000, "module": 8}
SECONDS_FOR_A_KIND = 0.1
UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def long_wait(plan: Plan, work: str = "Training") -> str:
    """Says how long a full-size plan will take on this CPU, or nothing for any other plan.

    `work` says which part of the command's work the plan is.
    """
    is_long = any(budget in FULL_SIZE for budget in plan.request.budgets)
    is_remote = plan.launcher and plan.launcher.is_cluster
    if is_remote or not (is_long and (seconds := seconds_on_the_cpu(plan))):
        return ""
    return (
        f"{work} will take about {duration(seconds)} on this CPU. budget=quick is sized for a "
        "laptop. Ctrl-C stops, and repeating the command goes on."
    )


def duration(seconds: float) -> str:
    unit, length = next((each for each in UNITS if seconds >= 2 * each[1]), UNITS[-1])
    return counted(max(1, round(seconds / length)), unit)


def seconds_on_the_cpu(plan: Plan) -> float:
    """Counts the training steps of the stacks that train on the CPU, all epochs and no more."""
    per_step: dict[str, float] = {}
    for stack in plan.stacks:
        if stack.kind not in per_step and device_for(stack.runs[0].spec).type == "cpu":
            with forked():
                per_step[stack.kind] = _seconds_for_a_run(stack, plan)
    return sum(per_step.get(stack.kind, 0) * len(stack.runs) for stack in plan.stacks)


def _seconds_for_a_run(stack: Stack, plan: Plan) -> float:
    """Times a step on a part of a batch, since a whole one may take minutes, and scales that up."""
    specs, data = [run.spec for run in stack.runs], plan.data(stack.runs[0].spec)
    limit = MAX_ROWS["stacked" if is_stackable(specs[0]["model"]) else "module"]
    sample = Examples(data.train.x[:limit], data.train.y[:limit])
    few = replace(data, train=sample, val=sample, test=sample)
    learner = Learner(specs, [few] * len(specs), torch.device("cpu"))
    state, times = learner.optimizer.start(learner.parameters.flat), list[float]()
    while sum(times) < SECONDS_FOR_A_KIND or (len(times) < 2 and sum(times) < 2):
        started = time.perf_counter()
        train_step(learner, state, len(times) % learner.steps)
        times.append(time.perf_counter() - started)
    trainer, examples = learner.trainer, len(data.train)
    steps_per_epoch = 1 if learner.optimizer.full_batch else trainer.steps_per_epoch(examples)
    examples_seen = trainer.epoch_count(steps_per_epoch) * examples
    return min(times) / learner.order.batch_size(0) * examples_seen / len(specs)
