"""The fused backend takes the same steps as the eager one."""

import numpy as np
import pytest
import torch
from components import METHODS, with_method
from numba import njit
from support import PLANE, SHORT, learner, plan, trained, training, weights

from regexp.backends.choice import backend_for, can_fuse
from regexp.backends.fused import backend, simd
from regexp.backends.fused.backend import Fused, FusedPass
from regexp.training.step import forward_and_backward

FUSED = "trainer.fuse=true"
WHOLE = "trainer.batch_size=null probe=[]"


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{PLANE} model.hidden=[7,5] model.activation={name} seed=0,1,2"
            for name in ("identity", "relu", "sigmoid", "tanh")
        ),
        f"{PLANE} model=linear",
        f"{PLANE} model.hidden=[1,33] model.bias=false model.clip=1",
        f"{PLANE} model.hidden=[4] dataset.seed=0,1 trainer.class_weight=balanced",
        f"{PLANE} model.hidden=[4] model.init_scale=30",
        f"{PLANE} model.hidden=[4] model.init_scale=1e-4 model.activation=tanh",
        f"{PLANE} model.hidden=[6,3] regularizer=[dropout,gaussian_dropout,input_noise] seed=0,1 "
        "regularizer.dropout.rate=0,0.5 regularizer.dropout.input_rate=0.2",
        f"dataset=cubic model.hidden=[9] {WHOLE}",
        "dataset=mnist dataset.stand_in=true model.hidden=[12] trainer.loss=squared probe=[]",
        *(
            f"dataset.train_size={rows} model.hidden=[3] regularizer=dropout seed=0,1 {WHOLE}"
            for rows in (2, 15, 16, 17, 256, 257, 600)
        ),
    ],
)
def test_the_kernel_gives_autograds_loss_and_gradient(line):
    stack = learner(line)
    assert can_fuse(stack)
    x, y = stack.batch(0)
    expected = forward_and_backward(stack, x, y, 0)
    with torch.no_grad():
        found = FusedPass(stack, threads=1)(stack, x, y, 0)
    for own, other in zip(found, expected, strict=True):
        torch.testing.assert_close(
            own, other, rtol=1e-4, atol=1e-5 * (other.abs().max().item() + 0.01)
        )


@pytest.mark.parametrize(("group", "name"), METHODS)
def test_every_method_trains_as_it_does_eagerly(group, name):
    line = with_method(group, name)
    line += " model.batch_norm=none" * ("model.batch_norm" in line)
    lacking = "analytic_dropout fast_dropout feature_noise weight_noise stochastic_depth"
    assert can_fuse(learner(line)) == (name not in lacking.split())
    torch.testing.assert_close(weights(f"{line} {FUSED}"), weights(line), atol=2e-4, rtol=2e-4)


@pytest.mark.parametrize(
    "choice",
    [
        *("model.batch_norm=after", "model.activation=gelu", "model.output=sigmoid"),
        *("trainer.loss=hinge", "trainer.precision=fp64", "model.hidden=[300,300]"),
        *(f"regularizer={name}" for name in ("weight_noise", "feature_noise", "analytic_dropout")),
    ],
)
def test_what_the_kernel_lacks_is_left_to_torch(choice):
    assert isinstance(backend_for(learner(f"{PLANE} {FUSED}")), Fused)
    assert not isinstance(backend_for(learner(f"{PLANE} {FUSED} {choice}")), Fused)


def test_a_line_search_reaches_the_same_objective():
    line = f"{PLANE} model=linear optimizer=bfgs regularizer=l2 trainer.epochs=40"
    eager, fused = (trained(f"{line} {each}")[1].metrics["objective"] for each in ("", FUSED))
    torch.testing.assert_close(fused, eager)


def test_a_member_is_the_same_on_any_thread_and_beside_one_that_diverges(monkeypatch):
    line = f"{PLANE} {SHORT} {FUSED} optimizer=sgd model.hidden=[4] regularizer=dropout"
    alone = weights(f"{line} optimizer.lr=0.1,0.2")
    monkeypatch.setattr(backend, "MIN_PRODUCTS_FOR_A_THREAD", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    stack, outcome = trained(f"{line} optimizer.lr=0.1,1e30,0.2")
    assert outcome.diverged.tolist() == [False, True, False]
    assert torch.equal(stack.parameters.flat[::2], alone)


def test_resumed_equals_unbroken_bit_for_bit():
    line = f"{PLANE} {SHORT} {FUSED} model.hidden=[4] regularizer=dropout seed=0,1"
    first, second = training(line), training(line)
    next(step for step in first.steps() if step == 2)
    second.load_state_dict(first.state_dict())
    second.step = first.step
    list(second.steps())
    assert torch.equal(second.learner.parameters.flat, weights(line))


def test_only_a_command_with_enough_work_compiles_the_kernel():
    def choice(line):
        return {run.spec["trainer"]["fuse"] for run in plan(line).runs}

    assert choice("+exp=weight_decay_2d") == {"auto"}
    assert choice("seed=range(100)") == {True}
    assert choice("seed=range(100) trainer.fuse=false") == {False}
    assert plan(FUSED).runs[0].id == plan("trainer.fuse=false").runs[0].id


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("exp", np.linspace(-55, 55, 1600)),
        ("log", np.geomspace(1.01, 1e4, 1600)),
        ("tanh", np.r_[-np.geomspace(1e-9, 1e3, 800), np.geomspace(1e-9, 1e3, 800)]),
    ],
)
def test_the_vector_functions_agree_with_numpy(name, x):
    function = getattr(simd, name)

    @njit
    def apply(matrix):
        for column in range(0, matrix.shape[1], simd.LANES):
            simd.store(matrix, 0, column, function(simd.load(matrix, 0, column)))

    x = np.array([x], np.float32)
    expected = getattr(np, name)(x.astype(float))
    apply(x)
    np.testing.assert_allclose(x, expected, rtol=1e-5)
