"""Whole commands, against the same ones in version 0.2.0."""

import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from measuring import REGEXP, ROOT, Row, alike, command

RELEASE, BASELINE = "2637ea0", "version 0.2.0"
# This is that version's own recipe of dropout_cifar.
RECIPE = (
    "dataset=cifar10 dataset={train_size:5000,val_size:5000,seed:0} model=convnet "
    "model={channels:[32,48,64,96,96],kernels:[3,3,3,3,1],strides:[2,1,2,2,1]} optimizer=sgd "
    "optimizer={lr:0.2,nesterov:true} probe=[] "
    "trainer={batch_size:100,schedule:one_cycle,device:cpu}"
)
ARMS = "regularizer=none,dropout,analytic_dropout"
RATES = "regularizer.dropout.rate=0.2 regularizer.analytic_dropout.rate=0.2"


def _both(line: str) -> tuple[tuple[float, float], tuple[float, float]]:
    """Runs a command in this version and in that one. Each gives its seconds and its memory."""
    if not Path("release").exists():
        subprocess.run(
            ["git", "-C", ROOT, "archive", "-o", Path.cwd() / "release.tar", RELEASE], check=True
        )
        with tarfile.open("release.tar") as archive:
            archive.extractall("release", filter="data")
    source = str(Path("release/src").resolve())
    words = line.split()
    theirs = command(sys.executable, "-m", "regexp", *words, "runs_dir=old", PYTHONPATH=source)
    return command(*REGEXP, *words, "runs_dir=new"), theirs


def _trained(work: str, keys: str, target: float) -> Row:
    (ours, our_memory), (theirs, their_memory) = _both(f"train {RECIPE} {keys} name=timed")
    new, old = (pd.read_csv(f"{side}/timed/results.csv") for side in ("new", "old"))
    # The two versions test analytic dropout differently, so it is left out of the check.
    errors = (runs["test_error"][~_is_analytic(runs)].mean() for runs in (new, old))
    check, agrees = alike("test error", *errors, within=0.05)
    check += f"; {our_memory:.2f} GB against {their_memory:.2f} GB"
    return Row(work, ours, BASELINE, theirs, check, agrees, target)


def _is_analytic(runs: pd.DataFrame) -> pd.Series:
    return runs.get("regularizer", runs["arm"]).str.contains("analytic")


def cifar_commands() -> Iterator[Row]:
    one = "regularizer=dropout regularizer.dropout.rate=0.2 trainer={epochs:32,evaluations:11}"
    yield _trained("one dropout run of a small CIFAR-10 net, whole command", one, 1.5)
    repeats = [_both(f"train {RECIPE} {one} name=timed") for _ in range(3)]
    ours, theirs = (min(each[side][0] for each in repeats) for side in (0, 1))
    yield Row("the same command, with nothing to train", ours, BASELINE, theirs, target=1.5)
    nine = f"{ARMS} {RATES} seed=0,1,2 trainer={{epochs:8,evaluations:3}}"
    yield _trained("that net with no dropout, dropout and AP2: 3 seeds, 8 epochs", nine, 2)


def report() -> Iterator[Row]:
    (ours, _), (theirs, _) = _both("report")
    new, old = (len(list(Path(side).glob("report/*/*.pdf"))) for side in ("new", "old"))
    work, check = "`regexp report`, for each figure", f"{new} figures against {old}"
    yield Row(work, ours / new, BASELINE, theirs / old, check, target=2)
