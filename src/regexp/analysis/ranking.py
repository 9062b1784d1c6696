"""The tables of a comparison: methods ranked on validation data, and then the references."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.conclusion import conclusion, settings_text
from regexp.analysis.evaluation import BASELINE, DECAY, Candidate, Evaluation, evaluation_of
from regexp.analysis.findings import CONTRADICTED, INCONCLUSIVE, NO_VERDICT, REPRODUCED, Judgment
from regexp.analysis.metrics import FOR_A_REGRESSION, FOR_CLASSES, METRICS
from regexp.analysis.published import closeness
from regexp.analysis.results import Results
from regexp.analysis.statistics import wilson_interval
from regexp.analysis.verdicts import BETTER, EQUIVALENT, WORSE, Verdicts

RANKING_NOTE = (
    "Methods are ranked on validation data. Every other number is from test rows. In brackets are "
    "95% intervals over seeds and test rows, for each line by itself. Differences are paired."
)
ENDS = ("", "_low", "_high")


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Ranking:
    source: str = "published"
    published: dict[str, float] = field(default_factory=dict)
    """The published test error of each method, in percent."""

    def table(self, results: Results) -> pd.DataFrame:
        """Returns the rows of ranking.csv."""
        verdicts = Verdicts(evaluation_of(results))
        rows = [self._row(each, verdicts, results.is_smoke) for each in _in_order(verdicts)]
        table = pd.DataFrame(rows)
        tuned = [key for key in table if "." in str(key)]
        return table[[*(key for key in table if key not in tuned), *tuned]].assign(
            rank=table.index + 1
        )

    def _row(self, candidate: Candidate, verdicts: Verdicts, is_smoke: bool) -> dict[str, Any]:
        name, evaluation = candidate.name, verdicts.evaluation
        row: dict[str, Any] = {
            "method": name,
            "kind": candidate.kind,
            **{f"val_{metric}": value for metric, value in candidate.validation.items()},
            "trials": candidate.trials,
            "settings": " ".join(f"{key}={value:g}" for key, value in candidate.settings.items()),
            "temperature": candidate.temperature,
            **_test_scores(evaluation, name),
            "verdict": NO_VERDICT if is_smoke else verdicts.of(candidate),
            "beats_l2": verdicts.beats_decay(name),
            "recommended": candidate is verdicts.recommended,
            "command": candidate.command,
        }
        if name in self.published:
            row["published_error"] = self.published[name] / 100
        return row | (candidate.settings if candidate.kind == "method" else {})

    def readable(self, results: Results) -> pd.DataFrame:
        verdicts, lines = Verdicts(evaluation := evaluation_of(results)), []
        key, metric = evaluation.metric, verdicts.metric
        others = FOR_CLASSES[1:] if evaluation.classifies else FOR_A_REGRESSION[2:]
        typical = {name: evaluation.estimate(BASELINE, name).mean for name in METRICS}

        def cell(row: dict[str, Any], column: str, name: str, ends: tuple[str, ...] = ENDS) -> str:
            values = [row.get(column + end, np.nan) for end in ends]
            signed = column.endswith("_difference")
            mean, *interval = (METRICS[name].text(v, typical[name], signed) for v in values)
            if np.isnan(values[0]) or (signed and row["method"] == BASELINE):
                return ""
            has_interval = interval and not np.isnan(values[-1])
            return f"{mean} [{', '.join(interval)}]" if has_interval else mean

        for candidate in _in_order(verdicts):
            row = self._row(candidate, verdicts, results.is_smoke)
            line = {
                "method": candidate.name,
                "settings": settings_text(candidate),
                "validation": cell(row, f"val_{key}", key, ENDS[:1]),
                f"test {metric.label}": cell(row, f"test_{key}", key),
                f"minus {BASELINE}": cell(row, f"{key}_difference", key),
            }
            for name in (name for name in others if name != key and not np.isnan(typical[name])):
                line[METRICS[name].label.removesuffix(" of the rare class")] = cell(
                    row, f"test_{name}", name, ENDS[:1]
                )
            # Most methods have L2 decay beside them, which may be all of their gain.
            has_decay = candidate.name != DECAY and f"regularizer.{DECAY}." in candidate.command
            is_own = not has_decay or row["beats_l2"]
            doubt = f", but may be just its {DECAY}" * (row["verdict"] == BETTER and not is_own)
            line["verdict"] = row["verdict"] + doubt
            if self.published:
                line[self.source] = self._published_cell(evaluation, candidate, results.is_smoke)
            lines.append(line)
        return pd.DataFrame(lines)

    def _published_cell(self, evaluation: Evaluation, candidate: Candidate, is_smoke: bool) -> str:
        if not (known := self.published.get(candidate.name)):
            return ""
        if is_smoke or not candidate.scores:
            return f"{known:.2f}%"
        ours = evaluation.estimate(candidate.name, "error")
        return f"{known:.2f}%, {closeness('test_error', ours, known / 100)}"

    def findings(self, results: Results) -> list[Judgment]:
        verdicts, found = Verdicts(evaluation := evaluation_of(results)), []
        names = {BETTER: REPRODUCED, WORSE: CONTRADICTED, EQUIVALENT: CONTRADICTED}
        for method in (each for each in verdicts.methods if each.name != BASELINE):
            change = evaluation.estimate(method.name, evaluation.metric, than=BASELINE)
            verdict = NO_VERDICT if results.is_smoke else verdicts.of(method)
            judgment = Judgment(
                f"{method.name} has a better test {verdicts.metric.label} than no regularizer",
                NO_VERDICT if results.is_smoke else names.get(verdict, INCONCLUSIVE),
                f"{change.mean:+.3g} [{change.low:+.3g}, {change.high:+.3g}]: {verdict}.",
                value=change.mean,
                low=change.low,
                high=change.high,
                seeds=change.count,
            )
            found.append(judgment)
        return found

    def winner(self, results: Results) -> str | None:
        """Returns the recommended method, if the test rows bear out that it helps."""
        verdicts = Verdicts(evaluation_of(results))
        helps = verdicts.outcome == BETTER and not results.is_smoke
        return verdicts.recommended.name if helps else None

    def conclusion(self, results: Results) -> str:
        if results.is_smoke:
            return "A smoke run only shows that the code works, and has no conclusion."
        return conclusion(Verdicts(evaluation_of(results)))


def _in_order(verdicts: Verdicts) -> list[Candidate]:
    others = [each for each in verdicts.evaluation.candidates if each.kind != "method"]
    return [*verdicts.methods, *others]


def _test_scores(evaluation: Evaluation, name: str) -> dict[str, float]:
    """Returns every test metric. The loss, the error and the search's own have intervals."""
    row: dict[str, float] = {}
    for metric in FOR_CLASSES if evaluation.classifies else FOR_A_REGRESSION:
        found = evaluation.estimate(name, metric)
        if metric not in ("loss", "error", evaluation.metric):
            row[f"test_{metric}"] = found.mean
            continue
        low, high = found.low if metric == "r2" else max(found.low, 0), found.high
        if evaluation.classifies and metric != "loss":
            high = min(high, 1)
        if evaluation.classifies and metric == "error" and found.count:
            # With few mistakes or none, their spread says too little about the next sample.
            least, most = wilson_interval(np.clip(found.mean, 0, 1), evaluation.test_examples)
            low, high = max(min(low, least), 0), min(max(high, most), 1)
        change = evaluation.estimate(name, metric, than=BASELINE)
        for column, values in (
            (f"test_{metric}", (found.mean, low, high)),
            (f"{metric}_difference", (change.mean, change.low, change.high)),
        ):
            row |= {column + end: value for end, value in zip(ENDS, values, strict=True)}
    return row
