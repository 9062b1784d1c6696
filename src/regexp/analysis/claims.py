"""What the lecture says should happen, and whether it did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from regexp.analysis.comparisons import Comparison
from regexp.analysis.findings import (
    CONTRADICTED,
    FAILED,
    INCONCLUSIVE,
    NO_VERDICT,
    PASSED,
    REPRODUCED,
    UNCHECKED,
    Judgment,
    Outcome,
)
from regexp.analysis.labels import Labeler
from regexp.analysis.published import Published
from regexp.analysis.results import Results
from regexp.analysis.statistics import LEVEL

AS_WRITTEN, CORRECTED = "As written: ", "Corrected: "


@dataclass(frozen=True, kw_only=True)
class Control:
    """A setting in which the claim must not come out."""

    description: str
    comparisons: list[Comparison]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A statement, which holds if all of its comparisons do."""

    claim: str
    comparisons: list[Comparison]
    source: str = ""
    control: Control | None = None
    published: list[Published | str]
    """Text is shown as it is, and compared with nothing."""
    budgets: list[str] | None = None
    """If given, these are the only budgets that have the runs for this claim."""
    corrected: "Claim | None" = None
    is_check: bool = False
    """Whether it is an identity or a precondition, which is counted apart from the findings."""

    def forms(self) -> list["Claim"]:
        """Returns the statement alone, or as it is written and then as it is corrected."""
        if self.corrected is None:
            return [self]
        return [
            replace(self, claim=AS_WRITTEN + self.claim),
            replace(self.corrected, claim=CORRECTED + self.corrected.claim),
        ]

    def as_check(self) -> "Claim":
        return replace(self, is_check=True, corrected=self.corrected and self.corrected.as_check())

    def judgments(self, results: Results, labeler: Labeler) -> Iterator[Judgment]:
        whole, parts = _together(self.comparisons, results, labeler)
        published, is_far = self._published(results, labeler)
        control_verdict, control = self._control(results, labeler)
        # With no source there is no one statement to judge, so each swept value gets its own row.
        is_one = self.source or self.control or len(self.comparisons) > 1
        for finding in [whole] if is_one else parts:
            verdict = finding.verdict
            if verdict == REPRODUCED and control_verdict in (REPRODUCED, UNCHECKED):
                verdict, control = INCONCLUSIVE, f"{control} So the claim is not reproduced."
            if self.is_check:
                failure = FAILED if finding.is_judged else UNCHECKED
                verdict = PASSED if verdict == REPRODUCED else failure
            yield Judgment(
                f"{self.claim} ({finding.claim})" if finding.claim else self.claim,
                verdict,
                f"{finding.evidence} {control}".strip(),
                *(finding.value, finding.low, finding.high, finding.seeds),
                published=published,
                metric=finding.metric,
                measured=finding.measured,
                is_judged=finding.is_judged,
                source=self.source,
                control=control,
                control_verdict=control_verdict,
                is_far_from_published=is_far,
                parts=tuple(parts) if is_one and len(parts) > 1 else (),
            )

    def _control(self, results: Results, labeler: Labeler) -> tuple[str, str]:
        if self.control is None:
            return NO_VERDICT, ""
        whole, parts = _together(self.control.comparisons, results, labeler)
        verdict, outcome, reason = whole.verdict, "does not come out", whole.measured
        if any(not part.is_judged for part in parts):
            verdict, outcome = UNCHECKED, "cannot be judged"
            reason = next(part.evidence for part in parts if not part.is_judged)
        elif verdict == REPRODUCED:
            outcome = "comes out, which it must not"
        return verdict, f"The control ({self.control.description}) {outcome}. {reason}"

    def _published(self, results: Results, labeler: Labeler) -> tuple[str, bool]:
        first, compared = self.comparisons[0], []
        for each in self.published:
            if isinstance(each, str):
                compared.append((f"{each} (not compared with ours)", False))
                continue
            chosen = replace(first, of=each.of) if each.of else first
            sides = zip(map(results.tuned, chosen.selectors), chosen.metrics, strict=True)
            compared.append(each.compare(list(sides), labeler))
        return " ".join(text for text, _ in compared), any(is_far for _, is_far in compared)


def _together(
    comparisons: list[Comparison], results: Results, labeler: Labeler
) -> tuple[Outcome, list[Outcome]]:
    """Returns one verdict on all the cases of the comparisons, and the verdict on each."""
    cases = [(each, case) for each in comparisons for case in each.cases(results)]
    parts = [each.judge(case, labeler) for each, case in cases]
    if len(parts) == 1:
        return replace(parts[0], claim=""), parts
    parts = [replace(part, claim=part.claim or f"number {n}") for n, part in enumerate(parts, 1)]
    # Among many comparisons one may fail by chance, so a contradiction needs Bonferroni's level.
    level = 1 - (1 - LEVEL) / len(parts)
    against = [
        part
        for part, (each, case) in zip(parts, cases, strict=True)
        if part.verdict == CONTRADICTED and each.judge(case, labeler, level).verdict == CONTRADICTED
    ]
    doubtful = [part for part in parts if part.verdict != REPRODUCED]
    verdict = CONTRADICTED if against else INCONCLUSIVE if doubtful else REPRODUCED
    shown = (against or doubtful or parts)[0]
    count = f"{len(parts) - len(doubtful)} of {len(parts)} comparisons hold."
    lead = "One that does not" if doubtful else "The first"
    evidence, measured = (
        f"{count} {lead} ({shown.claim}): {text}" for text in (shown.evidence, shown.measured)
    )
    return replace(shown, claim="", verdict=verdict, evidence=evidence, measured=measured), parts


def judge(claims: list[Claim], results: Results, labeler: Labeler) -> list[Judgment]:
    """Returns the verdicts on the statements that belong to the results' budget."""
    forms = [form for claim in claims for form in claim.forms()]
    forms = [f for f in forms if f.budgets is None or results.manifest.budget in f.budgets]
    if results.is_smoke:
        reason = "No verdict: a smoke run only shows that the code works."
        return [Judgment(form.claim, NO_VERDICT, reason, source=form.source) for form in forms]
    return [judgment for form in forms for judgment in form.judgments(results, labeler)]
