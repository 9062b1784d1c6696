"""Gathers what the page shows of one experiment's results."""

import json
from dataclasses import asdict
from typing import Any

from regexp.analysis.claims import CORRECTED
from regexp.analysis.findings import CHECK_VERDICTS, Judgment
from regexp.analysis.intervals import TEST_VARIANCE_HINT
from regexp.analysis.ranking import RANKING_NOTE
from regexp.analysis.results import FULL_SIZE, NOT_RUN
from regexp.report.figure_files import FOR_THE_PAGE
from regexp.report.figures import basis
from regexp.report.output import Output
from regexp.report.page.embedding import compressed, formula, smaller_svg
from regexp.report.page.sources import Source
from regexp.report.page.titles import own_title
from regexp.store.store import Store

Section = dict[str, Any]


def section_of(source: Source, store: Store, style: str, footer: bool) -> Section:
    """Writes the source's folder, and returns its part of the page."""
    output = source.write(store, style, footer, FOR_THE_PAGE)
    results, outline, manifest = output.results, output.outline, output.results.manifest
    is_whole = NOT_RUN not in set(results.runs["status"])
    # What an experiment says of its results need not hold for other runs, or for a part of them.
    is_usual = results.is_reference or manifest.budget not in FULL_SIZE
    is_as_described = is_whole and is_usual and not manifest.is_trial
    summary = outline.summary if is_as_described else ""
    if outline.ranking and not results.done.empty:
        summary = outline.ranking.conclusion(results)
    formulas = [outline.formula] if isinstance(outline.formula, str) else outline.formula
    return {
        "name": manifest.name,
        "experiment": manifest.experiment,
        "title": outline.title or manifest.experiment,
        "as_own": own_title(output),
        "chapter": outline.chapter,
        "order": outline.order,
        "is_headline": outline.is_headline,
        "question": outline.question,
        "summary": summary,
        "formulas": [formula(each) for each in formulas if each],
        "is_full_size": manifest.budget in FULL_SIZE,
        "is_whole": is_whole,
        "command": manifest.command,
        "basis": basis(results, outline.labeler),
        "folder": output.folder.relative_to(store.root).as_posix(),
        "figures": [_figure(output, name, is_as_described) for name in output.figure_names],
        "sliders": [s for each in outline.sliders for s in each.sliders(results, outline.labeler)],
        "tables": _tables(output),
        # A comparison's table already has these verdicts, in its own words.
        "findings": [] if outline.ranking else _findings(output.findings),
        "downloads": {name: compressed(path.read_bytes()) for name, path in output.tables.items()},
    }


def _figure(output: Output, name: str, is_as_described: bool) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(output.figure_file(name, FOR_THE_PAGE).read_bytes())
    figure = output.outline.figures.get(name)
    return found | {
        "name": name,
        "title": figure.title if figure and (is_as_described or output.outline.ranking) else "",
        "shows": figure.shows if figure and is_as_described else "",
        "svg": compressed(smaller_svg(output.figure_file(name, "svg").read_text("utf-8"))),
        "narrow_svg": compressed(smaller_svg(found["narrow_svg"])),
    }


def _tables(output: Output) -> list[dict[str, Any]]:
    results, outline, labeler = output.results, output.outline, output.outline.labeler
    tables = {
        name: (table.build(results, labeler), table.caption(results, labeler))
        for name, table in outline.tables.items()
    }
    if outline.ranking and not results.done.empty:
        tables["ranking"] = outline.ranking.readable(results), RANKING_NOTE
    return [
        {
            "headings": list(table),
            "rows": table.to_numpy().tolist(),
            "caption": _for_readers(caption),
        }
        for table, caption in tables.values()
        if len(table)
    ]


def _findings(findings: list[Judgment]) -> list[dict[str, Any]]:
    described: list[dict[str, Any]] = []
    for each in findings:
        measured = each.measured or each.evidence
        conditions = each.evidence.removesuffix(each.control).removeprefix(measured)
        # A correction stands under the statement that it corrects, even if it is only a check.
        is_correction = bool(described) and each.claim.startswith(CORRECTED)
        is_aside = described[-1]["is_aside"] if is_correction else each.verdict in CHECK_VERDICTS
        texts = {"conditions": _for_readers(conditions), "control": _for_readers(each.control)}
        places = {"is_correction": is_correction, "is_aside": is_aside}
        described.append(asdict(each) | texts | places | {"measured": measured})
    return described


def _for_readers(text: str) -> str:
    """Leaves out the advice that is meant for someone at the command line."""
    return text.replace(f" {TEST_VARIANCE_HINT}", "").strip()
