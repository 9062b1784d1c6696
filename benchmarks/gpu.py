"""On a CUDA GPU. The baselines keep torch's defaults, under which convolutions use TF32."""

import importlib.util
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from baselines.image_loops import PerImage, dropout_mlp, stepper
from measuring import (
    REGEXP,
    Row,
    alike,
    command,
    data_of,
    learners,
    module_of,
    plan,
    tensors,
    timed,
)
from torch import Tensor, nn
from torch.utils.data import DataLoader

import regexp
from regexp.backends.choice import backend_for
from regexp.backends.cuda_graph import release_graphs
from regexp.backends.runtime import tuned_for_training
from regexp.execution.gpu_sharing import TURN_SECONDS, Turns, take_turns
from regexp.training.loop import Training

GPU = torch.device("cuda")


def _seconds(work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    return timed(lambda: (work(), torch.cuda.synchronize()))[0]


def step_time(line: str, lanes: int, steps: int) -> float:
    """For each run, when `lanes` of them share the GPU. An epoch goes before, as a warm-up."""
    planned = plan(f"{line} seed=range({lanes}) trainer.evaluations=1", "cuda")
    trainings = [Training(each, backend_for(each)) for each in learners(planned)]
    torch.cuda.synchronize()

    def turns(training: Training, count: int) -> Turns:
        began = time.monotonic()
        for _ in islice(training.steps(), count):
            if time.monotonic() - began > TURN_SECONDS:
                yield
                began = time.monotonic()

    def train(count: int) -> None:
        take_turns((turns(training, count) for training in trainings), GPU, lanes)

    with tuned_for_training():
        train(trainings[0].learner.steps_per_epoch)
        seconds = _seconds(lambda: train(steps))
    release_graphs()
    return seconds / steps / lanes


def resnet() -> Iterator[Row]:
    line = "+exp=mixup_cifar budget=gpu arms=[mixup]"
    planned = plan(line, "cuda")
    data, step = (
        data_of(planned),
        stepper(module_of(planned).cuda(), True, lr=0.1, weight_decay=1e-4),
    )
    images = PerImage(data.train.x, data.train.y, data.fitted, True)
    loader = DataLoader(images, 128, True, num_workers=8, pin_memory=True, persistent_workers=True)

    def epoch() -> None:
        for x, y in loader:
            step(x.cuda(non_blocking=True), y.cuda(non_blocking=True))

    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        theirs = [_seconds(epoch) for _ in range(2)][-1] / len(loader)
    for lanes, how in ((1, "one run"), (2, "for each of two runs at once")):
        work = f"a step of PreAct ResNet-18 with crop, flip and mixup, {how}"
        ours = step_time(line, lanes, len(loader))
        yield Row(work, ours, "the paper's set-up, with 8 loader processes", theirs)


def sharing() -> Iterator[Row]:
    """Ways for four small runs to use one GPU, all uncompiled."""
    line = "dataset=cifar10 model=convnet optimizer=sgd dataset.train_size=12800"
    work = "a step of the default convnet, for each of four runs on streams"
    ours = step_time(line, 4, 1000)
    yield Row(work, ours, "one run, eager", step_time(f"{line} trainer.capture=false", 1, 200))
    yield Row(work, ours, "one run, captured", step_time(line, 1, 1000))
    grouped = _grouped_step(module_of(plan(line, "cuda")), 4)
    seconds = _seconds(lambda: [grouped() for _ in range(500)])
    yield Row(work, ours, "grouped convolutions, captured", seconds / 500 / 4)


def _grouped_step(net: nn.Module, runs: int) -> Callable[[], None]:
    """As one net with a group of channels for each run. Its batch is given, which flatters it."""
    layers = []
    for layer in net.children():
        if isinstance(layer, nn.Conv2d):
            widths = (runs * layer.in_channels, runs * layer.out_channels)
            shape = (layer.kernel_size, layer.stride, layer.padding)
            layer = nn.Conv2d(*widths, *shape, groups=runs, bias=False)
        elif isinstance(layer, nn.BatchNorm2d):
            layer = nn.BatchNorm2d(runs * layer.num_features)
        elif isinstance(layer, nn.Linear):
            layer = nn.Linear(runs * layer.in_features, layer.out_features)
        layers.append(layer)
    step = stepper(nn.Sequential(*layers).to(GPU, memory_format=torch.channels_last), lr=0.01)
    x = torch.randn(128, 3 * runs, 32, 32).to(GPU, memory_format=torch.channels_last)
    y, graph, stream = (
        torch.arange(128, device=GPU) % 10,
        torch.cuda.CUDAGraph(),
        torch.cuda.Stream(),
    )
    torch.cuda.synchronize()
    with torch.cuda.stream(stream), torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
        step(x, y)
        with torch.cuda.graph(graph, stream=stream):
            step(x, y)
    return lambda keep=(step, x, y): graph.replay()


def fast_cifar() -> Iterator[Row]:
    """Each side discards one run as its warm-up, and ends a run with the test-time views."""
    if not importlib.util.find_spec("airbench"):
        sys.exit("This baseline needs `pip install airbench torchvision`.")
    words = ["+exp=fast_cifar", "budget=gpu", "trainer.device=cuda"]
    caches = {"TORCHINDUCTOR_CACHE_DIR": str(Path("empty").resolve())}
    cold, _ = command(*REGEXP, "train", *words, "runs_dir=cold", **caches)
    errors = pd.read_csv("cold/fast_cifar-gpu/results.csv")["test_views_error"]
    regexp.train(*words, "seed=100")
    ours = _seconds(lambda: regexp.train(*words)) / len(errors)
    theirs, their_errors = _airbench(8)
    check = f"accuracy {1 - errors.mean():.2%} against {1 - np.mean(their_errors):.2%}"
    work, baseline = (
        f"`fast_cifar`, for each of {len(errors)} runs",
        "`airbench.train94`, from 8 runs",
    )
    yield Row(work, ours, baseline, theirs, check, errors.mean() <= 0.06)
    yield Row("the whole command, with nothing compiled yet", cold, "20 such runs", 20 * theirs)


def _airbench(runs: int) -> tuple[float, list[float]]:
    data = data_of(plan("+exp=fast_cifar budget=gpu"))
    Path("cifar10").mkdir()
    for name, split in (("train", data.train), ("test", data.test)):
        images, labels = torch.tensor(split.x).permute(0, 2, 3, 1), torch.tensor(split.y)
        saved = {"images": images.contiguous(), "labels": labels, "classes": list(data.classes)}
        torch.save(saved, f"cifar10/{name}.pt")
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        import airbench

        augmentation = {"flip": True, "translate": 2}
        train = airbench.CifarLoader("cifar10", batch_size=1024, aug=augmentation, altflip=True)
        test = airbench.CifarLoader("cifar10", train=False)

        def error() -> float:
            return 1 - airbench.evaluate(airbench.train94(train, verbose=False), test, tta_level=2)

        error()
        seconds, errors = timed(lambda: [error() for _ in range(runs)])
    return seconds / runs, errors


def mnist_sweep() -> Iterator[Row]:
    rate, epochs = "regularizer.dropout.rate", 10
    line = (
        f"dataset=mnist regularizer=dropout {rate}=logspace(0.01,0.5,50) seed=range(20) "
        f"optimizer=sgd optimizer.lr=0.02 trainer.epochs={epochs} trainer.evaluations=1"
    )
    ours, _ = command(*REGEXP, "train", *line.split(), "trainer.device=cuda", "name=sweep")
    runs, data = pd.read_csv("runs/sweep/results.csv"), data_of(plan("dataset=mnist"))
    (x, y), (test_x, test_y) = (tensors(data, split, "cuda") for split in (data.train, data.test))

    def batches(epochs: int) -> Iterator[tuple[Tensor, Tensor]]:
        for _ in range(epochs):
            yield from (
                (x[rows], y[rows]) for rows in torch.randperm(len(x), device=GPU).split(128)
            )

    def error(rate: float, epochs: int) -> float:
        net = dropout_mlp(rate, batches(epochs), "cuda")
        return (net(test_x).argmax(1) != test_y).float().mean().item()

    error(0.1, 1)
    rates = sorted(set(runs[rate]))[8::16]
    seconds, errors = timed(lambda: [error(each, epochs) for each in rates])
    check = alike(
        "test error", runs["test_error"][runs[rate].isin(rates)].mean(), np.mean(errors), 0.1
    )
    work = f"1,000 dropout runs of 784-256-10 on MNIST, {epochs} epochs, whole command"
    yield Row(work, ours, "a loop over tensors on the GPU, from 3 runs", seconds / 3 * 1000, *check)
