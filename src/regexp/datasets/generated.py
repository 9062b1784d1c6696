"""The base of data sets that are drawn from a known distribution, with no download."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from regexp.datasets.base import Corpus, Dataset
from regexp.datasets.data import Examples
from regexp.errors import UsageError

Drawn = Annotated[int, Field(ge=2, le=10_000_000)]

MAX_NUMBERS = 50_000_000
WIDTH_KEYS = ("features", "degree")
"""The keys by which a data set may set how many features an example has."""


@dataclass(frozen=True, kw_only=True)
class Generated(Dataset):
    train_size: Drawn
    test_size: Drawn = 2000

    classes: ClassVar[tuple[str, ...]] = ("0", "1")

    @abstractmethod
    def draw(self, count: int, generator: np.random.Generator) -> Examples:
        """Draws `count` examples from the distribution."""

    def pool_size(self) -> int:
        """Returns how many examples leave `train_size` once the validation split is taken."""
        if self.folds:
            return -(-self.train_size * self.folds // (self.folds - 1))
        if self.val_size < 1:
            return round(self.train_size / (1 - self.val_size))
        return self.train_size + int(self.val_size)

    def corpus(self) -> Corpus:
        self._check_size()
        pool = self.draw(self.pool_size(), np.random.default_rng([self.seed, 2]))
        test = self.draw(self.test_size, np.random.default_rng([self.seed, 3]))
        return Corpus(pool, test, self.classes)

    def _check_size(self) -> None:
        widths = {key: n for key in WIDTH_KEYS if isinstance(n := getattr(self, key, None), int)}
        width = max(widths.values(), default=0) or self.draw(2, np.random.default_rng(0)).x[0].size
        sizes = {
            "train_size": self.train_size,
            "val_size": self.pool_size() - self.train_size,
            "test_size": self.test_size,
        }
        if (count := sum(sizes.values())) * width > MAX_NUMBERS:
            largest = max(sizes, key=sizes.__getitem__)
            keys = " or ".join(f"dataset.{key}" for key in (largest, *widths))
            raise UsageError(
                f"{count:,} examples of {width:,} features are over the limit of {MAX_NUMBERS:,} "
                f"numbers for generated data. Lower {keys}."
            )
