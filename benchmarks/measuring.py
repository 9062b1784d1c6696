"""Clocks, and a row of the results table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

from regexp.backends.devices import device_for
from regexp.backends.runtime import keep_freed_memory
from regexp.config.composer import Composer
from regexp.config.request import read_requests
from regexp.datasets.data import Data, Examples
from regexp.planning.plan import Plan, make_plan
from regexp.stack.components import TARGET, arguments, class_named
from regexp.training.learner import Learner
from regexp.training.step import train_step

ROOT = Path(__file__).resolve().parents[1]
BASELINES = ROOT / "benchmarks" / "baselines"
HEADER = "| work | regexp | baseline | its time | ratio | target | check |\n" + "|---" * 7 + "|"
REGEXP = (sys.executable, "-m", "regexp")

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    baseline: str
    theirs: float
    check: str = ""
    agrees: bool = True
    target: float | None = None

    def __str__(self) -> str:
        """The ratio is their time over ours: above 1, regexp is quicker."""
        ours, theirs = (_as_time(seconds) for seconds in (self.ours, self.theirs))
        ratio, target = (
            f"{self.theirs / self.ours:.3g}x",
            f"{self.target:g}x" if self.target else "",
        )
        check = "FAILED: " * (not self.agrees) + self.check
        return f"| {' | '.join([self.work, ours, self.baseline, theirs, ratio, target, check])} |"


def _as_time(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"


def alike(name: str, ours: float, theirs: float, within: float) -> tuple[str, bool]:
    """Ours may be lower, or higher by the fraction `within`."""
    return f"{name} {ours:.4g} against {theirs:.4g}", ours <= theirs * (1 + within)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def command(*words: str | Path, **environment: str) -> tuple[float, float]:
    """Its seconds, and the peak memory of its largest process in GB. Its output goes to out.txt."""
    started = time.perf_counter()
    with Path("out.txt").open("w") as output:
        process = subprocess.Popen(words, stdout=output, env=os.environ | environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{words} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def per_call(work: Callable[[], object], seconds: float = 2.0) -> float:
    """The median time of a call, once warm."""
    work()
    times: list[float] = []
    while sum(times) < seconds or len(times) < 3:
        times.append(timed(work)[0])
    return statistics.median(times)


def best_product_rate(dtype: torch.dtype, side: int = 2048) -> float:
    """Returns the machine's FLOP/s in the fastest of torch's BLAS, oneDNN and NumPy's BLAS."""
    square = torch.ones(side, side, dtype=dtype)
    blocked, array = square.to_mkldnn(), square.float().numpy()
    products = (
        lambda: square @ square,
        lambda: nn.functional.linear(blocked, blocked),
        lambda: array @ array,
    )
    return 2 * side**3 / min(per_call(product, 1) for product in products)


def plan(line: str, device: str = "cpu") -> Plan:
    return make_plan(read_requests(Composer(), [*line.split(), f"trainer.device={device}"])[0])


def data_of(planned: Plan) -> Data:
    return planned.data(planned.runs[0].spec)


def tensors(data: Data, split: Examples, device: str = "cpu") -> tuple[Tensor, Tensor]:
    """Standardized one-channel images and their class numbers."""
    x = (torch.tensor(split.x) / 255 - data.fitted["mean"][0]) / data.fitted["std"][0]
    return x.to(device), torch.tensor(split.y, device=device)


def learners(planned: Plan) -> Iterator[Learner]:
    for stack in planned.stacks:
        specs = [run.spec for run in stack.runs]
        yield Learner(specs, [planned.data(spec) for spec in specs], device_for(specs[0]))


def module_of(planned: Plan) -> nn.Module:
    """The same architecture, for a baseline to train."""
    model = planned.runs[0].spec["model"]
    return class_named(model[TARGET])((3, 32, 32), 10, **arguments([model]))


def step_time(line: str, seconds: float = 2.0) -> float:
    """Of one step of the command's first stack, batch and augmentation included."""
    keep_freed_memory()
    learner, steps = next(learners(plan(line))), count()
    state = learner.optimizer.start(learner.parameters.flat)
    return per_call(lambda: train_step(learner, state, next(steps) % learner.steps), seconds)
