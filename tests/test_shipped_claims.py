"""The rules of evidence hold for every shipped experiment."""

from functools import cache

import pytest
from support import COMPOSER, ROOT, options, specs, sweeps

import regexp
from regexp.analysis.findings import CONTRADICTED, INCONCLUSIVE, REPRODUCED, UNCHECKED
from regexp.analysis.intervals import DERIVED_FROM, omissions
from regexp.config.request import read_requests
from regexp.report.outline import outline_of
from regexp.report.reference import load_reference
from regexp.store.reference import shipped_folder


@cache
def outline_in(experiment):
    return outline_of(read_requests(COMPOSER, [f"+exp={experiment}"])[0].config["report"])


def claims_in(experiment):
    forms = [form for each in outline_in(experiment).statements for form in each.forms()]
    return [form for form in forms if not form.is_check]


def reference_of(experiment):
    """Returns the shipped results and their findings."""
    results = load_reference(shipped_folder() / f"{experiment}-quick")
    outline = outline_of(results.manifest.report)
    return results, outline.findings(outline.completed(results))


@pytest.mark.parametrize("experiment", options("exp"))
def test_every_claim_has_a_source_a_least_effect_and_a_control(experiment):
    for claim in claims_in(experiment):
        assert claim.source, claim.claim
        assert claim.control, claim.claim
        assert claim.control.comparisons != claim.comparisons, claim.claim
        assert not any(isinstance(each, str) for each in claim.published), claim.claim
        for each in claim.comparisons:
            # A number to compare with may hold the least effect in itself.
            is_in_value = each.than_value is not None and each.least_effect is not None
            assert each.margin > each.ratio or is_in_value, claim.claim


@pytest.mark.parametrize("experiment", sweeps())
def test_each_seed_draws_its_own_data_and_a_shared_test_set_keeps_its_blocks(experiment):
    claims = claims_in(experiment)
    metrics = {name for claim in claims for each in claim.comparisons for name in each.metrics}
    for spec in specs(f"+exp={experiment} seed=7"):
        assert spec["dataset"]["seed"] == 7
        if "stand_in" in spec["dataset"] and metrics & {"test_loss", "test_error", *DERIVED_FROM}:
            assert "examples" in spec["probe"]


@pytest.mark.parametrize("experiment", options("exp"))
def test_the_reference_has_todays_report_with_whole_intervals_and_no_control_comes_out(experiment):
    results, findings = reference_of(experiment)
    assert outline_of(results.manifest.report) == outline_in(experiment)
    for finding in findings:
        assert finding.control_verdict not in (REPRODUCED, UNCHECKED), finding.evidence
        for part in (finding, *finding.parts):
            assert omissions(shares_data=True, lacks_blocks=False) not in part.evidence
            assert omissions(shares_data=False, lacks_blocks=True) not in part.evidence


@pytest.mark.slow
@pytest.mark.parametrize("experiment", options("exp"))
def test_an_experiment_that_takes_seconds_gives_the_references_verdicts_again(experiment):
    results, findings = reference_of(experiment)
    if any("stand_in" in each.spec["dataset"] for each in results.records.values()):
        pytest.skip("it needs a download, and takes minutes")
    again = regexp.train(f"+exp={experiment}", "report.figures={}").claims
    assert again["claim"].tolist() == [finding.claim for finding in findings]
    for new, old in zip(again.itertuples(), findings, strict=True):
        # Another processor rounds differently, which can move an interval's end across the line.
        ends = pytest.approx([old.low, old.high], abs=(old.high - old.low) / 4)
        assert new.verdict == old.verdict or [new.low, new.high] == ends, new.claim


@pytest.mark.parametrize("experiment", options("exp"))
def test_the_manual_counts_the_verdicts_as_they_are(experiment):
    verdicts = [finding.verdict for finding in reference_of(experiment)[1]]
    counts = [verdicts.count(each) for each in (REPRODUCED, CONTRADICTED, INCONCLUSIVE)]
    text = (ROOT / "docs" / "experiments.md").read_text("utf-8")
    row = next(line for line in text.splitlines() if line.startswith(f"| `{experiment}` |"))
    assert f"| {' / '.join(map(str, counts))} |" in row
