"""Reference results: what regexp itself produced, shipped so that a report needs no training."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from regexp.analysis.evaluation import evaluation_of
from regexp.analysis.results import Results, table_of
from regexp.errors import UsageError
from regexp.report.outline import outline_of
from regexp.report.style import STYLES
from regexp.store.reference import Reference
from regexp.store.tensors import Arrays


class _Watched(dict[str, np.ndarray]):
    """Notes which arrays are asked for."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self.used: Arrays = {}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.used.setdefault(name, super().__getitem__(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) and self[str(name)] is not None

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if super().__contains__(name) else default


def save_reference(results: Results, root: Path) -> None:
    manifest, is_whole = results.manifest, results.runs["status"].isin(["done", "diverged"]).all()
    if results.is_smoke or manifest.is_trial or not manifest.experiment or not is_whole:
        raise UsageError(
            f"{manifest.name} cannot be a reference: that takes a whole experiment on real data, "
            "with no overrides of its runs. Leave out reference_dir."
        )
    packed(results).write(root / manifest.name)


def packed(results: Results) -> Reference:
    """Keeps only those arrays that the report reads."""
    manifest = results.manifest
    data = {key: results.data(key) for key in {record.data for record in results.records.values()}}
    drawings = {key: _Watched(drawing) for key, (drawing, _) in sorted(data.items())}
    descriptions = {key: data[key][1] for key in drawings}
    watched = cache(lambda run: _Watched(results.arrays(run)))

    def watched_data(key: str) -> tuple[Arrays, dict[str, Any]]:
        return (drawings[key], descriptions[key]) if key in drawings else results.data(key)

    _read_all(replace(results, arrays=watched, data=watched_data))
    arrays = {run: watched(run).used for run in results.records}
    arrays |= {key: drawing.used for key, drawing in drawings.items()}
    if name := manifest.search and manifest.search.evaluation:
        evaluation = evaluation_of(results)  # Its other files have a line for each example.
        trials = {"search.csv": evaluation.files["search.csv"]}
        arrays[name], descriptions[name] = replace(evaluation, files=trials).packed()
    return Reference(manifest, dict(results.records), arrays, descriptions)


def _read_all(results: Results) -> None:
    """Makes every part of the report, and keeps none."""
    outline = outline_of(results.manifest.report)
    results, labeler = outline.completed(results), outline.labeler
    outline.findings(results)
    for table in outline.tables.values():
        table.build(results, labeler)
        table.caption(results, labeler)
    for figure in outline.figures.values():
        if layout := figure.layout(results, labeler, ""):
            layout.render(STYLES["slides"], formats=())
    for slider in outline.sliders:
        slider.sliders(results, labeler)


def load_reference(folder: Path) -> Results:
    reference = Reference.read(folder)
    return Results(
        manifest=reference.manifest,
        runs=table_of(reference.manifest, reference.records),
        records=reference.records,
        arrays=lambda run: reference.arrays.get(run, {}),
        data=lambda key: (reference.arrays.get(key, {}), reference.descriptions[key]),
        is_reference=True,
    )
