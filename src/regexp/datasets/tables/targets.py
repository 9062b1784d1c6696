"""Read the target column as classes or as a quantity, and find the rows that are examples."""

from dataclasses import dataclass

import numpy as np

from regexp.datasets import own
from regexp.datasets.own import Task
from regexp.datasets.tables.columns import Column, Columns
from regexp.datasets.tables.sentinels import CODES
from regexp.datasets.tables.text import tidy
from regexp.datasets.tables.totals import summary_rows
from regexp.errors import UsageError


def example_rows(table: Columns, target: Column, as_written: bool) -> tuple[np.ndarray, list[str]]:
    """Returns a mask without the totals and the rows that have no target, and notes on those."""
    rows, notes = ~summary_rows(table.all, target), []
    if len(lines := target.lines[~rows]):
        more = f" So do {len(lines) - 1:,} more, left out too." if len(lines) > 1 else ""
        notes.append(f"Left out line {lines[0]} of {table.source}: it sums up others.{more}")
    if as_written:
        lacking = target.categories(as_written) == ""
    elif target[rows].is_numeric:
        lacking = ~target.is_number & ~target.is_word
    else:
        lacking = target.missing | (np.isin(target.by_point, CODES) & (target.by_point < 0))
    if count := (rows & lacking).sum():
        words = sorted({tidy(cell) for cell in set(target.text[rows & lacking])} - {""})
        as_class = target.named_in("categorical")
        mend = f" If '{words[0]}' is a class, add {as_class}." if words else ""
        notes.append(
            f"Left out {count:,} of the rows of {table.source} for want of a target.{mend}"
        )
    return rows & ~lacking, notes


@dataclass(frozen=True)
class Target:
    """Says how the training file's target is read, which holds for the test file too."""

    is_numeric: bool
    has_classes: bool
    as_written: bool
    spellings: dict[str, str]
    notes: list[str]

    def read(self, column: Column, mark: str) -> np.ndarray:
        if self.is_numeric:
            numbers = column.numbers(mark)
            return own.class_names(numbers) if self.has_classes else numbers[:, None]
        keys = column.categories(self.as_written)
        # The UCI archive ends each row with a period in some files and not in others.
        names = {key.removesuffix("."): name for key, name in self.spellings.items()}
        names = {f"{key}.": name for key, name in names.items()} | names | self.spellings
        return np.array([names.get(key, key) for key in keys], object)


def choose_target(column: Column, task: Task, as_written: bool, mark: str) -> Target:
    if as_written or not column.is_numeric:
        if task == "regression":
            cause = (
                f"'{column.name}' is declared to be categorical"
                if as_written or not column.is_word.any()
                else column.cite(column.is_word)
            )
            raise UsageError(f"{cause}, but a regression needs numbers. Leave out dataset.task.")
        if as_written:
            return Target(False, True, True, {}, [])
        commonest = {key: cells[0] for key, cells in column.spellings.items()}
        return Target(False, True, False, commonest, column.doubts())
    has_classes = own.numbers_are_classes(column.numbers(mark), task)
    notes = [own.task_note(f"'{column.name}'", has_classes)] if task == "auto" else []
    if has_classes and (padded := column.is_zero_padded).any():
        notes.append(f"{column.cite(padded)}, so the classes are codes, and 01 is not 1.")
        return Target(False, True, True, {}, notes)
    return Target(True, has_classes, False, {}, notes)
