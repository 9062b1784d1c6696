"""The very 200 points of The Elements of Statistical Learning, with the book's test lattice."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from regexp.datasets.base import Corpus, Dataset
from regexp.datasets.data import Examples
from regexp.datasets.mixture import Mixture, bayes_margin
from regexp.datasets.sources import Arrays, DataSource, fingerprint


def _parse(files: Sequence[Path]) -> Arrays:
    import rdata

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of R's class "matrix"
        content = rdata.read_rda(files[0])["ESL.mixture"]
    names = ("x", "y", "xnew", "prob", "marginal", "means")
    return {name: np.ascontiguousarray(content[name], np.float64) for name in names}


@dataclass(frozen=True, kw_only=True)
class ESL(Dataset):
    stand_in: bool = False

    source = DataSource(
        name="esl",
        credit="Hastie, Tibshirani and Friedman",
        layouts=(("esl/ESL.mixture.rda",), ("ESL.mixture.rda",)),
        mirrors=(("https://web.stanford.edu/~hastie/ElemStatLearn/datasets/ESL.mixture.rda",),),
        parse=_parse,
        is_genuine=lambda arrays: fingerprint(arrays) == "8d187fe2cc869df8",
    )

    def corpus(self) -> Corpus:
        if self.stand_in:
            return replace(Mixture(train_size=200, val_size=0).corpus(), stand_in=True)
        book = self.source.load()
        posterior = np.stack([1 - book["prob"], book["prob"]], axis=1)
        return Corpus(
            pool=Examples(book["x"], book["y"].astype(int)),
            test=Examples(book["xnew"], posterior, book["marginal"]),
            classes=Mixture.classes,
            bayes_margin=partial(bayes_margin, book["means"].reshape(2, 10, 2)),
        )
