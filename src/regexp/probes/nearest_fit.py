"""Whether an optimizer ends at the exact fit that is nearest to its initialization."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from regexp.probes.base import Probe
from regexp.probes.bregman import divergence
from regexp.stack.problem import Problem
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class NearestFit(Probe):
    """Compares a linear regression with all other weights that make the same training predictions.

    `excess_distance_share` is how much ‖w - w₀‖_q^q exceeds the least that a solver finds among
    them, as a fraction of that least. `excess_divergence_share` is the same for the Bregman
    divergence of Σ|w|^q. With no more features than examples there is one fit, and both are 0.
    """

    q: Annotated[float, Field(gt=1)]

    def check(self, problem: Problem) -> None:
        is_plain = problem.input_shape == (problem.parameters,) and not problem.classifies
        self.require(is_plain, "a regression with model=linear and model.bias=false")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        w, w0 = learner.parameters.flat.cpu().double(), initial.cpu().double()
        x = learner.task.standardize(learner.data.train.inputs(slice(None)))
        x = x.cpu().double().expand(len(w), -1, -1)
        measures = {"distance": _distance, "divergence": divergence}
        return {
            f"excess_{name}_share": torch.tensor(
                [_excess(partial(measure, w0=w0[i], q=self.q), w[i], x[i]) for i in range(len(w))]
            )
            for name, measure in measures.items()
        }


def _distance(w: Tensor, w0: Tensor, q: float) -> Tensor:
    return ((w - w0).abs() ** q).sum(-1)


def _excess(measure: Callable[[Tensor], Tensor], w: Tensor, x: Tensor) -> float:
    """Returns by what fraction `measure(w)` exceeds its least over all v with x v = x w."""
    from scipy.linalg import null_space
    from scipy.optimize import minimize

    free, reached = torch.from_numpy(null_space(x.numpy())), measure(w)
    if not free.numel() or not reached > 0:
        return 0.0 if reached.isfinite() else torch.nan

    @torch.enable_grad()
    def value_and_gradient(move: np.ndarray) -> tuple[float, np.ndarray]:
        tracked = torch.tensor(move, requires_grad=True)
        value = measure(w + free @ tracked) / reached
        return value.item(), torch.autograd.grad(value, tracked)[0].numpy()

    least = minimize(value_and_gradient, np.zeros(free.shape[1]), jac=True, tol=1e-8).fun
    return float(1 / least - 1)
