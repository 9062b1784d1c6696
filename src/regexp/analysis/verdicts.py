"""What follows from a comparison: a verdict on each candidate, and one method to recommend."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regexp.analysis.evaluation import BASELINE, DECAY, GUESS, SEARCH, Candidate, Evaluation
from regexp.analysis.metrics import METRICS, Metric
from regexp.analysis.statistics import Estimate

BETTER, WORSE, EQUIVALENT, UNCLEAR = "better", "worse", "equivalent", "no clear difference"
NO_RESULT, LIKE_A_GUESS = "no result", "not clearly better than a guess"
NEARLY = 0.9


@dataclass(frozen=True)
class Verdicts:
    evaluation: Evaluation

    @property
    def metric(self) -> Metric:
        return METRICS[self.evaluation.metric]

    @cached_property
    def methods(self) -> list[Candidate]:
        """The methods, with the best on validation data first."""

        def rank(method: Candidate) -> list[float]:
            """The loss decides where the metric ties, as it does within a search."""
            own, loss = (method.validation.get(k, np.nan) for k in (self.evaluation.metric, "loss"))
            return [np.inf if np.isnan(each) else each for each in (self.metric.sign * own, loss)]

        return sorted((e for e in self.evaluation.candidates if e.kind == "method"), key=rank)

    @cached_property
    def tolerance(self) -> float:
        baseline = self.evaluation.estimate(BASELINE, self.evaluation.metric).mean
        return self.evaluation.tolerance or self.metric.tolerance(baseline)

    def gain(self, name: str, over: str = BASELINE) -> Estimate:
        """Returns by how much one candidate is better than another on the test rows."""
        difference = self.evaluation.estimate(name, self.evaluation.metric, than=over)
        return replace(difference, mean=-self.metric.sign * difference.mean)

    def beats_a_guess(self, name: str) -> bool:
        return bool(self.evaluation.estimate(name, "loss", than=GUESS).high < 0)

    def is_near_a_guess(self, candidate: Candidate) -> bool:
        own, guess = (self.evaluation.estimate(name, "loss") for name in (candidate.name, GUESS))
        return bool(own.mean > NEARLY * guess.mean and not self.beats_a_guess(candidate.name))

    def beats_decay(self, name: str) -> bool:
        return bool(self.gain(name, over=DECAY).low > 0)

    def of(self, candidate: Candidate) -> str:
        """Judges a candidate against the baseline."""
        if candidate.name == BASELINE and candidate.scores:
            return "baseline"
        if np.isnan(self.gain(candidate.name).mean):
            return NO_RESULT
        verdict = self.judged(self.gain(candidate.name))
        if candidate.name == GUESS or verdict == WORSE or self.beats_a_guess(candidate.name):
            return verdict
        # On pure noise a regularizer can beat an overfitted baseline, just by predicting nothing.
        return LIKE_A_GUESS if verdict == BETTER or self.is_near_a_guess(candidate) else verdict

    def judged(self, gain: Estimate) -> str:
        if gain.low > 0:
            return BETTER
        if gain.high < 0:
            return WORSE
        return EQUIVALENT if max(-gain.low, gain.high) <= self.tolerance else UNCLEAR

    @cached_property
    def contender(self) -> Candidate:
        """The regularizer that is best on validation data, of those that are not judged worse."""
        others = [each for each in self.methods if each.name != BASELINE]
        sound = [each for each in others if self.of(each) not in (WORSE, NO_RESULT)]
        return (sound or others)[0]

    @cached_property
    def evidence(self) -> str:
        """Names the row that says how much the contender gains.

        Where every row is tested, the rows that chose the contender also test it, which flatters
        it. The choice made anew in each fold is free of that, so the less favorable one counts.
        """
        rows = [self.contender.name, *([SEARCH] if self.evaluation[SEARCH] else [])]
        return min(rows, key=lambda name: self.gain(name).low)

    @cached_property
    def outcome(self) -> str:
        """The one verdict of the comparison: that on the best regularizer."""
        row = self.evaluation[self.evidence]
        assert row
        own = self.of(self.contender)
        return own if own in (WORSE, NO_RESULT, LIKE_A_GUESS) else self.of(row)

    @cached_property
    def recommended(self) -> Candidate:
        baseline = next(each for each in self.methods if each.name == BASELINE)
        if self.outcome in (WORSE, NO_RESULT):
            return baseline
        if self.outcome == BETTER or not baseline.scores:
            return self.contender
        return next(each for each in self.methods if each is baseline or each is self.contender)

    @property
    def row_of_the_recommended(self) -> str:
        """Names the row that estimates, free of the choice's own luck, how that setting will do."""
        name = self.recommended.name
        return SEARCH if name != BASELINE and self.evaluation[SEARCH] else name
