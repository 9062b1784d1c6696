"""Try a stack's components on two examples, so that a bad pairing fails before any training."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from regexp.datasets.base import Data, Examples
from regexp.errors import UsageError
from regexp.stack.components import TARGET, Settings, build
from regexp.stack.problem import Problem
from regexp.training.capture import captures
from regexp.training.learner import Learner
from regexp.training.networks import is_stackable

# Copies that a step keeps, of an activation and of a parameter.
ACTIVATION_COPIES, PARAMETER_COPIES = 6, 8
CHECKPOINT_COPIES = 2  # made while it is written
# On a CPU a stack is quickest while a step's tensors stay near the cache.
MOST_MEMBERS = {"cpu": 512, "mps": 1024, "cuda": 1024}
CPU_STEP_BYTES = 2**27
MOST_LANES = 4


def rehearse(specs: Sequence[Settings], data: Sequence[Data]) -> tuple[int, int]:
    """Check runs that could share a stack.

    Returns how many members such a stack may have, and how many such stacks may train at once.
    """
    model, first = specs[0]["model"], data[0]
    sample = Examples(first.train.x[:2], first.train.y[:2])
    try:
        with torch.random.fork_rng(devices=[]):
            few = replace(first, train=sample, val=sample, test=sample)
            learner = Learner(specs[-1:], [few])
            _check_components(specs, _problem(learner, first))
            _check_outputs(learner)
            if is_stackable(model) and not learner.is_capturable:
                _check_members_stay_apart(Learner([specs[-1]] * 2, [few] * 2))
    except UsageError:
        raise
    except Exception as error:  # a component may be the user's, and raise anything
        raise UsageError(
            f"{model[TARGET]} and the chosen methods fail on examples of shape "
            f"{list(sample.x.shape[1:])}: {type(error).__name__}: {error}"
        ) from error
    step_bytes = _step_bytes(learner, len(first.train))
    most = _most_members(learner, data, step_bytes) if is_stackable(model) else 1
    return most, _most_lanes(learner, min(most, len(specs)), step_bytes)


def _problem(learner: Learner, data: Data) -> Problem:
    rough = [name for name, regularizer in learner.regularizers.items() if not regularizer.smooth]
    return Problem(
        input_shape=learner.input_shape,
        outputs=data.train.y.shape[1],
        classifies=learner.classifies,
        has_validation=len(data.val) > 0,
        weight_layers=len(learner.parameters.weights),
        parameters=learner.parameters.flat.shape[1],
        has_biases=len(learner.parameters.named) > len(learner.parameters.weights),
        hidden_sites=len(learner.hidden_sizes),
        rough=(*rough, *learner.augmentations),
    )


def _check_components(specs: Sequence[Settings], problem: Problem) -> None:
    build([spec["optimizer"] for spec in specs]).check(problem)
    for group in ("regularizer", "augmentation", "probe"):
        for name in specs[0][group]:
            build([spec[group][name] for spec in specs]).check(problem)


@torch.no_grad()
def _check_outputs(learner: Learner) -> None:
    x, y = learner.batch(0)
    try:
        outputs = learner.forward(x, learner.regularizers, training=True)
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
    """The likeliest slip in the user's code, and one that would spoil the runs beside it."""
    gradient = pair.parameters.gradient(pair.objective(0, whole=False)[0])
    if any(part[1].nan_to_num().any() for part in gradient.values()):
        raise UsageError(
            "One of your components mixes runs that train side by side. Keep the first axis of "
            "every tensor: write w.sum((1, 2)), not w.sum()."
        )


def _step_bytes(learner: Learner, examples: int) -> int:
    """For one member."""
    size, flat = learner.trainer.batch_size or examples, learner.parameters.flat
    batch = examples if learner.optimizer.exact else min(size, examples)
    floats = ACTIVATION_COPIES * batch * learner.floats_per_example
    floats += PARAMETER_COPIES * flat.numel()
    return floats * flat.element_size() + _state_bytes(learner)


def _state_bytes(learner: Learner) -> int:
    return sum(each.nbytes for each in learner.optimizer.start(learner.parameters.flat).values())


def _most_members(learner: Learner, data: Sequence[Data], step_bytes: int) -> int:
    trainer, member_bytes = learner.trainer, step_bytes
    if len({member.fingerprint for member in data}) > 1:
        splits = (data[0].train, data[0].val, data[0].test)
        member_bytes += sum(split.x.nbytes + split.y.nbytes for split in splits)
    most = MOST_MEMBERS[learner.device.type]
    if learner.device.type == "cpu":
        most = min(most, CPU_STEP_BYTES // step_bytes)
        member_bytes += CHECKPOINT_COPIES * (learner.parameters.flat.nbytes + _state_bytes(learner))
    return max(1, min(trainer.stack_size or most, int(trainer.memory_gb * 2**30 / member_bytes)))


def _most_lanes(learner: Learner, members: int, step_bytes: int) -> int:
    """Only captured steps leave the host the time to feed several streams."""
    if not captures(learner):
        return 1
    fitting = torch.cuda.mem_get_info(learner.device)[0] // (2 * members * step_bytes)
    asked = (learner.trainer.stack_size or MOST_LANES * members) // members
    return max(1, min(MOST_LANES, asked, fitting))
