"""Reference results: what regexp itself produced, shipped so that a report needs no training."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from regexp.analysis.blocks import is_blocks_name
from regexp.analysis.results import Results, table_of
from regexp.errors import UsageError
from regexp.report.outline import outline_of
from regexp.report.style import STYLES
from regexp.store.reference import Reference
from regexp.store.tensors import Arrays


class _Watched(dict[str, np.ndarray]):
    """Notes which of a run's arrays are asked for. Those that intervals need always count."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self.used: Arrays = {name: each for name, each in arrays.items() if is_blocks_name(name)}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.used.setdefault(name, super().__getitem__(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) and self[str(name)] is not None


def save_reference(results: Results, root: Path) -> None:
    """Writes the results with only those arrays that the report reads."""
    manifest, is_whole = results.manifest, results.runs["status"].isin(["done", "diverged"]).all()
    if results.is_smoke or manifest.is_trial or not manifest.experiment or not is_whole:
        raise UsageError(
            f"{manifest.name} cannot be a reference: that takes a whole experiment on real data, "
            "with no overrides of its runs. Leave out reference_dir."
        )
    watched = cache(lambda run: _Watched(results.arrays(run)))
    outline = outline_of(manifest.report)
    shown = outline.completed(replace(results, arrays=watched))
    for figure in outline.figures.values():
        figure.render(shown, outline.labeler, STYLES["slides"], "", formats=())
    for slider in outline.sliders:
        slider.data(shown, outline.labeler)
    data = {record.data: results.data(record.data) for record in results.records.values()}
    arrays = {run: watched(run).used for run in results.records}
    arrays |= {fingerprint: drawing for fingerprint, (drawing, _) in data.items()}
    descriptions = {fingerprint: description for fingerprint, (_, description) in data.items()}
    Reference(manifest, dict(results.records), arrays, descriptions).write(root / manifest.name)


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
