"""`regexp compare` and `regexp predict` on generated tables, against scikit-learn."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from measuring import REGEXP, Row, command, timed
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

NEW_ROWS = 20_000


def _table(rows: int) -> pd.DataFrame:
    x, y = make_classification(rows, 20, n_informative=8, flip_y=0.05, random_state=0)
    return pd.DataFrame(x.round(4)).add_prefix("x").assign(y=y)


def _grid_search(table: pd.DataFrame) -> Pipeline:
    """Tunes only the L2 penalty of the same network, on five folds, and tests nothing."""
    net = MLPClassifier([32, 32], learning_rate_init=0.01, early_stopping=True, random_state=0)
    grid = {"alpha": np.logspace(-4, 2, 7)}
    search = GridSearchCV(net, grid, scoring="neg_log_loss", n_jobs=-1)
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(StandardScaler(), search).fit(table.drop(columns="y"), table["y"])


def compare_with_grid_search() -> Iterator[Row]:
    for rows in (1000, 100_000):
        table = _table(rows + NEW_ROWS)
        known, new = table[:rows], table[rows:]
        known.to_csv("known.csv", index=False)
        new.to_csv("new.csv", index=False)
        words = ["dataset=table", "dataset.path=known.csv", "dataset.target=y", f"name=t{rows}"]
        ours, memory = command(*REGEXP, "compare", *words, "trainer.device=cpu")
        predicting, _ = command(*REGEXP, "predict", f"model=t{rows}", "input=new.csv")
        theirs, model = timed(lambda known=known: _grid_search(known))
        our_loss = log_loss(new["y"], pd.read_csv("predictions.csv")["probability_1"])
        their_loss = log_loss(new["y"], model.predict_proba(new.drop(columns="y")))
        check = (
            f"loss on new rows {our_loss:.3f} against {their_loss:.3f}; peak {memory:.2f} GB; "
            f"`predict` takes {predicting:.1f} s for {NEW_ROWS:,} rows"
        )
        baseline = "`GridSearchCV` over one penalty, 36 fits"
        yield Row(
            f"`compare` on {rows:,} rows",
            ours,
            baseline,
            theirs,
            check,
            our_loss <= 1.02 * their_loss,
        )
