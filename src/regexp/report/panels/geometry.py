"""Pictures in the plane of two weights."""

from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, arm_colors, first_has
from regexp.report.panels.boundary import scatter_classes
from regexp.report.style import (
    BLUE,
    GRAY,
    GREEN,
    INK,
    METHOD_COLORS,
    PURPLE,
    SKY,
    VERMILION,
    YELLOW,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ANGLES = np.linspace(0, 2 * np.pi, 721)
CIRCLE = np.stack([np.cos(ANGLES), np.sin(ANGLES)])
BALL_COLORS = {1: METHOD_COLORS["l1"], 2: METHOD_COLORS["l2"], np.inf: PURPLE}


def _ball(p: float) -> np.ndarray:
    """Returns points [2, point] along the curve ‖w‖ₚ = 1."""
    return np.asarray(CIRCLE / np.linalg.norm(CIRCLE, p, axis=0))


def _first_seed(results: Results) -> Results:
    return results.where({"status": "done", "seed": "min"})


def _has_two_weights(results: Results, name: str) -> bool:
    has_two = first_has(results, name) and results.first_arrays()[name].shape == (2,)
    return has_two and "points" in results.first_data()[0]


def _quadratic(results: Results) -> tuple[np.ndarray, np.ndarray]:
    """Returns the minimum and the Hessian of the first run's squared loss."""
    points = results.first_data()[0]["points"].astype(float)
    return results.first_arrays()["least_norm"], points.T @ points / len(points)


def _rise(w: np.ndarray, best: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """Returns how far the loss at `w` [..., 2] lies above its minimum."""
    return np.asarray(0.5 * np.sum((w - best) @ hessian * (w - best), axis=-1))


def _penalty_norm(results: Results) -> float:
    """Returns the p of the first run's penalty. Dropout, decay and the like count as L2."""
    penalties = results.first().spec["regularizer"]
    return 1.0 if "l1" in penalties else float(penalties.get("lp", {}).get("p", 2))


@dataclass(frozen=True, kw_only=True)
class _AlongStrengths(Panel):
    """Shows runs that differ in their arm and strength alone."""

    caption = "The first seed is shown."

    def needs_a_copy_for(self, key: str) -> bool:
        return key != "arm" and not key.endswith(".lam")


@dataclass(frozen=True, kw_only=True)
class Path(_AlongStrengths):
    """The contours of a regression's loss, and where each arm's solution goes as λ grows."""

    kind: Literal["path"]
    touch: dict[str, Any] | None = None
    """Selects a run, and draws the penalty's ball and the loss's contour through its solution."""
    eigenvectors: bool = False

    def fits(self, results: Results) -> bool:
        return _has_two_weights(results, "trained")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        (best, hessian), shown = _quadratic(results), _first_seed(results)
        reach = 0.66 * np.abs(best).max()
        low, high = np.minimum(best, 0) - reach, np.maximum(best, 0) + reach
        grid = np.stack(np.meshgrid(*np.linspace(low, high, 120).T), axis=-1)
        distance = np.sqrt(_rise(grid, best, hessian))
        step, colors = distance.max() / 10, arm_colors(results)
        touching = shown.where(self.touch or {"id": []})
        if not touching.runs.empty:
            w, p = touching.first_arrays()["trained"], _penalty_norm(touching)
            color, level = colors[touching.runs["arm"].iloc[0]], np.sqrt(_rise(w, best, hessian))
            ball = np.linalg.norm(w, p) * _ball(p)
            axes.fill(*ball, facecolor=(color, 0.18), edgecolor=color)
            axes.contour(*grid.transpose(2, 0, 1), distance, [level], colors=GRAY)
            axes.plot(*w, "o", color=color, markersize=11, markeredgecolor=INK, zorder=4)
            step = level / 3 or step
        levels = step * np.arange(1, 12)
        axes.contour(
            *grid.transpose(2, 0, 1), distance, levels, colors="0.85", linewidths=0.8, zorder=0
        )
        for values, part in shown.split(["arm"]):
            if (path := part.stacked("trained")) is not None:
                label = f"{labeler.settings(values)}, as λ grows"
                axes.plot(*path.T, "o-", color=colors[values["arm"]], label=label, zorder=3)
        if self.eigenvectors:
            _draw_eigenvectors(axes, best, hessian, 0.55 * reach)
        axes.plot([], [], color=GRAY, label="contour of the loss")
        axes.plot(*best, "*", color=INK, markersize=15, label="no penalty", zorder=5)
        axes.axhline(0, color=INK, linewidth=0.6)
        axes.axvline(0, color=INK, linewidth=0.6)
        axes.set(xlabel="w₁", ylabel="w₂", aspect="equal", frame_on=False)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.locator_params(nbins=5, integer=True)


def _draw_eigenvectors(axes: "Axes", origin: np.ndarray, hessian: np.ndarray, size: float) -> None:
    curvatures, vectors = np.linalg.eigh(hessian)
    for s, vector in zip(curvatures, vectors.T, strict=True):
        tip = origin + size * np.copysign(1, vector[1]) * vector
        arrow = {"arrowstyle": "-|>", "color": VERMILION, "linewidth": 2, "shrinkA": 0}
        axes.annotate("", tuple(tip), tuple(origin), arrowprops=arrow)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.annotate(f"s = {s:.2f}", tuple(tip), c=VERMILION, ha="center", va="bottom", bbox=box)
    axes.plot([], [], color=VERMILION, label="eigenvector, with its curvature s")


@dataclass(frozen=True, kw_only=True)
class Surface(Panel):
    """A regression's loss over its two weights, without and with one run's L2 penalty."""

    kind: Literal["surface"]

    shows_one_run = True
    caption = _AlongStrengths.caption

    def fits(self, results: Results) -> bool:
        return _has_two_weights(results, "trained") and "l2" in results.first().spec["regularizer"]

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        (best, hessian), trained = _quadratic(results), results.first_arrays()["trained"]
        lam = results.first().spec["regularizer"]["l2"]["lam"]
        space: Any = axes.inset_axes((0, 0, 1, 1), projection="3d", computed_zorder=False)
        axes.set_axis_off()
        # Each bowl is drawn up to the same height above its minimum.
        height = 1.2 * _rise(0 * best, best, hessian)
        bowls = {
            "loss": (best, 0, GRAY),
            f"loss + penalty, λ = {number(lam)}": (trained, lam, BLUE),
        }
        for label, (lowest, strength, color) in bowls.items():
            s, vectors = np.linalg.eigh(hessian + strength * np.eye(2))
            rim = (vectors * np.sqrt(2 * height / s) @ CIRCLE[:, ::20]).T
            w = lowest + np.linspace(0, 1, 13)[:, None, None] * rim
            z = _rise(w, best, hessian) + 0.5 * strength * np.square(w).sum(-1)
            space.plot_surface(
                *w.transpose(2, 0, 1),
                z,
                color=color,
                alpha=0.18,
                edgecolor=(color, 0.5),
                linewidth=0.4,
                shade=False,
            )
            space.plot(
                *np.tile(lowest, (2, 1)).T, [0, z[0, 0]], ":o", color=color, markersize=8, zorder=5
            )
            axes.plot([], [], "o-", color=color, label=label)
        space.plot(0, 0, 0, "+", color=INK, markersize=14, markeredgewidth=2)
        axes.plot([], [], "+", color=INK, markersize=12, markeredgewidth=2, label="w = 0")
        space.locator_params(nbins=4, integer=True)
        space.set(xlabel="w₁", ylabel="w₂", zticks=[])
        space.set_zlabel("loss", labelpad=-10)
        space.set_box_aspect((1.5, 1.2, 1), zoom=1.15)
        space.view_init(elev=16, azim=-75)


@dataclass(frozen=True, kw_only=True)
class Balls(Panel):
    """The weights with ‖w‖ₚ = 1."""

    kind: Literal["balls"]
    p: list[float]

    def fits(self, results: Results) -> bool:
        return not results.done.empty

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        spare = cycle((GREEN, VERMILION, SKY, YELLOW))
        for p in self.p:
            color = BALL_COLORS.get(p) or next(spare)
            if len(self.p) == 1:
                axes.fill(*_ball(p), facecolor=(color, 0.18))
            axes.plot(*_ball(p), color=color, label=f"p = {number(p)}" * (len(self.p) > 1) or None)
        axes.axhline(0, color=INK, linewidth=0.6, zorder=0)
        axes.axvline(0, color=INK, linewidth=0.6, zorder=0)
        axes.set(xlabel="w₁", ylabel="w₂", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        axes.set(xlim=(-1.15, 1.15), ylim=(-1.15, 1.15), frame_on=False)


@dataclass(frozen=True, kw_only=True)
class Separators(_AlongStrengths):
    """Trained separators, beside the one of largest margin that a solver finds, and its margin."""

    kind: Literal["separators"]

    def fits(self, results: Results) -> bool:
        return _has_two_weights(results, "separator")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        data, description = results.first_data()
        points, best = data["points"], results.first_arrays()["best_separator"]
        reach = 1.1 * np.abs(points).max()

        def line(w: np.ndarray, score: float = 0) -> np.ndarray:
            """Returns the ends [2, end] of the line wᵀx = score."""
            length = max(float(np.linalg.norm(w)), 1e-12)
            along = 2 * reach * np.array([-w[1], w[0]]) / length
            return np.asarray((score * w / length**2)[:, None] + np.outer(along, [-1, 1]))

        margin = np.abs(points @ best).min()
        band = np.hstack([line(best, margin), line(best, -margin)[:, ::-1]])
        axes.fill(*band, facecolor="0.93", edgecolor="0.7", zorder=0)
        axes.plot([], [], color="0.88", linewidth=10, label="largest margin")
        scatter_classes(axes, data, description["classes"])

        # A p-margin is a distance in the dual norm, so that norm's ball just fits in the band.
        p = float(results.first().spec["probe"]["margin"]["p"])
        dual = np.inf if p == 1 else 1 / (1 - 1 / p)
        axes.plot(*margin * _ball(dual), color=GREEN, label="ball of the dual norm")

        shown = _first_seed(results)
        colors = (PURPLE, SKY, VERMILION, YELLOW)
        for (values, part), color in zip(shown.split(shown.varying()), colors, strict=False):
            label = labeler.settings(values) or "trained"
            axes.plot(
                *line(part.first_arrays()["separator"]), color=color, linewidth=4, label=label
            )
        axes.plot(*line(best), "--", color=INK, linewidth=1.5, label="solver")
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", frame_on=False)
        axes.set(xlabel="x₁", ylabel="x₂")
        axes.locator_params(nbins=5, integer=True)
