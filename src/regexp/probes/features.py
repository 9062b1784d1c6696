"""Measures the first layer's filters and how often they fire (Srivastava et al., 2014)."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

from regexp.probes.base import Probe, histogram, mean_with_blocks
from regexp.stack.fields import Count, Positive
from regexp.stack.problem import Problem
from regexp.training.learner import Learner

EXAMPLES = 1000


@dataclass(frozen=True, kw_only=True)
class Features(Probe):
    window: Count
    """`local_share` is the part of a filter's energy in its best square of this side."""
    histogram_limit: Positive
    """The histogram of the activations runs from zero to this."""

    def check(self, problem: Problem) -> None:
        self.require(len(problem.input_shape) == 3, "images")
        self.require(problem.hidden_sites > 0, "a hidden layer")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        filters = learner.parameters.weights[0]
        if filters.ndim == 3:
            filters = filters.unflatten(2, learner.task.input_shape)
        energy = filters.square().sum(2)  # [member, unit, row, column]
        side = min(self.window, *energy.shape[2:])
        local = functional.avg_pool2d(energy, side, stride=1, divisor_override=1).amax((2, 3))
        x = learner.data.test.take(slice(EXAMPLES))[0]
        activations = learner.model.hidden_activations(x)[0][0].flatten(2)
        bins, share = histogram(activations.flatten(1), 0, self.histogram_limit)
        size = filters.square().mean((2, 3, 4), keepdim=True).sqrt().clamp_min(1e-12)
        return {
            "filters": (128 + 36 * filters / size).clamp(0, 255).byte(),
            "local_share": local.sum(1) / energy.sum((1, 2, 3)),
            **mean_with_blocks(learner, "mean_activation", activations.mean(2)),
            **mean_with_blocks(learner, "active_share", (activations > 0).float().mean(2)),
            "activation_bins": bins,
            "activation_share": share,
        }
