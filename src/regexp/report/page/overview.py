"""The lecture's scorecard in a few lines, for the terminal."""

from collections import Counter
from collections.abc import Sequence

from regexp.analysis.findings import (
    CLAIM_VERDICTS,
    CONTRADICTED,
    FAILED,
    REPRODUCED,
    UNCHECKED,
    tally,
)
from regexp.analysis.labels import counted
from regexp.report.page.sections import Section


def overview(lecture: Sequence[Section]) -> list[str]:
    """Counts the verdicts and controls, and names what failed or is far from a published number."""
    named = [(section["name"], finding) for section in lecture for finding in section["findings"]]
    lines = [tally(finding["verdict"] for _, finding in named)]
    claims = [finding for _, finding in named if finding["verdict"] in CLAIM_VERDICTS]
    outcomes = {
        "": "with none",
        REPRODUCED: "where it came out",
        UNCHECKED: "where it is not judged",
    }
    controls = Counter(
        outcomes.get(finding["control_verdict"], "where it did not come out") for finding in claims
    )
    if controls:
        counts = (f"{counted(count, 'claim')} {outcome}" for outcome, count in controls.items())
        lines.append(f"Controls: {', '.join(counts)}.")
    refuted, far = [], []
    for name, finding in named:
        place = "; ".join(filter(None, [name, finding["source"]]))
        if finding["verdict"] in (CONTRADICTED, FAILED):
            refuted.append(f"{finding['verdict'].capitalize()}: {finding['claim']} ({place})")
        if finding["is_far_from_published"]:
            far.append(f"Far from the published number: {finding['claim']} ({place})")
    return [*lines, *refuted, *far]
