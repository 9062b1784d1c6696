"""How close a linear classifier is to the separator of largest p-margin (Rosset et al., 2003)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from regexp.errors import RegexpError
from regexp.probes.base import Probe
from regexp.stack.problem import Problem
from regexp.training.learner import Learner


def max_margin_separator(signed: np.ndarray, p: float) -> np.ndarray:
    """Returns the w with ‖w‖ₚ = 1 that maximizes min yᵢwᵀxᵢ. The rows of `signed` are yᵢxᵢ."""
    from scipy.optimize import LinearConstraint, linprog, minimize

    # It points along the shortest w for which every y wᵀx ≥ 1. For p = 1 and p = ∞, bounds
    # |w| ≤ t turn that into a linear program. For other p, its solution is the first guess.
    count, size = signed.shape
    eye, t = np.eye(size), np.ones((size, 1)) if p == math.inf else np.eye(size)
    limits = np.block([[-signed, np.zeros((count, t.shape[1]))], [eye, -t], [-eye, -t]])
    cost = np.r_[np.zeros(size), np.ones(t.shape[1])]
    solved = linprog(cost, limits, np.r_[-np.ones(count), np.zeros(2 * size)], bounds=(None, None))
    if not solved.success:
        raise RegexpError("No plane through the origin separates this data. Use dataset=separable.")
    w = solved.x[:size]
    if 1 < p < math.inf:
        separates, options = LinearConstraint(signed, lb=1), {"ftol": 1e-14, "maxiter": 500}
        w = minimize(lambda w: np.sum(np.abs(w) ** p), w, constraints=separates, options=options).x
    return np.asarray(w / np.linalg.norm(w, p))


@dataclass(frozen=True, kw_only=True)
class Margin(Probe):
    """Measures the separator w, which is the second class's weights less the first's.

    `least_score` is min y wᵀx over the training set, `separator_norm` is ‖w‖ₚ, and `margin` is
    their ratio. `lost_margin_share` compares that with the largest margin that a solver finds.
    """

    p: Annotated[float, Field(ge=1)]

    def check(self, problem: Problem) -> None:
        is_flat = problem.classifies and problem.outputs == 2 and len(problem.input_shape) == 1
        is_plain = is_flat and problem.weight_layers == 1 and not problem.has_biases
        self.require(is_plain, "two classes, rows of numbers, model=linear and model.bias=false")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        x, y = learner.data.train.take(slice(None))
        signed = (learner.task.standardize(x) * y.diff().sign()).cpu().double()
        w = learner.parameters.weights[0].cpu().double().diff(dim=1)[:, 0]
        norm = w.norm(self.p, dim=1)
        separator = w / norm[:, None].clamp_min(1e-300)

        # Members that share their data share one call of the solver.
        distinct, owner = signed.unique(dim=0, return_inverse=True)
        solved = np.stack([max_margin_separator(each.numpy(), self.p) for each in distinct])
        best = torch.from_numpy(solved)[owner]
        margin, largest = ((signed @ v[..., None]).amin((1, 2)) for v in (separator, best))
        return {
            "separator": separator,
            "best_separator": best,
            "separator_norm": norm,
            "least_score": margin * norm,
            "margin": margin,
            "lost_margin_share": 1 - margin / largest,
            "angle": torch.cosine_similarity(separator, best).clamp(-1, 1).acos().rad2deg(),
        }
