"""Pictures in the plane of two weights."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, arm_colours, first_has
from regexp.report.panels.boundary import scatter_classes
from regexp.report.style import INK, PURPLE, SKY, VERMILION, YELLOW, colours_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _first_seed(results: Results) -> Results:
    return results.where({"status": "done", "seed": "min"})


def _has_two_weights(results: Results, name: str) -> bool:
    return first_has(results, name) and results.first_arrays()[name].shape == (2,)


@dataclass(frozen=True, kw_only=True)
class _AlongStrengths(Panel):
    """Shows runs that differ in their arm and strength alone."""

    def needs_a_copy_for(self, key: str) -> bool:
        return key != "arm" and not key.endswith(".lam")


@dataclass(frozen=True, kw_only=True)
class Path(_AlongStrengths):
    """The contours of a regression's loss, and where each arm's solution goes as λ grows."""

    kind: Literal["path"]

    def fits(self, results: Results) -> bool:
        return _has_two_weights(results, "trained")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        data, best = results.first_data()[0], results.first_arrays()["least_norm"]
        reach = 0.45 * np.abs(best).max()
        corners = np.minimum(best, 0) - reach, np.maximum(best, 0) + reach
        grid = np.stack(np.meshgrid(*np.linspace(*corners, 80).T), axis=-1)
        excess = np.square((grid - best) @ data["points"].T).mean(-1)
        axes.contour(grid[..., 0], grid[..., 1], np.sqrt(excess), 10, colors="0.8", linewidths=0.8)
        colours = arm_colours(results)
        for values, part in _first_seed(results).split(["arm"]):
            if (path := part.stacked("trained")) is not None:
                axes.plot(
                    *path.T, "o-", color=colours[values["arm"]], label=labeler.settings(values)
                )
        axes.plot(*best, "*", color=INK, markersize=12, label="no penalty")
        axes.axhline(0, color=INK, linewidth=0.5)
        axes.axvline(0, color=INK, linewidth=0.5)
        axes.set(xlabel="w₁", ylabel="w₂", aspect="equal")


@dataclass(frozen=True, kw_only=True)
class Balls(Panel):
    """The weights with ‖w‖ₚ = 1."""

    kind: Literal["balls"]
    p: list[float]

    def fits(self, results: Results) -> bool:
        return not results.done.empty

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        angle = np.linspace(0, 2 * np.pi, 721)
        circle = np.stack([np.cos(angle), np.sin(angle)])
        by_penalty = colours_for([f"l{p:g}" for p in self.p])
        for p in self.p:
            ball = circle / np.linalg.norm(circle, p, axis=0)
            axes.plot(*ball, color=by_penalty[f"l{p:g}"], label=f"p = {number(p)}")
        axes.set(xlabel="w₁", ylabel="w₂", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        axes.set(xlim=(-1.15, 2.4), ylim=(-1.15, 1.15))  # room for the legend


@dataclass(frozen=True, kw_only=True)
class Separators(_AlongStrengths):
    """Trained separators, beside the one of largest margin that a solver finds."""

    kind: Literal["separators"]

    def fits(self, results: Results) -> bool:
        return _has_two_weights(results, "separator")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        data, description = results.first_data()
        scatter_classes(axes, data, description["classes"])
        reach = 1.1 * np.abs(data["points"]).max()

        def line(w: np.ndarray, dashes: str, colour: str, label: str) -> None:
            along = 2 * reach * np.array([-w[1], w[0]]) / max(np.linalg.norm(w), 1e-12)
            axes.plot(*np.stack([-along, along], axis=1), dashes, color=colour, label=label)

        shown = _first_seed(results)
        for rank, (values, part) in enumerate(shown.split(shown.varying())[:4]):
            colour = [PURPLE, SKY, VERMILION, YELLOW][rank]
            line(
                part.first_arrays()["separator"], "-", colour, labeler.settings(values) or "trained"
            )
        line(results.first_arrays()["best_separator"], "--", INK, "largest margin")
        axes.set_frame_on(False)
        axes.set(
            xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", xlabel="x₁", ylabel="x₂"
        )
