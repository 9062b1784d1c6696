"""Draws every experiment, arranges them in chapters, and writes index.html."""

import gc
import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import jinja2

from regexp.analysis.findings import CHECK_VERDICTS, CLAIM_VERDICTS
from regexp.errors import RegexpError
from regexp.files import write_atomically
from regexp.report.output import INDEX, report_code
from regexp.report.page.overview import overview
from regexp.report.page.sections import Section, section_of
from regexp.report.page.sources import Source, candidates
from regexp.store.reference import shipped_folder
from regexp.store.store import Store

MAX_OWN_IN_FULL, MAX_BYTES = 12, 14_000_000
SOURCES_A_WORKER, MAX_WORKERS = 4, 8
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
LAST_CHAPTER = "More experiments"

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


def write_page(store: Store, style: str, footer: bool) -> Page:
    path, index = store.report_folder / "index.html", store.report_folder / INDEX
    if (page := _unchanged(path, index, _stamp(store, style, footer))) is not None:
        return page
    # A comparison that is still searching has no entries yet.
    manifests = {manifest.name: manifest for manifest in store.manifests() if manifest.entries}
    ranked, draw = candidates(store, manifests), partial(_draw, store, style, footer)
    sections = draw(list(dict.fromkeys([*(each[0] for each in ranked), *map(Source, manifests)])))
    for _, *fallbacks in (each for each in ranked if each[0] not in sections):
        sections |= draw([source for source in fallbacks if source.reference])
    chosen = [first for each in ranked for first in [s for s in each if s in sections][:1]]

    lecture = [sections[source] for source in chosen]
    lecture.sort(key=lambda each: (each["order"], each["experiment"], each["is_full_size"]))
    rest = [source for source in sections if source not in chosen and not source.reference]
    rest = [source for source in rest if manifests[source.name].budget != "smoke"]
    own = [sections[source] for source in sorted(rest, key=lambda s: -store.asked_at(s.name))]
    write_atomically(path, _html(lecture, own).encode())
    shipped = sum(source.reference is not None for source in chosen)
    page = Page(path, len(chosen) - shipped, shipped, len(own), overview(lecture))
    write_atomically(index, json.dumps([_stamp(store, style, footer), *astuple(page)[1:]]).encode())
    return page


def _draw(store: Store, style: str, footer: bool, sources: list[Source]) -> dict[Source, Section]:
    """Draws each source. One that cannot be drawn is reported, and does not stop the others."""
    draw = partial(_section_or_error, root=store.root, style=style, footer=footer)
    workers = min(os.cpu_count() or 1, len(sources) // SOURCES_A_WORKER, MAX_WORKERS)
    if workers > 1:
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(
            workers, initializer=gc.set_threshold, initargs=gc.get_threshold(), env=ONE_THREAD
        ) as pool:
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


def _section_or_error(source: Source, root: Path, style: str, footer: bool) -> Section | str:
    try:
        return section_of(source, Store(root), style, footer)
    except (RegexpError, FileNotFoundError) as error:
        return str(error)


def _html(lecture: Sequence[Section], own: Sequence[Section]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    # The newest of the user's runs are shown in full, as far as the page has room for them.
    room = MAX_BYTES - sum(map(_size, lecture))
    in_full = sum(size <= room for size in accumulate(map(_size, own[:MAX_OWN_IN_FULL])))
    return templates.get_template("page.html").render(
        lecture=lecture,
        chapters=_chapters(lecture),
        headlines=[each for each in lecture if each["is_headline"] and not each["is_full_size"]],
        own=own[:in_full],
        older=own[in_full:],
        verdicts=Counter(found["verdict"] for each in lecture for found in each["findings"]),
        claim_verdicts=CLAIM_VERDICTS,
        check_verdicts=CHECK_VERDICTS,
    )


def _size(section: Section) -> int:
    return len(json.dumps(section))


def _chapters(lecture: Sequence[Section]) -> dict[str, dict[str, list[Section]]]:
    """Groups by chapter and then by experiment, whose quick results come first."""
    experiments: dict[str, list[Section]] = {}
    for section in lecture:
        experiments.setdefault(section["experiment"], []).append(section)
    chapters: dict[str, Any] = {}
    for name, sizes in experiments.items():
        chapters.setdefault(sizes[0]["chapter"] or LAST_CHAPTER, {})[name] = sizes
    return dict(sorted(chapters.items(), key=lambda chapter: chapter[0] == LAST_CHAPTER))


def _unchanged(path: Path, index: Path, stamp: str) -> Page | None:
    try:
        written, *counts = json.loads(index.read_bytes())
    except (OSError, ValueError):
        return None
    return Page(path, *counts) if written == stamp else None


def _stamp(store: Store, style: str, footer: bool) -> str:
    """Hashes the runs, the reference, the code, and every file that the report has written."""
    files = [*store.visible_files(), *shipped_folder().glob("*/*")]
    states = sorted((str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in files)
    return hashlib.sha256(repr([states, style, footer, report_code()]).encode()).hexdigest()
