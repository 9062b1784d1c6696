"""What the page's sliders draw: a stored run for each value of a swept key."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import ConfigDict, with_config
from scipy import special

from regexp.analysis.bias_variance import decompose, fits_by_seed
from regexp.analysis.labels import Labeler, quantity
from regexp.analysis.results import Results
from regexp.analysis.selection import describe_shown, to_show
from regexp.report.panels.base import evenly, first_has
from regexp.report.panels.boundary import class_side
from regexp.report.panels.fits import MAX_FITS
from regexp.report.panels.network import layers_of

MAX_SLIDERS, MAX_FRAMES, MAX_POINTS, MAX_CURVE_POINTS = 4, 30, 1000, 120

Json = dict[str, Any]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Slider:
    """Shows the class regions of two classes, or the fitted curves of all seeds."""

    key: str
    where: dict[str, Any] = field(default_factory=dict)
    zero: dict[str, Any] | None = None
    """The runs that stand for the value 0, if they are in another arm."""
    title: str = ""
    start: float | None = None

    def sliders(self, results: Results, labeler: Labeler) -> list[Json]:
        """Returns a slider for each setting of the other keys that are swept."""
        chosen = results.where(self.where)
        if self.key not in chosen.runs:
            return []
        chosen = replace(chosen, runs=chosen.runs.dropna(subset=self.key))
        settings = evenly(chosen.split(chosen.varying(but=(self.key,))), MAX_SLIDERS)
        return [
            slider
            for values, part in settings
            if (slider := self._slider(list(self._parts(part, values, results)), values, labeler))
        ]

    def _parts(
        self, swept: Results, others: Json, results: Results
    ) -> Iterator[tuple[Any, Results]]:
        if self.zero is not None:
            yield 0, results.where(self.zero | {k: v for k, v in others.items() if k != "arm"})
        parts = [(values[self.key], part) for values, part in swept.split([self.key])]
        # A value that is no number, such as null for "all", comes last.
        yield from sorted(parts, key=lambda pair: (isinstance(pair[0], str), pair[0]))

    def _slider(self, parts: list[tuple[Any, Results]], others: Json, labeler: Labeler) -> Json:
        parts = evenly([(value, part) for value, part in parts if not part.done.empty], MAX_FRAMES)
        if len(parts) < 2:
            return {}
        runs, values = [part for _, part in parts], [value for value, _ in parts]
        if not (view := _planes(runs, labeler) or _fits(runs)):
            return {}
        return view | {
            "title": ", ".join(filter(None, [self.title, labeler.settings(others)])),
            "name": labeler.key(self.key),
            "start": values.index(self.start) if self.start in values else 0,
            "labels": [labeler.name(value) for value in values],
        }


def _planes(parts: list[Results], labeler: Labeler) -> Json:
    parts = [to_show(part) for part in parts]
    if not all(first_has(p, "margins") and len(p.first_arrays()["margins"]) == 1 for p in parts):
        return {}
    datasets = {part.first().data: _plane_data(part) for part in parts}
    errors = {
        labeler.key(metric): [float(value or 0) for value in values]
        for metric in ("train_error", "test_error")
        if None not in (values := [part.first().metrics.get(metric) for part in parts])
    }
    features = parts[0].first_data()[1].get("features", ["x₁", "x₂"])
    return {
        "view": "plane",
        "shown": describe_shown(parts[0]),
        "features": [labeler.name(name) for name in features],
        "datasets": list(datasets.values()),
        "frames": [_plane(p) | {"dataset": list(datasets).index(p.first().data)} for p in parts],
        "series": _series(errors, "test_error"),
        "unit": "error (%)",
    }


def _plane_data(results: Results) -> Json:
    drawing = results.first_data()[0]
    low, high = drawing["axes"][:, 0], drawing["axes"][:, -1]
    points = np.c_[(drawing["points"] - low) / (high - low), drawing["labels"]]
    bayes = []
    if "bayes_margin" in drawing:
        bayes = _zero_lines(drawing["bayes_margin"].reshape(drawing["axes"].shape[1], -1))
    return {"points": points[:MAX_POINTS].astype(float).round(3).tolist(), "bayes": bayes}


def _plane(results: Results) -> Json:
    arrays = results.first_arrays()
    # The bytes give only the shading. They are too coarse to place the boundary.
    probability = (255 * special.expit(arrays["margins"][0].astype(float))).round()
    return {
        "probability": base64.b64encode(probability.astype(np.uint8).tobytes()).decode(),
        "boundary": _zero_lines(class_side(arrays)),
        "layers": [layer.astype(float).round(4).tolist() for layer in layers_of(arrays)],
    }


def _zero_lines(side: np.ndarray) -> list[Any]:
    """Traces the lines that a figure draws for `side`, in a square whose sides have length 1."""
    from contourpy import contour_generator

    steps = np.linspace(0, 1, len(side))
    lines = contour_generator(steps, steps, side.astype(float), line_type="Separate").lines(0)
    return [np.asarray(line).round(3).tolist() for line in lines]


def _fits(parts: list[Results]) -> Json:
    found = [fits_by_seed(part) for part in parts]
    fits = [each.mean(1) for each in found if each is not None and len(each) > 1]
    if len(fits) < len(parts):
        return {}
    truth = parts[0].first_data()[0]["true_curve"].astype(float)
    shown = evenly(list(range(len(truth))), MAX_CURVE_POINTS)

    def scaled(curves: np.ndarray) -> Any:
        """Scales as the figures do, which reach twice as far as the true function."""
        return (0.5 + curves[..., shown] / (4 * np.abs(truth).max())).round(3).tolist()

    # The unbiased estimate of a bias² near zero can fall just below it.
    terms = np.array([decompose(each, truth).mean(0) for each in fits]).clip(0).T.tolist()
    return {
        "view": "fits",
        "shown": f"{len(fits[0])} draws of the data",
        "truth": scaled(truth),
        "frames": [{"fits": scaled(f[:MAX_FITS]), "mean": scaled(f.mean(0))} for f in fits],
        "series": _series(dict(zip(("bias²", "variance", "their sum"), terms, strict=True)), ""),
        "unit": "squared error",
    }


def _series(values: dict[str, list[float]], metric: str) -> list[Json]:
    scale = 100 if metric else 1
    return [
        {
            "name": name,
            "values": [round(scale * value, 4) for value in own],
            "texts": [quantity(metric, value) if metric else f"{value:.3f}" for value in own],
        }
        for name, own in values.items()
    ]
