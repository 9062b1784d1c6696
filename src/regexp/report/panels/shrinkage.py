"""What a penalty does as its strength λ grows."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd

from regexp.analysis.labels import Labeler
from regexp.analysis.results import Results
from regexp.report.panels.base import Copy, Panel, first_has
from regexp.report.panels.lines import scale_x
from regexp.report.panels.sweep import Sweep
from regexp.report.style import BLUE, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _strengths(results: Results) -> "pd.Series[float]":
    """Returns each run's λ, whichever penalty it has."""
    return results.runs.filter(regex=r"\.lam$").max(axis=1)


def _penalties(results: Results) -> "pd.Series[str]":
    """Returns each run's penalty, or its arm if the penalties do not tell the arms apart."""
    arms = results.runs["arm"]
    strengths = results.runs.filter(regex=r"^regularizer\..*\.lam$")
    if not strengths.notna().sum(axis=1).eq(1).all():
        return arms
    penalties = strengths.idxmax(axis=1).astype(str).str.split(".").str[1]
    return penalties if arms.groupby(penalties).nunique().eq(1).all() else arms


@dataclass(frozen=True, kw_only=True)
class WeightPath(Panel):
    """Each weight of a ridge regression against λ, as trained and by the closed form."""

    kind: Literal["weight_path"]

    caption = "Weights: the first seed."

    def needs_a_copy_for(self, key: str) -> bool:
        return not key.endswith(".lam")

    def fits(self, results: Results) -> bool:
        return first_has(results, "trained", "closed_form") and _strengths(results).nunique() > 1

    def draw(self, axes: "Axes", results: Results, labeler: Labeler) -> None:
        shown = results.where({"status": "done", "seed": "min"})
        strengths = _strengths(shown).sort_values()
        arrays = [shown.arrays(run) for run in shown.runs["id"][strengths.index]]
        for name, marks, color in (("closed_form", "-", BLUE), ("trained", ".", INK)):
            lines = axes.plot(strengths, [each[name] for each in arrays], marks, color=color)
            lines[0].set_label(labeler.key(name))
        scale_x(axes, strengths.to_numpy())
        axes.set(xlabel="λ", ylabel="weight")


@dataclass(frozen=True, kw_only=True)
class Strengths(Sweep):
    """A sweep over λ with a line for each penalty, in that penalty's color."""

    kind: Literal["strengths"]  # type: ignore[assignment]
    x: str = "lam"

    def copies(self, results: Results, labeler: Labeler) -> list[Copy]:
        chosen = results.where(self.where)
        if chosen.done.empty:
            return []
        axes = [key for key in results.manifest.axes if not key.endswith(".lam")]
        merged = replace(
            results,
            runs=chosen.runs.assign(lam=_strengths(chosen), arm=_penalties(chosen)),
            manifest=replace(results.manifest, axes=[*axes, "lam"]),
        )
        return Sweep.copies(replace(self, where={}), merged, labeler)
