"""Panels that show sheets of small images, such as filters or transformed examples."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import ConfigDict, with_config

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import Copy, Panel, first_has

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_IMAGES = 256


@dataclass(frozen=True, kw_only=True)
class Images(Panel):
    kind: Literal["images"]
    array: str
    """The name of a probe's array of bytes [image, channel, row, column]."""

    shows_one_run = True

    def fits(self, results: Results) -> bool:
        return first_has(results, self.array)

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        images = results.first_arrays()[self.array][:MAX_IMAGES]
        sheet = _sheet(images, math.ceil(math.sqrt(len(images))))
        axes.imshow(sheet, "gray", vmin=0, vmax=255, interpolation="nearest")
        axes.set_axis_off()


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Gallery:
    """Shows the same few images under each transform, in a panel for each."""

    kind: Literal["gallery"]
    transforms: list[str]

    def copies(self, results: Results, labeler: Labeler) -> list[Copy]:
        panels = {name: Images(kind="images", array=f"gallery_{name}") for name in self.transforms}
        return [(p, labeler.key(name), results) for name, p in panels.items() if p.fits(results)]


def _sheet(images: np.ndarray, columns: int) -> np.ndarray:
    """Tiles images into one picture [row, column, channel], with white lines between them."""
    padding = [(0, -len(images) % columns), (0, 0), (0, 1), (0, 1)]
    cells = np.pad(images, padding, constant_values=255)
    rows = [
        np.hstack(list(row)) for row in np.split(cells.transpose(0, 2, 3, 1), len(cells) // columns)
    ]
    return np.vstack(rows)[:-1, :-1]
