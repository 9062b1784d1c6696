"""A linear regression's trained weights beside the formulas that should give them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.linalg import eigh, pinv

from regexp.probes.base import Probe
from regexp.regularizers.l2 import L2
from regexp.regularizers.multiplicative import MultiplicativeNoise
from regexp.stack.problem import Problem
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class LeastSquares(Probe):
    """Solves ½ mean (wᵀx - y)² + lam ½‖w‖², with inputs multiplied by noise of variance s².

    Each formula gives an array of weights, and `NAME_deviation`, the distance of the trained
    weights from that array as a fraction of its length.
    """

    def check(self, problem: Problem) -> None:
        is_plain = problem.input_shape == (problem.parameters,) and not problem.classifies
        self.require(is_plain, "a regression with model=linear and model.bias=false")

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        x, y = learner.data.train.take(slice(None))
        x, y = learner.task.standardize(x).cpu().double(), y.cpu().double()
        w = learner.parameters.flat.cpu().double()[..., None]  # [member, feature, 1]
        lam, variance = torch.zeros_like(w[:, :1]), torch.zeros_like(w[:, :1])
        for regularizer in learner.regularizers.values():
            if isinstance(regularizer, L2):
                lam += regularizer.lam.cpu()[:, None, None] * (regularizer.layer_scales or [1])[0]
            if isinstance(regularizer, MultiplicativeNoise):
                rate = regularizer.input_rate.cpu()[:, None, None]
                # Independent factors of mean 1 multiply their mean squares.
                variance = (1 + variance) / (1 - rate) - 1

        found = {"trained": w[..., 0], "feature": torch.arange(1, w.shape[1] + 1)[None]}
        for name, target in _solutions(x, y, lam, variance).items():
            found[name] = target[..., 0]
            found[f"{name}_deviation"] = (w - target).norm(dim=(1, 2)) / target.norm(dim=(1, 2))
        return found


def _solutions(x: Tensor, y: Tensor, lam: Tensor, variance: Tensor) -> dict[str, Tensor]:
    """Returns each formula's weights [member, feature, 1]."""
    n, features = x.shape[1:]
    hessian, least_norm = x.mT @ x / n, pinv(x) @ y
    mean_squares = x.square().mean(1)[..., None]
    curvatures, basis = eigh(hessian)
    shrinkage = (curvatures[..., None] / (curvatures[..., None] + lam)).where(lam > 0, 1)
    prior = (n * lam).sqrt() * torch.eye(features)

    def ridge(strength: Tensor) -> Tensor:
        inverse: Tensor = pinv(hessian + strength * torch.eye(features), hermitian=True)
        return inverse @ x.mT @ y / n

    return {
        # The noise penalizes each weight in proportion to its own feature's mean square.
        "closed_form": ridge(lam + variance * mean_squares),
        "uniform_ridge": ridge(lam + variance * mean_squares.mean(1, keepdim=True)),
        # For noise of variance 1, the prior N(0, I / (n lam)) observes each weight to be zero.
        "map": pinv(torch.cat([x.expand(len(lam), -1, -1), prior], 1))[..., :n] @ y,
        "least_norm": least_norm,
        "shrunk": basis @ (shrinkage * (basis.mT @ least_norm)),
        # The slide's objective, Σ (wᵀx - y)² + (λ/2)‖w‖², is ours for λ = 2n lam. The slide
        # solves it with XᵀX + λI, and equates it with noise of standard deviation λ.
        "slide_solution": ridge(2 * lam),
        "slide_noise": ridge(variance.sqrt() / (2 * n)),
        # The post takes a penalty beside the mean loss for the prior N(0, I / lam).
        "post_map": ridge(lam / n),
    }
