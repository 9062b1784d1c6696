"""Sweeps of dense networks."""

import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from baselines import image_loops, tiny_net
from measuring import (
    BASELINES,
    REGEXP,
    Row,
    alike,
    command,
    data_of,
    learners,
    plan,
    tensors,
    timed,
)
from sklearn.neural_network import MLPClassifier
from torch.utils.data import DataLoader

import regexp
from regexp.backends.choice import backend_for
from regexp.backends.runtime import keep_freed_memory
from regexp.execution.outcome import outcome_of
from regexp.planning.plan import Plan
from regexp.training.loop import Training

RUNS = (
    "+exp=weight_decay_2d optimizer=adam optimizer.lr=0.01 trainer.epochs=1000 dataset=mixture "
    "dataset.seed=8 regularizer.l2.lam=logspace(1e-6,1e-1,50) seed=range(20)"
)
SWEEP = f"{RUNS} probe=[weights,boundary] probe.boundary.refine=1 trainer.evaluations=20"
LAM = "regularizer.l2.lam"


def _points(planned: Plan) -> tuple[torch.Tensor, torch.Tensor]:
    train = data_of(planned).train
    return torch.tensor(train.x), torch.tensor(train.y)


def _train_in_memory(planned: Plan) -> tuple[float, pd.DataFrame]:
    """With the final evaluation, but no planning, storing or drawing."""

    def train() -> Iterator[pd.DataFrame]:
        for learner in learners(planned):
            training = Training(learner, backend_for(learner))
            list(training.steps())
            metrics = {
                name: values.numpy() for name, values in outcome_of(training).metrics.items()
            }
            yield pd.DataFrame(metrics).assign(spec=learner.specs)

    keep_freed_memory()
    next(train())  # Imports and compiling are part of the whole command's time, not of this one.
    return timed(lambda: pd.concat(train()))


def sweep_command() -> Iterator[Row]:
    torch.save(_points(plan(SWEEP)), "points.pt")
    train = (*REGEXP, "train", *SWEEP.split(), "trainer.device=cpu")
    command(*train, "seed=0", "trainer.fuse=true", "runs_dir=first")  # This compiles the kernel.
    ours, memory = command(*train, "name=sweep")
    runs = pd.read_csv("runs/sweep/results.csv")
    lams = sorted(set(runs[LAM]))[12::20]  # few, so that the sample has all 20 seeds: starts matter
    stock = (sys.executable, BASELINES / "hydra_sweep.py", "-m", "+data=points.pt")
    one, _ = command(*stock, "+lam=1e-4", "+seed=0")
    forty, _ = command(*stock, f"+lam={','.join(map(str, lams))}", "+seed=range(20)")
    lines = Path("out.txt").read_text().splitlines()
    theirs = np.mean([float(line.split()[1]) for line in lines if line.startswith("objective")])
    check, agrees = alike("objective", runs["objective"][runs[LAM].isin(lams)].mean(), theirs, 0.02)
    baseline = "stock Hydra multirun, from 40 of its jobs"
    estimate = one + 999 * (forty - one) / 39
    work = "1,000 runs of a 2-10-2 net, whole command"
    yield Row(work, ours, baseline, estimate, f"{check}; {memory:.2f} GB", agrees, 60)
    ours, memory = command(*train, "seed=range(200)", "runs_dir=more")
    estimate = one + 9999 * (forty - one) / 39
    yield Row("10,000 such runs", ours, baseline, estimate, f"{memory:.2f} GB", target=120)


def sweep_training() -> Iterator[Row]:
    planned = plan(f"{RUNS} probe=[] trainer.evaluations=1")
    x, y = _points(planned)
    ours, found = _train_in_memory(planned)
    runs = [(spec["regularizer"]["l2"]["lam"], spec["seed"]) for spec in found["spec"]]
    tiny_net.train(x, y, 0, 0, steps=10)
    seconds, theirs = timed(lambda: [tiny_net.train(x, y, *run) for run in runs[2::55]])
    check = alike("objective", found["objective"].iloc[2::55].mean(), np.mean(theirs), 0.02)
    work = "1,000 such runs, training alone"
    yield Row(
        work, ours, "plain torch loop, from 19 runs", seconds * 1000 / len(theirs), *check, 150
    )
    seconds, objectives = timed(lambda: tiny_net.train_with_vmap(x, y, runs[:250]))
    check = alike("objective", found["objective"].iloc[:250].mean(), objectives.mean().item(), 0.02)
    yield Row(work, ours, "`torch.func.vmap`, from 250 runs", 4 * seconds, *check)


def esl_fits() -> Iterator[Row]:
    line = f"+exp=weight_decay_2d dataset=esl {LAM}=2e-4 seed=range(1000) probe=[]"
    planned, work = (
        plan(f"{line} trainer.evaluations=1 trainer.epochs=400"),
        "1,000 ESL fits, 400 steps of BFGS",
    )
    ours, found = _train_in_memory(planned)
    median, (x, y) = 200 * found["objective"].median(), _points(planned)
    np.savetxt("points.csv", np.c_[x, y], delimiter=",")
    if shutil.which("Rscript"):
        command("Rscript", BASELINES / "nnet.R", "300", "2", OMP_NUM_THREADS="1")
        seconds, theirs = map(float, Path("out.txt").read_text().split())
        baseline = "R's nnet to convergence on two cores, from 300 fits"
        check = alike("median objective", median, theirs, 0.005)
        yield Row(work, ours, baseline, seconds / 0.3, *check, target=6)
    # Its one logistic output and free biases make another objective, so there is none to compare.
    net = MLPClassifier([10], "logistic", solver="lbfgs", alpha=0.04, max_iter=1000)
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(lambda: [net.fit(x.numpy(), y.numpy()) for _ in range(20)])
    yield Row(work, ours, "scikit-learn's lbfgs MLP, from 20 fits", 50 * seconds)


def mnist_sweep() -> Iterator[Row]:
    line = (
        "dataset=mnist regularizer=dropout regularizer.dropout.rate=0.1,0.2,0.3,0.4 seed=range(4) "
        "optimizer=sgd optimizer.lr=0.02 trainer={epochs:2,evaluations:1,precision:fp32}"
    )
    data, work = data_of(plan(line)), "16 dropout runs of 784-256-10 on MNIST, 2 epochs"
    ours, found = timed(lambda: regexp.train(*line.split(), "trainer.device=cpu").results)
    (x, y), (test_x, test_y) = (tensors(data, split) for split in (data.train, data.test))

    def from_memory(rate: float) -> float:
        order = [rows for _ in range(2) for rows in torch.randperm(len(x)).split(128)]
        net = image_loops.dropout_mlp(rate, ((x.index_select(0, rows), y[rows]) for rows in order))
        with torch.no_grad():
            net(x)  # regexp reports the training loss too
            return (net(test_x).argmax(1) != test_y).float().mean().item()

    seconds, errors = timed(lambda: [from_memory(rate) for rate in (0.1, 0.2, 0.3, 0.4)])
    check = alike("test error", found["test_error"].mean(), np.mean(errors), 0.1)
    target = 2.5 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 2
    yield Row(work, ours, "a loop over tensors in memory, from 4 runs", 4 * seconds, *check, target)
    loader = DataLoader(
        image_loops.PerImage(data.train.x, y.numpy(), data.fitted, False), 128, True
    )
    seconds, _ = timed(lambda: image_loops.dropout_mlp(0.2, loader))
    yield Row(work, ours, "DataLoader script, from 1 epoch", 32 * seconds)
