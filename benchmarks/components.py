"""Every method, probe and figure, so that nothing falls off the fast path unnoticed."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import torch
from baselines.image_loops import stepper
from measuring import Row, learners, per_call, plan, step_time, timed
from torch import nn

from regexp.config.composer import Composer
from regexp.report.outline import outline_of
from regexp.report.reference import load_reference
from regexp.report.style import STYLES
from regexp.store.reference import shipped_folder
from regexp.training.step import train_step


def every_method() -> Iterator[Row]:
    """The costliest three methods on each of two models, against the same step with none."""
    composer = Composer()
    models = {
        "8 runs of 784-300-100-10": "dataset=mnist model.hidden=[300,100] seed=range(8)",
        "the default convnet": "dataset=cifar10 model=convnet",
    }
    for model, line in models.items():
        line += " dataset.train_size=2000 dataset.val_size=100"
        plain = step_time(line, 0.5)
        times = {
            name: step_time(f"{line} {group}={name}", 0.3)
            for group in ("regularizer", "augmentation")
            for name in composer.options(group)
            if name != "stochastic_depth"  # Neither model has residual blocks.
        }
        ordered = sorted(times, key=times.__getitem__, reverse=True)
        for name in [*ordered[:3], ordered[len(ordered) // 2]]:
            check = "" if name in ordered[:3] else f"the median of {len(times)} methods"
            yield Row(f"a step of {model} with {name}", times[name], "with no method", plain, check)


def every_probe() -> Iterator[Row]:
    """The three that cost most beside the training of an experiment's last stack."""
    composer, rows = Composer(), []
    for experiment in composer.options("exp"):
        *_, learner = learners(plan(f"+exp={experiment} seed=0"))
        flat, probes = learner.parameters.flat, learner.components("probe")
        step = partial(train_step, learner, learner.optimizer.start(flat), 0)
        training = learner.steps * per_call(step, 0.1)
        for name, probe in probes.items():
            with torch.no_grad():
                seconds, _ = timed(partial(probe.measure, learner, flat.clone()))
            rows.append(Row(f"the probe {name} in {experiment}", seconds, "its training", training))
    yield from sorted(rows, key=lambda row: row.theirs / row.ours)[:3]


def every_figure() -> Iterator[Row]:
    times = {}
    for folder in sorted(shipped_folder().iterdir()):
        results = load_reference(folder)
        outline = outline_of(results.manifest.report)
        for name, figure in outline.figures.items():
            layout = figure.layout(outline.completed(results), outline.labeler, "")
            assert layout is not None
            draw = partial(layout.render, STYLES["slides"], ["png"])
            times[f"{folder.name}/{name}.png"] = per_call(draw, 0)
    median = sorted(times.values())[len(times) // 2]
    for name in sorted(times, key=times.__getitem__, reverse=True)[:3]:
        yield Row(f"drawing {name}", times[name], f"the median of {len(times)} figures", median)


def other_shapes() -> Iterator[Row]:
    x, y = torch.randn(125, 2), torch.arange(125) % 2
    for hidden in ([4], [48, 48], [24] * 8, [300, 300]):
        line = f"dataset=playground optimizer=sgd model.hidden={hidden}".replace(", ", ",")
        line += " seed=range(8) optimizer.lr=logspace(1e-3,1e-2,8)"
        ours = step_time(line, 1) / len(plan(line).stacks[0].runs)
        layers = [each for a, b in pairwise([2, *hidden]) for each in (nn.Linear(a, b), nn.ReLU())]
        step = stepper(nn.Sequential(*layers, nn.Linear(hidden[-1], 2)), lr=0.01)
        work = f"a step of each of 64 runs with hidden layers {hidden}"
        yield Row(work, ours, "plain torch loop", per_call(partial(step, x, y), 1))
