"""Draw one experiment's files, and gather what the page shows of it."""

import base64
import io
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from regexp.analysis.ranking import RANKING_NOTE
from regexp.analysis.results import FULL_SIZE, Results
from regexp.errors import RegexpError
from regexp.report.figures import basis
from regexp.report.output import Output, write_output
from regexp.report.reference import load_reference
from regexp.store.store import Store

FORMATS = ("png", "svg", "pdf")
MAX_EMBEDDED_BYTES = 500_000

Section = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """An experiment in the store, or a folder of reference results."""

    name: str
    reference: Path | None = None

    def section(self, root: Path, style: str) -> Section:
        store = Store(root)
        if self.reference:
            results, folder = load_reference(self.reference), store.report_folder / self.name
        else:
            results, folder = (
                Results.load(store, store.manifest(self.name)),
                store.folder(self.name),
            )
        if results.runs.empty:
            raise RegexpError(f"{self.name} is still searching. Repeat its command to finish it.")
        return _describe(write_output(results, folder, style, FORMATS), root)


def _describe(output: Output, root: Path) -> Section:
    results, outline, manifest = output.results, output.outline, output.results.manifest
    sliders = (slider.data(results, outline.labeler) for slider in outline.sliders)
    tables = [
        (table.build(results, outline.labeler), table.caption(results, outline.labeler))
        for table in outline.tables.values()
    ]
    summary, is_full = outline.summary, manifest.budget in FULL_SIZE
    if outline.ranking and not results.done.empty:
        tables = [(outline.ranking.readable(results), RANKING_NOTE)]
        summary = outline.ranking.conclusion(results)
    return {
        "name": manifest.name,
        "title": (outline.title or manifest.name) + ", at full size" * is_full,
        "order": (outline.order, is_full),
        "summary": summary,
        "formula": outline.formula,
        "command": manifest.command,
        "basis": basis(results, outline.labeler),
        "is_reference": results.is_reference,
        "folder": output.folder.relative_to(root).as_posix(),
        "findings": [asdict(finding) for finding in output.findings],
        "figures": [_figure(path) for path in output.figures],
        "tables": [
            {"headings": list(table), "rows": table.to_numpy().tolist(), "caption": caption}
            for table, caption in tables
            if len(table)
        ],
        "sliders": [slider for slider in sliders if slider],
        "downloads": {
            name: _embedded(path.read_bytes(), "text/csv")
            for name, path in output.paths.items()
            if path.suffix == ".csv" and name != "curves.csv"
            if path.stat().st_size < MAX_EMBEDDED_BYTES
        },
    }


def _figure(path: Path) -> dict[str, Any]:
    from PIL import Image

    with Image.open(path) as image:
        width, height = (round(96 * side / image.info["dpi"][0]) for side in image.size)
        # Lossless WebP takes half the space of PNG.
        image.convert("RGB").save(
            packed := io.BytesIO(), "webp", lossless=True, quality=0, method=1
        )
    return {
        "name": path.stem,
        "source": _embedded(packed.getvalue(), "image/webp"),
        "width": width,
        "height": height,
    }


def _embedded(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
