"""Reads a table with a row for each image: its path, its class, and perhaps its group."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from regexp.datasets.image_files import ENDINGS
from regexp.datasets.own import Labeled, listed
from regexp.datasets.tables.cells import as_frame, read_cells
from regexp.datasets.tables.columns import Column, Columns
from regexp.datasets.tables.files import File
from regexp.datasets.tables.indexes import leading_index
from regexp.datasets.tables.split_columns import AUTO, NONE, SplitColumns
from regexp.datasets.tables.targets import choose_target, example_rows
from regexp.datasets.tables.text import fold
from regexp.errors import UsageError

CLASS_NAMES = ("label", "labels", "class", "category", "target")


def read_lists(files: Sequence[File], target: str | None, group: str | None) -> list[Labeled]:
    """Reads the main list and any list of test images. The inputs of the result are paths."""
    tables = [_table(file, target) for file in files]
    main, paths = tables[0], _path_column(tables[0])
    if group == AUTO and "group" in main:
        group = "group"
    index = leading_index(main.all)
    others = [each for each in main.all if each is not paths and each not in index]
    label = _class_column(main, [e for e in others if fold(e.name) != fold(group or "")], target)
    split_by = SplitColumns.chosen(main, [e for e in others if e is not label], group, NONE)
    labeled = label[example_rows(main, label, as_written=False)[0]]
    classes, examples = choose_target(labeled, "classification", False, "point"), []
    for file, table in zip(files, tables, strict=True):
        rows, notes = example_rows(table, table[label.name], as_written=False)
        x = np.array(_paths(_path_column(table)[rows], file.path), object)
        targets = classes.read(table[label.name][rows], "point")
        examples.append(Labeled(x, targets, (*table.notes, *notes), names=np.flatnonzero(rows)))
    return split_by.applied(tables, examples, "point")


def listed_paths(file: File) -> tuple[list[Path], pd.DataFrame]:
    """Returns the images that a table names, and its cells."""
    table = _table(file, None)
    text, names = np.stack([each.text for each in table.all], 1), [e.name for e in table.all]
    return _paths(_path_column(table), file.path), as_frame(text, names)


def _table(file: File, target: str | None) -> Columns:
    table = Columns(read_cells(file, target))
    if any(_names_an_image(column.name) for column in table.all):  # The first row is no header.
        return Columns(read_cells(file, None, header=False))
    return table


def _names_an_image(cell: str) -> bool:
    return cell.strip().lower().endswith(ENDINGS)


def _path_column(table: Columns) -> Column:
    """Takes the first column of images. A later one may hold their masks."""
    for column in table.all:
        if 2 * sum(map(_names_an_image, column.text)) > len(column.text):
            return column
    raise UsageError(
        f"No column of {table.source} names images, such as cats/1.jpg. Give a table of paths "
        "with their endings and of classes, or a folder that has a folder for each class."
    )


def _class_column(table: Columns, candidates: Sequence[Column], target: str | None) -> Column:
    if target is not None:
        return table[target]
    found = [each for each in candidates if fold(each.name) in CLASS_NAMES] or candidates
    if len(found) != 1:
        raise UsageError(
            f"Say which column of {table.source} has the classes, with dataset.target. Beside the "
            f"paths it has {listed([each.name for each in candidates]) or 'none'}."
        )
    return found[0]


def _paths(column: Column, table: Path) -> list[Path]:
    """Finds the images from the table's folder, or else from the working folder."""
    names = [Path(re.sub(r"\\+", "/", cell.strip())).expanduser() for cell in column.text]
    from_table = [table.parent / name for name in names]
    paths = max(from_table, names, key=lambda each: sum(map(Path.is_file, each[:100])))
    if (is_missing := np.array([not path.is_file() for path in paths], bool)).any():
        raise UsageError(
            f"{column.cite(is_missing)}, and there is no such image. "
            f"{is_missing.sum():,} of {len(paths):,} are missing. Give paths that start from the "
            "table's folder."
        )
    return paths
