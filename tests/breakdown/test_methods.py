"""The default and the other high-breakdown methods, as a user calls them."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Lasso

import riata
from riata.study.scenario import Scenario
from riata_plugins.methods.high_breakdown import METHODS
from riata_plugins.subsets.least_squares import best_subset
from riata_plugins.subsets.prices import price_list

NAMES = ["default", "mm_subset", "robust_subset", *(method.name for method in METHODS)]


@pytest.mark.parametrize("name", NAMES)
def test_bad_leverage_points_are_flagged_and_do_no_harm(name):
    data = Scenario(n=80, p=6, bad_leverage=0.1).draw(1)
    fit = riata.fit(data.X, data.y, name)
    assert np.linalg.norm(fit.values - data.coef) < 0.8
    assert set(np.flatnonzero(data.outliers)) <= set(fit.outliers)


@pytest.mark.parametrize("name", NAMES)
def test_an_exact_line_with_one_wild_point_gives_the_line(name):
    x = np.arange(20.0)[:, None]
    y = 1 + 2 * x[:, 0]
    y[5] = 1000
    fit = riata.fit(x, y, name)
    assert 5 in fit.outliers
    if name in ("default", "mm_subset", "robust_subset"):
        assert (fit.intercept, fit.values[0], list(fit.outliers)) == (
            pytest.approx(1), pytest.approx(2), [5],
        )  # fmt: skip
    else:  # the smallest λ of the grid still shrinks a little
        assert fit.values[0] == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("name", ["default", "mm_lasso", "sparse_lts", "pense"])
def test_units_order_weights_and_storage_do_not_matter(name):
    data = Scenario(n=40, p=8, response_outliers=0.1).draw(2)
    rng, X, y = np.random.default_rng(0), data.X, data.y
    base, units = riata.fit(X, y, name).values, 10.0 ** rng.integers(-6, 6, 8)
    order, counts = rng.permutation(40), rng.integers(0, 4, 40)
    rescaled = riata.fit((X + 3) * units, 1e5 * y - 7, name).values * units / 1e5
    assert np.allclose(rescaled, base, atol=1e-6)
    assert np.allclose(riata.fit(X[order], y[order], name).values, base, atol=1e-6)
    assert np.allclose(riata.fit(sparse.csc_array(X), y, name).values, base, atol=1e-6)
    repeated = riata.fit(X.repeat(counts, axis=0), y.repeat(counts), name).values
    assert np.allclose(riata.fit(X, y, name, sample_weight=counts).values, repeated, atol=1e-6)


@pytest.mark.parametrize("name", ["default", "mm_lasso", "sparse_lts", "pense"])
def test_a_constant_response_selects_nothing(name):
    fit = riata.fit(np.random.default_rng(0).standard_normal((20, 3)), np.full(20, 0.1), name)
    assert (fit.selected, list(fit.outliers), fit.intercept) == ([], [], pytest.approx(0.1))


@pytest.mark.parametrize("seed", range(10))
def test_the_subset_search_matches_enumeration(seed):
    data = Scenario(n=40, p=8, design="ar1", rho=0.7, positions="random").draw(seed)
    problem = riata.Problem.of(
        riata.Data.of(data.X, data.y), riata.loss("squared"), riata.penalty("lasso")
    )
    price = price_list(problem, 8)

    def criterion(columns):
        A = np.column_stack([np.ones(40), data.X[:, list(columns)]])
        return 40 * np.log(np.linalg.lstsq(A, data.y)[1][0]) + price[len(columns)]

    best = min((s for k in range(9) for s in combinations(range(8), k)), key=criterion)
    assert tuple(np.flatnonzero(best_subset(problem).coef)) == best


def test_mm_subset_solves_the_bisquare_equations_on_its_columns():
    data = Scenario(response_outliers=0.2).draw(0)
    fit = riata.fit(data.X, data.y, "mm_subset")
    r = data.y - fit.predict(data.X)
    psi = r * np.maximum(1 - (r / 4.685 / fit.estimate.scale) ** 2, 0) ** 2
    assert np.allclose(np.append(psi @ data.X[:, fit.selected], psi.sum()), 0, atol=1e-7)


@pytest.mark.parametrize(
    "settings",
    [
        {"bad_leverage": 0.3},
        {"response_outliers": 0.4, "outlier_mean": 15.0, "outlier_sd": 1.0},
        {"p": 2000, "bad_leverage": 0.1},
        {"errors": "cauchy", "noise": 0.5},
        {"n": 3000, "p": 200, "coef": (1.0,) * 80, "bad_leverage": 0.1},
    ],
)
def test_the_default_holds(settings):
    data = Scenario(**{"coef": (1.0, 1.0, 1.5, 2.0)} | settings).draw(0)
    fit = riata.fit(data.X, data.y)
    assert set(data.support) <= set(fit.selected)
    assert len(fit.selected) <= len(data.support) + 2
    assert np.linalg.norm(fit.values - data.coef) < 0.7


@pytest.mark.parametrize("size", [1e6, 1e12])
def test_a_huge_entry_costs_no_precision(size):
    data = Scenario(n=40, p=5, coef=(1.0, 2.0)).draw(0)
    X, y = data.X.copy(), data.y.copy()
    X[0], y[1] = size, 1e3 * size
    fit = riata.fit(X, y)
    assert list(fit.outliers) == [0, 1]
    assert np.allclose(fit.values, riata.fit(X[2:], y[2:]).values, atol=0.02)


@pytest.mark.parametrize("name", ["pense", "sparse_lts"])
def test_a_response_that_is_mostly_one_value_is_fitted_by_it(name):
    X = np.random.default_rng(0).standard_normal((30, 5))
    fit = riata.fit(X, np.where(np.arange(30) < 24, 2.0, X[:, 0] + 9), name)
    assert (fit.selected, fit.intercept) == ([], pytest.approx(2))


def test_good_leverage_points_are_not_flagged_beside_bad_ones():
    """The layout of Hawkins, Bradu and Kass: ten bad leverage points mask four good ones."""
    rng = np.random.default_rng(0)
    X, y = rng.uniform(0, 3.4, (75, 3)), rng.uniform(-1, 1, 75)
    X[:14] = rng.normal([10, 21, 30], [1, 2, 2], (14, 3))
    y[:10] += 10
    assert list(riata.fit(X, y).outliers) == list(range(10))


def test_many_weak_signals_get_the_lasso():
    data = Scenario(p=40, coef=(0.25,) * 20, design="equicorrelated", rho=0.5).draw(0)
    assert riata.fit(data.X, data.y).estimate.tuning["model"] == "lasso"


def test_dummies_and_ratings_are_ordinary():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((300, 5)) < 0.1, rng.integers(1, 6, (300, 5)), np.ones(300)])
    y = 3 * X[:, 0] + X[:, 5] + rng.standard_normal(300)
    assert np.allclose(riata.fit(X, y).values, [3, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0], atol=0.35)
    rating = np.round(3 + 0.3 * (X[:, 5] - 3) + 0.3 * rng.standard_normal(300))
    assert np.mean(rating == 3) > 0.6
    fit = riata.fit(X, rating)
    assert (fit.selected, len(fit.outliers)) == ([5], 0)


def test_the_default_keeps_to_constraints():
    data = Scenario(p=8, coef=(1.0, -1.0, 2.0, 2.0)).draw(0)
    offset, factors = np.linspace(0, 50, 100), [1, 1, 1, np.inf, 0, 1, 1, 1]
    y = data.y + offset - 2 * data.X[:, 3]
    fit = riata.fit(
        data.X, y, offset=offset, penalty_factor=factors, lower=[0] * 4 + [-9] * 4, intercept=False
    )
    assert (fit.selected, fit.intercept) == ([0, 2, 4], 0)


@pytest.mark.parametrize("shape", [(3, 1), (4, 10), (6, 2), (10, 500)])
def test_the_default_fits_very_few_rows(shape):
    rng = np.random.default_rng(0)
    for _ in range(5):
        fit = riata.fit(rng.standard_normal(shape), rng.standard_normal(shape[0]))
        assert np.isfinite(fit.values).all()
        assert len(fit.selected) < shape[0] - 1


def test_the_reweighted_fit_is_the_lasso_on_the_kept_rows():
    data = Scenario(n=60, p=6, bad_leverage=0.1).draw(0)
    selector = riata.selector("reweighted", lambdas=[0.1])
    fit = riata.fit(data.X, data.y, "sparse_lts", selector=selector, standardize=False)
    kept = ~fit.estimate.outliers
    expected = Lasso(0.1, tol=1e-13).fit(data.X[kept], data.y[kept]).coef_
    assert np.allclose(fit.values, expected, atol=1e-8)
