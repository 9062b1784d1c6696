"""The outcome of `compare`: methods ranked by their validation scores, and what beats what."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict, with_config

from regexp.analysis.findings import CONTRADICTED, INCONCLUSIVE, NO_VERDICT, REPRODUCED, Judgment
from regexp.analysis.labels import Labeler, number
from regexp.analysis.published import closeness
from regexp.analysis.results import Results
from regexp.analysis.statistics import estimate_on_sample, wilson_interval

BASELINE, DECAY = "none", "l2"
RANKING_NOTE = (
    "Ranked on validation data. In brackets: 95% intervals over both seeds and test examples, for "
    "each row by itself. Differences are paired."
)


def trial_scores(trials: Results, method: str) -> pd.DataFrame:
    """Returns a row for each of a method's trials, with its mean `score` over the folds."""
    assert trials.manifest.search
    keys, metric = trials.manifest.search.keys[method], trials.manifest.search.metric
    runs = trials.runs[trials.runs["arm"] == method]
    if not keys:
        return pd.DataFrame({"score": [runs[metric].mean(skipna=False)]})
    # A trial that diverged on any fold has no score, and so is never chosen.
    return runs.groupby(keys, sort=False)[metric].mean(skipna=False).rename("score").reset_index()


def paired(
    results: Results, method: str, other: str, array: str = "example_losses"
) -> tuple[float, float, float]:
    """Returns the mean and interval of `method`'s test score less that of `other` or "guess"."""
    ours = _scores(results, method, array)
    theirs = _scores(results, *((method, "guess_losses") if other == "guess" else (other, array)))
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return np.nan, np.nan, np.nan
    found = estimate_on_sample(ours - theirs)
    return found.mean, found.low, found.high


def _scores(results: Results, method: str, array: str) -> np.ndarray | None:
    """Returns the scores [seed, example] if every seed is done."""
    if (method, array) not in results.worked_out:
        part = results.where({"arm": method})
        scores = part.stacked(array)
        is_whole = scores is not None and len(scores) == len(part.runs)
        results.worked_out[method, array] = np.asarray(scores, float) if is_whole else None
    found: np.ndarray | None = results.worked_out[method, array]
    return found


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Ranking:
    source: str = "published"
    published: dict[str, float] = field(default_factory=dict)
    """The published test error of each method, in percent."""

    def table(self, results: Results) -> pd.DataFrame:
        """Returns the rows of ranking.csv."""
        if repr(self) not in results.worked_out:
            results.worked_out[repr(self)] = self._table(results)
        table: pd.DataFrame = results.worked_out[repr(self)]
        return table.copy()

    def _table(self, results: Results) -> pd.DataFrame:
        search, trials = results.manifest.search, results.trials()
        assert search
        rows = []
        for method, keys in search.keys.items():
            scores, final = trial_scores(trials, method), results.where({"arm": method})
            row = {"method": method, search.metric: scores["score"].min(), "trials": len(scores)}
            if len(final.done):
                row |= {key: final.done[key].iloc[0] for key in keys}
                row |= {"settings": " ".join(f"{key}={row[key]:g}" for key in keys)}
            row |= _test_scores(results, method) | {"verdict": _verdict(results, method)}
            row["beats_l2"] = bool(paired(results, method, DECAY)[2] < 0)
            row |= (
                {"published_error": self.published[method] / 100}
                if method in self.published
                else {}
            )
            rows.append(row | {"command": final.first().command if len(final.done) else ""})
        table = pd.DataFrame(rows).sort_values(search.metric, kind="stable", ignore_index=True)
        tuned = [key for key in table if "." in str(key)]
        return table[[*(key for key in table if key not in tuned), *tuned]].assign(
            rank=table.index + 1
        )

    def readable(self, results: Results) -> pd.DataFrame:
        assert results.manifest.search
        search, labeler, lines = results.manifest.search, Labeler({}), []
        classifies = results.done.empty or bool(results.first_data()[1]["classes"])
        for row in self.table(results).to_dict("records"):
            keys = [key for key in search.keys[row["method"]] if pd.notna(row.get(key))]
            short = {
                key: key.removeprefix("regularizer.").removeprefix("augmentation.") for key in keys
            }
            line = {
                "method": row["method"],
                "settings": " ".join(
                    f"{short[k].removeprefix('optimizer.')}={row[k]:g}" for k in keys
                ),
                labeler.key(search.metric): f"{row[search.metric]:.3f}",
                "test loss": _with_interval(row, "test_loss", "{:.3f}"),
                "test error" if classifies else "unexplained": _with_interval(
                    row, "test_error", "{:.1%}"
                ),
                f"loss − {BASELINE}": _with_interval(row, "loss_difference", "{:+.3f}"),
                "verdict": row["verdict"],
            }
            # Each method has L2 decay beside it, which may be all of its gain.
            if row["verdict"] == "better" and row["method"] != DECAY and not row["beats_l2"]:
                line["verdict"] = f"better, but may be just its {DECAY}"
            if self.published:
                line[self.source] = self._published_cell(results, row["method"])
            lines.append(line)
        return pd.DataFrame(lines)

    def _published_cell(self, results: Results, method: str) -> str:
        if not (known := self.published.get(method)):
            return ""
        errors = None if results.is_smoke else _scores(results, method, "example_errors")
        if errors is None:
            return f"{known:.2f}%"
        return f"{known:.2f}%, {closeness('test_error', estimate_on_sample(errors), known / 100)}"

    def findings(self, results: Results) -> list[Judgment]:
        verdicts = {"better": REPRODUCED, "worse": CONTRADICTED, NO_VERDICT: NO_VERDICT}
        return [
            Judgment(
                f"{row['method']} has a lower test loss than no regularizer",
                verdicts.get(row["verdict"], INCONCLUSIVE),
                f"{_with_interval(row, 'loss_difference', '{:+.3f}')}: {row['verdict']}.",
                value=row["loss_difference"],
                low=row["loss_difference_low"],
                high=row["loss_difference_high"],
                seeds=len(results.where({"arm": row["method"]}).done),
            )
            for row in self.table(results).to_dict("records")
            if row["method"] != BASELINE
        ]

    def winner(self, results: Results) -> str | None:
        """Returns the method that is best on validation data, if the test set bears it out."""
        best = self.table(results).iloc[0]
        return str(best["method"]) if best["verdict"] == "better" else None

    def conclusion(self, results: Results) -> str:
        table = self.table(results)
        best, others = table["method"][0], table["method"][table["verdict"] == "better"]
        if results.is_smoke:
            return "No winner: a smoke run only shows that the code works."
        if not any(paired(results, method, "guess")[2] < 0 for method in table["method"]):
            return (
                "No winner: no model predicts the test set clearly better than a guess that "
                "ignores the inputs. Check the target, or get more data."
            )
        if table["verdict"][0] != "better":
            if others.empty:
                return "No winner: nothing clearly beats the baseline on this test set."
            return (
                f"No winner: {best} is best on validation data, but does not clearly beat the "
                f"baseline on the test set. These do, which is only a hint: {', '.join(others)}."
            )
        gain, low, high = (number(-value) for value in paired(results, best, BASELINE))
        sentence = (
            f"Winner: {best}. It lowers the test loss by {gain} (95% interval {high} to {low})."
        )
        if best == DECAY:
            return sentence
        relation = "also beats" if table["beats_l2"][0] else "does not clearly beat"
        return f"{sentence} It {relation} {DECAY} alone."


def _test_scores(results: Results, method: str) -> dict[str, float]:
    row: dict[str, float] = {}
    for name, array in (("loss", "example_losses"), ("error", "example_errors")):
        mean = low = high = np.nan
        if (scores := _scores(results, method, array)) is not None:
            found = estimate_on_sample(scores)
            mean, low, high = found.mean, max(found.low, 0), found.high
            if name == "error" and np.isin(scores, [0, 1]).all():
                least, most = wilson_interval(mean, scores.shape[1])
                low, high = max(min(low, least), 0), min(max(high, most), 1)
        difference = paired(results, method, BASELINE, array)
        for column, values in (
            (f"test_{name}", (mean, low, high)),
            (f"{name}_difference", difference),
        ):
            row |= dict(zip((column, f"{column}_low", f"{column}_high"), values, strict=True))
    return row


def _verdict(results: Results, method: str) -> str:
    if results.is_smoke:
        return NO_VERDICT
    if _scores(results, method, "example_losses") is None:
        return "no result"
    if method == BASELINE:
        return "baseline"
    # On pure noise a regularizer does beat an overfitted baseline, but only by predicting nothing.
    if not paired(results, method, "guess")[2] < 0:
        return "no better than a guess"
    _, low, high = paired(results, method, BASELINE)
    return "better" if high < 0 else "worse" if low > 0 else "no clear difference"


def _with_interval(row: dict[Any, Any], name: str, form: str) -> str:
    mean, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    if np.isnan(mean) or low == high == 0:
        return ""
    return form.format(mean) + ("" if np.isnan(high) else f" [{form}, {form}]".format(low, high))
