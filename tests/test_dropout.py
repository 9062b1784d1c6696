"""The dropouts against their definitions, and each AP2 rule against sampling."""

from functools import partial

import pytest
import torch
from support import IMAGES, PLANE, SHORT, component, learner, noise, trained
from torch.nn import functional

from regexp.regularizers.analytic_dropout import AnalyticDropout
from regexp.regularizers.dropout import Dropout
from regexp.stack.dense import dense
from regexp.stack.moments import Moments, multiplied_by_noise
from regexp.training.inference import dropout_as, samples

DRAWS = 100_000


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_rate_is_the_probability_of_dropping_and_the_mean_is_kept():
    dropped = component("regularizer", "dropout", rate=0.2).activation(
        torch.ones(1, 300, 333), "hidden", noise()
    )
    assert (dropped == 0).float().mean() == pytest.approx(0.2, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.006)
    assert len(dropped[0].unique(dim=0)) == 300, "each example has its own mask"


def test_masks_differ_by_step_layer_and_channel():
    stack = learner(f"{IMAGES} model=lenet regularizer=dropout")
    x = stack.data.train.take(slice(2))[0]
    first, again, second = (stack.model.forward(x, stack.regularizers, step) for step in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, second)
    ones = torch.ones(1, 1, 8, 9, 9).to(memory_format=torch.channels_last_3d)
    mask = stack.regularizers["dropout"].activation(ones, "hidden", noise())
    assert len(mask[0, 0].unique(dim=0)) == 8


@pytest.mark.parametrize("kind", ["gaussian_dropout", "fast_dropout"])
def test_the_gaussian_forms_have_dropouts_mean_and_variance(kind):
    x, w = torch.randn(1, 1, 20).expand(1, DRAWS, 20), torch.randn(1, 3, 20)
    ours, sampled = (
        dense(component("regularizer", name, rate=0.3).activation(x, "hidden", noise()), w, None)
        for name in (kind, "dropout")
    )
    torch.testing.assert_close(ours.mean(1), sampled.mean(1), atol=0.06, rtol=0)
    torch.testing.assert_close(ours.var(1), sampled.var(1), atol=0, rtol=0.03)


KERNEL, MATRIX = torch.linspace(-1, 1, 36).view(2, 2, 3, 3), torch.linspace(-1, 2, 12).view(3, 4)
RULES = {
    "relu": functional.relu,
    "linear": lambda x: functional.linear(x, MATRIX, torch.ones(3)),
    "convolution": lambda x: functional.conv2d(x, KERNEL, torch.ones(2), 1, 1),
    "average": partial(functional.avg_pool2d, kernel_size=2),
    "overlapping average": lambda x: functional.avg_pool2d(x, (3, 2), 1),
    "convolution with keywords": lambda x: functional.conv2d(x, KERNEL, padding=1),
    "global average": lambda x: functional.adaptive_avg_pool2d(x, 1),
    "batch norm": lambda x: functional.batch_norm(
        x, torch.zeros(2), torch.ones(2), MATRIX[0, :2], MATRIX[1, :2], True
    ),
    "concatenation": lambda x: torch.cat([x, x], 1),
}


@pytest.mark.parametrize("rule", RULES)
def test_an_ap2_rule_agrees_with_sampling(rule):
    m, v = torch.randn(1, 2, 4, 4), torch.rand(1, 2, 4, 4)
    ours, sampled = (
        RULES[rule](Moments(m, v)),
        RULES[rule](m + v.sqrt() * torch.randn(DRAWS, 2, 4, 4)),
    )
    torch.testing.assert_close(ours.m[0], sampled.mean(0), atol=0.03, rtol=0)
    torch.testing.assert_close(ours.v[0], sampled.var(0), atol=0.005, rtol=0.03)


def test_the_ap2_rule_for_dropout_agrees_with_sampling():
    m, v = torch.randn(1, 1, 6), torch.rand(1, 1, 6)
    ours = component("regularizer", "analytic_dropout", rate=0.3).activation(
        Moments(m, v), "hidden", noise()
    )
    sampled = functional.dropout(m + v.sqrt() * torch.randn(1, DRAWS, 6), 0.3)
    torch.testing.assert_close(ours.m[:, 0], sampled.mean(1), atol=0.02, rtol=0)
    torch.testing.assert_close(ours.v[:, 0], sampled.var(1), atol=0, rtol=0.03)


def test_the_ap2_softmax_is_closer_to_sampling_than_ignoring_the_variance():
    m, v = 2 * torch.randn(20, 4), 4 * torch.rand(20, 4)
    sampled = (m + v.sqrt() * torch.randn(20_000, 20, 4)).softmax(-1).mean(0)
    error = (Moments(m, v).logits().softmax(-1) - sampled).abs().max()
    assert error < min(0.05, (m.softmax(-1) - sampled).abs().max() / 3)


@pytest.mark.parametrize("rule", ["relu", "dropout", "batch norm"])
def test_the_written_out_gradients_are_right(rule):
    def apply(m, v, scale, shift):
        x, statistics = Moments(m, v), (torch.zeros(3).double(), torch.ones(3).double())
        if rule == "batch norm":
            y = functional.batch_norm(x, *statistics, scale, shift, True)
        else:
            y = torch.relu(x) if rule == "relu" else multiplied_by_noise(x, torch.tensor(0.4))
        return y.m, y.v

    inputs = [torch.randn(4, 3, 2), torch.rand(4, 3, 2) + 0.1, torch.randn(3), torch.randn(3)]
    assert torch.autograd.gradcheck(apply, [each.double().requires_grad_() for each in inputs])


def test_ap2_through_a_trained_network_is_closer_to_sampling_than_weight_scaling():
    stack, _ = trained(
        f"{PLANE} model.hidden=[32,32] optimizer.lr=0.01 trainer.epochs=60 "
        "regularizer=dropout regularizer.dropout.rate=0.4"
    )
    x = stack.data.val.x.repeat(1, 20, 1)
    sampled = torch.stack(
        list(samples(stack.model, x, dropout_as(stack.regularizers, Dropout), 100))
    )
    sampled = sampled.view(2000, 12, 2).mean(0)
    [analytic], [scaling] = (
        samples(stack.model, x[:, :12], n, 1)
        for n in (dropout_as(stack.regularizers, AnalyticDropout), {})
    )
    assert (analytic - sampled).abs().mean() < (scaling - sampled).abs().mean()


@pytest.mark.parametrize("examples", [1, 7])
def test_sampling_at_rate_zero_is_plain_evaluation_even_with_batch_norm(examples):
    stack, _ = trained(
        f"{IMAGES} {SHORT} model=convnet trainer.precision=fp32 regularizer=dropout "
        "regularizer.dropout.rate=0"
    )
    x = stack.data.test.take(slice(None))[0]
    [sampled] = samples(stack.model, x[:, :examples], dropout_as(stack.regularizers, Dropout), 1)
    torch.testing.assert_close(sampled, stack.model.forward(x).softmax(-1)[:, :examples])


@pytest.mark.parametrize(
    "model",
    [
        "lenet",
        "preact_resnet18 model.widths=[4,8] model.stem=4",
        "densenet model.layers_per_block=1 model.growth=2",
        "mlp model.batch_norm=after",
    ],
)
@pytest.mark.parametrize("kind", ["analytic_dropout", "fast_dropout"])
def test_moments_pass_through_the_built_in_models(model, kind):
    stack = learner(
        f"{IMAGES} model={model} trainer.precision=fp32 regularizer={kind} "
        f"regularizer.{kind}={{rate:1e-9,input_rate:1e-9}}"
    )
    x = stack.data.train.take(slice(4))[0]
    noisy, clean = stack.model.forward(x, stack.regularizers), stack.model.forward(x)
    torch.testing.assert_close(noisy.softmax(-1), clean.softmax(-1), atol=1e-3, rtol=0)


@pytest.mark.parametrize("kind", ["dropout", "analytic_dropout", "fast_dropout"])
@pytest.mark.parametrize(
    "model", ["mlp", "convnet model.channels=[4] model.kernels=[3] model.strides=[2]"]
)
def test_bf16_trains_close_to_fp32_with_fp32_weights(kind, model):
    line = f"{IMAGES} {SHORT} model={model} regularizer={kind}"
    (stack, rough), (_, fine) = (trained(f"{line} trainer.precision={p}") for p in ("bf16", "fp32"))
    assert stack.parameters.flat.dtype == torch.float32
    assert rough.metrics["train_loss"] == pytest.approx(fine.metrics["train_loss"], abs=0.1)
