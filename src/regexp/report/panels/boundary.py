"""A run's class regions over its training points."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import ndimage, special

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.report.legends import PROBABILITY
from regexp.report.panels.base import OneRunPanel, first_has
from regexp.report.style import INK, PALETTE
from regexp.store.tensors import Arrays

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_POINTS = 1500
MARKERS = "o^sDvP"
SHADES = ["#5FA8D3", "white", "#F2C05C"]
BAYES = "#9B2D86"
JUMP = 0.5
"""A change in probability between neighbors on the grid that is too sudden to interpolate."""
BLUR = 1.5
"""The width, in steps of the finer grid, of the blur that removes the grid's staircase."""


@dataclass(frozen=True, kw_only=True)
class Boundary(OneRunPanel):
    kind: Literal["boundary"]
    shade: Literal["class", "probability"] = "class"
    summed_decay: bool = False
    """Also give L2's strength for the book's objective: summed loss + decay · Σw²."""
    ticks: bool = True
    """Draw the axes' ticks and names. Without them, the picture is larger."""

    def fits(self, results: Results) -> bool:
        return first_has(results, "margins")

    def heading(self, values: dict[str, Any], results: Results, labeler: Labeler) -> str:
        heading = super().heading(values, results, labeler)
        lam = results.first().spec["regularizer"].get("l2", {}).get("lam")
        if self.summed_decay and lam:
            in_book = number(float(lam * results.first().examples / 2))
            return f"{heading}\n(decay {in_book} in the book's units)"
        return heading

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        metrics, arrays = results.first().metrics, results.first_arrays()
        grid, margins = results.first_data()[0]["axes"], arrays["margins"].astype(float)
        if len(margins) > 1:
            _many_classes(axes, grid, np.concatenate([0 * margins[:1], margins]))
        else:
            side = class_side(arrays)
            if self.shade == "class":
                fill_sides(axes, grid, side)
            else:
                _shade(axes, grid, margins[0])
            zero_line(axes, grid, side, "the model's boundary", INK)
        errors = {"training": metrics["train_error"], "test": metrics["test_error"]}
        finish_plane(axes, results, errors, self.ticks)


def class_side(arrays: Arrays) -> np.ndarray:
    """Return a field over the plane that is positive in the second of two classes.

    A network with large weights jumps between grid points, so the contour of its margins is a
    staircase. The probe's finer grid, if there is one, gives the true line.
    """
    margin = np.asarray(arrays["margins"][0], float)
    steps = [np.abs(np.diff(special.expit(margin), axis=axis)).max() for axis in (0, 1)]
    if max(steps) < JUMP or "regions" not in arrays:
        return margin
    return np.asarray(ndimage.gaussian_filter(np.unpackbits(arrays["regions"], 1) - 0.5, BLUR))


def _lattice(grid: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Return the coordinates of a field that spans `grid` at any resolution."""
    return np.linspace(grid[:, 0], grid[:, -1], len(field)).T


def fill_sides(axes: "Axes", grid: np.ndarray, side: np.ndarray, opacity: float = 1) -> None:
    levels = [-1e9, 0, 1e9]
    axes.contourf(*_lattice(grid, side), side, levels, colors=PALETTE[:2], alpha=0.2 * opacity)


def _shade(axes: "Axes", grid: np.ndarray, margin: np.ndarray) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades, levels = LinearSegmentedColormap.from_list("", SHADES), np.linspace(0, 1, 11)
    axes.contourf(*grid, special.expit(margin), levels, cmap=shades).set_gid(PROBABILITY)


def _many_classes(axes: "Axes", grid: np.ndarray, scores: np.ndarray) -> None:
    for label, score in enumerate(scores):
        lead = score - np.delete(scores, label, 0).max(0)
        axes.contourf(*grid, lead, [0, 1e9], colors=[PALETTE[label % len(PALETTE)]], alpha=0.2)
        zero_line(axes, grid, lead, "the model's boundary", INK)


def zero_line(
    axes: "Axes",
    grid: np.ndarray,
    field: np.ndarray,
    label: str,
    color: str,
    dashes: str = "-",
    width: float = 1.0,
) -> None:
    from matplotlib import rcParams

    width *= rcParams["lines.linewidth"]
    if field.min() < 0 < field.max():
        lattice = _lattice(grid, field)
        axes.contour(*lattice, field, [0], colors=color, linestyles=dashes, linewidths=width)
    axes.plot([], [], color=color, linestyle=dashes, linewidth=width, label=label)


def finish_plane(axes: "Axes", results: Results, errors: dict[str, Any], has_ticks: bool) -> None:
    """Add the Bayes boundary and the training points, and write the errors underneath."""
    data, description = results.first_data()
    grid = data["axes"]
    if "bayes_margin" in data:
        bayes = data["bayes_margin"].reshape(grid.shape[1], -1).astype(float)
        zero_line(axes, grid, bayes, "Bayes boundary", BAYES, "--")
        errors = errors | {"Bayes": data["bayes_error"][0]}
    scatter_classes(axes, data, description["classes"])
    axes.set(xlim=grid[0, [0, -1]], ylim=grid[1, [0, -1]], frame_on=False)
    shares = {name: f"{value:.1%}" for name, value in errors.items() if value is not None}
    between = " error " if len(shares) == 1 else " "
    text = "error: " * (len(shares) > 1) + ", ".join(map(between.join, shares.items()))
    if has_ticks:
        names = description.get("axis_names", ["x₁", "x₂"])
        axes.set(xlabel=names[0], ylabel=names[1])
        under_label = {"xycoords": axes.xaxis.label, "ha": "center", "va": "top", "size": "small"}
        axes.annotate(text, (0.5, -0.2), **under_label)  # type: ignore[arg-type]
    else:
        axes.set(xticks=[], yticks=[], xlabel=text)


def scatter_classes(axes: "Axes", data: Arrays, classes: list[str]) -> None:
    from matplotlib import rcParams

    points, labels = data["points"][:MAX_POINTS], data["labels"][:MAX_POINTS]
    for label, name in enumerate(classes):
        axes.plot(
            *points[labels == label].T,
            linestyle="",
            marker=MARKERS[label % len(MARKERS)],
            color=PALETTE[label % len(PALETTE)],
            markersize=1.25 * rcParams["lines.markersize"],
            markeredgecolor="white",
            markeredgewidth=0.6,
            zorder=1.5,
            label=f"class {name}" if name.isdigit() else name,
        )
