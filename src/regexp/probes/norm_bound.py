"""Neyshabur's bound on the test error of a ReLU network, from the group norms of its layers.

R ≤ R̂_γ + (ψ / γ) 2^L H^((L-1) max(1 - 1/p - 1/q, 0)) C + √(8 ln(2/δ) / N), with ψ = Π ‖W‖_{p,q}.
C = √(min(p*, 4 ln 2n_in) max‖x‖²_{p*} / N) is recalled, not checked against its source.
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


@dataclass(frozen=True, kw_only=True)
class NormBound(Probe):
    p: Annotated[float, Field(gt=1, le=2)]
    q: Annotated[float, Field(ge=1)]
    gamma: Positive
    delta: Annotated[float, Field(gt=0, lt=1)]

    def check(self, problem: Problem) -> None:
        is_plain = problem.classifies and problem.outputs == 2 and not problem.has_biases
        self.require(is_plain, "two classes and model.bias=false")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        p, q, train = self.p, self.q, learner.data.train
        *hidden, last = (w.flatten(2) for w in learner.parameters.weights)
        layers = [*hidden, last.diff(dim=1)]  # the score is the difference of the two outputs
        psi = torch.stack([group_norm(w, p, q) for w in layers]).prod(0)
        width = max(w.shape[1] for w in layers)
        growth = 2 ** len(layers) * width ** (len(hidden) * max(1 - 1 / p - 1 / q, 0))

        x, dual = learner.task.standardize(train.take(slice(None))[0]).flatten(2), p / (p - 1)
        spread = min(dual, 4 * math.log(2 * x.shape[2])) / len(train)
        linear = math.sqrt(spread) * x.norm(dual, dim=2).amax(1)
        margin_error = expectation(
            learner,
            train,
            lambda x, y: (learner.model.forward(x).diff() * y.diff())[..., 0] <= self.gamma,
        )
        confidence = math.sqrt(8 * math.log(2 / self.delta) / len(train))
        bound = margin_error + psi / self.gamma * growth * linear + confidence
        return {"norm_product": psi, "bound": bound}
