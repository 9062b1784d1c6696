"""A drawing of a small network, in which larger weights have thicker edges."""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import TYPE_CHECKING, Literal

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import OneRunPanel, first_has
from regexp.report.style import GREEN, INK, PURPLE
from regexp.store.tensors import Arrays

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def layers_of(arrays: Arrays) -> list[np.ndarray]:
    names = takewhile(arrays.__contains__, (f"layer_{index}" for index in count()))
    return [arrays[name] for name in names]


@dataclass(frozen=True, kw_only=True)
class Network(OneRunPanel):
    kind: Literal["network"]

    def note(self, results: Results) -> str:
        return "Edges: the nonzero weights, thicker if larger."

    def fits(self, results: Results) -> bool:
        return first_has(results, "layer_0")

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        from matplotlib import rcParams
        from matplotlib.collections import LineCollection

        layers, unit_width = layers_of(results.first_arrays()), rcParams["lines.linewidth"]
        sizes = [layers[0].shape[1], *(len(layer) for layer in layers)]
        heights = [(size - 1) / 2 - np.arange(size) for size in sizes]
        for depth, layer in enumerate(layers):
            to, source = np.nonzero(layer)
            edges = [
                [(depth, heights[depth][i]), (depth + 1, heights[depth + 1][j])]
                for i, j in zip(source, to, strict=True)
            ]
            w = layer[to, source]
            widths = unit_width * np.clip(1.6 * np.abs(w) ** 0.6, 0.1, 5)
            colors = np.where(w > 0, GREEN, PURPLE).tolist()
            axes.add_collection(LineCollection(edges, linewidths=widths, colors=colors, alpha=0.8))
        for depth, height in enumerate(heights):
            axes.plot(0 * height + depth, height, "o", c=INK, mfc="white", ms=5 * unit_width)
        names = results.first_data()[1].get("features", [])
        for name, height in zip(names, heights[0], strict=False):
            axes.text(-0.13, height, labeler.name(name), ha="right", va="center", size="small")
        axes.plot([], [], color=GREEN, label="positive weight")
        axes.plot([], [], color=PURPLE, label="negative weight")
        axes.set_xlim(-0.75, len(layers) + 0.15)
        axes.set_axis_off()
