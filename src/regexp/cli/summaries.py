"""What `train` says before it starts and when it is done."""

from regexp.analysis.findings import CHECK_VERDICTS, Judgment, tally
from regexp.analysis.intervals import caveat
from regexp.analysis.labels import Labeler, counted
from regexp.analysis.results import Results
from regexp.cli.announcements import print_device
from regexp.cli.display import print_table
from regexp.planning.duration import long_wait
from regexp.planning.plan import Plan
from regexp.report.output import Output
from regexp.report.panels.base import evenly
from regexp.report.tables import MAX_SUMMARY_ROWS, SUMMARY_METRICS, summary


def print_plan(plan: Plan) -> None:
    manifest, total = plan.manifest, len(plan.runs) or len(plan.manifest.entries)
    done = sum(plan.store.is_finished(run.id) for run in plan.runs)
    stacks = f" in {counted(len(plan.stacks), 'stack')}" if plan.stacks else ""
    print(
        f"{manifest.name}: {counted(total, 'run')}, {done:,} already done, "
        f"{total - done:,} to train{stacks}.",
        flush=True,
    )
    print_device(plan, long_wait(plan))
    for note in plan.notes:
        print(f"Note: {note}")
    for group, names in plan.replaced.items():
        print(f"Note: {group}= replaces {' and '.join(names)}. To add to them, write +{group}=.")
    if manifest.budget == "smoke":
        print(
            "This is a smoke run, with generated stand-ins for published data. It gives no verdict."
        )
    for name in plan.missing:
        print(f"{name} would be downloaded first.")
    if plan.request.dry_run:
        groups = Results.load(plan.store, manifest).groups()
        rows = [
            [Labeler({}).settings(values) or "all", *_columns(part)]
            for values, part in evenly(groups, MAX_SUMMARY_ROWS)
        ]
        _print_rows(["runs", "data", "model", "optimizer", "seeds", "done"], rows, len(groups))
        print("Nothing was trained: dry_run=true.")


def _columns(part: Results) -> list[str]:
    options = [part.runs[group].iloc[0] for group in ("dataset", "model", "optimizer")]
    ended = part.runs["status"].isin(["done", "diverged"]).sum()
    return [*options, str(len(part.runs)), str(ended)]


def print_outcome(output: Output) -> None:
    groups = output.results.groups()
    table = summary(output.results, evenly(groups, MAX_SUMMARY_ROWS), output.outline.labeler)
    print()
    _print_rows(list(table.columns), table.to_numpy().tolist(), len(groups))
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
            _print_rows(
                ["verdict", heading, "evidence"], evenly(rows, 2 * MAX_SUMMARY_ROWS), len(rows)
            )
    print(tally(each.verdict for each in findings))


def print_files(output: Output) -> None:
    print(f"Results: {output.folder / 'results.csv'}")
    for path in (path for path in output.paths.values() if path.suffix == ".md"):
        print(f"Table: {path}")
    for path in output.figures:
        print(f"Figure: {path}")


def _print_rows(headings: list[str], rows: list[list[str]], total: int) -> None:
    print_table(headings, rows)
    if len(rows) < total:
        print(f"These are {len(rows)} of {total:,} rows.")
