"""Tables of means over seeds, with published numbers beside ours."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.labels import Labeler, counted, plus_minus
from regexp.analysis.results import FULL_SIZE, NOT_RUN, Group, Results, as_cell
from regexp.analysis.statistics import estimate

STRICT = ConfigDict(extra="forbid")


@with_config(STRICT)
@dataclass(frozen=True, kw_only=True)
class Published:
    row: list[Any]
    """Values of the table's `rows` keys."""
    values: list[float]
    """Of the first metric, for each of the table's `columns`."""


@with_config(STRICT)
@dataclass(frozen=True, kw_only=True)
class Table:
    rows: list[str]
    columns: dict[str, dict[str, Any]]
    """A heading and the runs under it. Each metric has all of these."""
    metrics: list[str]
    source: str = "published"
    published: list[Published] = field(default_factory=list)
    """These stand beside full-size runs only: no others have the paper's recipe."""

    def build(self, results: Results, labeler: Labeler) -> pd.DataFrame:
        chosen = [results.where(selector) for selector in self.columns.values()]
        keys = [key for key in self.rows if key in results.runs]
        keys += {key: None for part in chosen for key in part.varying(but=("arm", *keys))}
        waiting = {tuple(map(as_cell, each.row)): each.values for each in self.published}
        at_paper_scale, found, lines = results.manifest.budget in FULL_SIZE, {}, []
        for values, _ in results.split(keys):
            # A key that only some columns have does not make a row of its own.
            found[tuple(values.items())] = values
        for values in found.values():
            if any(set(values.items()) < set(other.items()) for other in found.values()):
                continue
            row = tuple(values.get(key) for key in self.rows)
            parts = [part.where(_known_to(part, values)) for part in chosen]
            theirs = waiting.pop(row, None) if at_paper_scale else None
            lines.append(self._line(keys, values, parts, theirs, labeler))
        for row, theirs in waiting.items():
            nothing = [results.where({"id": []})] * len(chosen)
            values = dict(zip(self.rows, row, strict=True))
            lines.append(self._line(keys, values, nothing, theirs, labeler))
        return pd.DataFrame(lines).fillna("")

    def _line(
        self,
        keys: list[str],
        values: dict[str, Any],
        parts: list[Results],
        theirs: list[float] | None,
        labeler: Labeler,
    ) -> dict[str, str]:
        line = {labeler.key(key): labeler.name(values.get(key, "")) for key in keys}
        line["training"] = _training(parts)
        for metric in self.metrics:
            for heading, part in zip(self.columns, parts, strict=True):
                line[f"{heading} {labeler.axis(metric)}"] = cell(part, metric)
            if metric == self.metrics[0] and self.published:
                for index, heading in enumerate(self.columns):
                    line[f"{heading}, {self.source}"] = str(theirs[index]) if theirs else ""
        return line


def cell(part: Results, metric: str) -> str:
    statuses = part.runs["status"].tolist()
    text = plus_minus(metric, estimate(part.by_seed(metric)))
    if "done" not in statuses:
        return next((status for status in statuses if status != NOT_RUN), NOT_RUN)
    done = statuses.count("done")
    return text if done == len(statuses) or not text else f"{text} ({done} of {len(statuses)})"


def summary(results: Results, groups: list[Group], labeler: Labeler) -> pd.DataFrame:
    """A row for each of the `groups`: what `train` prints at its end."""
    lines = []
    metrics = ["train_error", "val_loss", "val_error", "test_loss", "test_error"]
    shown = [metric for metric in metrics if results.runs[metric].notna().any()] or metrics[-1:]
    for values, part in groups:
        line = {
            "runs": labeler.settings(values) or "all",
            "seeds": str(part.done["seed"].nunique()),
        }
        lines.append(line | {labeler.axis(metric): cell(part, metric) for metric in shown})
    return pd.DataFrame(lines)


def _known_to(part: Results, values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if part.runs[key].notna().any()}


def _training(parts: list[Results]) -> str:
    """How much training a row's numbers rest on."""
    records = [part.records[run] for part in parts for run in part.done["id"]]
    if not records:
        return ""
    epochs = max(int(record.curves["epoch"][-1] or 0) for record in records)
    kind = "stand-in example" if records[0].stand_in else "example"
    return f"{counted(records[0].examples, kind)}, {counted(epochs, 'epoch')}"
