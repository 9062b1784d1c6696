"""The decision boundary, for data with two features."""

from dataclasses import dataclass

import torch
from torch import Tensor

from regexp.datasets.data import PLANE_STEPS
from regexp.probes.base import Probe
from regexp.training.evaluation import outputs_on
from regexp.training.learner import Learner


@dataclass(frozen=True, kw_only=True)
class Boundary(Probe):
    """`margins` are the scores of the other classes, less that of the first, over the plane.

    `steepness` is the largest change in a class's probability from one grid point to the next.
    """

    def measure(self, learner: Learner, initial: Tensor) -> dict[str, Tensor]:
        if (plane := learner.data.planes()) is None:
            return {}
        scores = outputs_on(learner, plane).mT.unflatten(2, (PLANE_STEPS, PLANE_STEPS))
        p = scores.softmax(1)
        steps = [p.diff(dim=axis).abs_().amax((1, 2, 3)) for axis in (2, 3)]
        margins = (scores[:, 1:] - scores[:, :1]).clamp_(-1e4, 1e4).half()
        return {"margins": margins, "steepness": torch.maximum(*steps)}
