"""Commands: how soon they start, and how they grow with the runs and the data."""

import sys
from collections.abc import Iterator

from measuring import REGEXP, Row, command

IMPORTS = "import torch, pandas, matplotlib.pyplot"


def _best(*words: str, **environment: str) -> float:
    return min(command(*words, **environment)[0] for _ in range(3))


def start_up() -> Iterator[Row]:
    imports, baseline = _best(sys.executable, "-c", IMPORTS), f"`{IMPORTS}`"
    yield Row("`regexp train --help`", _best(*REGEXP, "train", "--help"), baseline, imports)
    completing = _best(*REGEXP, "-sc", "query=bash", COMP_LINE="regexp train optimizer.l")
    yield Row("tab completion", completing, baseline, imports)
    yield Row("`regexp report`, nothing changed", _best(*REGEXP, "report"), baseline, imports)
    for name in ("list", "runs", "data"):
        yield Row(f"`regexp {name}`", _best(*REGEXP, name), baseline, imports)
    first = (*REGEXP, "train", "+exp=weight_decay_2d")
    yield Row("`train +exp=weight_decay_2d`", command(*first)[0], baseline, imports)
    yield Row("the same again, with nothing to train", _best(*first), baseline, imports)


def many_runs() -> Iterator[Row]:
    """Runs of one step, so that all the time is planning, storing and reporting."""
    times = {}
    for seeds in (1, 20, 200):
        place = f"runs_dir=runs{seeds}"
        sweep = ["regularizer=l2", "regularizer.l2.lam=logspace(1e-6,1,50)", f"seed=range({seeds})"]
        train = (
            *REGEXP,
            "train",
            *sweep,
            "model.hidden=[10]",
            "trainer.epochs=1",
            "name=many",
            place,
        )
        times[seeds] = {
            "train": command(*train),
            "repeat": command(*train),
            "`runs`": command(*REGEXP, "runs", place),
            "`report name=many`": command(*REGEXP, "report", "name=many", place),
        }
    for work, (seconds, memory) in times[200].items():
        few, more = times[1][work][0], times[20][work][0]
        linear = more + (more - few) * 180 / 19
        yield Row(
            f"10,000 runs: {work}",
            seconds,
            "the line through 50 and 1,000 runs",
            linear,
            f"peak {memory:.2f} GB",
        )


def much_data() -> Iterator[Row]:
    line = "train dataset=mnist seed=range(4) trainer.epochs=2 trainer.device=cpu"
    (few, less), (many, more) = (
        command(*REGEXP, *line.split(), f"dataset.train_size={size}") for size in (5000, 50000)
    )
    check = f"peak {more:.2f} GB against {less:.2f} GB"
    yield Row("4 MNIST runs on 50,000 digits", many, "ten times those on 5,000", 10 * few, check)


def memory_cap() -> Iterator[Row]:
    line = "train dataset=mnist dataset.train_size=1000 model.hidden=[1024] trainer.epochs=1"
    words = [*REGEXP, *line.split(), "trainer.stack_size=64", "trainer.device=cpu"]
    one, least = command(*words, "seed=64")
    seconds, peak = command(*words, "seed=range(64)", "trainer.memory_gb=0.5")
    check = f"{peak - least:.2f} GB more than one run"
    work = "64 runs of 784-1024-10 under `trainer.memory_gb=0.5`"
    yield Row(work, seconds, "one run", one, check, peak - least <= 0.5 * 2**30 / 1e9)
