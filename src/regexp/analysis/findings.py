"""The verdicts, and what the report keeps of a judged claim or check."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

REPRODUCED, CONTRADICTED, INCONCLUSIVE = "reproduced", "contradicted", "inconclusive"
PASSED, FAILED, UNCHECKED = "passed", "failed", "not checked"
NO_VERDICT = ""
CLAIM_VERDICTS = (REPRODUCED, INCONCLUSIVE, CONTRADICTED)
CHECK_VERDICTS = (PASSED, FAILED, UNCHECKED)


@dataclass(frozen=True)
class Finding:
    """A row of claims.csv."""

    claim: str
    verdict: str
    evidence: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    seeds: int = 0
    published: str = ""


@dataclass(frozen=True)
class Outcome(Finding):
    """The finding on one comparison."""

    metric: str = ""
    """What was measured, in words."""
    measured: str = ""
    """The evidence without the least effect and the caveats."""
    is_judged: bool = False
    """Whether the runs had all that a verdict needs."""


@dataclass(frozen=True)
class Judgment(Outcome):
    """A finding with the details that the page and the terminal show."""

    source: str = ""
    control: str = ""
    """What the control is and how it came out."""
    control_verdict: str = NO_VERDICT
    is_far_from_published: bool = False
    parts: tuple[Outcome, ...] = ()
    """The comparisons, if there are several."""


def tally(verdicts: Iterable[str]) -> str:
    """Counts the verdicts in a sentence for the claims, and another for the checks."""
    counts, sentences = Counter(verdicts), []
    for heading, names in (("Claims", CLAIM_VERDICTS), ("Checks", CHECK_VERDICTS)):
        if listed := [f"{counts[name]} {name}" for name in names if counts[name]]:
            sentences.append(f"{heading}: {', '.join(listed)}.")
    return " ".join(sentences) or "Claims: none."
