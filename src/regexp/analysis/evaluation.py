"""What `compare` measured: each candidate's test scores, by seed and by block of test rows."""

import io
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from regexp.analysis.results import Results, table_of
from regexp.analysis.statistics import Estimate, estimate_on_folds
from regexp.store.tensors import Arrays

BASELINE, DECAY = "none", "l2"
SEARCH = "best in each fold"
GUESS, LINEAR, BOOSTING = "constant guess", "linear model", "gradient boosting"
UNCALIBRATED = "none, with no temperature"
FINAL_SEARCH = "all"
"""The `test_fold` of the search that chose the settings to deliver."""


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A row of the ranking."""

    name: str
    kind: Literal["method", "search", "reference"] = "method"
    settings: dict[str, float] = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    trials: int = 0
    temperature: float = np.nan
    command: str = ""
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    """By metric, a table [seed, block] whose mean is the metric. It is empty if a run failed."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    metric: str
    tolerance: float | None = None
    candidates: list[Candidate]
    block_folds: list[int] = field(default_factory=list)
    """The fold in which each block was tested."""
    least_half_widths: dict[str, float] = field(default_factory=dict)
    """By metric, how narrow an interval can be with so few test rows."""
    examples: int
    test_examples: int
    classifies: bool
    description: list[str] = field(default_factory=list)
    """Sentences on the data and on how it was split."""
    has_few_images: bool = False
    """Whether a network was trained from scratch on a small set of the user's own images."""
    files: dict[str, bytes]
    """The tables that are too long for the ranking, as CSV files by name."""

    def __getitem__(self, name: str) -> Candidate | None:
        return next((each for each in self.candidates if each.name == name), None)

    def estimate(self, name: str, metric: str, than: str | None = None) -> Estimate:
        """Returns a candidate's test metric, or its paired difference from another's."""
        found = [self[each] for each in (name, than) if each]
        tables = [each.scores[metric] for each in found if each and metric in each.scores]
        if len(tables) < len(found):
            return Estimate(np.nan, np.nan, 0)
        table = tables[0] - tables[1] if than else tables[0]
        estimate = estimate_on_folds(table, self.block_folds if table.shape[1] > 1 else [])
        least = 0 if name == than else self.least_half_widths.get(metric, 0)
        return replace(estimate, half_width=np.maximum(estimate.half_width, least))

    def trials(self) -> pd.DataFrame:
        """Returns the trials among which the final settings were chosen."""
        table = pd.read_csv(io.BytesIO(self.files["search.csv"]), dtype={"test_fold": str})
        if "test_fold" in table:
            return table[(table["test_fold"] == FINAL_SEARCH) & table["is_complete"]]
        return table

    def packed(self) -> tuple[Arrays, dict[str, Any]]:
        """Returns the arrays and the JSON from which `evaluation_of` reads this again."""
        arrays = {name: np.frombuffer(content, np.uint8) for name, content in self.files.items()}
        for number, each in enumerate(self.candidates):
            arrays |= {f"{number}/{metric}": table for metric, table in each.scores.items()}
        candidates = [replace(each, scores={}) for each in self.candidates]
        return arrays, asdict(replace(self, candidates=candidates, files={}))


def evaluation_of(results: Results) -> Evaluation:
    search = results.manifest.search
    assert search
    if search.evaluation is None:
        return _from_version_0_2(results)
    arrays, described = results.data(search.evaluation)

    def scores(number: int) -> dict[str, np.ndarray]:
        names = (name for name in arrays if name.startswith(f"{number}/"))
        return {name.partition("/")[2]: arrays[name] for name in names}

    candidates = [
        Candidate(**each | {"scores": scores(number)})
        for number, each in enumerate(described["candidates"])
    ]
    files = {name: array.tobytes() for name, array in arrays.items() if name.endswith(".csv")}
    return replace(Evaluation(**described), candidates=candidates, files=files)


def _from_version_0_2(results: Results) -> Evaluation:
    """Reads a comparison that kept every trial as a run, and each test example's scores."""
    manifest, search = results.manifest, results.manifest.search
    assert search
    results = replace(results, runs=table_of(manifest, results.records))
    searched = replace(manifest, entries=search.entries)
    trials = replace(results, manifest=searched, runs=table_of(searched, results.records)).table()

    def scores(method: str, **arrays: str) -> dict[str, np.ndarray]:
        runs = results.where({"arm": method})
        is_whole = 0 < len(runs.done) == len(runs.runs)
        return {m: np.asarray(runs.stacked(name), float) for m, name in arrays.items() if is_whole}

    metric, candidates = search.metric.removeprefix("val_"), []
    for method, keys in search.keys.items():
        tried, done = trials[trials["arm"] == method], results.where({"arm": method})
        by_trial = tried.groupby(["arm", *keys])[search.metric].mean(skipna=False)
        candidate = Candidate(
            name=method,
            settings={key: done.done[key].iloc[0] for key in keys if len(done.done)},
            validation={metric: by_trial.min()},
            trials=len(by_trial),
            command=done.first().command if len(done.done) else "",
            scores=scores(method, loss="example_losses", error="example_errors"),
        )
        candidates.append(candidate)
    guess = Candidate(name=GUESS, kind="reference", scores=scores(BASELINE, loss="guess_losses"))
    tested = guess.scores["loss"].shape[1] if guess.scores else 0
    return Evaluation(
        metric=metric,
        candidates=[*candidates, guess],
        examples=tested + max(record.examples for record in results.records.values()),
        test_examples=tested,
        classifies=results.done.empty or bool(results.first_data()[1]["classes"]),
        files={"search.csv": trials.to_csv(index=False, lineterminator="\n").encode()},
    )
