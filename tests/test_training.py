import math

import numpy as np
import pytest
import torch
from support import IMAGES, PLANE, SHORT, learner, plan, specs, table_data, trained
from torch.nn import functional

from regexp.backends import devices
from regexp.errors import UsageError
from regexp.execution.process_pool import suits_a_pool
from regexp.stack.components import build
from regexp.training import losses
from regexp.training.evaluation import objective
from regexp.training.step import train_step

CIFAR = "dataset=cifar10 dataset.stand_in=true dataset.train_size=2 optimizer=sgd"


@pytest.mark.parametrize(
    ("model", "count"),
    [("preact_resnet18", 11_171_274), ("wide_resnet", 36_479_194), ("densenet", 25_624_430)],
)
def test_a_paper_model_has_its_parameter_count_and_trains_a_step(model, count):
    stack = learner(f"{CIFAR} model={model}")
    before = stack.parameters.flat.clone()
    assert before.numel() == count
    train_step(stack, stack.optimizer.start(before), 0)
    assert stack.parameters.flat.isfinite().all()
    assert (stack.parameters.flat != before).float().mean() > 0.5


@pytest.mark.parametrize("activated", [True, False])
def test_a_preact_shortcut_carries_the_activated_input_unless_the_run_is_older(activated):
    [spec] = specs(f"{CIFAR} model=preact_resnet18 model.stem=4 model.widths=[4] model.blocks=1")
    if not activated:  # Version 0.2.0 stored none of these keys.
        newer = ("stem_norm", "activated_shortcuts", "init")
        spec = spec | {"model": {k: v for k, v in spec["model"].items() if k not in newer}}
    net = learner([spec]).network.module.train()
    block, x = net[2 if activated else 1], torch.randn(8, 4, 5, 5)
    normalized = (x - x.mean((0, 2, 3), True)) / x.std((0, 2, 3), correction=0, keepdim=True)
    with torch.no_grad():
        block.residual[-1].weight.zero_()
        torch.testing.assert_close(
            block(x), normalized.relu() if activated else x, atol=1e-4, rtol=0
        )


@pytest.mark.parametrize(
    ("model", "axis"),
    [
        ("wide_resnet model.widths=[32,64] model.blocks=1", 0),
        ("densenet model.growth=12 model.layers_per_block=1", 1),
    ],
)
def test_wide_resnet_and_densenet_start_with_variance_two_over_fan_in_and_fan_out(model, axis):
    net = learner(f"{CIFAR} model={model}").network.module
    for kernel in (w.detach() for w in net.parameters() if w.ndim == 4):
        assert kernel.var() * kernel.numel() / kernel.shape[axis] == pytest.approx(2, rel=0.2)
    assert not net[-1].bias.any()


@pytest.mark.parametrize("examples", [31, 33, 35])
def test_no_batch_is_short_and_each_example_comes_once_an_epoch(examples):
    line = f"{PLANE} dataset.train_size={examples} trainer.batch_size=32 trainer.epochs=2"
    assert not trained(f"{line} model.batch_norm=before augmentation=mixup")[1].diverged.any()
    stack = learner(line)
    batches = [stack.batch(step)[0][0] for step in range(stack.steps_per_epoch)]
    assert max(map(len, batches)) - min(map(len, batches)) <= 1
    assert torch.equal(torch.cat(batches).sort(0).values, stack.data.train.x[0].sort(0).values)


@pytest.mark.parametrize("patience", [3, "inf"])
def test_early_stopping_delivers_the_weights_of_the_least_validation_loss(patience):
    line = f"{PLANE} optimizer.lr=0.05 trainer.epochs=40 seed=0,1,2 regularizer=early_stopping"
    _, outcome = trained(f"{line} regularizer.early_stopping.patience={patience}")
    for member, count in enumerate(outcome.evaluations):
        curve = outcome.curves["val_loss"][member, :count]
        assert outcome.metrics["val_loss"][member] == curve.min() < curve[-1]
        assert outcome.metrics["best_epoch"][member] == curve.argmin() + 1
        assert count == (40 if patience == "inf" else curve.argmin() + 4)


def test_batch_norm_in_a_stack_is_torchs():
    stack = learner(f"{PLANE} model.hidden=[5] model.batch_norm=before seed=0,1")
    x, named = stack.data.train.x, {name: t[1] for name, t in stack.network.state_dict().items()}
    norm = torch.nn.BatchNorm1d(5)
    hidden = norm(functional.linear(x[0], named["0.weight"], named["0.bias"])).relu()
    expected = functional.linear(hidden, named["1.weight"], named["1.bias"])
    torch.testing.assert_close(stack.model.forward(x, training=True)[1], expected)
    torch.testing.assert_close(named["0.variance"], norm.running_var)


@pytest.mark.parametrize(
    ("init", "variance"), [("naive", 1 / 3), ("xavier", 2 / (784 + 256)), ("he", 2 / 784)]
)
def test_starts_have_their_variances(init, variance):
    w = learner(f"{IMAGES} model.init={init}").parameters.weights[0].detach()
    assert w.var() == pytest.approx(variance, rel=0.02)


def test_losses_match_their_formulas():
    f, y = torch.tensor([[[2.0], [0.5], [1.5]]]), torch.tensor([[[1.0], [0], [0]]])
    assert losses.cross_entropy(f, y).item() == pytest.approx(functional.cross_entropy(f, y).item())
    assert losses.squared(f, y) == 0.5 * (1 + 0.25 + 2.25)
    assert losses.hinge(f, y) == 0.5
    assert losses.exponential(f, y).item() == pytest.approx(math.exp(-0.5))


def test_label_smoothing_is_torchs():
    stack = learner(f"{IMAGES} model=linear trainer.batch_size=null regularizer=label_smoothing")
    x, y = stack.data.train.take(slice(None))
    expected = functional.cross_entropy(
        stack.model.forward(x)[0], y[0].argmax(1), label_smoothing=0.1
    )
    torch.testing.assert_close(objective(stack, 0)[0], expected)


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        ("steps", [1, 1, 0.1, 0.01]),
        ("cosine", [1, 0.854, 0.5, 0.146]),
        ("one_cycle", [0.02, 1, 0.667, 0.333]),
    ],
)
def test_schedules(schedule, factors):
    trainer = build([specs(f"trainer.schedule={schedule}")[0]["trainer"]])
    assert [trainer.lr_factor(step, 200) for step in (0, 50, 100, 150)] == pytest.approx(
        factors, abs=1e-3
    )


def test_a_warm_up_scales_the_schedules_first_steps():
    trainer = build([specs("trainer.schedule=linear trainer.warm_up=0.04")[0]["trainer"]])
    factors = [trainer.lr_factor(step, 100) for step in (0, 1, 3, 50)]
    assert factors == pytest.approx([0.25, 0.5 * 0.99, 0.97, 0.5])


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    data = table_data(np.zeros((10, 1)), np.array([0] * 7 + [1] * 3), classes=2)
    stack = learner("model=linear probe=calibration", data)
    stack.network.state_dict()["0.bias"][0] = torch.tensor([0.9, 0.1]).log()
    found = stack.components("probe")["calibration"].measure(stack, None)
    assert found["test_ece"].item() == pytest.approx(0.2)


def test_float64_stays_off_apples_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert devices.choose_device("auto", needs_float64=False).type == "mps"
    assert devices.choose_device("auto", needs_float64=True).type == "cpu"
    with pytest.raises(UsageError, match="float64"):
        devices.choose_device("mps", needs_float64=True)


def test_small_convnets_get_a_process_each_unless_they_are_heavy_or_wait_for_others(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    line = f"{IMAGES} model=convnet trainer.epochs=1"
    assert suits_a_pool(plan(f"{line} seed=0,1"), has_many_stacks=False)
    assert not suits_a_pool(plan(line), has_many_stacks=False)
    assert not suits_a_pool(plan(f"{line} seed=0,1 model.channels=[400,400,400,8,8,8]"), False)
    arms = "sweep.arms={a:[],b:['trainer.init_from=a']}"
    assert not suits_a_pool(plan(f"{line} {arms}"), has_many_stacks=False)


def test_a_large_training_set_is_sampled_along_the_curve_but_not_at_its_end(monkeypatch):
    line = f"{PLANE} {SHORT} model.hidden=[4] trainer.evaluations=3"
    _, whole = trained(line)
    monkeypatch.setattr("regexp.training.evaluation.SAMPLE_SIZE", 12)
    _, sampled = trained(line)
    assert (sampled.curves["train_loss"] != whole.curves["train_loss"]).tolist() == [
        [True, True, False]
    ]
    assert torch.equal(sampled.curves["val_loss"], whole.curves["val_loss"])
    assert sampled.metrics["train_loss"] == whole.metrics["train_loss"]
