"""A figure as an experiment describes it, and the sentences that say what it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import pandas as pd
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.labels import Labeler, counted
from regexp.analysis.results import NOT_RUN, Results
from regexp.report.layout import Layout
from regexp.report.panels.base import Copy
from regexp.report.panels.kinds import AnyPanel

SMOKE_NOTE = (
    "SMOKE RUN, with stand-ins for published data: it shows that the code works, and no result."
)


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
    shows: str = ""
    """What to see in the figure. The page prints it, unless overrides have changed the runs."""
    single_panels: bool = False
    """Whether each panel is also saved alone, in the shape of a slide."""

    def layout(self, results: Results, labeler: Labeler, title: str) -> Layout | None:
        """Returns what to draw, or None if the runs have nothing to show yet."""
        copies = [copy for panel in self.panels for copy in panel.copies(results, labeler)]
        if not copies:
            return None
        return Layout(
            copies=copies,
            labeler=labeler,
            title=self.title or title,
            footer=self._footer(copies, results, labeler),
            is_smoke=results.is_smoke,
            columns=self.columns,
            width=self.width,
            height=self.height,
            same_y=self.same_y,
        )

    def layouts_of_panels(self, whole: Layout, results: Results) -> list[Layout]:
        """Returns a layout for each panel that is to be saved alone."""
        return [
            replace(whole, copies=[copy], footer=self._footer([copy], results, whole.labeler))
            for copy in (whole.copies if self.single_panels else ())
        ]

    def _footer(self, copies: Sequence[Copy], results: Results, labeler: Labeler) -> str:
        notes = dict.fromkeys(panel.note(part) for panel, _, part in copies)
        source = basis(_sources(copies, results), labeler)
        return " ".join(filter(None, [source, *notes, self.note]))


def _sources(copies: Sequence[Copy], results: Results) -> Results:
    """Returns the runs that any of the panels comes from."""
    sources = [panel.source(results) for panel, _, _ in copies]
    runs = pd.concat([source.runs for source in sources])
    return replace(sources[0], runs=runs[~runs.index.duplicated()].sort_index())


def basis(results: Results, labeler: Labeler) -> str:
    """Says where the numbers come from."""
    runs = results.runs[results.runs["id"] != ""]  # Derived rows have no id, and are no runs.
    statuses = runs["status"]
    if results.is_smoke:
        return SMOKE_NOTE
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
