"""The `report` block of an experiment, and the figures of a sweep that has none."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import ConfigDict, Field, with_config

from regexp.analysis.claim_syntax import WrittenClaim
from regexp.analysis.claims import Claim, judge
from regexp.analysis.convergence import EpochsToReach
from regexp.analysis.derived import Derivation
from regexp.analysis.findings import Judgment
from regexp.analysis.labels import Labeler
from regexp.analysis.ranking import Ranking
from regexp.analysis.results import Results
from regexp.checking import checked
from regexp.report.figures import Figure
from regexp.report.panels.boundary import Boundary
from regexp.report.panels.curves import Curves
from regexp.report.panels.sweep import Sweep
from regexp.report.sliders import Slider
from regexp.report.tables import Table

FileName = Annotated[str, Field(pattern=r"^[\w-]{1,60}$")]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Outline:
    title: str = ""
    order: float = 1000
    """The experiment's place in the lecture."""
    chapter: str = ""
    is_headline: bool = False
    """Whether the page's first screen leads to it."""
    question: str = ""
    summary: str = ""
    formula: str | list[str] = ""
    """A formula between dollar signs is typeset. Those of a list may stand on separate lines."""
    labels: dict[str, str] = field(default_factory=dict)
    derive: list[Annotated[Derivation | EpochsToReach, Field(discriminator="kind")]] = field(
        default_factory=list
    )
    figures: dict[FileName, Figure] = field(default_factory=dict)
    tables: dict[FileName, Table] = field(default_factory=dict)
    claims: list[WrittenClaim] = field(default_factory=list)
    checks: list[WrittenClaim] = field(default_factory=list)
    sliders: list[Slider] = field(default_factory=list)
    ranking: Ranking | None = None

    @property
    def labeler(self) -> Labeler:
        return Labeler(self.labels)

    @property
    def statements(self) -> list[Claim]:
        """The claims, and then the checks."""
        return [*self.claims, *(each.as_check() for each in self.checks)]

    def findings(self, results: Results) -> list[Judgment]:
        """Judges the claims, the checks and the ranking, on results that are `completed`."""
        ranked = self.ranking.findings(results) if self.ranking else []
        return [*judge(self.statements, results, self.labeler), *ranked]

    def completed(self, results: Results) -> Results:
        """Adds the rows and columns that come from several runs together."""
        for derivation in self.derive:
            results = derivation.apply(results)
        return results


def outline_of(block: Any) -> Outline:
    outline: Outline = checked(Outline, block, "report")
    return outline


def default_figures(results: Results) -> dict[str, Figure]:
    """Returns errors against what is swept, the learning curves, and any boundaries."""
    varying = results.varying()
    held_out = "val" if results.runs["val_loss"].notna().any() else "train"
    curves = dict.fromkeys(["train_loss", f"{held_out}_loss", f"{held_out}_error"])
    figures = {
        "curves": Figure(panels=[Curves(kind="curves", y=[metric]) for metric in curves]),
        "boundaries": Figure(panels=[Boundary(kind="boundary")]),
    }
    if not varying:
        return figures
    metrics = [
        [f"{split}_{kind}" for split in ("train", "val", "test")] for kind in ("loss", "error")
    ]
    if len(varying) > 1:
        metrics = [["test_loss"], ["test_error"]]
    return {"sweep": Figure(panels=[Sweep(kind="sweep", y=y) for y in metrics])} | figures
