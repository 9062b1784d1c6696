"""A run's class regions over its training points."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from regexp.analysis.labels import Labeler, number
from regexp.analysis.results import Results
from regexp.report.panels.base import Panel, first_has
from regexp.report.style import INK, PALETTE, PURPLE
from regexp.store.tensors import Arrays

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_POINTS = 1500
MARKERS = "o^sDvP"


@dataclass(frozen=True, kw_only=True)
class Boundary(Panel):
    kind: Literal["boundary"]
    shade: Literal["class", "probability"] = "class"
    summed_decay: bool = False
    """Also give L2's strength for the book's objective: summed loss + decay · Σw²."""

    shows_one_run = True
    caption = "Boundaries: the first seed."

    def fits(self, results: Results) -> bool:
        return first_has(results, "margins")

    def heading(self, values: dict[str, Any], results: Results, labeler: Labeler) -> str:
        heading = super().heading(values, results, labeler)
        if self.summed_decay and (lam := values.get("regularizer.l2.lam")) is not None:
            examples = results.first().examples
            in_book = f"the book's decay {number(float(lam * examples / 2))}" if lam else "no decay"
            return f"{heading} ({in_book})"
        return heading

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        record, (data, description) = results.first(), results.first_data()
        margins = results.first_arrays()["margins"].astype(float)
        if len(margins) == 1:
            self._two_classes(axes, data["axes"], margins[0])
        else:
            _many_classes(axes, data["axes"], np.concatenate([0 * margins[:1], margins]))
        errors = {"train": record.metrics["train_error"], "test": record.metrics["test_error"]}
        if "bayes_margin" in data:
            bayes = data["bayes_margin"].reshape(margins[0].shape).astype(float)
            _zero_line(axes, data["axes"], bayes, "Bayes boundary", PURPLE, "--")
            errors["Bayes"] = data["bayes_error"][0]
        scatter_classes(axes, data, description["classes"])
        names = description.get("axis_names", ["x₁", "x₂"])
        axes.set(xlabel=names[0], ylabel=names[1], xlim=data["axes"][0, [0, -1]])
        axes.set(ylim=data["axes"][1, [0, -1]], frame_on=False)
        shares = [f"{name} {value:.1%}" for name, value in errors.items() if value is not None]
        under_label = {"xycoords": axes.xaxis.label, "ha": "center", "va": "top", "size": "small"}
        axes.annotate(f"error: {', '.join(shares)}", (0.5, -0.2), **under_label)  # type: ignore[arg-type]

    def _two_classes(self, axes: "Axes", grid: np.ndarray, margin: np.ndarray) -> None:
        from matplotlib.colors import LinearSegmentedColormap

        if self.shade == "class":
            axes.contourf(*grid, margin, [-1e9, 0, 1e9], colors=PALETTE[:2], alpha=0.14)
        else:
            shades = LinearSegmentedColormap.from_list("", ["#A6CEE4", "white", "#F7E0AC"])
            p = (1 + np.tanh(margin / 2)) / 2
            filled = axes.contourf(*grid, p, np.linspace(0, 1, 11), cmap=shades)
            axes.figure.colorbar(filled, ax=axes, label="p(class 1 | x)", ticks=[0, 0.5, 1])
        _zero_line(axes, grid, margin, "the model's boundary", INK, "-")


def _many_classes(axes: "Axes", grid: np.ndarray, scores: np.ndarray) -> None:
    for label, score in enumerate(scores):
        lead = score - np.delete(scores, label, 0).max(0)
        axes.contourf(*grid, lead, [0, 1e9], colors=[PALETTE[label % len(PALETTE)]], alpha=0.14)
        _zero_line(axes, grid, lead, "the model's boundary", INK, "-")


def _zero_line(
    axes: "Axes", grid: np.ndarray, field: np.ndarray, label: str, colour: str, dashes: str
) -> None:
    if field.min() < 0 < field.max():
        axes.contour(*grid, field, [0], colors=colour, linestyles=dashes)
    axes.plot([], [], color=colour, linestyle=dashes, label=label)


def scatter_classes(axes: "Axes", data: Arrays, classes: list[str]) -> None:
    points, labels = data["points"][:MAX_POINTS], data["labels"][:MAX_POINTS]
    for label, name in enumerate(classes):
        axes.plot(
            *points[labels == label].T,
            linestyle="",
            marker=MARKERS[label % len(MARKERS)],
            color=PALETTE[label % len(PALETTE)],
            markeredgecolor="white",
            markeredgewidth=0.4,
            zorder=1.5,
            label=f"class {name}" if name.isdigit() else name,
        )
