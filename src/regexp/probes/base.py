"""What the trainer asks of a probe."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from regexp.analysis.blocks import BLOCKS, blocks_name
from regexp.errors import UsageError
from regexp.stack.problem import Problem
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Probe(ABC):
    def check(self, problem: Problem) -> None:  # noqa: B027
        """Raise a `UsageError` if there is nothing here to measure."""

    @abstractmethod
    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        """Measure a trained stack, whose parameters started as `initial` [member, parameter].

        A result [member] becomes a column of results.csv. One with more axes is kept for figures.
        """

    def require(self, condition: bool, need: str) -> None:
        if not condition:
            raise UsageError(
                f"The probe {type(self).__name__} needs {need}. Change that, or add 'probe=[]'."
            )


def block_sums(learner: Learner, scores: Tensor) -> Tensor:
    """Sums `scores` [..., member, example] of the first test examples by block: [..., block].

    Each example is weighted by its share of the mean. The examples are dealt to the blocks in turn,
    so a block means the same in every run. A lattice has no sampling error, and is one block.
    """
    test, count = learner.data.test, scores.shape[-1]
    weight = test.pick(test.weight, slice(count))
    blocks = min(BLOCKS, count) if learner.data.members[0].test.weight is None else 1
    weighted = functional.pad(scores * weight / weight.sum(-1, keepdim=True), (0, -count % blocks))
    return weighted.unflatten(-1, (-1, blocks)).sum(-2)  # type: ignore[no-any-return]


def mean_with_blocks(learner: Learner, name: str, scores: Tensor) -> dict[str, Tensor]:
    """Returns a test metric, the mean of `scores` [member, example], and its array of blocks.

    The scores are those of the first test examples, or of all of them. From the blocks the report
    learns how much the metric depends on the draw of the test set.
    """
    mean = block_sums(learner, scores).sum(-1)
    deviations = block_sums(learner, scores - mean[:, None])
    return {name: mean, blocks_name(name): mean[:, None] + deviations.shape[-1] * deviations}


def histogram(values: Tensor, low: float, high: float, bins: int = 61) -> tuple[Tensor, Tensor]:
    """Returns the bins' centers [1, bin], and the share of `values` [member, value] in each."""
    centers = torch.linspace(low, high, bins)
    half = (high - low) / (bins - 1) / 2
    counts = [row.histc(bins, low - half, high + half) for row in values.cpu().float().nan_to_num()]
    return centers[None], torch.stack(counts) / values.shape[1]
