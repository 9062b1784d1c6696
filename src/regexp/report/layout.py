"""Arranges panels, their legend, a title and a footer in one picture, and saves it."""

import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from regexp.analysis.labels import Labeler
from regexp.report.legends import add_color_bar, add_legends
from regexp.report.panels.base import Copy
from regexp.report.style import GRAY, VERMILION, Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_SHRINKING = 1.3  # A figure that would have to shrink more than this gets fewer columns.
LETTER_WIDTH = 0.6  # This is a letter's mean width, relative to the font's size.
MAX_PAIRED_WIDTH = 0.6  # Panels this narrow stand in pairs even on a phone.
# Dates and version numbers are left out, so that the same results give the same bytes.
METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


@dataclass(frozen=True)
class Picture:
    files: dict[str, bytes]
    """The content of the file in each format."""
    inches: tuple[float, float]
    body: tuple[float, float]
    """The part between the title and the footer, as fractions of the height from the top."""
    description: str
    """The panels in words, for a reader who cannot see them."""
    has_images: bool
    """Whether it shows images of the data or of filters, whose colors a theme must not change."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    copies: list[Copy]
    labeler: Labeler
    title: str
    footer: str
    is_smoke: bool
    columns: int | None
    width: float
    height: float
    same_y: bool

    def render(self, style: Style, formats: Sequence[str]) -> Picture:
        import matplotlib.style

        files, columns = {}, self._columns(style)
        style = style.fitted(self._inches(columns, style))
        with matplotlib.style.context(["default", style.settings()]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Attempting to set identical")
            figure, body = self._draw(columns, style)
            for ending in formats:
                figure.savefig(file := io.BytesIO(), format=ending, metadata=METADATA[ending])
                files[ending] = file.getvalue()
        panels = figure.axes[: len(self.copies)]
        width, height = figure.get_size_inches().tolist()
        description = _describe(figure, panels)
        images = (np.asarray(image.get_array()) for axes in panels for image in axes.images)
        has_images = any(image.dtype == np.uint8 for image in images)
        return Picture(files, (width, height), body, description, has_images)

    def _columns(self, style: Style) -> int:
        count = len(self.copies)
        if style.shape != "grid":
            return min(count, 2 if self.width <= MAX_PAIRED_WIDTH else 1)
        square = count if count <= 4 else 3 if count in (5, 6, 9) else 4
        columns = min(count, self.columns or square)
        while columns > 3 and self._inches(columns, style) > MAX_SHRINKING * style.max_inches:
            columns = 2 if count == 4 else columns - 1
        return columns

    def _inches(self, columns: int, style: Style) -> float:
        panels = max(columns * self.width, 1.5) if style.shape == "grid" else 1
        return style.panel_inches[0] * panels

    def _draw(self, columns: int, style: Style) -> tuple["Figure", tuple[float, float]]:
        """Returns the figure, and the part of its height that `Picture.body` describes."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        line, width = style.points / 72, self._inches(columns, style)
        letters = int(width / line / LETTER_WIDTH)
        figure = Figure((width, style.panel_inches[1]), dpi=style.dpi, layout="constrained")
        FigureCanvasAgg(figure)
        self._add_panels(figure, columns, letters, style)
        # Stand-in data must never pass for real data, so its footer cannot be turned off.
        has_footer = style.shows_footer or self.is_smoke
        footer = textwrap.wrap(self.footer, int(letters * 1.45)) if has_footer else []
        footer_height = (len(footer) + 0.6) * line if footer else 0.2 * line
        legend, legend_rows = add_legends(figure, letters, outside=style.shape == "column")
        legend_height = legend_rows * 1.5 * line
        height = self._height(columns, style, footer_height, legend_height)
        if style.shape == "column":
            height = max(height, len(figure.axes) // columns * _height_for_names(figure, line))
        figure.set_figheight(height)
        add_color_bar(figure, underneath=style.shape == "column")

        color = VERMILION if self.is_smoke else GRAY
        figure.text(
            0.5, 0.3 * line / height, "\n".join(footer), ha="center", size="x-small", c=color
        )
        title = None
        if style.shows_title and self.title:
            title = figure.suptitle(textwrap.fill(self.title, int(letters / 1.3)), weight="bold")
        # In a tall column, a legend at the bottom would be far from the first panels.
        above = legend_height if style.shape == "column" else 0
        bottom = (footer_height + legend_height - above) / height
        if legend:
            legend.set_bbox_to_anchor(
                (0.5, 1 - above / height if above else footer_height / height)
            )
        gap = line * (0.7 if style.shape == "column" else 0.4)
        _arrange(figure, (line / 2, gap), (0, bottom, 1, 1 - bottom - above / height))
        top = 1 - (title.get_window_extent().y0 / style.dpi - line / 5) / height if title else 0.0
        return figure, (float(top), 1 - footer_height / height)

    def _height(self, columns: int, style: Style, footer: float, legend: float) -> float:
        rows, panel = math.ceil(len(self.copies) / columns), style.panel_inches[1]
        if style.shape == "single":
            return panel
        if style.shape == "column":
            return (
                rows * panel * (min(max(self.height, 0.9), 1.2) if columns == 1 else 0.65) + legend
            )
        return rows * panel * self.height + footer + 3.5 * style.points / 72

    def _add_panels(self, figure: "Figure", columns: int, letters: int, style: Style) -> None:
        rows = math.ceil(len(self.copies) / columns)
        for place, (panel, heading, part) in enumerate(self.copies, 1):
            first = figure.axes[0] if self.same_y and figure.axes else None
            axes = figure.add_subplot(rows, columns, place, sharey=first)
            panel.draw(axes, part, self.labeler)
            if first and (place - 1) % columns and axes.get_ylabel() == first.get_ylabel():
                axes.set_ylabel("")
                axes.tick_params(labelleft=bool(first.get_ylabel()))  # Names of rows stand once.
            axes.set_title(_wrapped(heading, int(1.05 * letters / columns)))
            if style.shape == "column":
                _fit_labels(axes, letters // columns)


def _wrapped(text: str, letters: int) -> str:
    """Breaks text into lines of at most this many letters, and of nearly equal length."""

    def balanced(line: str) -> str:
        wrap = partial(textwrap.wrap, line, break_long_words=False, break_on_hyphens=False)
        count = len(wrap(max(letters, 1)))
        return "\n".join(next(lines for n in itertools.count(1) if len(lines := wrap(n)) <= count))

    return "\n".join(map(balanced, text.split("\n")))


def _fit_labels(axes: "Axes", letters: int) -> None:
    """Breaks the long labels of a narrow panel into lines."""
    names = [label.get_text() for label in axes.get_yticklabels()]
    margin = min(max(map(len, names), default=0), letters // 3)
    if any(len(name) > margin for name in names):
        axes.set_yticks(axes.get_yticks(), [_wrapped(name, margin + 4) for name in names])
        axes.tick_params(axis="y", labelsize="small")
    axes.set_title(_wrapped(axes.get_title().replace("\n", " "), letters - margin))
    axes.set_xlabel(_wrapped(axes.get_xlabel(), letters - margin + 2 * (not margin)))
    axes.set_ylabel(_wrapped(axes.get_ylabel(), int(0.7 * letters)))


def _height_for_names(figure: "Figure", line: float) -> float:
    """Returns how many inches high a panel must be so that its y-axis labels do not overlap."""
    names = [[label.get_text() for label in axes.get_yticklabels()] for axes in figure.axes]
    lines = [len(own) * (1 + max(name.count("\n") for name in own)) for own in names if own]
    return (1.3 * max(lines, default=0) + 5) * line


def _arrange(
    figure: "Figure", pads: tuple[float, float], area: tuple[float, float, float, float]
) -> None:
    """Places the panels once, since saving would repeat that for each format."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    engine = ConstrainedLayoutEngine(w_pad=pads[0], h_pad=pads[1], rect=area)
    is_rigid = any(axes.get_aspect() != "auto" for axes in figure.axes)
    for _ in range(2 if is_rigid else 1):  # A fixed aspect settles on the second pass.
        engine.execute(figure)
    figure.set_layout_engine(None)


def _describe(figure: "Figure", panels: Sequence["Axes"]) -> str:
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in panels))]
    names = dict.fromkeys(text.get_text() for legend in legends for text in legend.get_texts())
    drawn = f"It draws {'; '.join(names)}." if names else ""
    return " ".join(filter(None, [*dict.fromkeys(map(_describe_panel, panels)), drawn]))


def _describe_panel(axes: "Axes") -> str:
    title, x, y = (
        " ".join(text.split()) for text in (axes.get_title(), axes.get_xlabel(), axes.get_ylabel())
    )
    text = ": ".join(filter(None, [title, f"{y} against {x}" if x and y else x or y]))
    return text and f"{text[0].upper() if text[0].isascii() else text[0]}{text[1:]}."
