"""Read the target column as classes or as a quantity, and find the rows that are examples."""

import re
from dataclasses import dataclass

import numpy as np

from regexp.datasets import own
from regexp.datasets.own import Task
from regexp.datasets.tables.columns import Column, Columns
from regexp.datasets.tables.text import fold, tidy
from regexp.errors import UsageError

SUMMARY_WITHIN = 5
SUMMARY = re.compile(r"((grand )?total(s|e|t)?|totaal|sum(me|a)?|gesamt|average|mean|median) ?:?")


def example_rows(table: Columns, target: Column, as_written: bool) -> tuple[np.ndarray, list[str]]:
    """A mask without the totals and the rows that have no target, and notes on those."""
    rows, notes = np.ones(len(target.text), bool), []
    for row in range(max(0, len(rows) - SUMMARY_WITHIN), len(rows)):
        if _is_labelled_summary(table, row) or _is_sum(target, row):
            rows[row] = False
            notes.append(f"Left out line {target.lines[row]} of {table.source}: it sums up others.")
    if as_written:
        lacking = target.categories(as_written) == ""
    else:
        lacking = target.missing | (target[rows].is_numeric & ~target.is_number & ~target.is_word)
    if count := (rows & lacking).sum():
        words = sorted({tidy(cell) for cell in set(target.text[rows & lacking])} - {""})
        mend = (
            f" If '{words[0]}' is a class, add dataset.categorical=[{target.name}]."
            if words
            else ""
        )
        notes.append(
            f"Left out {count:,} of the rows of {table.source} for want of a target.{mend}"
        )
    return rows & ~lacking, notes


def _is_labelled_summary(table: Columns, row: int) -> bool:
    """Average may be a category too, but then it recurs."""
    first = next((column for column in table.all if not column.missing[row]), None)
    if first is None or not SUMMARY.fullmatch(fold(label := first.text[row])):
        return False
    return bool((first.text == label).sum() == 1)


def _is_sum(column: Column, row: int) -> bool:
    for numbers in (column.by_point, column.by_comma):
        above, total = np.nan_to_num(numbers[:row]), numbers[row]
        stands_out = row >= own.MIN_EXAMPLES and abs(total) > 2 * np.abs(above).max()
        if stands_out and np.isclose(total, above.sum(), rtol=1e-4, atol=0):
            return True
    return False


@dataclass(frozen=True)
class Target:
    """How the training file's target reads, which holds for the test file too."""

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
        return np.array([self.spellings.get(key, key) for key in keys], object)


def choose_target(column: Column, task: Task, as_written: bool, mark: str) -> Target:
    if as_written or not column.is_numeric:
        if task == "regression":
            cause = (
                f"'{column.name}' is in dataset.categorical"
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
