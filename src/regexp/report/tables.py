"""Tables of means over seeds, with published numbers in rows of their own."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.intervals import caveat, interval
from regexp.analysis.labels import Labeler, counted, is_fraction, plus_minus
from regexp.analysis.published import Reading, cited, closeness, recipe_sentence
from regexp.analysis.results import NOT_RUN, Group, Results, as_cell
from regexp.errors import UsageError

STRICT = ConfigDict(extra="forbid")
SUMMARY_METRICS = ["train_error", "val_loss", "val_error", "test_loss", "test_error"]
MAX_SUMMARY_ROWS = 25

Row = tuple[dict[str, Any], list[Results]]
"""The values of a row's keys, and its runs in each column."""


@with_config(STRICT)
@dataclass(frozen=True, kw_only=True)
class PublishedRow:
    row: list[Any]
    """The values of the table's `rows` keys."""
    values: list[float]
    """The first metric in each of the table's `columns`, as printed: 4.2 stands for 4.2%."""


@with_config(STRICT)
@dataclass(frozen=True, kw_only=True)
class Table:
    rows: list[str | list[str]]
    """The keys that tell rows apart. The keys of an inner list share one cell."""
    columns: dict[str, dict[str, Any]]
    """Each heading and the runs under it. Every metric has all of these."""
    metrics: list[str]
    note: str = ""
    """A sentence to add to the caption."""
    source: str = "published"
    reading: Reading = "first_hand"
    recipe: str = ""
    """How the published recipe differs from ours."""
    published: list[PublishedRow] = field(default_factory=list)

    def __post_init__(self) -> None:
        for each in self.published:
            if (len(each.row), len(each.values)) != (len(self._keys), len(self.columns)):
                raise UsageError(
                    f"The published row {each.row} needs {counted(len(self._keys), 'key')} in "
                    f"`row` and {counted(len(self.columns), 'number')} in `values`."
                )

    @property
    def _cells(self) -> list[list[str]]:
        return [[each] if isinstance(each, str) else each for each in self.rows]

    @property
    def _keys(self) -> list[str]:
        return [key for keys in self._cells for key in keys]

    @property
    def _model_cell(self) -> list[str]:
        """The keys of the cell that says whose row it is: the model's, or else the last one's."""
        return next((keys for keys in self._cells if "model" in keys), (self._cells or [[]])[-1])

    def build(self, results: Results, labeler: Labeler) -> pd.DataFrame:
        """Returns our rows that have runs, and then the published ones."""
        lines = []
        for values, parts in self._our_rows(results):
            line = self._names(values, "ours" if self.published else "", labeler)
            for metric in self.metrics:
                cells = [cell(part, metric) if len(part.runs) else "" for part in parts]
                line |= zip(self._headings(metric, labeler), cells, strict=True)
            lines.append(line)
        for each in self.published:
            line = self._names(self._values(each), self.source, labeler)
            cells = [str(value) for value in each.values]
            lines.append(
                line | dict(zip(self._headings(self.metrics[0], labeler), cells, strict=True))
            )
        headings = [name for metric in self.metrics for name in self._headings(metric, labeler)]
        names = dict.fromkeys(name for line in lines for name in line if name not in headings)
        return pd.DataFrame(lines, columns=[*names, *headings]).fillna("")

    def caption(self, results: Results, labeler: Labeler) -> str:
        """Says what the numbers are, and how ours compare with the published ones."""
        metrics = ", ".join(map(labeler.axis, self.metrics))
        rows = self._our_rows(results)
        spread = ": mean ± 95% interval" if results.done["seed"].nunique() > 1 else ""
        sentences = [f"{metrics[:1].upper()}{metrics[1:]}{spread}.", self.note]
        sentences.append(caveat(results, self.metrics))
        trained: dict[str, list[str]] = {}
        for values, parts in rows:
            trained.setdefault(_training(parts), []).append(self._name(values, labeler))
        trained.pop("", None)
        for training, names in trained.items():
            sentences.append(f"{'; '.join(names) if len(trained) > 1 else 'Our rows'}: {training}.")
        if self.published:
            sentences.append(f"The published rows are from {cited(self.source, self.reading)}.")
            sentences += [] if results.is_smoke else [self._compared(*row, labeler) for row in rows]
            sentences.append(recipe_sentence(self.recipe))
        return " ".join(filter(None, sentences)).replace("..", ".")

    def _our_rows(self, results: Results) -> list[Row]:
        chosen = [results.tuned(selector) for selector in self.columns.values()]
        keys = [key for key in self._keys if key in results.runs]
        keys += {key: None for part in chosen for key in part.varying(but=("arm", *keys))}
        found = [values for part in chosen for values, _ in part.split(keys)]
        rows = []
        for values in {tuple(each.items()): each for each in found}.values():
            # A key that only some columns have does not make a row of its own.
            if not any(set(values.items()) < set(other.items()) for other in found):
                rows.append((values, [part.where(_known_to(part, values)) for part in chosen]))
        return [row for row in rows if any((p.runs["status"] != NOT_RUN).any() for p in row[1])]

    def _values(self, published: PublishedRow) -> dict[str, Any]:
        return dict(zip(self._keys, map(as_cell, published.row), strict=True))

    def _headings(self, metric: str, labeler: Labeler) -> list[str]:
        suffix = f" {labeler.axis(metric)}" if len(self.metrics) > 1 else ""
        return [heading + suffix for heading in self.columns]

    def _names(self, values: dict[str, Any], origin: str, labeler: Labeler) -> dict[str, str]:
        """Returns the cells that name a row. `origin` says whose row it is."""
        cells = [*self._cells, *([key] for key in values if key not in self._keys)]
        line = {}
        for keys in cells:
            names = [labeler.value(key, values[key]) for key in keys if key in values]
            text = ", ".join(filter(None, names))
            is_marked = origin and keys == self._model_cell
            line[labeler.key(keys[0])] = f"{text} ({origin})" if is_marked else text
        return line

    def _name(self, values: dict[str, Any], labeler: Labeler) -> str:
        return ", ".join(filter(None, self._names(values, "", labeler).values()))

    def _compared(self, values: dict[str, Any], parts: list[Results], labeler: Labeler) -> str:
        """Compares a row of ours with the published one that is most like it.

        That is the same row, or else the nearest in value of those that differ in the model.
        """
        metric = self.metrics[0]
        ours, scale = [interval(part, metric) for part in parts], 100 if is_fraction(metric) else 1
        rivals: list[PublishedRow] = []
        for keys in (self._keys, [key for key in self._keys if key not in self._model_cell]):
            rivals = rivals or [
                each
                for each in self.published
                if all(self._values(each)[key] == values.get(key) for key in keys)
            ]
        if not rivals or not all(each.count for each in ours):
            return ""
        nearest = min(rivals, key=lambda each: abs(each.values[0] / scale - ours[0].mean))
        states: dict[str, list[str]] = {}
        for heading, found, value in zip(self.columns, ours, nearest.values, strict=True):
            states.setdefault(closeness(metric, found, value / scale), []).append(heading)
        verdicts = "; ".join(f"{' and '.join(names)} {state}" for state, names in states.items())
        theirs = ", ".join(labeler.value(k, self._values(nearest)[k]) for k in self._model_cell)
        return f"Our {self._name(values, labeler)} against the published {theirs}: {verdicts}."


def cell(part: Results, metric: str) -> str:
    statuses = part.runs["status"].tolist()
    text = plus_minus(metric, interval(part, metric))
    if "done" not in statuses:
        return next((status for status in statuses if status != NOT_RUN), NOT_RUN)
    done = len(part.done.dropna(subset=metric)) if text else 0
    return text if done == len(statuses) or not text else f"{text} ({done} of {len(statuses)})"


def summary(results: Results, groups: list[Group], labeler: Labeler) -> pd.DataFrame:
    """Returns what `train` prints at its end: a row for each of the `groups`."""
    lines = []
    shown = [metric for metric in SUMMARY_METRICS if results.runs[metric].notna().any()]
    for values, part in groups:
        line = {
            "runs": labeler.settings(values) or "all",
            "seeds": str(part.done["seed"].nunique()),
        }
        cells = {labeler.axis(metric): cell(part, metric) for metric in shown or ["test_error"]}
        lines.append(line | cells)
    return pd.DataFrame(lines)


def _known_to(part: Results, values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if part.runs[key].notna().any()}


def _training(parts: list[Results]) -> str:
    """Says how much training a row's numbers rest on."""
    records = [part.records[run] for part in parts for run in part.done["id"] if run]
    if not records:
        return ""
    epochs = max(int(record.curves["epoch"][-1] or 0) for record in records)
    kind = "stand-in example" if records[0].stand_in else "example"
    return f"{counted(records[0].examples, kind)}, {counted(epochs, 'epoch')}"
