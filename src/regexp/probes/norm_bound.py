"""Neyshabur's bound on the test error of a ReLU network, from the group norms of its layers.

R ≤ R̂_γ + (ψ / γ) 2^L H^((L-1) max(1 - 1/p - 1/q, 0)) C + √(8 ln(2/δ) / N), with ψ = Π ‖W‖_{p,q}.

The theorem fixes ψ before the data is seen. Here ψ is the trained network's own, which makes the
bound a little lower than one that holds for every ψ at once.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from regexp.probes.base import Probe
from regexp.regularizers.group_norm import group_norm
from regexp.stack.fields import Positive
from regexp.stack.problem import Problem
from regexp.training.evaluation import expectation
from regexp.training.learner import Learner


def linear_complexity(x: Tensor, p: float) -> Tensor:
    """Returns C, which bounds the Rademacher complexity of the linear functions with ‖w‖ₚ ≤ 1.

    C = √(min(p*, 4 ln 2n_in) / N) max‖x‖_{p*}, where p* = p / (p - 1) and `x` is [member, example,
    feature]. The slide leaves C open. This form is recalled from the paper and not checked against
    it; the tests check that it lies above the exact complexity of small samples.
    """
    (examples, features), dual = x.shape[1:], p / (p - 1)
    largest: Tensor = x.norm(dual, dim=2).amax(1)
    return math.sqrt(min(dual, 4 * math.log(2 * features)) / examples) * largest


@dataclass(frozen=True, kw_only=True)
class NormBound(Probe):
    p: Annotated[float, Field(gt=1, le=2)]
    q: Annotated[float, Field(ge=1)]
    gamma: Positive
    """A training example counts as an error unless its score is above this margin."""
    delta: Annotated[float, Field(gt=0, lt=1)]
    """The bound may fail on this share of training sets."""

    def check(self, problem: Problem) -> None:
        is_plain = problem.classifies and problem.outputs == 2 and not problem.has_biases
        self.require(is_plain, "two classes and model.bias=false")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        p, q, train = self.p, self.q, learner.data.train
        *hidden, last = (w.flatten(2) for w in learner.parameters.weights)
        layers = [*hidden, last.diff(dim=1)]  # The score is the difference of the two outputs.
        psi = torch.stack([group_norm(w, p, q) for w in layers]).prod(0)
        width = max(w.shape[1] for w in layers)
        growth = 2 ** len(layers) * width ** (len(hidden) * max(1 - 1 / p - 1 / q, 0))

        inputs = learner.task.standardize(train.inputs(slice(None))).flatten(2)
        margin_error = expectation(
            learner,
            train,
            lambda x, y: (learner.model.forward(x).diff() * y.diff())[..., 0] <= self.gamma,
        )
        complexity = psi / self.gamma * growth * linear_complexity(inputs, p)
        confidence = math.sqrt(8 * math.log(2 / self.delta) / len(train))
        return {
            "norm_product": psi,
            "margin_error": margin_error,
            "bound": margin_error + complexity + confidence,
        }
