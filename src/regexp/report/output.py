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
from regexp.report.figure_files import figure_files, file_name
from regexp.report.figures import basis
from regexp.report.folder import FigureOptions, OutputFolder
from regexp.report.formats import as_csv, as_latex, as_markdown, markdown_text
from regexp.report.outline import Outline, outline_of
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
    style: str

    @property
    def tables(self) -> dict[str, Path]:
        return {name: path for name, path in self.paths.items() if name.endswith(".csv")}

    @property
    def figure_names(self) -> list[str]:
        stems = dict.fromkeys(name.partition(".")[0] for name in self.paths)
        return [stem for stem in stems if file_name(stem, self.style, "png") in self.paths]

    @property
    def figures(self) -> list[Path]:
        return [self.figure_file(name, "png") for name in self.figure_names]

    def figure_file(self, name: str, ending: str) -> Path:
        return self.paths[file_name(name, self.style, ending)]


def write_output(
    results: Results,
    folder: Path,
    style: str,
    footer: bool = True,
    formats: Sequence[str] = ("png",),
) -> Output:
    """Writes the folder, unless the results, the options and the report's code are as they were.

    Styles and formats that the folder already has are kept, and drawn from the same results. If
    runs that the folder shows are no longer stored, it raises and changes nothing.
    """
    target = OutputFolder(folder)
    _refuse_to_lose(results, target)
    outline = outline_of(results.manifest.report)
    results = outline.completed(results)
    findings = outline.findings(results)
    options = target.options.joined(FigureOptions({style: footer}, list(formats)))
    stamp = _stamp(results)
    if not (paths := target.current(stamp, options)):
        files = _tables(results, outline, findings) | figure_files(results, outline, options)
        paths = target.write(files, stamp, options)
    return Output(results, outline, findings, folder, paths, style)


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


def _stamp(results: Results) -> str:
    ended = [(run, record.status, record.finished) for run, record in results.records.items()]
    described = repr([ended, results.is_reference, report_code()]).encode()
    return hashlib.sha256(records.dumps(results.manifest) + described).hexdigest()


@cache
def report_code() -> str:
    folders = (Path(__file__).parents[1] / name for name in ("analysis", "report"))
    sources = sorted(p for folder in folders for p in folder.rglob("*.*") if p.suffix != ".pyc")
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
