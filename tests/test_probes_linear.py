"""The probes of linear models and norms, against calculations that share no code with them."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.linear_model import LinearRegression, Ridge
from support import DATA, learner, specs, table_data

from regexp.errors import RegexpError, UsageError
from regexp.planning.preflight import preflight
from regexp.probes.margin import max_margin_separator
from regexp.probes.norm_bound import linear_complexity

LINEAR = "model=linear model.bias=false trainer.precision=fp64"
GENERATOR = np.random.default_rng(0)
X = (GENERATOR.standard_normal((12, 3)) * [1, 3, 0.2]).astype(np.float32).astype(float)
Y = (X @ [2, -1, 0.5] + GENERATOR.standard_normal(12)).astype(np.float32).astype(float)


def probed(line, data=None, weights=None, initial=None):
    """What the line's one probe finds in the first member, with these weights and no training."""
    stack = learner(line, data)
    flat = stack.parameters.flat
    start = flat.clone() if initial is None else torch.tensor([initial]).to(flat)
    with torch.no_grad():
        if weights is not None:
            flat.copy_(torch.as_tensor(np.array(weights)))
        [probe] = stack.components("probe").values()
        return {name: each[0].numpy() for name, each in probe.measure(stack, start).items()}


def ridge(alpha, x=X, y=Y):
    return Ridge(alpha=alpha, fit_intercept=False).fit(x, y).coef_


@pytest.mark.parametrize("rows", [12, 2])
def test_the_ridge_formulas_equal_scikit_learn_with_many_rows_or_few(rows):
    x, y = X[:rows], Y[:rows]
    line = f"{LINEAR} probe=[least_squares] regularizer=l2 regularizer.l2.lam=0.3"
    found = probed(line, table_data(x, y), 1.1 * ridge(0.3 * rows, x, y))
    for name in ("closed_form", "uniform_ridge", "map", "shrunk"):
        np.testing.assert_allclose(found[name], ridge(0.3 * rows, x, y), atol=1e-9)
        assert found[f"{name}_deviation"] == pytest.approx(0.1)
    plain = LinearRegression(fit_intercept=False).fit(x, y)
    np.testing.assert_allclose(found["least_norm"], plain.coef_, atol=1e-9)
    np.testing.assert_allclose(found["slide_solution"], ridge(2 * rows * 0.3, x, y), atol=1e-9)


def test_with_no_penalty_every_formula_is_the_fit_of_least_norm():
    found = probed(f"{LINEAR} probe=[least_squares]", table_data(X[:2], Y[:2]))
    for name in ("closed_form", "map", "shrunk"):
        np.testing.assert_allclose(found[name], np.linalg.lstsq(X[:2], Y[:2])[0], atol=1e-9)


@pytest.mark.parametrize(("name", "precision"), [("map", 0.3 * len(X)), ("post_map", 0.3)])
def test_the_posterior_modes_are_those_of_the_densities(name, precision):
    def negative_log_posterior(w):
        return -norm.logpdf(Y, X @ w).sum() - norm.logpdf(w, scale=precision**-0.5).sum()

    line = f"{LINEAR} probe=[least_squares] regularizer=l2 regularizer.l2.lam=0.3"
    mode = minimize(negative_log_posterior, np.zeros(3)).x
    np.testing.assert_allclose(probed(line, table_data(X, Y))[name], mode, atol=1e-5)


def test_the_closed_form_under_input_dropout_is_the_fit_to_every_mask():
    line = f"{LINEAR} probe=[least_squares] regularizer=dropout"
    found = probed(f"{line} regularizer.dropout={{rate:0,input_rate:0.2}}", table_data(X, Y))
    masks = np.array(list(product([0, 1], repeat=3)))
    chances = np.where(masks, 0.8, 0.2).prod(1).repeat(len(X))
    noisy = (masks[:, None] * X / 0.8).reshape(-1, 3)
    fit = LinearRegression(fit_intercept=False).fit(noisy, np.tile(Y, len(masks)), chances)
    np.testing.assert_allclose(found["closed_form"], fit.coef_, atol=1e-9)
    # The noise has variance 0.25, so the slide's λ is 0.5, and its penalty is 0.25 ‖w‖².
    np.testing.assert_allclose(found["slide_noise"], ridge(0.25), atol=1e-9)
    alpha = 0.25 * len(X) * np.mean(X**2)
    np.testing.assert_allclose(found["uniform_ridge"], ridge(alpha), atol=1e-9)


@pytest.mark.parametrize("p", [1, 1.5, 2, 4, np.inf])
def test_the_margin_probe_equals_a_search_over_all_directions(p):
    line = f"{LINEAR} dataset=discs probe=[margin] probe.margin.p={p} dataset.seed=3,1"
    found, train = probed(line, weights=[-1, 0, 2, 4]), DATA(specs(line)[0]).train
    signed = train.x * (2 * train.y[:, None] - 1)
    angles = np.linspace(0, 2 * np.pi, 40_001)
    directions = np.stack([np.cos(angles), np.sin(angles)])
    directions /= np.linalg.norm(directions, p, axis=0)
    margins = (signed @ directions).min(0)
    best, w = directions[:, margins.argmax()], np.array([3, 4])
    np.testing.assert_allclose(found["best_separator"], best, atol=1e-3)
    assert found["least_score"] == pytest.approx((signed @ w).min())
    assert found["separator_norm"] == pytest.approx(np.linalg.norm(w, p))
    lost = 1 - (signed @ w).min() / np.linalg.norm(w, p) / margins.max()
    assert found["lost_margin_share"] == pytest.approx(lost, abs=1e-3)
    angle = np.degrees(np.arctan2(4, 3) - angles[margins.argmax()])
    assert found["angle"] == pytest.approx(abs(angle), abs=0.02)


def test_the_margin_probe_refuses_what_has_no_margin():
    with pytest.raises(RegexpError, match="No plane through the origin"):
        max_margin_separator(np.array([[1.0, 0], [-1, 0]]), 2)
    # This network has as many weights as a linear classifier.
    members = specs("dataset=discs model.hidden=[1] model.bias=false probe=[margin]")
    with pytest.raises(UsageError, match="model=linear"):
        preflight(members, DATA(members[0]))


@pytest.mark.parametrize(
    ("p", "q", "psi", "width_factor", "linear"),
    [
        (2, 2, 26**0.5 * 5**0.5, 1, (2 / 4) ** 0.5 * 5),
        (2, 1, 6 * 5**0.5, 1, (2 / 4) ** 0.5 * 5),
        (2, 4, 626**0.25 * 5**0.5, 2**0.25, (2 / 4) ** 0.5 * 5),
        (
            1.1,
            1,
            ((3**1.1 + 4**1.1) ** (1 / 1.1) + 1) * (1 + 2**1.1) ** (1 / 1.1),
            1,
            np.log(4) ** 0.5 * (3**11 + 4**11) ** (1 / 11),
        ),
    ],
)
def test_the_bound_of_a_small_network_equals_the_sum_by_hand(p, q, psi, width_factor, linear):
    # The score is relu(3 x₁ + 4 x₂) - 2 relu(-x₁). Times the labels, it is 25, 2, 0.75 and -4.
    data = table_data([[3, 4], [-1, 0], [0.25, 0], [0, 1]], [1, 0, 1, 0], classes=2)
    line = "model.hidden=[2] model.bias=false trainer.precision=fp64 probe=[norm_bound]"
    line += f" probe.norm_bound={{p:{p},q:{q},gamma:1.5,delta:0.1}}"
    found = probed(line, data, [3, 4, -1, 0, 1, 1, 2, -1])
    assert found["norm_product"] == pytest.approx(psi)
    assert found["margin_error"] == 0.5
    bound = 0.5 + psi / 1.5 * 2**2 * width_factor * linear + (8 * np.log(20) / 4) ** 0.5
    assert found["bound"] == pytest.approx(bound)


@pytest.mark.parametrize("p", [1.01, 1.1, 1.5, 2])
@pytest.mark.parametrize("features", [1, 2, 1024])
def test_the_bounds_constant_lies_above_the_exact_rademacher_complexity(p, features):
    signs = np.array(list(product([-1.0, 1], repeat=10)))
    x = signs[np.random.default_rng(1).permutation(len(signs))[:features]].T
    # The largest correlation that a w with ‖w‖ₚ ≤ 1 has with the signs is the dual norm.
    exact = np.linalg.norm(signs @ x / len(x), p / (p - 1), axis=1).mean()
    assert exact < linear_complexity(torch.from_numpy(x)[None], p).item() < 6 * exact


def test_the_bregman_divergence_is_the_height_above_the_tangent():
    w, w0 = [0.5, -2, 0], [-1, -0.5, 0.25]
    found = probed(f"{LINEAR} probe=[bregman]", table_data(X, Y), w, w0)
    assert found["bregman_2"] == pytest.approx(1.5**2 + 1.5**2 + 0.25**2)
    for q in (1.1, 3, 10):
        along = np.array(w0) + np.outer([-1e-6, 0, 1e-6], np.subtract(w, w0))
        before, height, after = np.sum(np.abs(along) ** q, axis=1)
        tangent = height + (after - before) / 2e-6
        assert found[f"bregman_{q:g}"] == pytest.approx(np.sum(np.abs(w) ** q) - tangent)


def test_the_nearest_fit_equals_a_search_along_the_line_of_fits():
    line = f"{LINEAR} probe=[nearest_fit] probe.nearest_fit.q=3"
    found = probed(line, table_data([[1, 2], [2, 4]], [4, 8]), [4, 0], [0.5, -1])
    second = np.r_[0, np.linspace(-3, 3, 60_001)]
    first = 4 - 2 * second
    distances = np.abs(first - 0.5) ** 3 + np.abs(second + 1) ** 3
    tangent = 1.125 + 0.75 * (first - 0.5) - 3 * (second + 1)
    divergences = np.abs(first) ** 3 + np.abs(second) ** 3 - tangent
    for name, values in (("distance", distances), ("divergence", divergences)):
        assert found[f"excess_{name}_share"] == pytest.approx(values[0] / values.min() - 1, 1e-5)
    assert probed(line, table_data(X, Y), [1, 2, 3])["excess_distance_share"] == 0


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_sparsity_does_not_depend_on_the_scale_of_the_weights(scale):
    weights = scale * np.array([0, 0.01, 3, 4, 0.02, 1, 0.001, 0.002, 0])
    line = "model.hidden=[3] model.bias=false probe=[sparsity]"
    found = probed(line, table_data(X[:, :2], Y), weights)
    assert found["negligible_weight_share"] == pytest.approx(4 / 9)
    assert found["negligible_unit_share"] == pytest.approx(1 / 3)
    np.testing.assert_allclose(found["unit_norms"] / scale, [5, 1.0002, 0.01], rtol=1e-5)


def test_the_polynomial_data_holds_the_powers_of_its_points():
    data = DATA(specs("dataset=polynomial dataset.degree=3")[0])
    powers = np.vander(data.drawing["points"][:, 0], 4, increasing=True)
    np.testing.assert_allclose(data.train.x, powers, atol=1e-6)


def test_the_fitted_curve_of_a_linear_model_on_powers_is_its_polynomial():
    line = f"{LINEAR} dataset=polynomial dataset.degree=2 probe=[fitted_curve]"
    x, found = DATA(specs(line)[0]).drawing["curve_inputs"], probed(line, weights=[1, -2, 3])
    np.testing.assert_allclose(found["fitted_curve"], np.polyval([3, -2, 1], x), rtol=1e-3)
