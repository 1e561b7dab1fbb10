"""The families' losses against their densities, and their paths against optimality conditions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import riata
from tests.families import hostile

Y, ETA = np.array([1.0, 2.0, 7.0, 3.0]), np.array([0.3, 1.1, 1.6, 0.6])
LINKS = {"log": np.exp(ETA), "identity": ETA, "sqrt": ETA**2, "inverse": 1 / ETA}
LINKS["1/mu^2"] = ETA**-0.5
DENSITIES = [
    ("gamma", {}, lambda mean: stats.gamma(1, scale=mean).logpdf(Y)),
    ("inverse_gaussian", {}, lambda mean: stats.invgauss(mean).logpdf(Y)),
    ("tweedie", {"power": 1}, lambda mean: stats.poisson(mean).logpmf(Y)),
    ("tweedie", {"power": 0}, lambda mean: stats.norm(mean).logpdf(Y)),
    ("negative_binomial", {"theta": 3}, lambda mean: stats.nbinom(3, 3 / (3 + mean)).logpmf(Y)),
]


def assert_derivatives(loss, y, eta):
    weights, steps = np.ones(len(y)), 1e-4 * np.eye(eta.size).reshape(-1, *eta.shape)
    up, here, down = (loss.value(y, eta + sign * steps, weights) for sign in (1, 0, -1))
    score, curvature = loss.derivatives(y, eta, weights)
    assert_allclose(score.ravel(), (up - down) / 2e-4, rtol=1e-5, atol=1e-7)
    assert_allclose(curvature.ravel(), (up - 2 * here + down) / 1e-8, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("name", "parameters", "density"), DENSITIES)
def test_a_positive_loss_is_half_the_deviance(name, parameters, density, link):
    loss = riata.loss(name, link=link, **parameters)
    assert_allclose(loss.mean(ETA), LINKS[link])
    assert_allclose(
        loss.value(Y, ETA[None], np.ones(4)), np.mean(density(Y) - density(LINKS[link]))
    )
    assert_derivatives(loss, Y, ETA)


@pytest.mark.parametrize(
    ("name", "law"),
    [("probit", stats.norm), ("cloglog", stats.gumbel_l), ("cauchit", stats.cauchy)],
)
def test_a_binomial_link_holds_far_into_its_tails(name, law):
    loss, y, eta = riata.loss(name), np.array([1.0, 0, 1, 0]), np.array([-40.0, 3, 0.5, -8])
    expected = -np.where(y, law.logcdf(eta), law.logsf(eta)).mean()
    assert_allclose(loss.value(y, eta[None], np.ones(4)), expected)
    assert_allclose(loss.mean(eta), law.cdf(eta))
    assert_derivatives(loss, np.array([1.0, 0, 0.3, 0]), eta / 4)


def test_two_classes_give_the_binomial_path():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4))
    y, lambdas = X[:, 0] > rng.logistic(size=60), [0.1, 0.01]
    both = riata.path(X, np.column_stack([~y, y]) * 1.0, loss="multinomial", lambdas=lambdas)
    one = riata.path(X, y, loss="binomial", lambdas=lambdas)
    assert_allclose(both.coef[:, 1] - both.coef[:, 0], one.coef, atol=1e-8)
    assert_derivatives(riata.loss("multinomial"), rng.dirichlet([1, 1, 1], 5), X[:5, :3])


@pytest.mark.parametrize("loss", hostile.LOSSES)
def test_awkward_paths_are_optimal(loss):
    outcomes = {hostile.outcome(hostile.violation, loss, seed) for seed in range(8)}
    assert outcomes - {"refused"} == {"answered"}


def test_a_best_fit_on_the_edge_of_the_link_is_no_solution():
    x, y = np.arange(8.0), np.array([0.0, 0, 0, 0, 1, 3, 9, 20])
    loss = riata.loss("negative_binomial", theta=3, link="identity")
    with pytest.raises(riata.ConvergenceError):
        riata.path(x, y, loss=loss, lambdas=[1e-3])


@pytest.mark.parametrize(
    ("family", "bad"), [("gamma", 0), ("inverse_gaussian", -1), ("negative_binomial", -1)]
)
def test_a_response_outside_the_range_is_refused(family, bad):
    with pytest.raises(riata.InputError, match=r"y\[2\] is"):
        riata.fit(np.eye(4), [1, 2, bad, 4], family=family)


def test_theta_is_estimated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 5))
    y = rng.poisson(np.exp(2 + X[:, 0] / 2) * rng.gamma(3, 1 / 3, 1000))
    fit = riata.fit(X, y, family="negative_binomial")
    assert (fit.selected, fit.tuning["theta"]) == ([0], pytest.approx(3, rel=0.15))


def test_the_units_of_a_response_do_not_sway_the_selection():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 6))
    y, units = X[:, :2] + rng.normal(size=(100, 2)), np.array([1e6, 1e-3])
    fit, other = riata.fit(X, y), riata.fit(X, y * units)
    assert {0, 1} <= set(other.selected) == set(fit.selected)
    assert_allclose(other.predict(X) / units, fit.predict(X), atol=1e-6)


def test_a_column_of_several_outputs_pays_a_chi_square_quantile():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 5))
    y = (X[:, :1] * [0, 1, -1, 0.5] + rng.gumbel(size=(150, 4))).argmax(axis=1)
    estimate = riata.fit(X, y, "multinomial_group_lasso", selector="column_ebic").estimate
    price = stats.chi2(3).isf(stats.chi2(1).sf(np.log(150)))
    assert_allclose(
        estimate.curve.score, 2 * 149 * estimate.path.loss + price * estimate.path.sizes
    )
