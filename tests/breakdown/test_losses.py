"""The high-breakdown losses against enumeration, optimality conditions and limit cases."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import brentq, minimize
from sklearn.linear_model import ElasticNet

import riata
from riata_plugins.losses.exponential import best_multiple
from riata_plugins.losses.trimmed import quantile
from riata_plugins.scales.estimators import consistent_cutoff, m_scale


def sample(n, p, seed=0, wild=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    y = 1 + X[:, :2] @ [2.0, -1.0] + rng.standard_normal(n)
    X[:wild, 0] += 8
    return X, y


def net(alpha):
    return riata.penalty("elastic_net", alpha=alpha, y_scale=1.0)


def solve(X, y, loss, level, alpha=1.0, **options):
    lambdas = np.atleast_1d(level)
    return riata.path(
        X, y, loss=loss, penalty=net(alpha), lambdas=lambdas, standardize=False, **options
    )


def cost(coef, alpha):
    return np.sum(alpha * np.abs(coef) + (1 - alpha) * coef**2 / 2)


def root_scale(r, breakdown, c):
    def excess(s):
        return np.mean(1 - (1 - np.minimum((r / c / s) ** 2, 1)) ** 3) - breakdown

    return brentq(excess, 1e-9, 1e9, xtol=1e-14)


def assert_stationary(X, pull, coef, level, alpha):
    """``pull`` is minus the loss's gradient in η."""
    gradient = X.T @ pull - level * (1 - alpha) * coef
    assert abs(pull.sum()) < 1e-8
    assert np.allclose(gradient[coef != 0], level * alpha * np.sign(coef[coef != 0]), atol=1e-8)
    assert np.all(np.abs(gradient) <= level * alpha + 1e-8)


@pytest.mark.parametrize(("breakdown", "c"), [(0.5, 1.547645), (0.25, 2.937015), (0.1, 5.182361)])
def test_m_scale_is_the_root_and_consistent(breakdown, c):
    assert consistent_cutoff(breakdown) == pytest.approx(c, abs=1e-6)
    r = np.random.default_rng(1).standard_cauchy(50) * np.append(np.ones(48), [1e12, 1e200])
    found = m_scale(r, np.full(50, 0.02), breakdown, c)
    assert found == pytest.approx(root_scale(np.clip(r, -1e15, 1e15), breakdown, c), rel=1e-10)
    assert m_scale(np.append(np.zeros(19), 5.0), np.full(20, 0.05), breakdown, c) == 0


def test_weighted_quantile_with_ties_and_empty_rows():
    rng = np.random.default_rng(2)
    for level in rng.random(200):
        values, shares = rng.integers(0, 9, 15).astype(float), rng.integers(0, 4, 15) + 0.0
        shares /= shares.sum()
        expected = np.quantile(values, level, weights=shares, method="inverted_cdf")
        assert quantile(values.copy(), shares.copy(), level) == expected


@pytest.mark.parametrize("alpha", [1.0, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_trimmed_squares_reach_the_optimum_over_all_subsets(alpha, seed):
    X, y = sample(12, 3, seed, wild=2)
    least = np.inf
    for rows in map(list, combinations(range(12), 9)):
        fit = ElasticNet(alpha=0.1, l1_ratio=alpha, tol=1e-12).fit(X[rows], y[rows])
        square = np.mean((y[rows] - fit.predict(X[rows])) ** 2)
        least = min(least, square / 2 + 0.1 * cost(fit.coef_, alpha))
    path = solve(X, y, "trimmed", 0.1, alpha)
    assert path.loss[0] + 0.1 * cost(path.coef, alpha) == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize(("shape", "alpha"), [((60, 8), 1.0), ((60, 8), 0.0), ((40, 90), 0.75)])
def test_s_estimates_are_stationary(shape, alpha):
    X, y = sample(*shape, wild=5)
    c, path = consistent_cutoff(0.25), solve(X, y, "s", [0.1, 0.5, 0.25], alpha)
    for level, intercept, coef in zip(path.lambdas, path.intercept, path.coef.T, strict=True):
        r = y - intercept - X @ coef
        s = root_scale(r, 0.25, c)
        weights = (1 - np.minimum((r / c / s) ** 2, 1)) ** 2
        assert_stationary(X, s**2 * weights * r / (weights @ r**2), coef, level, alpha)


def test_s_estimate_is_no_worse_than_a_general_optimiser_from_many_starts():
    X, y = sample(30, 2, wild=5)
    c = consistent_cutoff(0.25)

    def objective(b):
        return root_scale(y - b[0] - X @ b[1:], 0.25, c) ** 2 / 2 + 0.05 * cost(b[1:], 0.0)

    starts = np.random.default_rng(0).normal(0, 2, (8, 3))
    least = min(minimize(objective, start).fun for start in starts)
    path = solve(X, y, "s", 0.05, 0.0)
    assert objective(np.append(path.intercept, path.coef)) == pytest.approx(least, rel=1e-7)


@pytest.mark.parametrize(
    ("loss", "weight"),
    [
        (riata.loss("bisquare", c=4.0, scale=1.0), lambda r: np.maximum(1 - r**2 / 16, 0) ** 2),
        (riata.loss("exponential_squared", gamma=9.0), lambda r: np.exp(-(r**2) / 9)),
    ],
)
def test_bounded_losses_are_stationary_in_the_pilots_basin(loss, weight):
    X, y = sample(80, 10, wild=12)
    path = solve(X, y, loss, [0.02, 0.2, 0.1])
    for level, intercept, coef in zip(path.lambdas, path.intercept, path.coef.T, strict=True):
        r = y - intercept - X @ coef
        assert_stationary(X, weight(r) * r / 80, coef, level, 1.0)
        assert coef[0] > 1.3


@pytest.mark.parametrize(
    "loss",
    [
        riata.loss("trimmed", keep=1.0),
        riata.loss("bisquare", c=1e6, scale=1.0),
        riata.loss("exponential_squared", gamma=1e12),
        riata.loss("s", breakdown=1e-10, c=np.sqrt(3e10)),
    ],
)
def test_limits_are_the_elastic_net(loss):
    X, y = sample(50, 6)
    expected = ElasticNet(alpha=0.1, l1_ratio=0.7, tol=1e-13).fit(X, y).coef_
    assert np.allclose(solve(X, y, loss, 0.1, 0.7).coef[:, 0], expected, atol=1e-7)


@pytest.mark.parametrize("loss", ["s", "trimmed"])
def test_searches_keep_to_constraints(loss):
    X, y = sample(50, 6, wild=4)
    factors = [1, 1, 0, np.inf, 1, 1]
    path = solve(X, y, loss, 0.1, lower=0.0, upper=1.5, penalty_factor=factors, intercept=False)
    assert path.intercept[0] == 0
    assert path.coef[1, 0] == path.coef[3, 0] == 0
    assert np.all((path.coef >= 0) & (path.coef <= 1.5 + 1e-12))


def test_a_search_on_part_of_the_data_is_finished_on_all_of_it(monkeypatch):
    X, y = sample(200, 30, wild=20)
    whole = solve(X, y, "s", 0.1)
    monkeypatch.setattr("riata.model.solving.search.MOST_ROWS", 100)
    monkeypatch.setattr("riata.model.solving.search.MOST_CELLS", 800)
    assert np.allclose(solve(X, y, "s", 0.1).coef, whole.coef, atol=1e-7)


def test_gamma_narrows_as_tails_grow():
    rng = np.random.default_rng(0)
    normal, heavy = rng.standard_normal(5000), rng.standard_cauchy(5000) / 1.48
    assert best_multiple(heavy, np.ones(5000)) < 5 < 30 < best_multiple(normal, np.ones(5000))
