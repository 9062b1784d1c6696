"""The search: a grid, and then rounds around each method's best. Hopeless trials stop early.

Cross-validation around the search needs a search for each test fold. They all advance together,
so that their trials share stacks.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from regexp.analysis.evaluation import BASELINE
from regexp.analysis.metrics import METRICS
from regexp.errors import RegexpError
from regexp.planning.plan import Plan
from regexp.tuning.scoring import Scorer
from regexp.tuning.setup import Method, SearchSettings
from regexp.tuning.space import Trial
from regexp.tuning.splits import Split
from regexp.tuning.trials import Fit, Folds, Trials

SHARE_THAT_GOES_ON = 1 / 3

TestFold = int | None
"""The fold that a search must not see. The final search has None."""
Proposals = Mapping[tuple[TestFold, str], Sequence[Trial]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scored:
    """A trial's validation scores after temperature scaling, which are NaN if it diverged."""

    trial: Trial
    scores: dict[str, float]
    temperature: float
    folds: int
    is_complete: bool
    rank: tuple[float, float]
    """Lower is better. The loss decides where the search's metric ties."""


@dataclass
class Search:
    methods: Sequence[Method]
    settings: SearchSettings
    splits: Mapping[TestFold, list[Split]]
    first_splits: Mapping[TestFold, list[Split]]
    """Every trial runs on these, and only the best third go on to the others."""
    folds: Folds
    trials: Trials
    scorer: Scorer
    tried: dict[tuple[TestFold, str], list[Scored]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def grid(self) -> Proposals:
        effort = self.settings.effort
        return {(fold, m.name): m.space.grid(effort) for fold in self.splits for m in self.methods}

    def first_fits(self, proposals: Proposals) -> Iterable[Fit]:
        return _fits(proposals, self.first_splits)

    def run(self, train: Callable[[Plan], None]) -> None:
        self._round(self.grid(), train)
        for number in range(self.settings.rounds):
            log.info("Round %d: around each method's best, and past any edge it is on.", number + 2)
            self._round(self._around_the_best(), train)

    def best(self, fold: TestFold, method: str) -> Scored | None:
        sound = [s for s in self.tried[fold, method] if s.is_complete and s.rank[1] < math.inf]
        return min(sound, key=lambda each: each.rank, default=None)

    def _around_the_best(self) -> Proposals:
        return {
            (fold, method.name): method.space.around(
                best.trial,
                [each.trial for each in self.tried[fold, method.name]],
                self.settings.round_size,
            )
            for fold in self.splits
            for method in self.methods
            if (best := self.best(fold, method.name))
        }

    def _round(self, proposals: Proposals, train: Callable[[Plan], None]) -> None:
        train(self.trials.plan(self.first_fits(proposals)))
        promising = {}
        for (fold, method), trials in proposals.items():
            scored = [self._scored(method, trial, fold, self.first_splits) for trial in trials]
            if self.first_splits[fold] != self.splits[fold]:
                scored.sort(key=lambda each: each.rank)
                count = math.ceil(SHARE_THAT_GOES_ON * len(scored))
                promising[fold, method], scored = [s.trial for s in scored[:count]], scored[count:]
            self.tried[fold, method] += scored
        train(self.trials.plan(_fits(promising, self.splits)))
        for (fold, method), trials in promising.items():
            self.tried[fold, method] += [self._scored(method, t, fold, self.splits) for t in trials]
        if not all(self.best(fold, BASELINE) for fold in self.splits):
            cause = self.trials.first_error(BASELINE) or "They diverged: give a lower optimizer.lr."
            raise RegexpError(f"No trial of the baseline could be trained. {cause}")

    def _scored(
        self, method: str, trial: Trial, fold: TestFold, splits: Mapping[TestFold, list[Split]]
    ) -> Scored:
        own, metric, temperature = splits[fold], self.settings.metric, np.nan
        scores = dict.fromkeys(["loss", "error", metric], np.nan)
        if (outputs := self.trials.outputs(method, trial, own)) is not None:
            targets = self.folds.targets(own)
            predictions, temperature = self.scorer.calibrated(outputs, targets)
            scores = {name: self.scorer.score(name, targets, predictions) for name in scores}
        first, second = (
            math.inf if math.isnan(value) else value
            for value in (METRICS[metric].sign * scores[metric], scores["loss"])
        )
        return Scored(
            trial, scores, temperature, len(own), own == self.splits[fold], (first, second)
        )


def _fits(proposals: Proposals, splits: Mapping[TestFold, list[Split]]) -> Iterable[Fit]:
    for (fold, method), trials in proposals.items():
        yield from (Fit.of(method, trial, split) for trial in trials for split in splits[fold])
