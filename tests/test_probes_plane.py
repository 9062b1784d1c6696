"""The probes for small networks, each against a calculation in numpy or scipy."""

import numpy as np
import pytest
import torch
from scipy import integrate, special, stats
from support import DATA, learner, specs, table_data, trained

from regexp.errors import UsageError
from regexp.probes.boundary import boundary_length

MIXTURE = "dataset=fixed_mixture dataset.train_size=20 dataset.seed=${seed}"
NET = "model.hidden=[5] model.activation=tanh model.init=naive model.init_scale=2"
WAVE = "dataset=wave dataset.train_size=12 dataset.seed=${seed} dataset.test_size=10"


def measured(stack):
    """What the stack's one probe makes of its present weights."""
    [probe] = stack.components("probe").values()
    with torch.no_grad():
        found = probe.measure(stack, stack.parameters.flat.clone())
    return {name: value.detach().numpy() for name, value in found.items()}


def outputs(stack, member, x):
    """The forward pass of a member with one hidden layer of tanh units."""
    p = {n: t[member].detach().double().numpy() for n, t in stack.parameters.named.items()}
    return np.tanh(x @ p["0.weight"].T + p["0.bias"]) @ p["1.weight"].T + p["1.bias"]


def grid_of(stack, member, side):
    x1, x2 = (np.linspace(a[0], a[-1], side) for a in stack.data.members[member].drawing["axes"])
    return np.stack(np.meshgrid(x1, x2), -1)


def test_the_boundary_is_that_of_each_member_on_its_own_plane():
    stack = learner(f"{MIXTURE} {NET} probe.boundary.refine=2 seed=0,1")
    found = measured(stack)
    for member in range(2):
        grid = grid_of(stack, member, 96)
        margin = np.diff(outputs(stack, member, grid))[..., 0]
        assert found["margins"][member, 0] == pytest.approx(margin, rel=1e-3, abs=1e-3)
        steps = [np.abs(np.diff(special.expit(margin), axis=axis)).max() for axis in (0, 1)]
        assert found["steepness"][member] == pytest.approx(max(steps), rel=1e-3)
        area = min((margin > 0).mean(), (margin <= 0).mean())
        circle = 2 * np.pi * np.sqrt(area / np.pi)
        assert found["roughness"][member] == pytest.approx(
            found["boundary_length"][member] / circle
        )
        design = np.c_[grid.reshape(-1, 2), np.ones(96**2)]
        residual = np.linalg.lstsq(design, margin.ravel())[1][0] / 96**2
        assert found["nonlinear_share"][member] == pytest.approx(residual / margin.var(), rel=1e-3)
        fine = np.diff(outputs(stack, member, grid_of(stack, member, 192)))[..., 0]
        is_wrong = np.unpackbits(found["regions"][member], axis=1) != (fine > 0)
        assert 0 < (fine > 0).mean() < 1
        assert not is_wrong[np.abs(fine) > 1e-4].any()


def test_the_length_of_a_boundary_is_in_sides_of_the_grid():
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, 96)] * 2)
    radius = np.hypot(x, y)
    shapes = np.stack([radius < 0.4, np.digitize(radius, [0.2, 0.4]), 0 * x, x > 0])
    *circles, cut = boundary_length(torch.from_numpy(shapes)).tolist()
    assert circles == pytest.approx([2 * np.pi * 0.4, 2 * np.pi * 0.6, 0], rel=0.01)
    assert cut == pytest.approx(1, rel=0.06)  # Four directions of lines are no more exact.


@pytest.mark.parametrize("data", [MIXTURE, "dataset=rings dataset.test_size=50"])
def test_predictions_are_probabilities_and_their_truth_gives_the_test_error(data):
    line = f"{data} {NET} probe=[predictions] trainer.epochs=1"
    stack, outcome = trained(line)
    p, truth = (outcome.arrays[name][0].numpy() for name in ("test_probabilities", "test_truth"))
    expected = special.softmax(outputs(stack, 0, DATA(specs(line)[0]).test.x), axis=1)
    assert p == pytest.approx(expected, abs=1e-3)
    assert truth.sum() == pytest.approx(1)
    error = 1 - truth[np.arange(len(p)), expected.argmax(1)].sum()
    assert error == pytest.approx(outcome.metrics["test_error"].item(), abs=1e-5)


def test_both_of_mixups_losses_are_the_integral_over_its_coefficient():
    x, y, alpha = np.array([[-1.0, 0.5], [1.0, 1.0], [0.0, -2.0]]), np.array([0, 1, 1]), 2
    settings = f"probe.mixup_identity.alpha={alpha} probe.mixup_identity.draws=20"
    data = table_data(np.tile(x, (300, 1)), np.tile(y, 300), classes=2)
    stack = learner(f"{NET} probe=[mixup_identity] {settings}", data)

    def loss(lam, own_share=None):
        log_p = special.log_softmax(outputs(stack, 0, lam * x[:, None] + (1 - lam) * x), axis=2)
        share = own_share or lam
        targets = share * np.eye(2)[y][:, None] + (1 - share) * np.eye(2)[y]
        return -(targets * log_p).sum(2).mean() * stats.beta.pdf(lam, alpha, alpha)

    found, expected = measured(stack), integrate.quad(loss, 0, 1, epsabs=1e-4)[0]
    assert [found["soft_loss"][0], found["hard_loss"][0]] == pytest.approx([expected] * 2, rel=0.03)
    uncorrected = integrate.quad(loss, 0, 1, args=(1,), epsabs=1e-4)[0]
    assert found["uncorrected_deviation"] == pytest.approx(
        abs(uncorrected / expected - 1), abs=0.02
    )
    assert found["hard_deviation"] == pytest.approx(
        abs(found["hard_loss"] / found["soft_loss"] - 1)
    )


def test_a_tiny_weight_is_not_zero_but_keeps_no_feature_or_unit_in_use():
    stack = learner("model.hidden=[2] probe=[weights] probe.weights.histogram_limit=6")
    with torch.no_grad():
        stack.parameters.named["0.weight"].copy_(torch.tensor([[3, 1e-9], [0, -1e-4]]))
        stack.parameters.named["1.weight"].copy_(torch.tensor([[-4.0, 0], [0, 0]]))
    found = {name: value[0] for name, value in measured(stack).items()}
    names = ("weight_norm", "zero_share", "near_zero_share", "features_used", "removed_unit_share")
    assert [found[name] for name in names] == pytest.approx([5, 4 / 8, 6 / 8, 1, 1 / 2])
    is_filled = found["weight_share"] > 0
    assert found["weight_bins"][is_filled] == pytest.approx([-4, 0, 3], abs=1e-6)
    assert found["weight_share"][is_filled] == pytest.approx([1 / 8, 6 / 8, 1 / 8])


def test_cross_validation_matches_ridge_regression_solved_for_each_fold():
    line = f"{WAVE} model=linear optimizer=bfgs trainer.epochs=30 regularizer=l2 seed=0,1"
    line += " regularizer.l2.lam=0,0.5 probe=[cross_validation] probe.cross_validation.folds=3"
    stack, outcome = trained(line)
    for member, (spec, data) in enumerate(zip(specs(line), stack.data.members, strict=True)):
        x, y, losses = np.c_[data.train.x, np.ones(12)], data.train.y[:, 0], []
        for fold in range(3):
            kept, penalty = (
                np.arange(12) // 4 != fold,
                np.diag([spec["regularizer"]["l2"]["lam"], 0]),
            )
            w = np.linalg.solve(x[kept].T @ x[kept] / 8 + penalty, x[kept].T @ y[kept] / 8)
            losses.append(np.mean((x[~kept] @ w - y[~kept]) ** 2) / 2)
        assert outcome.arrays["fold_loss"][member].numpy() == pytest.approx(losses, rel=5e-3)
        assert outcome.metrics["cv_loss"][member] == pytest.approx(np.mean(losses), rel=5e-3)


def test_cross_validation_refuses_data_whose_scale_came_from_all_folds():
    with pytest.raises(UsageError, match="no standardization"):
        measured(learner("dataset=cubic probe=[cross_validation]"))


def test_the_fitted_curve_stands_beside_the_function_that_made_the_data():
    stack = learner(f"{WAVE} dataset.noise=0 {NET} probe=[fitted_curve]")
    data = stack.data.members[0]
    x = data.drawing["curve_inputs"]
    expected = outputs(stack, 0, x[:, None])[:, 0]
    assert measured(stack)["fitted_curve"][0] == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert data.drawing["true_curve"] == pytest.approx(np.sin(np.pi * x))
    assert data.train.y == pytest.approx(np.sin(np.pi * data.train.x), abs=1e-6)


def test_wide_random_features_reach_the_fit_with_the_least_norm():
    line = f"{WAVE} model=random_features model.width=40 model.frequency=20 optimizer=bfgs"
    stack, outcome = trained(f"{line} trainer.precision=fp64 trainer.epochs=100 probe=[]")
    fixed = {name: tensor[0].numpy() for name, tensor in outcome.weights.items()}
    train = stack.data.members[0].train
    features = np.sqrt(2 / 40) * np.cos(train.x @ fixed["frequencies"].T + fixed["phases"])
    assert pytest.approx(np.linalg.pinv(features) @ train.y, abs=1e-4) == fixed["weight"].T


def test_a_fixed_mixture_keeps_its_bayes_error_and_draws_other_points():
    first, second = map(DATA, specs(f"{MIXTURE} seed=0,1"))
    assert first.drawing["bayes_error"] == second.drawing["bayes_error"]
    assert not np.isin(first.train.x, second.train.x).any()
