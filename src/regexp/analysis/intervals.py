"""A metric's 95% interval over what would change on a repeat: the seeds, and a shared test set."""

from dataclasses import dataclass

import numpy as np

from regexp.analysis.blocks import blocks_name
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate, estimate_on_sample
from regexp.store.records import Record

LATTICES = ("regexp.datasets.mixture.", "regexp.datasets.esl.")
"""The test metrics of these data sets are integrals, and have no sampling error."""
DERIVED_FROM = {
    "gap": ("test_error", 1),
    "loss_gap": ("test_loss", 1),
    "test_accuracy": ("test_error", -1),
}
"""These metrics move with the test set as another one does, with or against it."""
SCORE_ENDINGS = ("_loss", "_error", "_accuracy", "_ece", "_rate")
TEST_VARIANCE_HINT = "For the test loss and error, +probe=examples includes it."


@dataclass(frozen=True)
class Scores:
    """A metric by seed and by block of test examples. Each row's mean is that seed's metric."""

    seeds: np.ndarray
    table: np.ndarray
    """It has one column where the seeds share no finite test set."""
    lacks_blocks: bool = False
    """Whether the seeds share a test set whose variance is unknown."""

    def estimate(self) -> Estimate:
        return estimate_on_sample(self.table)


def interval(results: Results, metric: str) -> Estimate:
    """Returns the mean of `metric` over the finished runs, with its 95% interval.

    Tables, the terminal and the bands of figures all use this. `caveat` says what it leaves out.
    """
    return scores_of(results, metric).estimate()


def scores_of(results: Results, metric: str) -> Scores:
    """Returns the scores of the finished runs. Several runs of one seed count as their mean."""
    if metric not in results.runs:
        return Scores(np.empty(0), np.empty((0, 1)))
    table = results.done[metric].to_numpy(float)[:, None]
    rows = np.flatnonzero(~np.isnan(table))
    table, lacks_blocks = table[rows], False
    seeds, owners = np.unique(results.done["seed"].to_numpy()[rows], return_inverse=True)
    if len(seeds) > 1 and shares_test_set(results):
        stored, sign = DERIVED_FROM.get(metric, (metric, 1))
        blocks = _blocks(results, rows, blocks_name(stored))
        if blocks is None:
            lacks_blocks = is_test_metric(metric)
        else:
            table = table + sign * (blocks - blocks.mean(1, keepdims=True))
    totals = np.zeros((len(seeds), table.shape[1]))
    np.add.at(totals, owners, table)
    return Scores(seeds, totals / np.bincount(owners)[:, None], lacks_blocks)


def caveat(results: Results, metrics: list[str]) -> str:
    """Returns sentences on what the intervals of these metrics leave out, if anything."""
    parts = [part for _, part in results.groups()] if results.done["seed"].nunique() > 1 else []
    lacks_blocks = any(scores_of(part, m).lacks_blocks for part in parts for m in metrics)
    return omissions(any(map(shares_training_data, parts)), lacks_blocks)


def omissions(shares_data: bool, lacks_blocks: bool) -> str:
    sentences = []
    if shares_data:
        sentences.append(
            "The seeds share one draw of the data, so intervals hold for that draw only."
        )
    if lacks_blocks:
        sentences.append(f"The test set's own variance is left out. {TEST_VARIANCE_HINT}")
    return " ".join(sentences)


def is_test_metric(metric: str) -> bool:
    """Whether its name says that a metric is measured on test examples."""
    if metric.startswith(("train_", "val_")):
        return False
    return metric in DERIVED_FROM or metric.startswith("test_") or metric.endswith(SCORE_ENDINGS)


def shares_training_data(results: Results) -> bool:
    """Whether several seeds train on one draw of the data."""
    records = _records(results)
    draws = {record.spec["dataset"].get("seed") for record in records}, {r.data for r in records}
    return min(map(len, draws)) < len({record.spec["seed"] for record in records})


def shares_test_set(results: Results) -> bool:
    """Whether several seeds may be tested on the same finite sample."""
    datasets = [record.spec["dataset"] for record in _records(results)]
    sampled = [each for each in datasets if not each["_target_"].startswith(LATTICES)]
    are_generated = all("test_size" in each and "path" not in each for each in sampled)
    return bool(sampled) and (not are_generated or shares_training_data(results))


def _records(results: Results) -> list[Record]:
    runs = results.done["id"].tolist()
    if "" in runs:  # A row that is derived from several runs has the data of those.
        runs = list(results.records)
    return [results.records[run] for run in runs]


def _blocks(results: Results, rows: np.ndarray, name: str) -> np.ndarray | None:
    """Returns [run, block] for these rows of the finished runs, if they all have the array."""
    runs, found = results.done["id"].tolist(), {}
    for row in rows:
        if not runs[row]:  # A derived row has no file of arrays, and keeps its blocks in a column.
            found[row] = results.done[name].iloc[row] if name in results.done else None
        elif results.records[runs[row]].status == "done":
            found[row] = results.arrays(runs[row]).get(name)
    if not all(isinstance(each, np.ndarray) for each in found.values()):
        return None
    if len(shapes := {np.asarray(each).shape for each in found.values()} or {(1,)}) > 1:
        return None
    # The value that stands for a diverged run does not depend on the test set.
    constant = np.zeros(shapes.pop())
    return np.array([found.get(row, constant) for row in rows], float)
