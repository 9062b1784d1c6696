"""Find the rows that sum up other rows: totals, subtotals and averages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from regexp.datasets import own
from regexp.datasets.tables.columns import Column
from regexp.datasets.tables.text import fold

LAST_ROWS, MAX_CHECKED, MIN_SUBTOTALS, MIN_BLOCK = 5, 50, 3, 4
_SUBTOTAL = r"(?:sub|sous|grand)[- ]?tota(?:ls?|le|al)|zwischensumme|(?:teil|gesamt)ergebnis"
_TOTAL = r"total[set]?|totaal|sum(?:me|a)?|gesamt|ergebnis|^all$|[合小][計计]"
_MEAN = r"average|avg|mean|median|mittelwert|moyenne"
SUBTOTAL = re.compile(_SUBTOTAL)
LABEL = re.compile(rf"\b({_SUBTOTAL}|{_TOTAL}|{_MEAN})\b")


def summary_rows(columns: Sequence[Column], target: Column) -> np.ndarray:
    """Returns a mask of the rows that sum up others.

    A word alone proves little, since Average may be a rating and Total a kind of surgery. The rows
    that share a label are judged together, by whether their numbers add up.
    """
    numeric = [column for column in columns if column.is_numeric]
    labeled = [(column, *each) for column in columns for each in _labeled(column)]
    found = np.zeros(len(target.text), bool)
    for column, word, rows in labeled:
        found[rows] |= _is_plainly_summary(columns, column, word, rows)
    suspects = [(rows, True) for _, _, rows in labeled]
    # A subtotal with no label leaves empty the cells that name its rows.
    naming = [*columns[:1], *[column for column in columns if not column.is_numeric][:3]]
    suspects += [(np.flatnonzero(column.missing), False) for column in naming]
    # A label in another language is not known, but the numbers give its rows away.
    suspects += [(_sums_of_blocks(column), False) for column in numeric[:MAX_CHECKED]]
    for rows, may_be_means in suspects:
        if len(rows) and _add_up(numeric, rows, found, may_be_means):
            found[rows] = True
    for row in range(max(own.MIN_EXAMPLES, len(found) - LAST_ROWS), len(found)):
        found[row] |= _is_grand_total(target, row, found)
    return found


def _labeled(column: Column) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each word such as Total with its rows. North Total and South Total go together."""
    words = np.flatnonzero(column.is_word)
    kinds = {
        cell: (match[1], match.start() > 0, match.end() < len(label))
        for cell in set(column.text[words])
        if (match := LABEL.search(label := fold(cell).strip(" :*")))
    }
    rows = defaultdict(list)
    for row in words if kinds else ():
        if kind := kinds.get(column.text[row]):
            rows[kind].append(row)
    return ((word, np.array(found)) for (word, _, _), found in rows.items())


def _is_plainly_summary(
    columns: Sequence[Column], column: Column, word: str, rows: np.ndarray
) -> bool:
    """Says whether these rows are summaries even if their numbers do not add up."""
    if column.is_numeric:
        return True
    if SUBTOTAL.fullmatch(word) and any(
        each.missing[rows].all() and each.missing.mean() < 0.5 for each in columns
    ):
        return True
    if word == "all" or any(fold(cell).strip(" :*") != word for cell in set(column.text[rows])):
        return False
    if len(rows) == 1:
        is_first = all(each.missing[rows[0]] for each in columns[: columns.index(column)])
        return bool(is_first and rows[0] >= len(column.text) - LAST_ROWS)
    # In a column of names, where nothing else recurs, the word is no category.
    return len(set(column.text)) > len(column.text) - len(rows) >= own.MIN_EXAMPLES


def _sums_of_blocks(column: Column) -> np.ndarray:
    """Returns the rows that each sum the rows since the last, if they go on to the table's end."""
    for numbers in map(np.nan_to_num, column.readings):
        if numbers.min(initial=0) < 0:
            continue
        rows, total, parts, largest = list[int](), 0.0, 0, numbers.max(initial=0)
        for row, value in enumerate(numbers):
            if parts > 1 and abs(value - total) <= 1e-3 * value:
                rows.append(row)
                total, parts = 0.0, 0
            elif (total := total + value) > 2 * largest:
                break
            else:
                parts += value > 0
        # Small numbers, such as 1, 1 and 2, add up by chance in short blocks.
        if MIN_SUBTOTALS <= len(rows) <= len(numbers) / MIN_BLOCK and rows[-1] >= len(numbers) - 2:
            return np.array(rows)
    return np.arange(0)


def _add_up(
    columns: Sequence[Column], rows: np.ndarray, found: np.ndarray, may_be_means: bool
) -> bool:
    """Says whether most of `rows` hold the sums of the rows above them, or of those below."""
    is_example = ~found
    is_example[rows] = False
    edges = [-1, *rows.tolist(), len(found)]
    checked = range(min(len(rows), MAX_CHECKED))
    for side in (0, 1):
        verdicts = []
        for index in checked:
            start, end = edges[index + side] + 1, edges[index + side + 1]
            block = start + np.flatnonzero(is_example[start:end])
            if not len(block) and index == len(rows) - 1:
                block = np.flatnonzero(is_example)
            # The subtotal of one row is its copy, which proves nothing.
            if len(block) != 1:
                verdicts.append(_sums_up(columns, rows[index], block, may_be_means))
        if 2 * sum(verdicts) > max(len(verdicts), len(checked) / 2):
            return True
    return False


def _sums_up(columns: Sequence[Column], row: int, block: np.ndarray, may_be_mean: bool) -> bool:
    """Says whether at least half of the numbers in `row` are sums or means of the rows `block`."""
    matches = []
    for column in columns[:MAX_CHECKED]:
        readings = [(n[row], n[block][~np.isnan(n[block])]) for n in column.readings]
        readings = [(value, parts) for value, parts in readings if abs(value) > 0 and len(parts)]
        # A number that all the rows share, such as their year, is no evidence either way.
        if readings and not any((parts == value).all() for value, parts in readings):
            matches.append(any(_is_sum(value, parts, may_be_mean) for value, parts in readings))
    return any(matches) and 2 * sum(matches) >= len(matches)


def _is_sum(value: float, parts: np.ndarray, may_be_mean: bool) -> bool:
    if np.count_nonzero(parts) > 1 and abs(value - parts.sum()) <= 1e-3 * abs(value):
        return True
    mean = parts.mean()
    is_mean = abs(value - mean) <= 1e-3 * abs(value) or value in (mean.round(1), mean.round(2))
    return may_be_mean and bool(is_mean)


def _is_grand_total(column: Column, row: int, found: np.ndarray) -> bool:
    """Says whether a number stands out from all the examples above it, and is their sum."""
    for numbers in column.readings:
        above, total = np.nan_to_num(numbers[:row][~found[:row]]), numbers[row]
        stands_out = abs(total) > 2 * np.abs(above).max(initial=0)
        if stands_out and np.isclose(total, above.sum(), rtol=1e-4, atol=0):
            return True
    return False
