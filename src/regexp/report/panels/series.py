"""One of a probe's arrays against another."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.analysis.statistics import estimate
from regexp.report.panels.base import Panel, first_has
from regexp.report.panels.lines import LinePanel
from regexp.report.style import BLUE, INK, PALETTE, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LIKELY = 0.2


@dataclass(frozen=True, kw_only=True)
class Series(LinePanel):
    """Means over seeds. A metric among `y` is drawn as a level line."""

    kind: Literal["series"]
    x: str

    def fits(self, results: Results) -> bool:
        return first_has(results, self.x)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        for line in self.lines(results, labeler):
            x, y = line.results.stacked(self.x), line.results.stacked(line.metric)
            if x is None:
                continue
            if y is None:
                y = np.outer(line.results.by_seed(line.metric), np.ones(x.shape[1]))
            self.plot(axes, line, x[0], estimate(y))
        axes.locator_params("x", nbins=5)
        self.finish(axes, labeler.key(self.x), labeler)


@dataclass(frozen=True, kw_only=True)
class Agreement(Panel):
    """Arrays of one run that should coincide, as marks that fit inside one another."""

    kind: Literal["agreement"]
    x: str
    y: list[str]
    y_label: str

    shows_one_run = True
    caption = "Marks: the first seed."

    def fits(self, results: Results) -> bool:
        return first_has(results, self.x, *self.y)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib import rcParams
        from matplotlib.ticker import MaxNLocator

        arrays = results.first_arrays()
        size = rcParams["lines.markersize"] * (1 if len(arrays[self.x]) < 15 else 0.7)
        for rank, name in enumerate(self.y):
            axes.plot(
                arrays[self.x],
                arrays[name],
                "oos"[rank % 3],
                color=PALETTE[rank - 1] if rank else INK,
                markersize=size * (0.8 + 1.1 * rank),
                markerfacecolor="none" if rank else None,
                label=labeler.key(name),
            )
        axes.axhline(0, color=INK, linewidth=0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.margins(0.08)
        axes.set(xlabel=labeler.key(self.x), ylabel=self.y_label)


@dataclass(frozen=True, kw_only=True)
class ClassProbabilities(Panel):
    """What one run makes of an image as it turns, under the turned images."""

    kind: Literal["class_probabilities"]

    shows_one_run = True

    def fits(self, results: Results) -> bool:
        return first_has(results, "degrees", "class_probability", "turned")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib.patheffects import withStroke

        arrays = results.first_arrays()
        degrees, likely = arrays["degrees"], 0
        for label, p in enumerate(arrays["class_probability"]):
            if p.max() > LIKELY:
                colour, likely = PALETTE[likely % len(PALETTE)], likely + 1
                axes.plot(degrees, p, color=colour)
                peak = degrees[p.argmax()], min(p.max(), 0.92) + 0.02
                halo = [withStroke(linewidth=4, foreground="white")]
                axes.text(
                    *peak, str(label), c=colour, ha="center", weight="bold", path_effects=halo
                )
            else:
                axes.plot(degrees, p, color="0.8", linewidth=0.8, zorder=1)
        shown = arrays["turned"][::2].astype(float)
        half = degrees[1] - degrees[0]
        extent = (-half, degrees[-1] + half, 1.04, 1.24)
        axes.imshow(np.hstack(list(shown.mean(1))), "gray_r", extent=extent, aspect="auto")
        axes.set(xlim=extent[:2], ylim=(-0.02, 1.24), xticks=degrees[::2], yticks=[0, 0.5, 1])
        axes.set(xlabel="rotation (degrees)", ylabel="probability of each class")


@dataclass(frozen=True, kw_only=True)
class Band(Panel):
    """A regression's prediction, with the spread of its samples."""

    kind: Literal["band"]

    shows_one_run = True

    def fits(self, results: Results) -> bool:
        return first_has(results, "inputs", "prediction", "spread")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        arrays, data = results.first_arrays(), results.first_data()[0]
        x, mean, spread = arrays["inputs"], arrays["prediction"], arrays["spread"]
        for deviations in (1, 2, 3):
            reach = deviations * spread
            axes.fill_between(x, mean - reach, mean + reach, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(x, mean, color=BLUE, label="mean ± 1, 2, 3 s.d.")
        axes.plot(data["points"], data["labels"], "o", color=VERMILION, label="training points")
        axes.set(xlabel="x", ylabel="y")
