"""The rules of evidence hold for every shipped experiment."""

from functools import cache

import pytest
from support import COMPOSER, options, specs

from regexp.config.request import read_requests
from regexp.report.outline import outline_of

NOT_YET_CONVERTED = [
    "augmentation_cifar",
    "dropout_cifar",
    "dropout_features",
    "dropout_inference",
    "dropout_uncertainty",
    "early_stopping",
    "ensemble",
    "fast_cifar",
    "inductive_bias",
    "init_batchnorm",
    "max_margin",
    "mirror_descent",
    "mixup_2d",
    "mixup_cifar",
    "noise_injection",
    "norm_bound",
    "overfitting",
    "penalty_geometry",
    "playground",
    "ridge",
    "small_decay",
    "weight_decay_2d",
]


@cache
def outline_in(experiment):
    return outline_of(read_requests(COMPOSER, [f"+exp={experiment}"])[0].config["report"])


def claims_in(experiment):
    forms = [form for each in outline_in(experiment).claims for form in each.forms()]
    return [form for form in forms if not form.is_check]


@pytest.mark.parametrize("experiment", options("exp"))
def test_every_claim_has_a_source_a_least_effect_and_a_control(experiment):
    claims = claims_in(experiment)
    if experiment in NOT_YET_CONVERTED and not any(claim.source for claim in claims):
        pytest.skip("not yet converted")
    for claim in claims:
        assert claim.source, claim.claim
        assert claim.control, claim.claim
        assert claim.control.comparisons != claim.comparisons, claim.claim
        assert not any(isinstance(each, str) for each in claim.published), claim.claim
        for each in claim.comparisons:
            # A number to compare with may hold the least effect in itself.
            is_in_value = each.than_value is not None and each.least_effect is not None
            assert each.margin > each.ratio or is_in_value, claim.claim


@pytest.mark.parametrize("experiment", options("exp"))
def test_each_seed_draws_its_own_data_and_a_shared_test_set_keeps_its_blocks(experiment):
    claims = claims_in(experiment)
    if experiment in NOT_YET_CONVERTED and not any(claim.source for claim in claims):
        pytest.skip("not yet converted")
    metrics = {name for claim in claims for each in claim.comparisons for name in each.metrics}
    for spec in specs(f"+exp={experiment}"):
        dataset = spec["dataset"]
        assert dataset["seed"] == spec["seed"]
        if "stand_in" in dataset and metrics & {"test_loss", "test_error", "test_accuracy", "gap"}:
            assert "examples" in spec["probe"]
