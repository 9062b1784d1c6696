"""What a figure asks of a panel."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field, with_config

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results, as_cell
from regexp.analysis.selection import describe_shown, to_show
from regexp.report.style import colors_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_COPIES = 12


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Panel(ABC):
    where: dict[str, Any] = field(default_factory=dict)
    each: list[str] = field(default_factory=list)
    """Keys for each of whose values the panel is drawn again."""
    title: str = ""
    max_copies: Annotated[int, Field(ge=1, le=MAX_COPIES)] | None = None
    """Draw only this many of the copies, spread evenly over their values."""

    shows_one_run: ClassVar[bool] = False
    """If so, the panel is drawn again for every swept value. Others draw a line for each."""
    caption: ClassVar[str] = ""

    def copies(self, results: Results, labeler: Labeler) -> list["Copy"]:
        chosen = results.where(self.where)
        keys = [key for key in self.each if key in chosen.runs]
        keys += [key for key in chosen.varying(but=tuple(keys)) if self.needs_a_copy_for(key)]
        parts = [(values, part) for values, part in chosen.split(keys) if not part.done.empty]
        copies: list[Copy] = [
            (self, self.heading(values, part, labeler), part)
            for values, part in evenly(parts, self.max_copies or MAX_COPIES)
            if self.fits(part)
        ]
        if copies and len(parts) > MAX_COPIES and not self.max_copies:
            _, heading, part = copies[0]
            copies[0] = (self, f"{heading} ({MAX_COPIES} of {len(parts)} panels)", part)
        return copies

    def note(self, results: Results) -> str:
        """Return the sentence under the figure that explains this panel's marks."""
        return self.caption

    def source(self, results: Results) -> Results:
        """Return the runs that the panel's numbers come from."""
        shown = results.where(self.where)
        # A derived row has no id, and may come from any of the runs.
        return shown if len(shown.runs) and (shown.runs["id"] != "").all() else results

    def needs_a_copy_for(self, key: str) -> bool:
        """Whether runs that differ in `key` cannot share the panel."""
        return self.shows_one_run

    def heading(self, values: dict[str, Any], results: Results, labeler: Labeler) -> str:
        return ": ".join(filter(None, [self.title, labeler.settings(values)]))

    @abstractmethod
    def fits(self, results: Results) -> bool:
        """Whether these runs have what the panel shows."""

    @abstractmethod
    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None: ...


@dataclass(frozen=True, kw_only=True)
class OneRunPanel(Panel):
    """A picture of one run: the typical one if the report derives it, or else the first seed's."""

    shows_one_run = True

    def copies(self, results: Results, labeler: Labeler) -> list["Copy"]:
        return super().copies(to_show(results), labeler)

    def note(self, results: Results) -> str:
        return f"Pictures: {describe_shown(results)}."

    def heading(self, values: dict[str, Any], results: Results, labeler: Labeler) -> str:
        """Name the value of a tuned run too, which its own row does not hold."""
        run = results.first().id
        settings = next(entry.settings for entry in results.manifest.entries if entry.id == run)
        named = {key: as_cell(settings[key]) for key in self.each if key in settings}
        return super().heading(named | values, results, labeler)


Copy = tuple[Panel, str, Results]
"""A panel as it is drawn once: with its title and its runs."""


def arm_colors(results: Results) -> dict[str, str]:
    """Give each arm one color for all of an experiment's panels, whichever arms they show."""
    return colors_for([*(entry.arm for entry in results.manifest.entries), *results.runs["arm"]])


def evenly(items: list[Any], most: int) -> list[Any]:
    picks = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[pick] for pick in picks]


def first_has(results: Results, *names: str) -> bool:
    # A derived row, such as an ensemble's, has no id and no arrays.
    has_runs = not results.done.empty and "" not in set(results.done["id"])
    return has_runs and all(name in results.first_arrays() for name in names)
