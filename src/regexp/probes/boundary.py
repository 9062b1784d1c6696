"""The decision boundary, for data with two features."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from regexp.datasets.data import PLANE_STEPS
from regexp.probes.base import Probe
from regexp.training.evaluation import outputs_on
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Boundary(Probe):
    """Evaluates the model on a grid over the training points.

    `margins` are the scores of the other classes, less that of the first. `steepness` is the
    largest change in a class's probability from one grid point to the next. `boundary_length` is
    in sides of the grid, so a straight cut across it has length 1. `roughness` is that length over
    the length of a circle around the same area, for data in which one class surrounds the other.
    `nonlinear_share` is the share of the margins' variance that no linear function explains.
    """

    refine: Annotated[int, Field(ge=1, le=8)] = 1
    """Above 1, two classes are also told apart on a grid this many times finer: `regions`."""

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if (plane := learner.data.planes()) is None:
            return {}
        scores = outputs_on(learner, plane).mT.unflatten(2, (PLANE_STEPS, PLANE_STEPS))
        p, margins = scores.softmax(1), scores[:, 1:] - scores[:, :1]
        steps = [p.diff(dim=axis).abs_().amax((1, 2, 3)) for axis in (2, 3)]
        length = boundary_length(classes := scores.max(1).indices)
        area = (classes > 0).float().mean((1, 2))
        found = {
            "margins": margins.clamp(-1e4, 1e4).half(),
            "steepness": torch.maximum(*steps),
            "boundary_length": length,
            "roughness": length / (4 * math.pi * torch.minimum(area, 1 - area)).sqrt(),
            "nonlinear_share": nonlinear_share(margins),
        }
        if self.refine > 1 and margins.shape[1] == 1:
            found["regions"] = self._regions(learner, plane)
        return found

    def _regions(self, learner: Learner, plane: Tensor) -> Tensor:
        """Returns a bit for each point of the finer grid: [member, row, column / 8]."""
        side = self.refine * PLANE_STEPS
        coarse = plane.mT.unflatten(2, (PLANE_STEPS, PLANE_STEPS))
        rows = functional.interpolate(
            coarse, (side, PLANE_STEPS), mode="bilinear", align_corners=True
        )
        bits = []
        for row in rows.unbind(2):  # The whole of the finer grid would take too much memory.
            x = functional.interpolate(row, side, mode="linear", align_corners=True)
            scores = outputs_on(learner, x.mT)
            bits.append(np.packbits((scores[..., 1] > scores[..., 0]).cpu().numpy(), axis=1))
        return torch.from_numpy(np.stack(bits, axis=1))


def boundary_length(classes: Tensor) -> Tensor:
    """Estimates the length of the borders in `classes` [member, row, column].

    By Crofton's formula, a curve's length is proportional to how often straight lines cross it.
    The lines here are the grid's rows, columns and diagonals.
    """

    def crossings(a: Tensor, b: Tensor) -> Tensor:
        return (a != b).sum((1, 2))

    c = classes
    straight = crossings(c[:, 1:], c[:, :-1]) + crossings(c[:, :, 1:], c[:, :, :-1])
    diagonal = crossings(c[:, 1:, 1:], c[:, :-1, :-1]) + crossings(c[:, 1:, :-1], c[:, :-1, 1:])
    return math.pi / 8 * (straight + diagonal / math.sqrt(2)) / (c.shape[1] - 1)


def nonlinear_share(margins: Tensor) -> Tensor:
    """Returns 1 - R² of a plane that is fitted to `margins` [member, class, row, column]."""
    centered = margins - margins.mean((2, 3), keepdim=True)
    ramp = torch.linspace(-1, 1, margins.shape[2]).to(margins)
    ramp /= ramp.square().mean().sqrt()
    # The two coordinates are uncorrelated on a grid, so the variances that they explain add up.
    explained = sum((centered.mean(axis) * ramp).mean(2).square().sum(1) for axis in (2, 3))
    variance = centered.square().mean((2, 3)).sum(1)
    return torch.where(variance > 0, 1 - explained / variance, 0).clamp_min(0)
