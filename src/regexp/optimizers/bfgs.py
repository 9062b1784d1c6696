"""BFGS for a stack: a step is one evaluation, and each member does its own line search."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.linalg import vecdot

from regexp.errors import UsageError
from regexp.optimizers.base import Evaluate, LineSearchOptimizer
from regexp.stack.network import State
from regexp.stack.parameters import Parameters
from regexp.stack.problem import Problem

MAX_PARAMETERS = 3000
# A mean loss is flat in most directions, and a long step is sooner mended than a short one.
FIRST_GUESS = 100.0
SUFFICIENT_DECREASE = 1e-4
BACKTRACK = 0.3
SHORTEST_STEP = 1e-7


@dataclass(frozen=True, kw_only=True)
class BFGS(LineSearchOptimizer):
    capturable = False  # It picks out members by a mask.

    def check(self, problem: Problem) -> None:
        if problem.not_smooth:
            raise UsageError(
                f"BFGS needs a smooth objective with no noise, which rules out "
                f"{problem.not_smooth[0]}. Add optimizer=adam optimizer.lr=0.01."
            )
        if problem.parameters > MAX_PARAMETERS:
            raise UsageError(
                f"BFGS keeps a full matrix, so it takes at most {MAX_PARAMETERS:,} parameters; "
                f"this model has {problem.parameters:,}. Add optimizer=adam, or make it smaller."
            )

    def start(self, flat: Tensor) -> State:
        members, size = flat.shape
        return {
            "inverse_hessian": torch.diag_embed(torch.full_like(flat, FIRST_GUESS)),
            "objective": flat.new_zeros(members),
            "gradient": flat.new_zeros(members, size),
            "direction": flat.new_zeros(members, size),
            "length": flat.new_ones(members),
        }

    def search(
        self, parameters: Parameters, evaluate: Evaluate, state: State, is_first: bool
    ) -> None:
        w, h = parameters.flat, state["inverse_hessian"]
        if is_first:
            state["objective"], state["gradient"] = (each.clone() for each in evaluate())
            state["direction"] = -state["gradient"]
        f, g, length = state["objective"], state["gradient"], state["length"]

        origin, s = w.clone(), length[:, None] * state["direction"]
        w.add_(s)
        trial_f, trial_g = evaluate()
        accepted = trial_f <= f + SUFFICIENT_DECREASE * vecdot(g, s)
        moved = accepted[:, None]
        w.copy_(torch.where(moved, w, origin))
        f.copy_(torch.where(accepted, trial_f, f))
        _update(h, torch.where(moved, s, 0), torch.where(moved, trial_g - g, 0))
        g.copy_(torch.where(moved, trial_g, g))

        # A member that finds no way down forgets its curvature and follows the gradient.
        direction, length = -_times(h, g), torch.where(accepted, 1, length * BACKTRACK)
        lost = ~(vecdot(g, direction) < 0) | (length < SHORTEST_STEP)
        h[lost] = torch.eye(w.shape[1], dtype=w.dtype, device=w.device)
        state["direction"] = torch.where(lost[:, None], -g, direction)
        state["length"] = torch.where(lost, 1, length)


def _times(symmetric: Tensor, vector: Tensor) -> Tensor:
    return torch.bmm(vector[:, None], symmetric)[:, 0]


def _update(h: Tensor, s: Tensor, y: Tensor) -> None:
    """Updates the inverse Hessian, for the members whose curvature sᵀy is positive.

    H ← (I - ρsyᵀ) H (I - ρysᵀ) + ρssᵀ, with ρ = 1 / sᵀy.
    """
    curvature, hy = vecdot(s, y), _times(h, y)
    rho = torch.where(curvature > 1e-18, 1 / curvature, 0)[:, None]
    u = rho * (0.5 * (1 + rho * vecdot(y, hy)[:, None]) * s - hy)
    h.baddbmm_(torch.stack([u, s], dim=2), torch.stack([s, u], dim=1))  # This adds usᵀ + suᵀ.
