"""Write an experiment's folder: its tables, verdicts and figures."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import pandas as pd

from regexp.analysis.evaluation import evaluation_of
from regexp.analysis.findings import Finding, Judgment
from regexp.analysis.ranking import RANKING_NOTE
from regexp.analysis.results import Results
from regexp.errors import RegexpError
from regexp.report.figures import basis
from regexp.report.folder import OutputFolder
from regexp.report.formats import as_csv, as_latex, as_markdown, markdown_text
from regexp.report.outline import Outline, default_figures, outline_of
from regexp.report.style import STYLES
from regexp.store import experiments, records

INDEX = experiments.INDEX


@dataclass(frozen=True)
class Output:
    results: Results
    outline: Outline
    findings: list[Judgment]
    folder: Path
    paths: dict[str, Path]
    """Where each file is, by its usual name. It differs if another program held that file."""

    @property
    def files(self) -> list[Path]:
        return list(self.paths.values())

    @property
    def figures(self) -> list[Path]:
        return [path for path in self.files if path.suffix == ".png"]


def write_output(
    results: Results, folder: Path, style: str, formats: Sequence[str] = ("png",)
) -> Output:
    """Writes the folder, unless the results, the style and the report's code are as they were.

    If runs that the folder shows are no longer stored, it raises and changes nothing.
    """
    target = OutputFolder(folder)
    _refuse_to_lose(results, target)
    outline = outline_of(results.manifest.report)
    results = outline.completed(results)
    findings = outline.findings(results)
    stamp = _stamp(results, style)
    if not (paths := target.current(stamp, formats)):
        files = _tables(results, outline, findings) | _figures(results, outline, style, formats)
        paths = target.write(files, stamp, formats)
    return Output(results, outline, findings, folder, paths)


def _refuse_to_lose(results: Results, target: OutputFolder) -> None:
    listed = set(results.manifest.run_ids)
    absent = listed - set(results.records)
    if absent and (absent == listed or not target.shows_only(set(results.records))):
        raise RegexpError(
            f"{len(absent):,} of the {len(listed):,} runs of {results.manifest.name} are not in "
            f"the store, so {target.path} is left as it is. Copy the folder `store` from where "
            f"they were trained, or train them: {results.manifest.command}"
        )


def claims_table(findings: list[Judgment]) -> pd.DataFrame:
    """Returns claims.csv, where a statement's source ends its evidence."""
    rows = [
        asdict(each) | {"evidence": each.evidence + f" Source: {each.source}" * bool(each.source)}
        for each in findings
    ]
    return pd.DataFrame(rows, columns=[each.name for each in fields(Finding)])


def _tables(results: Results, outline: Outline, findings: list[Judgment]) -> dict[str, bytes]:
    texts = {
        "results.csv": as_csv(results.table()),
        "curves.csv": as_csv(results.curves()),
        "claims.csv": as_csv(claims_table(findings)),
    }
    labeler = outline.labeler
    tables = {
        name: (table.build(results, labeler), table.caption(results, labeler))
        for name, table in outline.tables.items()
    }
    if outline.ranking:
        tables["ranking"] = outline.ranking.readable(results), RANKING_NOTE
        texts["ranking.csv"] = as_csv(outline.ranking.table(results))
        texts |= {name: file.decode() for name, file in evaluation_of(results).files.items()}
    for name, (built, note) in tables.items():
        caption = (
            note
            if outline.ranking and not results.is_smoke
            else f"{basis(results, labeler)} {note}"
        )
        texts.setdefault(f"{name}.csv", as_csv(built))
        texts[f"{name}.md"] = as_markdown(built, caption)
        texts[f"{name}.tex"] = as_latex(built, caption)
    if outline.ranking:
        paragraphs = [*evaluation_of(results).description, outline.ranking.conclusion(results)]
        lead = "".join(f"{markdown_text(each)}\n\n" for each in paragraphs)
        texts["ranking.md"] = f"## {markdown_text(outline.title)}\n\n{lead}{texts['ranking.md']}"
    return {name: text.encode() for name, text in texts.items()}


def _figures(
    results: Results, outline: Outline, style: str, formats: Sequence[str]
) -> dict[str, bytes]:
    title, labeler, figures = (
        outline.title or results.manifest.name,
        outline.labeler,
        outline.figures,
    )
    panels = [panel for figure in figures.values() for panel in figure.panels]
    # Overrides may have replaced the very runs that a panel is about.
    may_lack = results.manifest.is_trial and not outline.ranking
    if not panels or (may_lack and not all(panel.copies(results, labeler) for panel in panels)):
        figures = figures | {n: f for n, f in default_figures(results).items() if n not in figures}
    return {
        f"{name}.{ending}": content
        for name, figure in figures.items()
        for ending, content in figure.render(
            results, labeler, STYLES[style], title, formats
        ).items()
    }


def _stamp(results: Results, style: str) -> str:
    ended = [(run, record.status, record.finished) for run, record in results.records.items()]
    described = repr([ended, style, results.is_reference, report_code()]).encode()
    return hashlib.sha256(records.dumps(results.manifest) + described).hexdigest()


@cache
def report_code() -> str:
    folders = (Path(__file__).parents[1] / name for name in ("analysis", "report"))
    sources = sorted(p for folder in folders for p in folder.rglob("*.*") if p.suffix != ".pyc")
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
