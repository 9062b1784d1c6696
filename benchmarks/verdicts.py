"""Check the conclusions of `regexp compare` on simulated tables, whose truth is known.

python benchmarks/verdicts.py 20                 # 20 tables of each kind
python benchmarks/verdicts.py 20 'methods=[l1]'  # with overrides
"""

import contextlib
import shlex
import sys
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

import regexp

ROWS, NEW_ROWS = 200, 5000

Tables = tuple[pd.DataFrame, pd.DataFrame]
"""A table to compare on, and new rows of the kind that the model would meet in use."""


def _tables(x: np.ndarray, y: np.ndarray, **columns: np.ndarray | pd.Index) -> Tables:
    table = pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int), **columns)
    return table[:ROWS], table[ROWS:]


def pure_noise(generator: np.random.Generator) -> Tables:
    count = ROWS + NEW_ROWS
    return _tables(generator.standard_normal((count, 8)), generator.random(count) < 0.4)


def repeated_subjects(generator: np.random.Generator) -> Tables:
    """Five rows show whom they are about, and the label belongs to the subject alone."""
    subject = np.arange(ROWS + NEW_ROWS) // 5
    x = generator.standard_normal((subject[-1] + 1, 8))[subject]
    y = (generator.random(subject[-1] + 1) < 0.4)[subject]
    return _tables(x + 0.1 * generator.standard_normal(x.shape), y, subject=subject)


def drift(generator: np.random.Generator) -> Tables:
    """The features and the label wander independently, so they agree only within a period."""
    count, walks = ROWS + ROWS // 10, [generator.standard_normal(9)]
    while len(walks) < count:
        walks.append(0.9 * walks[-1] + np.sqrt(1 - 0.9**2) * generator.standard_normal(9))
    x, y = np.array(walks)[:, 1:], np.array(walks)[:, 0] + 0.5 * generator.standard_normal(count)
    return _tables(x, y > 0, day=pd.date_range("2020-01-01", periods=count))


def sparse_signal(generator: np.random.Generator, features: int = 20) -> Tables:
    """Two of the features decide the class, so a sparse penalty helps."""
    x = generator.standard_normal((ROWS + NEW_ROWS, features))
    return _tables(x, 3 * (x[:, 0] - x[:, 1]) + generator.standard_normal(len(x)) > 0)


def sparser_signal(generator: np.random.Generator) -> Tables:
    """With more features to ignore, it helps by a wider margin."""
    return sparse_signal(generator, features=50)


def outcome(tables: Tables, overrides: list[str]) -> dict[str, float]:
    table, new = tables

    def loss_of(name: str) -> float:
        return log_loss(new["y"], regexp.load_model(name).probabilities(new), labels=[0, 1])

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        found = regexp.compare(*overrides, "report.figures={}", data=table, target="y")
        ranking = found.ranking.set_index("method")
        baseline = regexp.train(*shlex.split(ranking["command"]["none"])[2:], "seed=range(1,6)")
        actual, without = loss_of(found.name), loss_of(baseline.name)
    row = ranking.loc["none" if ranking["recommended"]["none"] else "best in each fold"]
    return {
        "claims a gain": found.winner is not None,
        "gain on new rows": without - actual,
        "reported loss": row["test_loss"],
        "loss on new rows": actual,
        "interval holds it": row["test_loss_low"] <= actual <= row["test_loss_high"],
    }


def main() -> None:
    if len(sys.argv) < 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    kinds: list[Callable[[np.random.Generator], Tables]]
    kinds, rows = [pure_noise, repeated_subjects, drift, sparse_signal, sparser_signal], []
    for repeat in range(int(sys.argv[1])):
        for kind in kinds:
            found = outcome(kind(np.random.default_rng(repeat)), sys.argv[2:])
            rows.append({"table": kind.__name__, **found})
        means = pd.DataFrame(rows).groupby("table", sort=False).mean().round(3)
        print(f"\nMeans over {repeat + 1} tables of each kind:\n{means.to_string()}", flush=True)


if __name__ == "__main__":
    main()
