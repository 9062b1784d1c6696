"""Choose which results stand for each experiment, draw them all, and write index.html."""

import hashlib
import json
import logging
import os
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2

from regexp.analysis.findings import (
    CHECK_VERDICTS,
    CLAIM_VERDICTS,
    CONTRADICTED,
    FAILED,
    REPRODUCED,
    UNCHECKED,
    tally,
)
from regexp.analysis.labels import counted
from regexp.analysis.results import FULL_SIZE
from regexp.errors import RegexpError
from regexp.files import write_atomically
from regexp.report.output import INDEX, report_code
from regexp.report.page.sections import Section, Source
from regexp.store.records import Manifest
from regexp.store.reference import shipped_folder
from regexp.store.store import Store

BUDGETS = ("quick", *FULL_SIZE)
MAX_OTHERS = 12
MIN_FOR_WORKERS = 4

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Page:
    path: Path
    own: int
    """How many of the lecture's experiments show the user's runs."""
    reference: int
    others: int
    overview: list[str]
    """The lecture's scorecard in a few lines."""


def write_page(store: Store, style: str) -> Page:
    path, index = store.report_folder / "index.html", store.report_folder / INDEX
    if (page := _unchanged(path, index, store, style)) is not None:
        return page
    # A comparison that is still searching has no entries yet.
    manifests = {manifest.name: manifest for manifest in store.manifests() if manifest.entries}
    candidates = _candidates(store, manifests)
    sources = list(dict.fromkeys([*(each[0] for each in candidates), *map(Source, manifests)]))
    sections = _draw(sources, store, style)
    for _, *fallbacks in (each for each in candidates if each[0] not in sections):
        sections |= _draw([source for source in fallbacks if source.reference], store, style)
    chosen = [first for each in candidates for first in [s for s in each if s in sections][:1]]

    lecture = sorted((sections[source] for source in chosen), key=lambda section: section["order"])
    rest = [source for source in sections if source not in chosen and sections[source]["figures"]]
    rest = [s for s in rest if not s.reference and manifests[s.name].budget != "smoke"]
    rest.sort(key=lambda source: -store.asked_at(source.name))
    others = [sections[source] for source in rest[:MAX_OTHERS]]
    verdicts = Counter(f["verdict"] for section in lecture for f in section["findings"])
    write_atomically(path, _html(lecture, others, verdicts).encode())
    shipped = sum(source.reference is not None for source in chosen)
    counts = [len(chosen) - shipped, shipped, len(others), _overview(lecture)]
    write_atomically(index, json.dumps([_stamp(store, style), *counts]).encode())
    return Page(path, *counts)  # type: ignore[arg-type]


def _candidates(store: Store, manifests: dict[str, Manifest]) -> list[list[Source]]:
    """Ranks what could stand for each shipped result: own runs, whole ones, the larger budget.

    Where an experiment ships full-size results too, they have a section of their own.
    """
    ranked: dict[tuple[str | None, bool], list[tuple[tuple[int, ...], Source]]] = {}
    for folder in sorted(path.parent for path in shipped_folder().glob("*/manifest.json")):
        experiment, _, budget = folder.name.rpartition("-")
        rank: tuple[int, ...] = (False, True, BUDGETS.index(budget))
        ranked.setdefault((experiment, budget in FULL_SIZE), []).append(
            (rank, Source(folder.name, folder))
        )
    for name, manifest in manifests.items():
        experiment_of, is_full = manifest.experiment, manifest.budget in FULL_SIZE
        rivals = ranked.get((experiment_of, is_full)) or ranked.get((experiment_of, False))
        if rivals and not manifest.is_trial and manifest.budget in BUDGETS:
            ended = [store.is_finished(run) for run in manifest.run_ids]
            rank = (True, all(ended), BUDGETS.index(manifest.budget))
            rivals += [(rank, Source(name))] if any(ended) else []
    return [
        [source for _, source in sorted(each, key=lambda pair: pair[0], reverse=True)]
        for each in ranked.values()
    ]


def _draw(sources: list[Source], store: Store, style: str) -> dict[Source, Section]:
    """Draws each source. One that cannot be drawn is reported, and does not stop the others."""
    draw = partial(_section_or_error, root=store.root, style=style)
    workers = min(os.cpu_count() or 1, len(sources) // MIN_FOR_WORKERS, 8)
    if workers > 1:
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(workers) as pool:
            drawn = list(pool.map(draw, sources))
    else:
        drawn = list(map(draw, sources))
    sections = {}
    for source, section in zip(sources, drawn, strict=True):
        if isinstance(section, str):
            log.warning("%s is left out: %s", source.name, section)
        else:
            sections[source] = section
    return sections


def _section_or_error(source: Source, root: Path, style: str) -> Section | str:
    try:
        return source.section(root, style)
    except (RegexpError, FileNotFoundError) as error:
        return str(error)


def _overview(lecture: list[Section]) -> list[str]:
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


def _html(lecture: list[Section], others: list[Section], verdicts: dict[str, int]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template("page.html").render(
        lecture=lecture,
        others=others,
        verdicts=verdicts,
        claim_verdicts=CLAIM_VERDICTS,
        check_verdicts=CHECK_VERDICTS,
    )


def _unchanged(path: Path, index: Path, store: Store, style: str) -> Page | None:
    try:
        stamp, *counts = json.loads(index.read_bytes())
    except (OSError, ValueError):
        return None
    return Page(path, *counts) if stamp == _stamp(store, style) else None


def _stamp(store: Store, style: str) -> str:
    """Hashes the runs, the reference, the code, and every file that the report has written."""
    files = [*store.visible_files(), *shipped_folder().glob("*/*")]
    states = sorted((str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in files)
    return hashlib.sha256(repr([states, style, report_code()]).encode()).hexdigest()
