"""Five laws, for every component in conf/. The sixth is in test_modules.py."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from components import EVERY, LARGE_MODELS, METHODS, plain, with_method
from support import (
    DATA,
    IMAGES,
    PLANE,
    SHORT,
    knob_of,
    options,
    specs,
    trained,
    training,
    weights,
)

from regexp.datasets.data import Examples
from regexp.execution.outcome import outcome_of
from regexp.training import evaluation


@pytest.mark.parametrize(("group", "name"), METHODS)
def test_strength_zero_is_no_method_and_a_positive_strength_acts(group, name):
    without = weights(plain(name))
    off = weights(with_method(group, name, [knob_of(group, name).off]))
    torch.testing.assert_close(off, without, atol=1e-6, rtol=1e-6)
    assert (weights(with_method(group, name)) - without).abs().max() > 1e-4


# No model that stacks has residual blocks. test_methods.py gives stochastic depth a stack by hand.
@pytest.mark.parametrize(("group", "name"), [m for m in METHODS if m[1] != "stochastic_depth"])
def test_a_run_is_the_same_alone_and_anywhere_in_a_stack(group, name):
    knob = knob_of(group, name)
    members = specs(f"{with_method(group, name, [knob.low, knob.off, knob.high])} seed=0,1")
    members = [spec | {"trainer": spec["trainer"] | {"precision": "fp64"}} for spec in members]
    together = weights(members)
    torch.testing.assert_close(weights(members[::-1]).flip(0), together, atol=1e-6, rtol=1e-6)
    for index in (0, 3, 5):
        torch.testing.assert_close(
            weights([members[index]])[0], together[index], atol=1e-6, rtol=1e-6
        )


@pytest.mark.parametrize(
    "choice", [f"optimizer={name}" for name in options("optimizer")] + ["model.batch_norm=after"]
)
def test_optimizers_and_batch_norm_keep_members_apart(choice):
    members = specs(f"{PLANE} {SHORT} model.hidden=[4] {choice} seed=0,1 dataset.seed=0,1")
    together, outcome = trained(members)
    for index, member in enumerate(members):
        alone, own = trained([member])
        torch.testing.assert_close(
            alone.parameters.flat[0], together.parameters.flat[index], atol=1e-4, rtol=1e-4
        )
        assert own.metrics["test_loss"][0] == pytest.approx(
            outcome.metrics["test_loss"][index].item(), abs=1e-4
        )


def test_a_member_that_diverges_leaves_the_others_untouched():
    line = f"{PLANE} {SHORT} optimizer=sgd model.hidden=[4] regularizer=[l2,dropout]"
    stack, outcome = trained(f"{line} optimizer.lr=0.1,1e30,0.2")
    assert outcome.diverged.tolist() == [False, True, False]
    torch.testing.assert_close(stack.parameters.flat[::2], weights(f"{line} optimizer.lr=0.1,0.2"))


@pytest.mark.parametrize("line", EVERY)
def test_resumed_equals_unbroken_bit_for_bit(line):
    unbroken, expected = trained(line)
    first = training(line)
    next(step for step in first.steps() if step == 2)  # in the middle of an epoch
    second = training(line)
    second.load_state_dict(first.state_dict())
    second.step = first.step
    assert list(second.steps()) == list(range(3, second.step + 1))
    outcome = outcome_of(second)
    assert torch.equal(second.learner.parameters.flat, unbroken.parameters.flat)
    torch.testing.assert_close(outcome.curves, expected.curves, atol=0, rtol=0, equal_nan=True)


@pytest.mark.parametrize("line", EVERY)
def test_neither_the_test_set_nor_evaluation_changes_training(line, monkeypatch):
    first, expected = trained(line)
    data, generator = DATA(specs(line)[0]), np.random.default_rng(0)
    garbage = generator.uniform(0, 255, data.test.x[:50].shape).astype(data.test.x.dtype)
    scrambled = replace(data, test=Examples(garbage, generator.permutation(data.test.y[:50])))
    monkeypatch.setitem(evaluation.FLOATS_AT_ONCE, "cpu", 1)
    monkeypatch.setattr(evaluation, "MIN_EXAMPLES_AT_ONCE", 5)
    second, outcome = trained(f"{line} trainer.evaluations=1", scrambled)
    torch.testing.assert_close(
        second.network.state_dict(), first.network.state_dict(), atol=0, rtol=0
    )
    assert outcome.metrics.get("best_epoch") == expected.metrics.get("best_epoch")
    torch.testing.assert_close(
        outcome.metrics["val_loss"], expected.metrics["val_loss"], atol=1e-2, rtol=1e-3
    )


def test_seed_zero_is_a_seed():
    line = f"{IMAGES} {SHORT} model=lenet"
    assert torch.equal(weights(f"{line} seed=0"), weights(f"{line} seed=0"))
    assert not torch.equal(weights(f"{line} seed=0"), weights(f"{line} seed=1"))


@pytest.mark.parametrize("model", ["mlp", "preact_resnet18"])
@pytest.mark.parametrize("dropout", ["analytic_dropout", "fast_dropout"])
def test_all_methods_combine(model, dropout):
    kept = [
        n
        for n in options("regularizer")
        if n == dropout or n not in ("analytic_dropout", "fast_dropout")
        if n != "stochastic_depth" or model != "mlp"
    ]
    line = f"regularizer=[{','.join(kept)}] augmentation=[{','.join(options('augmentation'))}]"
    _, outcome = trained(f"{IMAGES} {SHORT} model={model} {LARGE_MODELS.get(model, '')} {line}")
    assert not outcome.diverged.any()
