"""Tries a stack's components on a few examples, so that a bad pairing fails before any training."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import torch

from regexp.backends.devices import device_for
from regexp.datasets.data import Data, Examples
from regexp.errors import UsageError
from regexp.models.modules.network import ModuleNetwork
from regexp.stack.components import TARGET, Settings, build, is_built_in, step_components
from regexp.stack.global_generators import forked
from regexp.stack.network import ForwardHooks
from regexp.stack.problem import Problem
from regexp.stack.streams import Streams
from regexp.training.evaluation import objective
from regexp.training.learner import Learner
from regexp.training.model import is_stackable

EXAMPLES = 4


def preflight(specs: Sequence[Settings], data: Data) -> Learner:
    """Checks runs that could share a stack, and returns one of them built on a few examples."""
    spec = specs[-1]
    with explaining_failures(spec, data.input_shape):
        learner = small_learner([spec], data)
        _check_components(specs, _problem(learner, data))
        _check_ids_stay_whole(specs, learner)
        _check_outputs(learner)
        if is_stackable(spec["model"]) and not all(map(is_built_in, step_components(spec))):
            _check_members_stay_apart(small_learner([spec] * 2, data))
    return learner


def small_learner(specs: Sequence[Settings], data: Data) -> Learner:
    sample = Examples(data.train.x[:EXAMPLES], data.train.y[:EXAMPLES])
    few = replace(data, train=sample, val=sample, test=sample)
    return Learner(specs, [few] * len(specs), device_for(specs[0]))


@contextmanager
def explaining_failures(spec: Settings, input_shape: tuple[int, ...]) -> Iterator[None]:
    """Turns any error into a `UsageError`, and leaves the random generators as they were."""
    try:
        with forked():
            yield
    except UsageError:
        raise
    except Exception as error:  # A component may be the user's, and may raise anything.
        raise UsageError(
            f"{spec['model'][TARGET]} and the chosen methods fail on examples of shape "
            f"{list(input_shape)}: {type(error).__name__}: {error}"
        ) from error


def _problem(learner: Learner, data: Data) -> Problem:
    not_smooth = [name for name, each in learner.regularizers.items() if not each.smooth]
    return Problem(
        input_shape=data.input_shape,
        outputs=data.outputs,
        classifies=learner.classifies,
        has_validation=len(data.val) > 0,
        weight_layers=len(learner.parameters.weights),
        parameters=learner.parameters.flat.shape[1],
        has_biases=len(learner.parameters.named) > len(learner.parameters.weights),
        hidden_sites=len(learner.hidden_sizes),
        residual_blocks=_residual_blocks(learner),
        not_smooth=(*not_smooth, *learner.augmentations),
    )


@torch.no_grad()
def _residual_blocks(learner: Learner) -> int:
    depths = []

    def note(depth: float, branch: torch.Tensor) -> torch.Tensor:
        depths.append(depth)
        return branch

    x = learner.model.inputs(learner.data.train.inputs(slice(2)))
    learner.network.forward(x, ForwardHooks(residual=note), training=False)
    return len(depths)


def _check_components(specs: Sequence[Settings], problem: Problem) -> None:
    build([spec["optimizer"] for spec in specs]).check(problem)
    for group in ("regularizer", "augmentation", "probe"):
        for name in specs[0][group]:
            build([spec[group][name] for spec in specs]).check(problem)


@torch.no_grad()
def _check_ids_stay_whole(specs: Sequence[Settings], learner: Learner) -> None:
    """Refuses methods that change the inputs, if the model uses those as indices."""
    if not (isinstance(learner.network, ModuleNetwork) and learner.network.traces[True].takes_ids):
        return
    x = learner.data.train.inputs(slice(None)).cpu() + 1
    x, streams = x.expand(len(specs), *x.shape[1:]), Streams([0], x.device, x.dtype)
    changing = list(specs[0]["augmentation"])
    for name in specs[0]["regularizer"]:
        regularizer = build([spec["regularizer"][name] for spec in specs])
        noisy = regularizer.activation(x.clone(), "input", streams(name))
        changing += [] if isinstance(noisy, torch.Tensor) and torch.equal(noisy, x) else [name]
    if changing:
        raise UsageError(
            f"The model takes its inputs as ids, and {changing[0]} would turn them into other ids. "
            "Choose a method that acts on the weights or on hidden activations."
        )


@torch.no_grad()
def _check_outputs(learner: Learner) -> None:
    x, y = learner.augment(*learner.batch(0), 0)
    try:
        outputs = learner.model.forward(x, learner.regularizers, training=True)
    except ValueError as error:
        if x.shape[1] > 1:
            raise
        raise UsageError(f"Batch norm needs trainer.batch_size=2 or more ({error}).") from None
    if outputs.shape[-1] != y.shape[-1]:
        raise UsageError(
            f"The model gives {outputs.shape[-1]} outputs an example, and the data needs "
            f"{y.shape[-1]}. Size its last layer by the argument `outputs`."
        )
    for regularizer in learner.regularizers.values():
        regularizer.penalty(learner.parameters)


@torch.enable_grad()
def _check_members_stay_apart(pair: Learner) -> None:
    """Catches the likeliest slip in the user's code, which would spoil the runs beside it."""
    if pair.network.gradient(objective(pair, 0)[0])[1].nan_to_num().any():
        raise UsageError(
            "One of your components mixes runs that train side by side. Keep the first axis of "
            "every tensor: write w.sum((1, 2)), not w.sum()."
        )
