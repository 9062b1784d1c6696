"""A metric's 95% interval over what would change on a repeat: the seeds, and a shared test set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regexp.analysis.blocks import blocks_name
from regexp.analysis.results import Results
from regexp.analysis.statistics import Estimate, estimate_on_sample

LATTICES = ("regexp.datasets.mixture.", "regexp.datasets.esl.")
"""The test metrics of these data sets are integrals, and have no sampling error."""
DERIVED_FROM = {
    "gap": ("test_error", 1),
    "loss_gap": ("test_loss", 1),
    "test_accuracy": ("test_error", -1),
}
"""These metrics move with the test set as another one does, with or against it."""
SCORE_ENDINGS = ("_loss", "_error", "_accuracy", "_ece", "_rate")


@dataclass(frozen=True)
class Scores:
    """A metric by seed and by block of test examples. Each row's mean is that seed's metric."""

    table: pd.DataFrame
    """It has one column where the seeds share no finite test set."""
    lacks_blocks: bool = False
    """Whether the seeds share a test set whose variance is unknown."""

    def estimate(self) -> Estimate:
        return estimate_on_sample(self.table.to_numpy(float))


def interval(results: Results, metric: str) -> Estimate:
    """Returns the mean of `metric` over the finished runs, with its 95% interval.

    Tables, the terminal and the bands of figures all use this. `caveat` says what it leaves out.
    """
    return scores_of(results, metric).estimate()


def scores_of(results: Results, metric: str) -> Scores:
    values = results.by_seed(metric)
    if len(values) < 2 or not shares_test_set(results):
        return Scores(values.to_frame(0))
    runs = results.done.dropna(subset=metric)
    stored, sign = DERIVED_FROM.get(metric, (metric, 1))
    blocks = _blocks(results, runs, blocks_name(stored))
    if blocks is None:
        return Scores(values.to_frame(0), lacks_blocks=is_test_metric(metric))
    deviations = pd.DataFrame(sign * (blocks - blocks.mean(1, keepdims=True)))
    return Scores(deviations.groupby(runs["seed"].to_numpy()).mean().add(values, axis=0))


def caveat(results: Results, metrics: list[str]) -> str:
    """Returns sentences on what the intervals of these metrics leave out, if anything."""
    parts = [part for _, part in results.groups()]
    lacks_blocks = any(scores_of(part, m).lacks_blocks for part in parts for m in metrics)
    return omissions(any(map(shares_training_data, parts)), lacks_blocks)


def omissions(shares_data: bool, lacks_blocks: bool) -> str:
    sentences = []
    if shares_data:
        sentences.append("The seeds share one draw of the data, so this holds for that draw only.")
    if lacks_blocks:
        sentences.append(
            "The test set's own variance is left out, because these runs kept no block means "
            "(+probe=examples keeps them for the test loss and error)."
        )
    return " ".join(sentences)


def is_test_metric(metric: str) -> bool:
    """Whether its name says that a metric is measured on test examples."""
    if metric.startswith(("train_", "val_")):
        return False
    return metric in DERIVED_FROM or metric.startswith("test_") or metric.endswith(SCORE_ENDINGS)


def shares_training_data(results: Results) -> bool:
    """Whether several seeds train on one draw of the data."""
    datasets = _datasets(results)
    return len({each.get("seed") for _, each in datasets}) < len({seed for seed, _ in datasets})


def shares_test_set(results: Results) -> bool:
    """Whether several seeds may be tested on the same finite sample."""
    datasets = [each for _, each in _datasets(results)]
    sampled = [each for each in datasets if not each.get("_target_", "").startswith(LATTICES)]
    are_generated = all("test_size" in each and "path" not in each for each in sampled)
    return bool(sampled) and (not are_generated or shares_training_data(results))


def _datasets(results: Results) -> list[tuple[int, dict[str, Any]]]:
    """Returns the seed and the data set's settings of each finished run."""
    runs = results.done["id"].tolist()
    if "" in runs:  # A row that is derived from several runs has the data of those.
        runs = list(results.records)
    specs = [results.records[run].spec for run in runs]
    return [(spec["seed"], spec["dataset"]) for spec in specs if "dataset" in spec]


def _blocks(results: Results, runs: pd.DataFrame, name: str) -> np.ndarray | None:
    """Returns [run, block] if every run has the array. A derived row keeps it in a column."""
    found = []
    for run, cell in zip(runs["id"], runs.get(name, [None] * len(runs)), strict=True):
        blocks = cell if isinstance(cell, np.ndarray) or not run else results.arrays(run).get(name)
        if not isinstance(blocks, np.ndarray):
            return None
        found.append(blocks)
    return np.array(found, float) if len({each.shape for each in found}) == 1 else None
