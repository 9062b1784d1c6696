"""Check `compare model=pretrained` against logistic regression on the same features.

python benchmarks/transfer.py 4                               # 4 training sets
python benchmarks/transfer.py 4 model.name=resnet18.a1_in1k   # with overrides
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import REGEXP, command, data_of, plan
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from regexp.datasets.cifar import CIFAR100

CARNIVORES, IMAGES = (3, 42, 43, 88, 97), 60


def write_folder(draw: int) -> None:
    corpus = CIFAR100(classes=CARNIVORES).corpus()
    rows = {"train": slice(IMAGES * draw, IMAGES * (draw + 1)), "test": slice(None)}
    for split, examples in (("train", corpus.pool), ("test", corpus.test)):
        for label, name in enumerate(corpus.classes):
            (folder := Path("photos", split, name)).mkdir(parents=True)
            for number, image in enumerate(examples.x[examples.y == label][rows[split]]):
                Image.fromarray(np.moveaxis(image, 0, 2)).save(folder / f"{number}.png")


def outcome(overrides: list[str]) -> dict[str, float]:
    keys = ["dataset=image_folder", "dataset.path=photos", "model=pretrained", *overrides]
    seconds, _ = command(*REGEXP, "compare", *keys, "name=found", "trainer.device=cpu")
    ours = pd.read_csv("runs/found/ranking.csv").query("recommended").iloc[0]
    data = data_of(plan(" ".join([*keys, "dataset.val_size=0"])))
    grid = {"C": np.logspace(-4, 2, 13)}
    search = GridSearchCV(LogisticRegression(max_iter=1000), grid, scoring="neg_log_loss")
    chances = search.fit(data.train.x, data.train.y).predict_proba(data.test.x)
    return {
        "seconds": seconds,
        "error": ours["test_error"],
        "its error": np.mean(chances.argmax(1) != data.test.y),
        "loss": ours["test_loss"],
        "its loss": log_loss(data.test.y, chances),
    }


def main() -> None:
    if len(sys.argv) < 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    rows = []
    for draw in range(int(sys.argv[1])):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["REGEXP_CACHE"] = folder  # Every command computes its own features.
            write_folder(draw)
            rows.append(outcome(sys.argv[2:]))
    table = pd.DataFrame(rows)
    print(pd.concat([table, table.agg(["mean"])]).round(3).to_string())


if __name__ == "__main__":
    main()
