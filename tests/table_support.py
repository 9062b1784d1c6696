"""A small table to save in many ways, and a quick way to read it back."""

from pathlib import Path

import numpy as np
import pandas as pd

from regexp.datasets.tables.table import Table

_GENERATOR = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "age": _GENERATOR.integers(20, 80, 60),
        "dose": (1500 * _GENERATOR.random(60)).round(2),
        "town": _GENERATOR.choice(["Köln", "Saint-Étienne, Loire", "Gent"], 60),
    }
)
ROWS["outcome"] = np.where(ROWS["age"] > 50, "ill", "well")
ROWS.loc[[3, 17], "dose"] = np.nan
CLEAN = ROWS.to_csv(index=False, lineterminator="\n")
DEFAULTS = {"task": "auto", "drop": [], "categorical": [], "decimal": "auto", "sheet": None}


def table(content=None, name="t.csv", target="outcome", **settings):
    """Saves `content`, if there is any, and returns the data set that reads it."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Table(path=name, target=target, **DEFAULTS | settings)


def assert_same_examples(dataset, clean=CLEAN, **settings):
    read, expected = dataset.read()[0], table(clean, "clean.csv", **settings).read()[0]
    pd.testing.assert_frame_equal(pd.DataFrame(read.x), pd.DataFrame(expected.x))
    assert read.targets.tolist() == expected.targets.tolist()
