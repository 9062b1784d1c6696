"""A net trained with AP2 is evaluated with AP2. The expected values are worked out in numpy."""

import json

import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import norm
from support import PLANE, ROOT, SHORT, learner, table_data, trained

import regexp
from regexp.probes.dropout_variance import DropoutVariance

RATE = 0.4
NET = f"{PLANE} {SHORT} model.hidden=[6] optimizer.lr=0.1"


def layers(stack):
    state = stack.network.state_dict()
    return [state[f"{i}.{part}"][0].double().numpy() for i in (0, 1) for part in ("weight", "bias")]


def class_probabilities(stack, x):
    """Returns AP2's and weight scaling's, for a net with one hidden layer and two classes."""
    w1, b1, w2, b2 = layers(stack)
    hidden = np.maximum(stack.task.standardize(x)[0].numpy() @ w1.T + b1, 0)
    m, v = hidden @ w2.T + b2, RATE / (1 - RATE) * hidden**2 @ (w2**2).T
    return softmax(m / np.sqrt(1 + 3 * v.sum(1, keepdims=True) / np.pi**2), 1), softmax(m, 1)


def losses(stack, split):
    x, y = getattr(stack.data, split).take(slice(None))
    return [-(y[0].numpy() * np.log(p)).sum(1).mean() for p in class_probabilities(stack, x)]


@pytest.mark.parametrize(("evaluation", "index"), [("", 0), (",evaluation:scaling", 1)])
def test_curves_and_metrics_use_ap2_unless_scaling_is_asked_for(evaluation, index):
    settings = f"regularizer.analytic_dropout={{rate:{RATE}{evaluation}}}"
    stack, outcome = trained(f"{NET} regularizer=analytic_dropout {settings}")
    for split in ("train", "val"):
        expected = losses(stack, split)
        assert abs(expected[0] - expected[1]) > 1e-3
        for found in (outcome.metrics[f"{split}_loss"], outcome.curves[f"{split}_loss"][:, -1]):
            assert found.item() == pytest.approx(expected[index], abs=1e-5)


def test_the_analytic_probe_applies_ap2_to_a_net_trained_with_masks():
    line = f"{NET} probe=analytic regularizer=dropout regularizer.dropout.rate={RATE}"
    stack, outcome = trained(line)
    found = [outcome.metrics[name].item() for name in ("val_analytic_loss", "val_loss")]
    assert found == pytest.approx(losses(stack, "val"), abs=1e-5)


def test_a_regression_predicts_its_mean_with_no_noise():
    settings = f"regularizer.analytic_dropout={{rate:{RATE},input_rate:{RATE}}}"
    x = np.linspace(-2, 2, 8)[:, None]
    stack = learner(f"model.hidden=[6] regularizer=analytic_dropout {settings}", table_data(x, x))
    w1, b1, w2, b2 = layers(stack)
    m, s = x @ w1.T + b1, np.sqrt(RATE / (1 - RATE)) * np.abs(x @ w1.T)
    expected = (m * norm.cdf(m / s) + s * norm.pdf(m / s)) @ w2.T + b2
    with torch.no_grad():
        found = stack.model.forward(stack.data.test.inputs(slice(None)))
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


def test_a_loaded_model_predicts_as_its_run_was_evaluated():
    x = np.random.default_rng(0).normal(size=(40, 3))
    np.savez("all.npz", X=x, y=x[:, 0] > 0)
    line = "dataset=npz dataset.path=all.npz dataset.test_path=all.npz probe=[] report.figures={}"
    run = regexp.train(*f"{line} {SHORT} optimizer.lr=0.1 regularizer=analytic_dropout".split())
    model, rows = regexp.load_model(*run.results["id"]), np.arange(40)
    default, scaling = (model.probabilities(x, each).to_numpy() for each in (None, "scaling"))
    loss = -np.log(default[rows, (x[:, 0] > 0).astype(int)]).mean()
    assert loss == pytest.approx(run.results["test_loss"].item(), abs=1e-5)
    assert np.abs(default - scaling).max() > 0.01
    entropy = -(default * np.log(default)).sum(1)
    np.testing.assert_allclose(model.uncertainty(x), entropy, atol=1e-5)


def test_an_ap2_run_of_version_0_2_0_still_predicts_by_weight_scaling():
    folder = ROOT / "tests/fixtures/store_0_2_0"
    [run] = regexp.load_results("grey", folder / "runs")["id"]
    with np.load(folder / "grey.npz") as stored:
        found = regexp.load_model(run, runs_dir=folder / "runs").probabilities(stored["x"][:6])
    expected = json.loads((folder / "predictions.json").read_text())["grey"]
    np.testing.assert_allclose(found.iloc[:, 0], expected, atol=1e-5)


def test_the_variance_probe_shows_what_ap2_misses_when_units_are_copies():
    """Each of the second layer's 4 units is the same sum of the first layer's 20, which are 1."""
    line = f"model.hidden=[20,4] regularizer=dropout regularizer.dropout.rate={RATE}"
    stack = learner(line, table_data(np.ones((200, 1)), np.ones(200)))
    for name, tensor in stack.network.state_dict().items():
        tensor.fill_(name.endswith("weight"))
    with torch.no_grad():
        found = DropoutVariance(samples=50, examples=200).measure(stack, stack.parameters.flat)
    noise = RATE / (1 - RATE)
    shared, own = 20 * noise, (20**2 + 20 * noise) * noise
    # In truth the shared variance adds up over all 4² pairs of units. AP2 counts only 4 of them.
    share = (4 * shared + 4 * own) / (16 * shared + 4 * own)
    assert found["layer"].tolist() == [[2, 3]]
    assert found["by_layer_variance_share"][0].tolist() == pytest.approx([1, share], rel=0.05)
    ends = [found[f"{name}_variance_share"].item() for name in ("first", "output")]
    assert ends == pytest.approx([1, share], rel=0.05)
