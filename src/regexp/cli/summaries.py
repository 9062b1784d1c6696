"""What `train` says when it is done."""

from regexp.analysis.findings import CHECK_VERDICTS, Judgment, tally
from regexp.analysis.intervals import caveat
from regexp.analysis.labels import counted
from regexp.cli.display import print_rows
from regexp.report.output import Output
from regexp.report.panels.base import evenly
from regexp.report.tables import MAX_SUMMARY_ROWS, SUMMARY_METRICS, summary


def print_repeated(output: Output) -> None:
    manifest, runs = output.results.manifest, len(output.results.records)
    print(f"{manifest.name}: {counted(runs, 'run')}, {runs:,} already done, 0 to train.")
    print_outcome(output)


def print_outcome(output: Output) -> None:
    groups = output.results.groups()
    table = summary(output.results, evenly(groups, MAX_SUMMARY_ROWS), output.outline.labeler)
    print()
    print_rows(list(table.columns), table.to_numpy().tolist(), len(groups))
    if output.results.done["seed"].nunique() > 1:
        omitted = caveat(output.results, SUMMARY_METRICS)
        print(f"Means over seeds ± 95% intervals. {omitted}".strip())
    if diverged := int((output.results.runs["status"] == "diverged").sum()):
        print(f"{counted(diverged, 'run')} diverged, and are in no mean. Try a lower optimizer.lr.")
    if output.findings and not output.results.is_smoke:
        _print_findings(output.findings)
    print()
    print_files(output)


def _print_findings(findings: list[Judgment]) -> None:
    """Prints the claims and the checks in a table each, and then their counts."""
    tables: dict[str, list[list[str]]] = {"claim": [], "check": []}
    for each in findings:
        evidence = [each.evidence.removesuffix(each.control), each.control, each.published]
        cells = ([each.verdict], [each.claim, each.source and f"({each.source})"], evidence)
        row = ["\n".join(line.strip() for line in lines if line) for lines in cells]
        tables["check" if each.verdict in CHECK_VERDICTS else "claim"].append(row)
    for heading, rows in tables.items():
        if rows:
            print()
            print_rows(
                ["verdict", heading, "evidence"], evenly(rows, 2 * MAX_SUMMARY_ROWS), len(rows)
            )
    print(tally(each.verdict for each in findings))


def print_files(output: Output) -> None:
    print(f"Results: {output.folder / 'results.csv'}")
    for path in (path for path in output.paths.values() if path.suffix == ".md"):
        print(f"Table: {path}")
    for path in output.figures:
        print(f"Figure: {path}")
