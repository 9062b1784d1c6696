"""Write an experiment's folder: its tables, verdicts and figures."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from regexp.analysis.claims import Finding, judge
from regexp.analysis.ranking import RANKING_NOTE
from regexp.analysis.results import Results
from regexp.files import write_atomically
from regexp.report.figures import basis
from regexp.report.formats import as_csv, as_latex, as_markdown
from regexp.report.outline import Outline, default_figures, outline_of
from regexp.report.style import STYLES
from regexp.store import records

INDEX = ".written.json"


@dataclass(frozen=True)
class Output:
    results: Results
    outline: Outline
    findings: list[Finding]
    folder: Path
    files: list[Path]

    @property
    def figures(self) -> list[Path]:
        return [path for path in self.files if path.suffix == ".png"]


def write_output(
    results: Results, folder: Path, style: str, formats: Sequence[str] = ("png",)
) -> Output:
    """Nothing is drawn again if the results, the style and the report's code are as they were."""
    outline = outline_of(results.manifest.report)
    results = outline.completed(results)
    findings = judge(outline.claims, results, outline.labeler)
    findings += outline.ranking.findings(results) if outline.ranking else []
    stamp, before = _stamp(results, style), _read_index(folder)
    sizes = before.get("files", {})
    is_current = before.get("stamp") == stamp and set(formats) <= set(before.get("formats", []))
    if not (is_current and all(_has_size(folder / name, size) for name, size in sizes.items())):
        files = _tables(results, outline, findings) | _figures(results, outline, style, formats)
        for name, content in files.items():
            write_atomically(folder / name, content)
        for name in set(sizes) - set(files):  # a figure of runs that are no longer in it
            (folder / Path(name).name).unlink(missing_ok=True)
        sizes = {name: len(content) for name, content in files.items()}
        index = {"stamp": stamp, "formats": list(formats), "files": sizes}
        write_atomically(folder / INDEX, json.dumps(index).encode())
    return Output(results, outline, findings, folder, [folder / name for name in sizes])


def _has_size(path: Path, size: int) -> bool:
    return path.is_file() and path.stat().st_size == size


def claims_table(findings: list[Finding]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, findings), columns=[each.name for each in fields(Finding)])


def _tables(results: Results, outline: Outline, findings: list[Finding]) -> dict[str, bytes]:
    texts = {
        "results.csv": as_csv(results.table()),
        "curves.csv": as_csv(results.curves()),
        "claims.csv": as_csv(claims_table(findings)),
    }
    caption = f"{basis(results, outline.labeler)} Mean ± 95% interval over seeds."
    tables = {name: each.build(results, outline.labeler) for name, each in outline.tables.items()}
    if outline.ranking:
        tables["ranking"] = outline.ranking.readable(results)
        texts["ranking.csv"] = as_csv(outline.ranking.table(results))
        texts["search.csv"] = as_csv(results.trials().table())
        caption = f"{basis(results, outline.labeler)} {RANKING_NOTE}"
    for name, built in tables.items():
        texts.setdefault(f"{name}.csv", as_csv(built))
        texts[f"{name}.md"] = as_markdown(built, caption)
        texts[f"{name}.tex"] = as_latex(built, caption)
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


def _read_index(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / INDEX).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
