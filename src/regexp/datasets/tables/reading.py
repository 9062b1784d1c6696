"""Read a table and its test file into examples. The first file decides what every column means."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from regexp.datasets.own import Labeled, Task
from regexp.datasets.tables.cells import read_cells
from regexp.datasets.tables.columns import Column, Columns
from regexp.datasets.tables.features import choose_features
from regexp.datasets.tables.files import File
from regexp.datasets.tables.headers import Header
from regexp.datasets.tables.sentinels import Missing, Sentinels, find_sentinels
from regexp.datasets.tables.split_columns import SplitColumns
from regexp.datasets.tables.target_copies import target_copies
from regexp.datasets.tables.targets import choose_target, example_rows
from regexp.datasets.tables.text import fold
from regexp.errors import UsageError
from regexp.quoting import as_override

MAX_NAMED = 5


@dataclass(frozen=True)
class Settings:
    """The settings that decide what a file's cells mean."""

    target: str | None
    task: Task
    drop: tuple[str, ...]
    categorical: tuple[str, ...]
    decimal: str
    sheet: str | None
    header: Header
    missing: Missing
    group: str | None
    time: str | None
    keep: tuple[str, ...]


@dataclass(frozen=True)
class Schema:
    """What the training file showed about its columns, which holds for later files too."""

    numeric: dict[str, bool]
    """Whether each feature is a number."""
    as_written: Collection[str]
    sentinels: dict[str, Sentinels]

    def inputs(self, columns: Mapping[str, Column], mark: str) -> np.ndarray:
        """Returns the features as numbers or categories, by row and then by column."""
        return np.stack(list(self.features(columns, mark).values()), axis=1)

    def features(self, columns: Mapping[str, Column], mark: str) -> dict[str, np.ndarray]:
        as_written = {fold(name) for name in self.as_written}
        return {
            name: self.sentinels[name].remove(columns[name].numbers(mark))
            if is_number
            else columns[name].categories(fold(name) in as_written)
            for name, is_number in self.numeric.items()
        }


@dataclass(frozen=True)
class Reading:
    schema: Schema
    main: Labeled
    test: Labeled | None
    target: str
    numbered: list[str]
    """For a file with no header, the names that its columns were given."""
    split_by: SplitColumns
    target_is_text: bool
    """Whether the file declares the classes to be text, though they look like numbers."""


@lru_cache(maxsize=2)
def read_files(settings: Settings, files: tuple[File, ...], versions: object) -> Reading:
    """Reads the table and any test file. `versions` keeps a changed file out of the cache."""
    table = Columns(read_cells(files[0], settings.target, settings.sheet, settings.header))
    if settings.target is None:
        raise UsageError(f"Say what to predict with dataset.target. {table.suggestion('')}")
    target_name = table[settings.target].name
    categorical = {table[name].name for name in settings.categorical}
    as_written = target_name in categorical
    rows, notes = example_rows(table, table[target_name], as_written)
    if len(set(table[target_name].text[rows])) < 2 and (notes or not rows.any()):
        cause = "has fewer than two different targets." if len(rows) else "has only a header."
        raise UsageError(" ".join([table.source, cause, *notes]))
    unwanted = {table[name] for name in (target_name, *settings.drop)}
    candidates = [each[rows] for each in table.all if each not in unwanted]
    kept = categorical | {table[name].name for name in settings.keep}
    unclaimed = [column for column in candidates if column.name not in kept]
    split_by = SplitColumns.chosen(table, unclaimed, settings.group, settings.time)
    candidates = [each for each in candidates if not split_by.leaves_out(each)]
    numeric, feature_notes = choose_features(candidates, categorical, kept, table.source)
    quantities = [name for name in numeric if numeric[name]]
    if table[target_name][rows].is_numeric and not as_written:
        quantities.append(target_name)

    def select(
        table: Columns, rows: np.ndarray, features: Collection[str]
    ) -> tuple[dict[str, Column], str]:
        """Returns the features and the target in these rows, and their decimal mark."""
        columns = {name: table[name][rows] for name in (*features, target_name)}
        present = (columns[name] for name in quantities if name in columns)
        return columns, table.decimal_mark(settings.decimal, present)

    columns, mark = select(table, rows, numeric)
    sentinels = {
        name: find_sentinels(columns[name].numbers(mark), settings.missing, name == target_name)
        for name in quantities
    }
    columns, sentinel_notes = _without_sentinel_targets(columns, target_name, sentinels, mark)
    target = choose_target(columns[target_name], settings.task, as_written, mark)
    schema, copy_notes = _without_target_copies(
        Schema(numeric, categorical, sentinels),
        columns,
        target.read(columns[target_name], mark),
        mark,
        kept,
    )
    notes = [*table.notes, *notes, *sentinel_notes, *copy_notes, *feature_notes, *target.notes]

    def labeled(file: Columns, columns: dict[str, Column], mark: str, notes: list[str]) -> Labeled:
        x, targets = schema.inputs(columns, mark), target.read(columns[target_name], mark)
        rows = np.searchsorted(file[target_name].lines, columns[target_name].lines)
        return Labeled(x, targets, tuple(notes), names=rows)

    if not table.has_header:
        notes.insert(0, _no_header_note(table, target_name))
    elif fold(target_name) != fold(settings.target):
        notes.insert(
            0, f"The target is '{target_name}'. If that is a value, add dataset.header=false."
        )
    tables, examples, main_mark = [table], [labeled(table, columns, mark, notes)], mark
    for file in files[1:]:
        test = _read_test_file(file, table, target_name, settings)
        rows, notes = example_rows(test, test[target_name], as_written)
        columns, mark = select(test, rows, schema.numeric)
        columns, sentinel_notes = _without_sentinel_targets(columns, target_name, sentinels, mark)
        if not len(columns[target_name].text):
            raise UsageError(f"{file} has no row with a target. Leave out dataset.test_path.")
        tables.append(test)
        examples.append(labeled(test, columns, mark, [*test.notes, *notes, *sentinel_notes]))
    main, *given_test = split_by.applied(tables, examples, main_mark)
    numbered = [] if table.has_header else [column.name for column in table.all]
    looks_typed = table[target_name].is_number.any() or set(target.spellings) == {"true", "false"}
    is_text = bool(target.has_classes and looks_typed and target_name in table.strings)
    return Reading(
        schema, main, next(iter(given_test), None), target_name, numbered, split_by, is_text
    )


def _without_target_copies(
    schema: Schema, columns: dict[str, Column], targets: np.ndarray, mark: str, kept: set[str]
) -> tuple[Schema, list[str]]:
    found = target_copies(schema.features(columns, mark), targets)
    notes = {
        name: f"Left out the column '{name}': it is the target under other labels. If it will be "
        f"known when you predict, add {columns[name].named_in('keep')}."
        for name in found
        if name not in kept
    }
    numeric = {name: is_number for name, is_number in schema.numeric.items() if name not in notes}
    return replace(schema, numeric=numeric), list(notes.values())


def _read_test_file(file: File, table: Columns, target: str, settings: Settings) -> Columns:
    header = settings.header if table.has_header else False
    test = Columns(read_cells(file, target, settings.sheet, header))
    if not table.has_header and len(test.all) != len(table.all):
        raise UsageError(
            f"{file} has {len(test.all)} columns, and {table.source} has {len(table.all)}. With no "
            "header to match them by, both need the same columns in the same order."
        )
    return test


def _no_header_note(table: Columns, target: str) -> str:
    return (
        f"{table.source} has no header, so its columns are named V1 to V{table.width}, and the "
        f"target is {target}. If the first row holds names, add dataset.header=true."
    )


def _without_sentinel_targets(
    columns: dict[str, Column], target: str, sentinels: dict[str, Sentinels], mark: str
) -> tuple[dict[str, Column], list[str]]:
    """Leaves out the rows whose target is a sentinel, and notes the sentinels in every column."""
    masks = {
        name: each.mask(columns[name].numbers(mark))
        for name, each in sentinels.items()
        if name in columns
    }
    if not (found := [name for name, mask in masks.items() if mask.any()]):
        return columns, []
    codes = np.unique(np.concatenate([columns[n].numbers(mark)[masks[n]] for n in found]))
    more = f" and {len(found) - MAX_NAMED:,} more" if found[MAX_NAMED:] else ""
    notes = [
        f"In {columns[target].source}, {' or '.join(f'{code:.15g}' for code in codes)} means a "
        f"missing value under {', '.join(map(repr, found[:MAX_NAMED]))}{more}; if not, add "
        f"{as_override('dataset.missing', [])}."
    ]
    if target in found:
        notes.append(f"Left out the {masks[target].sum():,} rows with such a target.")
        columns = {name: column[~masks[target]] for name, column in columns.items()}
    return columns, notes
