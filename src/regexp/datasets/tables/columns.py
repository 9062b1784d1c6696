"""Look up a table's columns by name, and read each as numbers or as categories."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regexp.datasets.tables.cells import Cells
from regexp.datasets.tables.headers import position_of
from regexp.datasets.tables.text import fold, tidy
from regexp.datasets.tables.values import GAPS_AMONG_NUMBERS, read_values, shared_unit
from regexp.errors import UsageError, suggestion
from regexp.quoting import as_override

MOSTLY, MAX_LISTED = 0.8, 40


class CellError(UsageError):
    """A cell that is no clear number. Keys can mend that in training, but not in prediction."""

    def __init__(self, finding: str, remedy: str = "") -> None:
        super().__init__(f"{finding} {remedy}".strip())
        self.finding = finding


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    source: str
    lines: np.ndarray
    text: np.ndarray
    missing: np.ndarray
    by_point: np.ndarray
    by_comma: np.ndarray
    """Each cell's number with a decimal point and with a decimal comma, or NaN if it has none."""
    unit: str = ""
    is_nominal: bool = False

    def without_unit(self) -> "Column":
        if self.is_number.any() or not (unit := shared_unit(self.text[~self.missing])):
            return self
        bare = np.array([cell.strip().removesuffix(unit).strip() for cell in self.text], object)
        _, by_point, by_comma = read_values(bare)
        return replace(self, by_point=by_point, by_comma=by_comma, unit=unit)

    def __getitem__(self, rows: np.ndarray) -> "Column":
        arrays = ("lines", "text", "missing", "by_point", "by_comma")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def cite(self, rows: np.ndarray) -> str:
        """Names the first cell that the mask `rows` selects."""
        line, cell = self.lines[rows][0], tidy(self.text[rows][0])[:40]
        return f"Line {line} of {self.source} has '{cell}' under '{self.name}'"

    def named_in(self, key: str) -> str:
        """Writes the override that lists this column under `dataset.<key>`."""
        return as_override(f"dataset.{key}", [self.name])

    @property
    def readings(self) -> tuple[np.ndarray, np.ndarray]:
        return self.by_point, self.by_comma

    @property
    def either_reading(self) -> np.ndarray:
        """The numbers, read well enough to tell them apart before the decimal mark is known."""
        return np.asarray(np.fmin(*self.readings)[self.is_number])

    @cached_property
    def is_number(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.by_point) | ~np.isnan(self.by_comma))

    @cached_property
    def is_word(self) -> np.ndarray:
        """Marks the cells that could be neither a number nor a missing number."""
        words = ~self.missing & ~self.is_number
        gaps = {cell for cell in set(self.text[words]) if fold(cell) in GAPS_AMONG_NUMBERS}
        words[words] = [cell not in gaps for cell in self.text[words]]
        return np.asarray(words)

    @property
    def is_numeric(self) -> bool:
        numbers = 0 if self.is_nominal else self.is_number.sum()
        return bool(numbers > 0 and numbers >= MOSTLY * (numbers + self.is_word.sum()))

    @property
    def is_zero_padded(self) -> np.ndarray:
        whole = np.flatnonzero(self.by_point == self.by_comma)
        padded = np.zeros(len(self.text), bool)
        padded[whole] = [c[0] == "0" and len(c) > 1 and c.isdigit() for c in self.text[whole]]
        return padded

    def numbers(self, mark: str) -> np.ndarray:
        """Returns the numbers, with NaN where one is missing. Any other text is an error."""
        values = self.by_comma if mark == "comma" else self.by_point
        if (unreadable := self.is_word | (self.is_number & np.isnan(values))).any():
            raise CellError(
                f"{self.cite(unreadable)}, among numbers with a decimal {mark}.",
                f"Mend or empty that cell, or add {self.named_in('categorical')} or "
                f"{self.named_in('drop')}.",
            )
        return values

    def categories(self, as_written: bool) -> np.ndarray:
        """Returns each cell's category. Unless `as_written`, Yes is yes, and NA is empty."""
        cells = self.text if as_written else np.where(self.missing, "", self.text)
        keys = {cell: tidy(cell) if as_written else _category(cell) for cell in set(cells)}
        return np.array([keys[cell] for cell in cells], object)

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The ways in which each category is written, with the commonest first."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for cell, count in sorted(Counter(self.text[~self.missing]).items()):
            found[_category(cell)][tidy(cell)] += count
        return {key: [cell for cell, _ in counts.most_common()] for key, counts in found.items()}

    def doubts(self) -> list[str]:
        """Returns notes on the values that are merged when the column is read as categories."""
        mend = f"if not, add {self.named_in('categorical')}."
        merged = [cells for cells in self.spellings.values() if len(cells) > 1]
        gaps = sorted({tidy(cell) for cell in set(self.text[self.missing])} - {""})
        return [
            *(f"In '{self.name}', '{c[0]}' and '{c[1]}' are one value; {mend}" for c in merged[:1]),
            *(f"In '{self.name}', '{gap}' means a missing value; {mend}" for gap in gaps),
        ]


def _category(cell: str) -> str:
    key = fold(cell)
    return key.removesuffix(".") if key[-2:-1].isalpha() else key


class Columns:
    def __init__(self, cells: Cells) -> None:
        self.source, self.delimiter, self.notes = cells.source, cells.delimiter, cells.notes
        self.has_header, self.width, self.strings = (
            cells.has_header,
            len(cells.names),
            cells.strings,
        )
        text, nominal = cells.text.T, {tidy(name) for name in cells.nominal}
        columns = [
            Column(name or f"unnamed {number}", cells.source, cells.lines, *arrays)
            for number, (name, *arrays) in enumerate(
                zip(cells.names, text, *read_values(text), strict=True), 1
            )
        ]
        self._by_position = [
            replace(column, is_nominal=True) if column.name in nominal else column.without_unit()
            for column in columns
        ]
        # A delimiter at the end of each line, or a margin in a sheet, makes no column.
        self.all = [
            column
            for name, column in zip(cells.names, self._by_position, strict=True)
            if (name and cells.has_header) or any(map(str.strip, column.text))
        ]
        self._by_name: dict[str, list[Column]] = defaultdict(list)
        for column in self._by_position:
            self._by_name[fold(column.name)].append(column)

    def __contains__(self, name: str) -> bool:
        return bool(self._by_name.get(fold(name)))

    def __getitem__(self, name: str) -> Column:
        """Finds a column by its name, or else by its number: 1 is the first, and -1 the last."""
        # NumPy puts "# " before the first name of its header.
        alike = self._by_name[fold(name)] or self._by_name[fold(f"# {name}")]
        if not alike and (position := position_of(name, len(self.all))) is not None:
            return self.all[position]
        matches = [column for column in alike if column.name == name] or alike
        if not matches:
            raise UsageError(f"{self.source} has no column '{name}'. {self.suggestion(name)}")
        if len(matches) > 1:
            raise UsageError(
                f"{self.source} has {len(matches)} columns named '{name}'. Rename all but one."
            )
        return matches[0]

    def suggestion(self, name: str) -> str:
        if not self.has_header:
            return (
                f"It has no header, so its columns are named V1 to V{self.width}, and "
                "dataset.target=-1 is the last. If it has one, add dataset.header=true."
            )
        names = [column.name for column in self.all]
        hint = suggestion(name, names)
        if hint.endswith("?"):
            return hint
        more = f" There are {len(names) - MAX_LISTED:,} more." if names[MAX_LISTED:] else ""
        if any(each.lstrip("-")[:1].isdigit() for each in names):
            more += " If these are values, add dataset.header=false."
        return suggestion(name, names[:MAX_LISTED]) + more

    def decimal_mark(self, setting: str, numeric: Iterable[Column]) -> str:
        """Returns the setting, or else goes by the numbers that read in one way only, as 0,5."""
        if setting != "auto":
            return setting
        points, commas, unclear = 0, 0, None
        for column in numeric:
            points += (column.is_number & np.isnan(column.by_comma)).sum()
            commas += (column.is_number & np.isnan(column.by_point)).sum()
            point, comma = np.abs(column.by_point), np.abs(column.by_comma)
            # 1.234 is taken at its word, except among semicolons or beside whole numbers.
            doubt_points = self.delimiter == ";" or (point == comma).any()
            if (doubtful := (point > comma) | (doubt_points & (point < comma))).any():
                unclear = unclear or column.cite(doubtful)
        if unclear and not (points or commas):
            raise CellError(
                f"{unclear}, which could be thousands or decimals.",
                "Add dataset.decimal=point or dataset.decimal=comma.",
            )
        return "comma" if commas > points else "point"
