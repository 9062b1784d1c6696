"""What the page's sliders draw: a stored run for each value of a swept key."""

import base64
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ConfigDict, with_config

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.analysis.selection import describe_shown, to_show
from regexp.report.panels.base import evenly, first_has
from regexp.report.panels.boundary import class_side
from regexp.report.panels.network import layers_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FRAMES, MAX_POINTS = 30, 500
STEPS_A_LOGIT = 12


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Slider:
    key: str
    where: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    start: float | None = None

    def data(self, results: Results, labeler: Labeler) -> dict[str, Any] | None:
        """Return the frames as JSON, or None if the runs have no boundaries of two classes."""
        chosen = to_show(results.where(self.where))
        if self.key not in chosen.runs:
            return None
        parts = [(v[self.key], part) for v, part in chosen.split([self.key]) if v]
        parts = [(value, part) for value, part in parts if first_has(part, "margins")]
        parts = evenly(sorted(parts, key=lambda pair: pair[0]), MAX_FRAMES)
        if len(parts) < 2 or len(parts[0][1].first_arrays()["margins"]) != 1:
            return None
        from matplotlib.figure import Figure

        axes = Figure().add_subplot()
        drawing, description = parts[0][1].first_data()
        low, high = drawing["axes"][:, 0], drawing["axes"][:, -1]
        points = (drawing["points"] - low) / (high - low)
        values = [value for value, _ in parts]
        return {
            "title": self.title,
            "shown": describe_shown(parts[0][1]),
            "name": labeler.key(self.key),
            "start": values.index(self.start) if self.start in values else 0,
            "points": np.c_[points, drawing["labels"]][:MAX_POINTS].round(3).tolist(),
            "features": [labeler.name(name) for name in description.get("features", ["x₁", "x₂"])],
            "steps": STEPS_A_LOGIT,
            "frames": [_frame(labeler.name(value), part, axes) for value, part in parts],
        }


def _frame(label: str, results: Results, axes: "Axes") -> dict[str, Any]:
    arrays, metrics = results.first_arrays(), results.first().metrics
    # The rounded margins give only the shading. They are too coarse to place the boundary.
    margin = (STEPS_A_LOGIT * arrays["margins"][0].astype(float)).round().clip(-127, 127)
    return {
        "label": label,
        "margin": base64.b64encode(margin.astype(np.int8).tobytes()).decode(),
        "boundary": _zero_lines(class_side(arrays), axes),
        "layers": [layer.astype(float).round(4).tolist() for layer in layers_of(arrays)],
        "errors": [metrics["train_error"], metrics["test_error"]],
    }


def _zero_lines(side: np.ndarray, axes: "Axes") -> list[Any]:
    """Trace the lines that a figure draws for `side`, in a square whose sides have length 1."""
    if not side.min() < 0 < side.max():
        return []
    steps = np.linspace(0, 1, len(side))
    return [line.round(3).tolist() for line in axes.contour(steps, steps, side, [0]).allsegs[0]]
