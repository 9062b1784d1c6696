"""Measures a network in evaluation mode, with no penalty, noise or augmentation."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from regexp.training.batches import Split
from regexp.training.learner import Learner

FLOATS_AT_ONCE = {"cpu": 4_000_000, "mps": 50_000_000, "cuda": 200_000_000}
MIN_EXAMPLES_AT_ONCE = 32
SAMPLE_SIZE = 10_000

Predict = Callable[[Tensor], Tensor]


def chunks(learner: Learner, examples: int) -> Iterator[slice]:
    """Cuts the examples into slices whose activations fit in memory together."""
    floats = learner.members * learner.floats_per_example
    size = max(MIN_EXAMPLES_AT_ONCE, FLOATS_AT_ONCE[learner.device.type] // floats)
    return (slice(start, start + size) for start in range(0, examples, size))


@torch.no_grad()
def outputs_on(learner: Learner, x: Tensor) -> Tensor:
    return torch.cat(
        [learner.model.forward(x[:, rows]) for rows in chunks(learner, x.shape[1])], dim=1
    )


@torch.no_grad()
def expectation(
    learner: Learner, split: Split, quantity: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """Returns the mean over a split of `quantity(x, y)` [..., member, example]."""
    parts = [
        (quantity(*split.take(rows)) * split.pick(split.weight, rows)).sum(-1)
        for rows in chunks(learner, len(split))
    ]
    return torch.stack(parts).sum(0)


def example_errors(learner: Learner, outputs: Tensor, y: Tensor) -> Tensor:
    """Returns the chance of a wrong class, or a regression's share of unexplained variance."""
    if not learner.classifies:
        return (outputs - y).square().sum(-1) / learner.data.target_variance[:, None]
    chosen = outputs.mT.max(1, keepdim=True).indices
    return 1 - y.mT.expand(len(outputs), -1, -1).gather(1, chosen)[:, 0]


def loss_and_error(learner: Learner, split: Split, predict: Predict | None = None) -> Tensor:
    """Returns the mean loss and the mean error over a split: [2, member]."""
    if not len(split):
        return learner.parameters.flat.new_full((2, learner.members), torch.nan)

    def both(x: Tensor, y: Tensor) -> Tensor:
        outputs = (predict or learner.model.forward)(x)
        return torch.stack(
            [learner.example_losses(outputs, y), example_errors(learner, outputs, y)]
        )

    return expectation(learner, split, both)


def measure(learner: Learner, *splits: str, sampled: bool = False) -> dict[str, Tensor]:
    """Returns each split's loss and error. With `sampled`, a part of the training set will do."""
    metrics: dict[str, Tensor] = {}
    for name in splits:
        split = getattr(learner.data, name)
        split = split.sample(SAMPLE_SIZE) if sampled and name == "train" else split
        with learner.network.unchanged():  # A user's module may change itself in any pass.
            loss, error = loss_and_error(learner, split)
        metrics |= {f"{name}_loss": loss, f"{name}_error": error}
    return metrics


def objective(learner: Learner, step: int) -> Tensor:
    """Returns what a step minimizes, with its augmentation, noise and penalties: [member]."""
    x, y = learner.augment(*learner.batch(step), step)
    outputs = learner.model.forward(x, learner.regularizers, step, training=True)
    return learner.with_penalties(learner.example_losses(outputs, y).mean(1))
