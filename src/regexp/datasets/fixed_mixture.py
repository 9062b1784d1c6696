"""One Gaussian mixture, from which each seed draws other points."""

from dataclasses import dataclass

import numpy as np

from regexp.datasets.mixture import Mixture
from regexp.stack.fields import Whole


@dataclass(frozen=True, kw_only=True)
class FixedMixture(Mixture):
    """All draws have the same Bayes boundary and Bayes error, so their errors can be averaged."""

    centers_seed: Whole

    @property
    def centers(self) -> np.ndarray:
        return Mixture(train_size=self.train_size, seed=self.centers_seed).centers
