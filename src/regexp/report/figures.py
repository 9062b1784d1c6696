"""Lay out a figure's panels, and say under them what they rest on."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.labels import Labeler, counted
from regexp.analysis.results import NOT_RUN, Results
from regexp.report.legends import add_color_bar, add_legends
from regexp.report.panels.base import Copy
from regexp.report.panels.kinds import AnyPanel
from regexp.report.style import GREY, VERMILION, Style

if TYPE_CHECKING:
    import matplotlib.figure

MAX_SHRINKING = 1.3  # A figure that would have to shrink more than this gets fewer columns.
# Dates and version numbers are left out, so that the same results give the same bytes.
METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Figure:
    panels: list[AnyPanel]
    title: str = ""
    columns: Annotated[int, Field(ge=1)] | None = None
    width: Annotated[float, Field(gt=0)] = 1.0
    """The width of a panel, relative to the usual one."""
    height: Annotated[float, Field(gt=0)] = 1.0
    same_y: bool = False
    note: str = ""
    """A sentence to add to those under the figure."""

    def render(
        self, results: Results, labeler: Labeler, style: Style, title: str, formats: Sequence[str]
    ) -> dict[str, bytes]:
        """Return the file's content by format, or nothing if the runs have nothing to show yet."""
        drawn = [copy for panel in self.panels for copy in panel.copies(results, labeler)]
        if not drawn:
            return {}
        import matplotlib.style

        files, columns = {}, self._columns(len(drawn), style)
        style = style.fitted(self._inches(columns, style))
        with matplotlib.style.context(["default", style.settings()]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Attempting to set identical")
            figure = self._draw(drawn, columns, results, labeler, style, self.title or title)
            for ending in formats:
                figure.savefig(file := io.BytesIO(), format=ending, metadata=METADATA[ending])
                files[ending] = file.getvalue()
        return files

    def _columns(self, count: int, style: Style) -> int:
        square = count if count <= 4 else 3 if count in (5, 6, 9) else 4
        columns = min(count, self.columns or square)
        while columns > 3 and self._inches(columns, style) > MAX_SHRINKING * style.max_inches:
            columns = 2 if count == 4 else columns - 1
        return columns

    def _inches(self, columns: int, style: Style) -> float:
        return style.panel_inches[0] * max(columns * self.width, 1.5)

    def _draw(
        self,
        drawn: list[Copy],
        columns: int,
        results: Results,
        labeler: Labeler,
        style: Style,
        title: str,
    ) -> "matplotlib.figure.Figure":
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure as Canvas
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        rows, line = math.ceil(len(drawn) / columns), style.points / 72
        width = self._inches(columns, style)
        letters = int(width / line / 0.6)
        captions = dict.fromkeys(panel.note(part) for panel, _, part in drawn)
        source = basis(_sources(drawn, results), labeler)
        note = textwrap.wrap(
            " ".join(filter(None, [source, *captions, self.note])), int(letters * 1.45)
        )
        note_height = (len(note) + 0.6) * line
        height = rows * style.panel_inches[1] * self.height + note_height + 3.5 * line
        figure = Canvas((width, height), dpi=style.dpi, layout="constrained")
        FigureCanvasAgg(figure)
        for place, (panel, heading, part) in enumerate(drawn, 1):
            first = figure.axes[0] if self.same_y and figure.axes else None
            axes = figure.add_subplot(rows, columns, place, sharey=first)
            panel.draw(axes, part, labeler)
            if first and (place - 1) % columns and axes.get_ylabel() == first.get_ylabel():
                axes.set_ylabel("")
            lines = (
                textwrap.fill(each, int(1.05 * letters / columns)) for each in heading.split("\n")
            )
            axes.set_title("\n".join(lines))
        legend_height = add_legends(figure, letters, note_height / height) * 1.5 * line
        add_color_bar(figure)
        colour = VERMILION if results.is_smoke else GREY
        figure.text(
            0.5, 0.3 * line / height, "\n".join(note), ha="center", size="x-small", c=colour
        )
        if style.shows_title and title:
            figure.suptitle(textwrap.fill(title, int(letters / 1.3)), fontweight="bold")
        bottom = (note_height + legend_height) / height
        area = (0, bottom, 1, 1 - bottom)
        layout = ConstrainedLayoutEngine(w_pad=line / 2, h_pad=line / 2.5, rect=area)
        # The layout is done once here, since saving would repeat it for each format.
        is_rigid = any(axes.get_aspect() != "auto" for axes in figure.axes)
        for _ in range(2 if is_rigid else 1):  # A fixed aspect settles on the second pass.
            layout.execute(figure)
        figure.set_layout_engine(None)
        return figure


def _sources(drawn: list[Copy], results: Results) -> Results:
    """Return the runs that any of the panels comes from."""
    sources = [panel.source(results) for panel, _, _ in drawn]
    runs = pd.concat([source.runs for source in sources])
    return replace(sources[0], runs=runs[~runs.index.duplicated()].sort_index())


def basis(results: Results, labeler: Labeler) -> str:
    """Say where the numbers come from."""
    runs = results.runs[results.runs["id"] != ""]  # Derived rows have no id, and are no runs.
    statuses = runs["status"]
    if results.is_smoke:
        return "SMOKE RUN, with stand-ins for published data: it shows that the code works, and no result."
    origin = "Reference results" if results.is_reference else "Your runs"
    data = " and ".join(labeler.name(name) for name in runs["dataset"].unique())
    seeds = counted(results.done["seed"].nunique(), "seed")
    sizes = {results.records[run].examples for run in results.done["id"] if run}
    data += f", {counted(sizes.pop(), 'example')}" if len(sizes) == 1 else ""
    parts = [f"{origin}: {data}, {results.manifest.budget} budget, {seeds}."]
    for status, phrase in ((NOT_RUN, "not yet run"), ("diverged",) * 2, ("failed",) * 2):
        if count := int((statuses == status).sum()):
            parts.append(f"{count} of {len(runs)} runs {phrase}, and left out.")
    return " ".join(parts)
