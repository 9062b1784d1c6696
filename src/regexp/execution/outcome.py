"""Measures a trained stack, with its probes, and brings the results to the CPU."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.probes.base import Probe
from regexp.training.loop import Training

EXTRA_STATE = "state/"
"""Marks the arrays of a run that belong to its network, but not to its `state_dict`."""


@dataclass(frozen=True)
class Outcome:
    """What a stack leaves behind. Every tensor has the member axis first."""

    metrics: dict[str, Tensor]
    arrays: dict[str, Tensor]
    weights: dict[str, Tensor]
    curves: dict[str, Tensor]
    evaluations: Tensor
    """How many points of the curves belong to each member, which may have stopped early."""
    diverged: Tensor


@torch.no_grad()
def outcome_of(training: Training) -> Outcome:
    learner, (metrics, diverged) = training.learner, training.finish()
    network = learner.network
    probes: dict[str, Probe] = learner.components("probe")
    for probe in probes.values():
        with network.unchanged():
            metrics |= _on_cpu(probe.measure(learner, training.initial))
    found = {n: t.expand(learner.members, *t.shape[1:]) for n, t in _on_cpu(metrics).items()}
    extra = {EXTRA_STATE + name: tensor for name, tensor in network.extra_state().items()}
    return Outcome(
        metrics={name: tensor for name, tensor in found.items() if tensor.ndim == 1},
        arrays={name: tensor for name, tensor in found.items() if tensor.ndim > 1} | _on_cpu(extra),
        weights=_on_cpu(network.state_dict()),
        curves=_on_cpu(training.curves.so_far()),
        evaluations=training.curves.lengths.cpu(),
        diverged=diverged.cpu(),
    )


def _on_cpu(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().cpu() for name, tensor in tensors.items()}
