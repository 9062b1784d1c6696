"""Compares the variance that AP2 carries through a network with the variance over sampled masks."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor

from regexp.probes.base import Probe
from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.base import Regularizer, Site
from regexp.regularizers.dropout import Dropout
from regexp.stack.fields import Count
from regexp.stack.moments import Moments
from regexp.stack.streams import Stream
from regexp.training.inference import dropout_as
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class DropoutVariance(Probe):
    """Measures AP2's variance as a share of the sampled one, at each layer that the noise reaches.

    Both are means over units and training examples. The last layer is the network's output.
    """

    samples: Annotated[int, Field(ge=2)]
    examples: Count

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        x = learner.data.train.inputs(slice(self.examples))
        carried = _layers(learner, x, dropout_as(learner.regularizers, AnalyticDropout), 0)
        noisy = [index for index, layer in enumerate(carried) if isinstance(layer, Moments)]
        if not noisy:
            return {}
        analytic = torch.stack([carried[index].v.flatten(1).mean(1) for index in noisy], dim=1)
        share = analytic / self._sampled_variances(learner, x)[:, noisy]
        return {
            "layer": torch.tensor([noisy]) + 1,
            "by_layer_variance_share": share,
            "first_variance_share": share[:, 0],
            "output_variance_share": share[:, -1],
        }

    def _sampled_variances(self, learner: Learner, x: Tensor) -> Tensor:
        """Returns the mean variance of each layer's units over masks: [member, layer]."""
        masks = dropout_as(learner.regularizers, Dropout)
        previous, total = _layers(learner, x, masks, 0), torch.zeros(())
        for draw in range(1, self.samples):
            # Two independent draws differ by twice the variance, so no mean has to be kept.
            layers = _layers(learner, x, masks, draw)
            gaps = [(a - b).float().square() for a, b in zip(layers, previous, strict=True)]
            total = total + torch.stack([gap.flatten(1).mean(1) for gap in gaps], dim=1) / 2
            previous = layers
        return total / (self.samples - 1)


@dataclass(frozen=True, kw_only=True)
class _Recorder(Regularizer):
    layers: list[Any] = field(default_factory=list)

    def activation(self, x: Tensor, site: Site, noise: Stream) -> Tensor:
        if site == "hidden":
            self.layers.append(x)
        return x

    def output(self, outputs: Tensor, classifies: bool, noise: Stream) -> Tensor:
        self.layers.append(outputs)
        return outputs


def _layers(learner: Learner, x: Tensor, dropout: dict[str, Regularizer], draw: int) -> list[Any]:
    """Returns each hidden activation, before its own units are dropped, and then the outputs."""
    recorder = _Recorder()
    learner.model.forward(x, {"recorder": recorder} | dropout, f"variance {draw}")
    return recorder.layers
