"""The conclusion of a comparison, in sentences."""

import math

from regexp.analysis.evaluation import BASELINE, BOOSTING, DECAY, GUESS, LINEAR, SEARCH, Candidate
from regexp.analysis.metrics import METRICS
from regexp.analysis.statistics import Estimate
from regexp.analysis.verdicts import BETTER, EQUIVALENT, LIKE_A_GUESS, NO_RESULT, WORSE, Verdicts

POWER_FACTOR = 2.04
"""An effect as large as an interval's half-width shows half of the time. With this many times
the rows, it shows four times in five."""
PRETRAINED = (
    "With so few images, a pretrained network is likely to do far better: try model=pretrained."
)


def conclusion(verdicts: Verdicts) -> str:
    sentences = (_finding(verdicts), _recommendation(verdicts), _on_references(verdicts))
    return " ".join(filter(None, [*sentences, PRETRAINED * verdicts.evaluation.has_few_images]))


def settings_text(candidate: Candidate) -> str:
    """Writes a candidate's settings in short, without what its name already says."""
    return " ".join(
        f"{key.partition('.')[2].removeprefix(f'{candidate.name}.')}={value:g}"
        for key, value in candidate.settings.items()
        if value
    )


def _finding(verdicts: Verdicts) -> str:
    name, gain = verdicts.contender.name, verdicts.gain(verdicts.evidence)
    label, outcome = f"test {verdicts.metric.label}", verdicts.outcome
    if outcome == NO_RESULT:
        if all(each.scores for each in verdicts.methods):
            return (
                f"The data cannot tell, because the test rows lack a class that the {label} "
                "needs. Choose another search.metric, or get more rows of the rare class."
            )
        return "The data cannot tell, because runs diverged. Try a lower optimizer.lr."
    if outcome == LIKE_A_GUESS or all(map(verdicts.is_near_a_guess, verdicts.methods)):
        return (
            "The data cannot tell whether a regularizer helps, because the best one is not clearly "
            f"better than a constant guess. {_on_a_guess(verdicts)}"
        )
    # The numbers would otherwise seem to contradict the method's own line in the table.
    line = f", going by the line '{SEARCH}'" * (verdicts.evidence == SEARCH)
    if outcome == BETTER:
        relation = "also beats" if verdicts.beats_decay(name) else "does not clearly beat"
        decay = f" It {relation} {DECAY} alone." * (name != DECAY)
        amount = _amount(verdicts, gain)
        return f"{name} helps: it improves the {label} by {amount}{line}.{decay}"
    if outcome == WORSE:
        loss = Estimate(-gain.mean, gain.half_width, gain.count)
        cost = _amount(verdicts, loss)
        return f"Using no regularizer helps: the best one costs {cost} in {label}{line}."
    if outcome == EQUIVALENT:
        names = [each.name for each in verdicts.methods if verdicts.of(each) == EQUIVALENT]
        gains = [gain, *map(verdicts.gain, [name, *names])]
        within = _size(verdicts, max(abs(each.mean) + each.half_width for each in gains))
        listed = ", ".join(dict.fromkeys([name, *names]))
        return f"These are equivalent to no regularizer, within {within} in {label}: {listed}."
    # The interval must come clear of zero, or fit within the tolerance, whichever is easier.
    needed = max(abs(gain.mean), verdicts.tolerance - abs(gain.mean))
    return (
        f"The data cannot tell whether {name} helps: its gain in {label} is "
        f"{_amount(verdicts, gain)}{line}. {_more_evidence(verdicts, gain.half_width / needed)}"
    )


def _on_a_guess(verdicts: Verdicts) -> str:
    excess = verdicts.evaluation.estimate(verdicts.evidence, "loss", than=GUESS)
    if any(map(verdicts.beats_a_guess, (LINEAR, BOOSTING))):
        return "A reference model is, so try another model= or more trainer.epochs."
    if not excess.mean < 0:
        return "Check the target and the columns, or get far more rows."
    return _more_evidence(verdicts, excess.half_width / -excess.mean)


def _more_evidence(verdicts: Verdicts, narrowing: float) -> str:
    """Says what would make the interval narrower by this factor."""
    evaluation = verdicts.evaluation
    if verdicts.contender.scores["loss"].shape[1] == 1:  # A lattice has no sampling error.
        return "A higher search.seeds would tell."
    rows = float(f"{POWER_FACTOR * max(narrowing, 1) ** 2 * evaluation.examples:.2g}")
    return f"About {rows:,.0f} rows would settle it, where there are now {evaluation.examples:,}."


def _recommendation(verdicts: Verdicts) -> str:
    chosen, evaluation = verdicts.recommended, verdicts.evaluation
    name = "no regularizer" if chosen.name == BASELINE else chosen.name
    settings = f" ({text})" if (text := settings_text(chosen)) else ""
    row, expected = verdicts.row_of_the_recommended, []
    for key in dict.fromkeys([evaluation.metric, "error" if evaluation.classifies else "rmse"]):
        if not math.isnan(value := evaluation.estimate(row, key).mean):
            expected.append(f"{METRICS[key].label} {METRICS[key].text(value, value)}")
    outlook = f" On new data, expect {' and '.join(expected)}." if expected else ""
    return f"Recommended: {name}{settings}.{outlook}"


def _on_references(verdicts: Verdicts) -> str:
    row = verdicts.row_of_the_recommended
    gains = {name: verdicts.gain(name, over=row) for name in (LINEAR, BOOSTING)}
    # A lead that is neither clear nor large enough to matter is not worth a sentence.
    ahead = [name for name, gain in gains.items() if gain.low > 0 or gain.mean > verdicts.tolerance]
    if not ahead:
        return ""
    name = max(ahead, key=lambda each: gains[each].mean)
    how = "wins" if gains[name].low > 0 else "may be better"
    subject = "The linear model" if name == LINEAR else "Gradient boosting"
    amount = _amount(verdicts, gains[name])
    return f"{subject} {how}: it is ahead of the recommended network by {amount}."


def _amount(verdicts: Verdicts, gain: Estimate) -> str:
    mean, low, high = (_size(verdicts, value) for value in (gain.mean, gain.low, gain.high))
    return f"{mean} (95% interval {low.removesuffix(' points')} to {high})"


def _size(verdicts: Verdicts, difference: float) -> str:
    """Writes a difference with one more decimal than the metric itself has, unless in percent."""
    evaluation = verdicts.evaluation
    typical = evaluation.estimate(BASELINE, evaluation.metric).mean
    return verdicts.metric.text(difference, typical / 10).replace("%", " points")
