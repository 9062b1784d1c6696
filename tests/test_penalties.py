"""Penalties and optimizers against closed forms and independent solvers."""

import numpy as np
import pytest
import torch
from scipy.optimize import linprog, minimize
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.svm import LinearSVC
from support import DATA, PLANE, SHORT, learner, options, specs, table_data, trained, weights

from regexp.probes.margin import max_margin_separator

LINEAR = "dataset=regression model=linear probe=[] trainer.batch_size=null trainer.evaluations=1"
EXACT = f"{LINEAR} trainer.precision=fp64"
GENERATOR = np.random.default_rng(0)
X = GENERATOR.standard_normal((40, 5)).astype(np.float32).astype(float)
Y = (
    (X @ [2, -1, 0.1, 0, 0] + 0.3 * GENERATOR.standard_normal(40) + 1)
    .astype(np.float32)
    .astype(float)
)


@pytest.mark.parametrize("copies", [1, 2])
def test_ridge_equals_scikit_learn_however_often_the_rows_repeat(copies):
    data = table_data(np.tile(X, (copies, 1)), np.tile(Y, copies))
    w = weights(
        f"{EXACT} optimizer=bfgs trainer.epochs=100 regularizer=l2 regularizer.l2.lam=0.3", data
    )
    ridge = Ridge(alpha=0.3 * len(X)).fit(X, Y)
    np.testing.assert_allclose(w[0], [*ridge.coef_, ridge.intercept_], atol=1e-7)


@pytest.mark.parametrize("optimizer", ["sgd", "adam optimizer.lr=0.03 trainer.schedule=cosine"])
@pytest.mark.parametrize("penalty", ["l1", "lp regularizer.lp.p=1"])
def test_lasso_equals_scikit_learn_zeros_included(optimizer, penalty):
    method = f"regularizer={penalty} regularizer.{penalty[:2]}.lam=0.2"
    w = weights(f"{EXACT} optimizer={optimizer} trainer.epochs=500 {method}", table_data(X, Y))[0]
    lasso = Lasso(alpha=0.2, tol=1e-12).fit(X, Y)
    np.testing.assert_allclose(w, [*lasso.coef_, lasso.intercept_], atol=1e-4)
    assert (w[:5] == 0).tolist() == (lasso.coef_ == 0).tolist() != [False] * 5


def test_l1_on_an_orthogonal_design_is_the_soft_threshold():
    target = np.array([2, -0.7, 0.2, -0.4])
    line = f"{EXACT} model.bias=false optimizer=sgd trainer.epochs=400 regularizer=l1"
    w = weights(f"{line} regularizer.l1.lam=0.5", table_data(2 * np.eye(4), 2 * target))[0]
    np.testing.assert_allclose(w[:2], [1.5, -0.2], atol=1e-6)
    assert w[2:].tolist() == [0, 0]


def test_logistic_regression_equals_scikit_learn():
    labels = np.digitize(Y, [0, 2])
    line = f"{EXACT} optimizer=bfgs trainer.epochs=200 regularizer=l2 regularizer.l2.lam=0.05"
    stack, outcome = trained(line, table_data(X, labels, classes=3))
    theirs = LogisticRegression(C=1 / (0.05 * len(X)), tol=1e-12, max_iter=1000).fit(X, labels)
    np.testing.assert_allclose(stack.parameters.weights[0][0].detach(), theirs.coef_, atol=1e-5)
    loss = -np.log(theirs.predict_proba(X)[range(len(X)), labels]).mean()
    assert outcome.metrics["objective"] == pytest.approx(loss + 0.025 * np.sum(theirs.coef_**2))


@pytest.mark.parametrize("p", [1.5, 3, np.inf])
def test_lp_reaches_the_minimum_that_scipy_finds(p):
    def objective(w):
        size = np.abs(w).max() if p == np.inf else np.sum(np.abs(w) ** p)
        return 0.5 * np.mean((X @ w - Y) ** 2) + 0.5 * size

    line = f"{EXACT} model.bias=false optimizer=sgd trainer.epochs=400 trainer.schedule=cosine"
    _, outcome = trained(
        f"{line} regularizer=lp regularizer.lp={{lam:0.5,p:{p}}}", table_data(X, Y)
    )
    assert outcome.metrics["objective"] == pytest.approx(
        minimize(objective, np.ones(5)).fun, abs=1e-4
    )


def test_lp_below_one_gives_zeros_and_a_stationary_point():
    line = f"{EXACT} optimizer=sgd optimizer.momentum=0 trainer.epochs=900 regularizer=lp"
    w = weights(f"{line} regularizer.lp={{lam:0.2,p:0.5}}", table_data(X, Y))[0].numpy()
    assert w[2:5].tolist() == [0, 0, 0]
    slope = X.T @ (X @ w[:5] + w[5] - Y) / len(X)
    np.testing.assert_allclose(slope[:2], -0.1 * np.sign(w[:2]) / np.sqrt(np.abs(w[:2])), atol=1e-6)


@pytest.mark.parametrize("optimizer", ["sgd", "adam optimizer.lr=0.1 trainer.schedule=cosine"])
def test_the_group_lasso_shrinks_each_unit_by_its_length(optimizer):
    target = np.array([[3, 4, 0, 0], [0.3, 0, 0.1, 0]])
    line = (
        f"{EXACT} model.bias=false optimizer={optimizer} trainer.epochs=600 regularizer=group_norm"
    )
    w = weights(f"{line} regularizer.group_norm.lam=1", table_data(2 * np.eye(4), 2 * target.T))[0]
    np.testing.assert_allclose(w[:4], [2.4, 3.2, 0, 0], atol=2e-3)
    assert not w[4:].any()


def test_the_group_norm_takes_its_inner_norm_over_incoming_weights():
    stack = learner(
        f"{PLANE} model.hidden=[3] regularizer=group_norm regularizer.group_norm={{lam:1,p:1,q:3}}"
    )
    by_hand = sum((w[0].abs().sum(1) ** 3).sum() ** (1 / 3) for w in stack.parameters.weights)
    torch.testing.assert_close(
        stack.regularizers["group_norm"].penalty(stack.parameters)[0], by_hand
    )


def test_each_layer_can_have_its_own_strength():
    stack = learner(
        f"{PLANE} model.hidden=[3] regularizer=l2 regularizer.l2={{lam:2,layer_scales:[0,3]}}"
    )
    penalty = stack.regularizers["l2"].penalty(stack.parameters)
    torch.testing.assert_close(penalty[0], 3 * stack.parameters.weights[1].square().sum())


def test_max_norm_clips_each_units_incoming_weights():
    stack, _ = trained(f"{PLANE} {SHORT} regularizer=max_norm regularizer.max_norm.radius=0.5")
    lengths = stack.parameters.weights[0].detach().norm(dim=2)
    assert lengths.max() == pytest.approx(0.5)
    assert lengths.min() < 0.4


DECAYS = {
    "l2": "optimizer=sgd optimizer.momentum=0 regularizer=l2 regularizer.l2.lam={}",
    "decoupled": "optimizer=adam regularizer=weight_decay regularizer.weight_decay.lam={}",
    "adamw": "optimizer=adamw optimizer.weight_decay={}",
}


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp64"])
@pytest.mark.parametrize("decay", DECAYS)
def test_a_weight_with_no_gradient_shrinks_by_one_minus_lr_lambda(decay, precision):
    line = f"{LINEAR} {DECAYS[decay].format('0,5e-4')} optimizer.lr=0.1 trainer.epochs=1000"
    line, data = f"{line} trainer.precision={precision}", table_data(np.zeros((4, 1)), np.ones(4))
    ratio = weights(line, data)[:, 0] / learner(line, data).parameters.flat[:, 0]
    assert ratio[0] == 1
    assert ratio[1] == pytest.approx((1 - 0.1 * 5e-4) ** 1000, abs=1e-4)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("sgd", lambda p: torch.optim.SGD(p, 0.05, 0.9)),
        ("sgd optimizer.nesterov=true", lambda p: torch.optim.SGD(p, 0.05, 0.9, nesterov=True)),
        ("adam", lambda p: torch.optim.Adam(p, 1e-3)),
        ("adamw", lambda p: torch.optim.Adam(p, 1e-3)),
        ("adamw optimizer.weight_decay=2", lambda p: torch.optim.AdamW(p, 1e-3, weight_decay=2)),
        ("mirror optimizer.q=2", lambda p: torch.optim.SGD(p, 0.025)),
    ],
)
def test_optimizers_step_as_torchs_do(ours, theirs):
    line, data = f"{EXACT} model.bias=false optimizer={ours} trainer.epochs=20", table_data(X, Y)
    w = learner(line, data).parameters.flat[0].clone().requires_grad_()
    optimizer = theirs([w])
    for _ in range(20):
        optimizer.zero_grad()
        (0.5 * (torch.tensor(X) @ w - torch.tensor(Y)).square().mean()).backward()
        optimizer.step()
    torch.testing.assert_close(weights(line, data)[0], w.detach())


def test_mirror_descent_finds_the_fit_of_least_q_norm():
    x, y = X[:2], Y[:2]
    line = (
        f"{EXACT} model.bias=false model.init_scale=0 optimizer=mirror optimizer.lr=0.3 "
        "trainer.epochs=1500"
    )
    fits = {"type": "eq", "fun": lambda w: x @ w - y}
    least = minimize(lambda w: np.sum(np.abs(w) ** 3), np.ones(5), constraints=fits, tol=1e-12)
    np.testing.assert_allclose(weights(line, table_data(x, y))[0], least.x, atol=1e-3)


@pytest.mark.parametrize("p", [1.5, 2, 3])
@pytest.mark.parametrize("scale", [1, 2**-40])
def test_steepest_descent_steps_along_the_solution_of_the_proximal_problem(p, scale):
    line = f"{EXACT} model.bias=false model.init_scale=0 optimizer=steepest optimizer.p={p}"
    step = weights(f"{line} trainer.epochs=1", table_data(X, scale * Y))[0].numpy()
    g = -X.T @ Y / len(X)
    best = minimize(lambda d: g @ d + np.sum(np.abs(d) ** p), -g, tol=1e-10).x
    np.testing.assert_allclose(step, 0.1 * best / np.linalg.norm(best, p), atol=1e-5)


@pytest.mark.parametrize("model", ["linear", "mlp model.hidden=[4] model.batch_norm=before"])
def test_biases_and_batch_norm_are_not_decayed(model):
    data = table_data(X, (np.arange(40) >= 36).astype(int), classes=2)
    line = f"{LINEAR} model={model} optimizer.lr=0.03 trainer.epochs=400 trainer.schedule=cosine"
    stack, _ = trained(f"{line} regularizer=l2 regularizer.l2.lam=1000", data)
    p = stack.model.forward(stack.data.train.x).softmax(-1)[0, :, 0]
    assert (p - 0.9).abs().max() < 0.01


def test_the_clean_training_loss_is_the_same_under_every_method():
    line = "dataset=mnist dataset.stand_in=true model.hidden=[4] optimizer.lr=0 trainer.epochs=1"
    choices = [f"regularizer={name}" for name in options("regularizer")]
    choices.remove("regularizer=analytic_dropout")  # It is evaluated with AP2.
    choices.append("augmentation=[mixup,crop]")
    losses = [
        trained(f"{line} {choice}")[1].metrics["train_loss"].item() for choice in ["", *choices]
    ]
    assert losses == pytest.approx([losses[0]] * len(losses))


@pytest.mark.parametrize(
    ("p", "loss"), [(1, "hinge"), (2, "hinge"), (np.inf, "hinge"), (2, "exponential")]
)
def test_training_tends_to_the_separator_of_largest_margin(p, loss):
    line = f"+exp=max_margin arms=[plane] regularizer.group_norm.p={p} trainer.loss={loss} seed=0"
    train = DATA(specs(line)[0]).train
    signed = train.x * (2 * train.y[:, None] - 1)
    if p == 2:
        svm = LinearSVC(C=1e5, loss="hinge", fit_intercept=False, tol=1e-10, max_iter=10**6)
        best = svm.fit(train.x, train.y).coef_[0]
    else:  # maximize the margin m over the ball, which in the plane has four sides
        sides = (
            [[1, 1], [1, -1], [-1, 1], [-1, -1]] if p == 1 else [[1, 0], [-1, 0], [0, 1], [0, -1]]
        )
        limits = np.block(
            [[-signed, np.ones((len(signed), 1))], [np.array(sides), np.zeros((4, 1))]]
        )
        best = linprog([0, 0, -1], limits, [0] * len(signed) + [1] * 4, bounds=(None, None)).x[:2]
    best /= np.linalg.norm(best, p)
    np.testing.assert_allclose(max_margin_separator(signed, p), best, atol=1e-4)
    found = trained(line)[1].arrays["separator"][0].numpy()
    assert (signed @ found).min() > (0.999 if loss == "hinge" else 0.97) * (signed @ best).min()


def test_strong_decay_leaves_no_denormal_weights():
    line = f"{LINEAR} {DECAYS['l2'].format(1)} optimizer.lr=0.1 trainer.epochs=900"
    assert weights(line, table_data(np.zeros((4, 1)), np.ones(4)))[0, 0] == 0  # 0.9⁹⁰⁰ is 7e-42
