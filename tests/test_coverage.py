"""Simulated experiments with a known effect: intervals cover it, and luck is rarely "reproduced".

The true effect is exactly the least that matters. Of all the effects that should not be
reproduced, that one is the most likely to be. Run this file to print the shares.
"""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from simulated import DRAWN, LATTICE, SHARED, judged, results_of

from regexp.analysis import comparisons, statistics
from regexp.analysis.blocks import BLOCKS
from regexp.analysis.labels import Labeler
from regexp.report.outline import outline_of

REPEATS, SEEDS = 1000, 5
CLAIM = {
    "claim": "c",
    "source": "s",
    "metric": "test_loss",
    "of": {"arm": "a"},
    "than": {"arm": "b"},
}


def noise(generator, dataset, *shape):
    """Returns an arm's noise [*shape, seed, block], from its seed, the test set, and both."""
    of_seed = generator.normal(size=(*shape, SEEDS, 1)) * SEEDS**0.5
    if dataset is LATTICE:
        return 0.01 * of_seed
    of_test_set = generator.normal(size=(*shape, 1 if dataset is SHARED else SEEDS, BLOCKS))
    of_both = generator.normal(size=(*shape, SEEDS, BLOCKS))
    return 0.01 * (of_seed + (of_test_set + of_both) * BLOCKS**0.5)


def paired(claim, means, repeats, dataset=SHARED):
    """Judges a comparison of arms with these true means. Each repeat is a metric of its own."""
    generator = np.random.default_rng(0)
    common = 3 * noise(generator, dataset, repeats)
    is_relative = claim.get("ratio") or claim.get("logarithmic")
    names, arms = [f"test_{repeat}" for repeat in range(repeats)], {}
    for arm, mean in zip("abc", means, strict=False):
        error = common + noise(generator, dataset, repeats)
        arms[arm] = dict(
            zip(names, mean * (1 + error) if is_relative else mean + error, strict=True)
        )
    claims = outline_of({"claims": [CLAIM | claim | {"metric": name} for name in names]}).claims
    [case] = claims[0].comparisons[0].cases(results_of(arms, dataset))
    return [each.comparisons[0].judge(case, Labeler({})) for each in claims]


def one_by_one(report, draw, repeats):
    generator = np.random.default_rng(0)
    return [judged(report, results_of(draw(generator), SHARED))[0] for _ in range(repeats)]


def tuned_arms(generator):
    """The luck of a run shows on validation data too, and is all that tells the values of λ apart.

    The best of two standard normal draws has a mean of 1/√π.
    """
    luck, of_test_set = generator.normal(size=(2, SEEDS)), generator.normal(size=BLOCKS)
    arms = {
        ("a", lam): {"test_loss": each[:, None] + 2 * of_test_set, "val_loss": each}
        for lam, each in enumerate(luck)
    }
    return arms | {"b": np.zeros((SEEDS, BLOCKS))}


def two_values(generator):
    """The effect is far beyond the least at λ = 1, and exactly the least at λ = 0."""
    a, strong, b = noise(generator, SHARED, 3)
    return {("a", 0): 0.9 + a, ("a", 1): strong, ("b", 2): 1 + b}


def curves(generator):
    """The loss falls in a straight line, and reaches 0.5 after about 6 and 4 epochs."""
    needed = np.array([[6], [4]]) * np.exp(0.1 * generator.normal(size=(2, SEEDS)))
    losses = 1 - 0.5 * np.arange(1, 12) / needed[..., None]
    return {"a": {"curve": losses[0]}, "b": {"curve": losses[1]}}


LESS = {"kind": "less", "least_effect": 0.1}
BEST = {"kind": "less", "least_effect": np.pi**-0.5, "of": {"arm": "a", "lam": "best"}}
SLOWER = {"kind": "more", "metric": "epochs_to_reach", "ratio": True, "least_effect": 1.5}
EPOCHS = {"derive": [{"kind": "epochs_to_reach", "value": 0.5}], "claims": [CLAIM | SLOWER]}
KINDS = {  # Each has its true effect and its simulation.
    "less": (-0.1, partial(paired, LESS, [0.9, 1])),
    "less, test sets drawn anew": (-0.1, partial(paired, LESS, [0.9, 1], dataset=DRAWN)),
    "less, on a lattice": (-0.1, partial(paired, LESS, [0.9, 1], dataset=LATTICE)),
    "more, no effect": (0, partial(paired, {"kind": "more"}, [1, 1])),
    "than a value": (-0.1, partial(paired, LESS | {"than": None, "than_value": 1}, [0.9])),
    "same": (0.1, partial(paired, LESS | {"kind": "same"}, [1.1, 1])),
    "differs": (0.1, partial(paired, LESS | {"kind": "differs"}, [1.1, 1])),
    "ratio": (0.5, partial(paired, LESS | {"ratio": True, "least_effect": 2}, [1, 2])),
    "decades": (-2, partial(paired, LESS | {"logarithmic": True, "least_effect": 2}, [1, 100])),
    "recovers": (
        0.5,
        partial(
            paired, {"kind": "recovers", "by": {"arm": "c"}, "least_effect": 0.5}, [0.9, 1, 0.8]
        ),
    ),
    "best": (-(np.pi**-0.5), partial(one_by_one, {"claims": [CLAIM | BEST]}, tuned_arms)),
    "several": (-0.1, partial(one_by_one, {"claims": [CLAIM | LESS]}, two_values)),
    "epochs": (1.5, partial(one_by_one, EPOCHS, curves)),
}


def shares(kind, repeats):
    """Returns how often the interval covers the truth, and how often the claim is reproduced."""
    truth, simulate = KINDS[kind]
    found = simulate(repeats)
    covered = np.mean([each.low <= truth <= each.high for each in found])
    return covered, np.mean([each.verdict == "reproduced" for each in found])


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_covers_the_truth_and_luck_is_rarely_reproduced(kind):
    covered, reproduced = shares(kind, REPEATS)
    assert 0.92 <= covered <= 0.98
    assert reproduced <= 0.05


def test_the_variances_of_the_seeds_and_of_the_test_set_add_up():
    of_seeds, of_blocks = np.array([-1.0, 0, 1]), np.array([-2.0, -1, 0, 1, 2])
    found = statistics.estimate_on_sample(of_seeds[:, None] + of_blocks)
    # The two variances of the mean are 1 / 3 and 2.5 / 5, with 2 and 4 degrees of freedom.
    variance = 1 / 3 + 1 / 2
    freedom = variance**2 / ((1 / 3) ** 2 / 2 + (1 / 2) ** 2 / 4)
    assert found.half_width == pytest.approx(stats.t.ppf(0.975, freedom) * variance**0.5)


@pytest.mark.parametrize(
    "flawed",
    [
        lambda scores, level: statistics.estimate(scores.mean(1), level),
        lambda scores, level: statistics.estimate(scores.mean(0), level),
    ],
    ids=["without the test set's variance", "without the seeds' variance"],
)
def test_the_simulation_notices_a_missing_variance(flawed, monkeypatch):
    monkeypatch.setattr(comparisons, "estimate_on_sample", flawed)
    assert shares("less", 200)[0] < 0.92


if __name__ == "__main__":
    for name in KINDS:
        print("{}: {:.1%} covered, {:.1%} reproduced".format(name, *shares(name, REPEATS)))
