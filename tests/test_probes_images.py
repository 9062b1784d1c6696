"""The probes for images and for dropout, against calculations in numpy."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import entropy
from support import DATA, IMAGES, component, learner, specs, table_data, trained

from regexp.probes.transforms import Transforms
from regexp.training.learner import Learner

HALF = "regularizer=dropout regularizer.dropout.rate=0.5"
OWN_TEST_SETS = "seed=0,1 dataset.seed=${seed} trainer.epochs=1"


def measured(stack, probe, member=0):
    with torch.no_grad():
        found = stack.components("probe")[probe].measure(stack, stack.parameters.flat.clone())
    return {name: tensor[member].numpy() for name, tensor in found.items()}


def layers_of(stack):
    """The first member's weight and bias of each layer."""
    named = {
        name: each[0].detach().double().numpy() for name, each in stack.parameters.named.items()
    }
    count = len(stack.parameters.weights)
    return [(named[f"{i}.weight"], named[f"{i}.bias"]) for i in range(count)]


def examples_of(split):
    x, y = split.take(slice(None))
    return x[0].double().numpy(), y[0].double().numpy()


def two_layers(stack, x):
    """The hidden activations of a ReLU network, and the function from those to its outputs."""
    (w, b), (v, c) = layers_of(stack)
    return np.maximum(x.reshape(len(x), -1) @ w.T + b, 0), lambda hidden: hidden @ v.T + c


def all_masks(units, keep):
    """Every mask [mask, 1, unit], and its probability."""
    masks = np.array(list(product([0, 1], repeat=units)))
    return masks[:, None], np.where(masks, keep, 1 - keep).prod(1)


def small_classifier(line):
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(200, 3)), generator.integers(3, size=200)
    words = "model.hidden=[4] model.init_scale=4 trainer.batch_size=null probe=inference"
    return learner(f"{words} regularizer=dropout {line}", table_data(x, y, classes=3))


@pytest.fixture(scope="module")
def inference():
    stack = small_classifier(
        "regularizer.dropout.rate=0.25 probe.inference.samples=300 probe.inference.variants=true"
    )
    return stack, measured(stack, "inference")


def test_inference_agrees_with_the_sum_over_all_masks(inference):
    stack, found = inference
    x, y = examples_of(stack.data.test)
    (hidden, output), (masks, chance) = two_layers(stack, x), all_masks(4, keep=0.75)
    each = softmax(output(hidden * masks / 0.75), -1)
    ensemble = np.tensordot(chance, each, 1)

    def loss(p):
        return -(y * np.log(p)).sum(-1).mean(-1)

    assert found["sampled_loss"] == pytest.approx(loss(ensemble), rel=0.02)
    assert found["one_sample_loss"] == pytest.approx(chance @ loss(each), rel=0.1)
    assert found["expected_loss"] == pytest.approx(chance @ loss(each), rel=0.01)
    assert found["swapped_loss"] == pytest.approx(all_masks(4, 0.25)[1] @ loss(each), rel=0.1)
    assert found["mixed_inputs_loss"] == pytest.approx(loss(ensemble.mean(0)), rel=0.05)
    for name, factor in {"scaling": 1, "unscaled": 1 / 0.75, "scaled_twice": 0.75}.items():
        p = softmax(output(factor * hidden), -1)
        assert found[f"{name}_loss"] == pytest.approx(loss(p), rel=1e-4)
        assert found[f"{name}_error"] == pytest.approx((p.argmax(1) != y.argmax(1)).mean())
        distance = np.abs(p - ensemble).sum(1).mean() / 2
        assert found[f"{name}_distance"] == pytest.approx(distance, abs=0.004)
    assert list(found["samples"]) == [1, 2, 5, 10, 20, 50, 100, 200, 300]
    curve = found["by_samples_sampled_loss"]
    np.testing.assert_allclose(
        curve[[0, -1]], [found["one_sample_loss"], found["sampled_loss"]], 1e-5
    )


def test_the_gradient_variance_is_that_over_all_masks(inference):
    stack, found = inference
    x, y = examples_of(stack.data.train)
    (hidden, output), (masks, chance) = two_layers(stack, x), all_masks(4, keep=0.75)
    dropped, ones = hidden * masks / 0.75, np.ones((len(masks), len(x), 1))
    at_output = softmax(output(dropped), -1) - y
    at_hidden = at_output @ layers_of(stack)[1][0] * (dropped > 0) / 0.75
    outer_products = [
        np.einsum("mni,mnj->mnij", error, np.concatenate([inputs * ones, ones], 2))
        for error, inputs in ((at_output, dropped), (at_hidden, x))
    ]
    g = np.concatenate([each.reshape(len(masks), len(x), -1) for each in outer_products], 2)

    def variance(values):
        return np.tensordot(chance, (values - np.tensordot(chance, values, 1)) ** 2, 1).sum()

    # Thirty draws estimate a variance to about a quarter.
    assert found["dropout_gradient_variance"] == pytest.approx(variance(g) / len(x) ** 2, rel=0.4)
    assert found["mask_per_batch_gradient_variance"] == pytest.approx(variance(g.mean(1)), rel=0.4)
    assert abs(found["none_gradient_variance"]) < 1e-4
    assert abs(found["analytic_gradient_variance"]) < 1e-4


def test_the_band_is_the_spread_over_masks_in_the_units_of_y():
    line = f"dataset=cubic model.hidden=[5] {HALF} probe=uncertainty probe.uncertainty.near=2"
    stack = learner(f"{line} probe.uncertainty.samples=1000")
    found, fitted = measured(stack, "uncertainty"), stack.data.first_fitted
    x = np.linspace(-3, 3, 121)
    hidden, output = two_layers(stack, x)
    # At rate ½ each unit's noise has variance 1, and the units' variances add.
    spread = fitted["y_std"] * np.linalg.norm(hidden * layers_of(stack)[1][0], axis=1)
    mean = output(hidden)[:, 0] * fitted["y_std"] + fitted["y_mean"]
    np.testing.assert_allclose(found["inputs"], x, atol=1e-5)
    np.testing.assert_allclose(found["spread"], spread, rtol=0.1)
    assert (np.abs(found["prediction"] - mean) < 0.15 * spread).all()
    assert found["uncertainty_near"] == pytest.approx(spread[20:101].mean(), rel=0.02)
    assert found["uncertainty_far"] == pytest.approx(np.r_[spread[:20], spread[101:]].mean(), 0.02)


def test_the_masks_disagreement_is_their_mutual_information_with_the_class():
    line = f"{IMAGES} model.hidden=[4] model.init_scale=4 probe=uncertainty"
    stack = learner(f"{line} {HALF} probe.uncertainty.samples=300")
    found, (x, y) = measured(stack, "uncertainty"), examples_of(stack.data.test)
    x = (x[y[:, 3] == 1] - stack.data.first_fitted["mean"]) / stack.data.first_fitted["std"]
    for name, quarter_turns in (("near", 0), ("far", 1)):
        hidden, output = two_layers(stack, np.rot90(x, quarter_turns, (2, 3)))
        each = softmax(output(hidden * all_masks(4, 0.5)[0] * 2), -1)
        total = entropy(each.mean(0), axis=-1).mean()
        assert found[f"uncertainty_{name}"] == pytest.approx(total, abs=0.05)
        information = total - entropy(each, axis=-1).mean()
        assert found[f"disagreement_{name}"] == pytest.approx(information, abs=0.05)
        assert information > 0.2
    plain = measured(learner(line), "uncertainty")
    assert not plain["disagreement"].any()
    assert plain["entropy"].all()


def test_a_spot_is_local_and_an_even_filter_is_not():
    stack = learner(f"{IMAGES} dataset.standardize=false model.hidden=[2] probe=features")
    filters = np.zeros((2, 28, 28))
    filters[0, 5:8, 20:23], filters[1] = 1, -0.1
    with torch.no_grad():
        stack.parameters.weights[0].copy_(torch.tensor(filters).view(1, 2, -1))
    found, (hidden, _) = (
        measured(stack, "features"),
        two_layers(stack, examples_of(stack.data.test)[0]),
    )
    assert found["local_share"] == pytest.approx((9 + 100 * 0.01) / (9 + 784 * 0.01))
    assert found["active_share"] == 0.5
    assert found["mean_activation"] == pytest.approx(hidden.mean())
    edges = np.linspace(-1 / 30, 4 + 1 / 30, 62)
    shares = np.histogram(hidden, edges)[0] / hidden.size
    np.testing.assert_allclose(found["activation_share"], shares, atol=1e-6)
    assert set(found["filters"][0].flat) == {128, 255}


def test_the_signal_and_its_gradient_follow_the_chain_rule():
    stack = learner(
        f"{IMAGES} dataset.standardize=false model.hidden=[5,4] model.activation=tanh probe=signal"
    )
    found, (x, y) = measured(stack, "signal"), examples_of(stack.data.train)
    (w0, b0), (w1, b1), (w2, b2) = layers_of(stack)
    first = np.tanh(x.reshape(len(x), -1) @ w0.T + b0)
    second = np.tanh(first @ w1.T + b1)
    at_second = (softmax(second @ w2.T + b2, 1) - y) @ w2
    at_first = at_second * (1 - second**2) @ w1
    sizes = [np.sqrt(np.mean(each**2)) for each in (first, second, at_first, at_second)]
    np.testing.assert_allclose([*found["signal"], *found["gradient"]], sizes, rtol=1e-4)
    drift = abs(np.log10(sizes[1] / sizes[0])) + abs(np.log10(sizes[3] / sizes[2]))
    assert found["drift"] == pytest.approx(drift, rel=1e-3)


def test_the_signal_under_batch_norm_owes_nothing_to_training():
    line = f"{IMAGES} model.hidden=[5,4] model.batch_norm=after probe=signal trainer.epochs=3"
    np.testing.assert_allclose(trained(line)[1].arrays["signal"], 1, rtol=0.01)


def test_transformed_test_images_are_those_of_the_gallery():
    stack, outcome = trained(
        f"{IMAGES} dataset.standardize=false model.hidden=[16] trainer.epochs=20"
    )
    flip = {"flip": component("augmentation", "flip", rate=1)}
    found = Transforms(augmentations=flip, tested=["flip"], examples=100).measure(stack, None)
    x, y = examples_of(stack.data.test)
    hidden, output = two_layers(stack, x[..., ::-1])
    error = (output(hidden).argmax(1) != y.argmax(1)).mean()
    assert found["flip_error"] == error != outcome.metrics["test_error"]
    np.testing.assert_array_equal(found["gallery_flip"][0], (255 * x[:4, ..., ::-1]).round())


def test_robustness_is_the_error_that_the_noise_adds():
    noises = "probe=robustness probe.robustness.noises.dropout.rate=0.5"
    x = np.random.default_rng(0).normal(size=(2000, 3))
    line = (
        f"model.hidden=[4] model.init_scale=4 {noises} probe.robustness.noises.weight_noise.std=0"
    )
    hidden, output = two_layers(learner(line, table_data(x, np.zeros(2000, int), 3)), x)
    y, (masks, chance) = output(hidden).argmax(1), all_masks(4, 0.5)
    found = measured(learner(line, table_data(x, y, classes=3)), "robustness")
    errors = (output(hidden * masks * 2).argmax(2) != y).mean(1)
    assert found["dropout_added_error"] == pytest.approx(chance @ errors, abs=0.03)
    assert found["weight_noise_added_error"] == 0


@pytest.mark.parametrize("probe", ["uncertainty", "transforms", "views", "robustness"])
def test_each_member_is_probed_on_its_own_test_set(probe):
    line = f"{IMAGES} model.hidden=[6] probe={probe} {OWN_TEST_SETS}"
    together, alone = trained(line)[1], trained(line.replace("seed=0,1", "seed=1"))[1]
    for name, value in (alone.metrics | alone.arrays).items():
        found = (together.metrics | together.arrays)[name]
        np.testing.assert_allclose(found[1], value[0], atol=1e-3, err_msg=name)


@pytest.mark.parametrize(
    "probe",
    ["examples", "calibration", "features", "inference", "robustness", "transforms", "uncertainty"],
)
def test_members_with_their_own_training_sets_may_share_a_test_set(probe):
    members = specs(f"{IMAGES} model.hidden=[6] {HALF} probe={probe} {OWN_TEST_SETS}")
    first, second = map(DATA, members)
    data = [first, replace(second, test=first.test)]
    together = Learner(members, data, torch.device("cpu"))
    assert len(together.data.test.x) == 1
    found = measured(together, probe, member=-1)
    for name, value in measured(learner(members[1:], data[1]), probe).items():
        np.testing.assert_allclose(found[name], value, rtol=1e-3, atol=1e-3, err_msg=name)
