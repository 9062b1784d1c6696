"""A published number, and how far ours is from it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, with_config

from regexp.analysis.intervals import interval
from regexp.analysis.labels import Labeler, is_fraction, quantity
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate
from regexp.errors import UsageError

MAX_CLOSE_SHARE = 0.2
"""By default, our number is close if it is within this share of the published one."""
CLOSE, FAR, UNCLEAR = "close", "far apart", "apart, but within our interval"
READINGS = {
    "first_hand": "",
    "second_hand": "read second-hand",
    "recalled": "recalled, not checked",
}

Reading = Literal["first_hand", "second_hand", "recalled"]


def closeness(metric: str, ours: Estimate, theirs: float, tolerance: float | None = None) -> str:
    """Says whether our mean is close to a published number, or far from it."""
    if tolerance is None:  # An accuracy is measured by its error, since 89% is far from 94%.
        tolerance = MAX_CLOSE_SHARE * abs(1 - theirs if metric.endswith("_accuracy") else theirs)
    distance = abs(ours.mean - theirs)
    return CLOSE if distance <= tolerance else UNCLEAR if distance <= ours.half_width else FAR


def cited(source: str, reading: Reading) -> str:
    return "; ".join(filter(None, [source, READINGS[reading]]))


def recipe_sentence(recipe: str) -> str:
    return f"How the recipes differ: {recipe.rstrip('.')}." if recipe else ""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Published:
    value: float
    """The published number for the runs of `of`, in the metric's own unit."""
    than: float | None = None
    """The published number for the runs of `than`."""
    source: str
    reading: Reading = "first_hand"
    recipe: str = ""
    """How their recipe differs from ours."""
    metric: str | None = None
    """The metric that was published, if it is not the claim's."""
    of: dict[str, Any] | None = None
    """The runs to compare with `value`, if they are not the claim's."""
    tolerance: Annotated[float, Field(ge=0)] | None = None

    def check_unit(self, metric: str) -> None:
        if is_fraction(self.metric or metric) and max(self.value, self.than or 0) > 1:
            raise UsageError(
                f"The published {self.metric or metric} is a fraction: write 4.2% as 0.042."
            )

    def compare(self, sides: list[tuple[Results, str]], labeler: Labeler) -> tuple[str, bool]:
        """Returns sentences on the two results, and whether they are far apart.

        `sides` holds our runs and their metric, first for `value` and then for `than`.
        """
        values = [self.value] if self.than is None else [self.value, self.than]
        metric = self.metric or sides[0][1]
        theirs = " against ".join(quantity(metric, value) for value in values)
        text, found = f"{labeler.key(metric)} {theirs} ({cited(self.source, self.reading)}).", []
        # Runs that differ in more than their seed have no one mean.
        if all(not side.varying() for side, _ in sides[: len(values)]):
            found = [interval(side, self.metric or name) for side, name in sides[: len(values)]]
        states = []
        if len(found) == len(values) and all(each.count for each in found):
            pairs = zip(found, values, strict=True)
            states = [closeness(metric, ours, value, self.tolerance) for ours, value in pairs]
            state = next(each for each in (FAR, UNCLEAR, CLOSE) if each in states)
            text += f" Ours: {' against '.join(quantity(metric, e.mean) for e in found)}, {state}."
        else:
            text += " We have no single number to compare with it."
        return f"Published {text} {recipe_sentence(self.recipe)}".strip(), FAR in states
