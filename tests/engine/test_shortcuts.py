"""Quick ways to a result, against the plain way."""

import numpy as np
import pytest

import riata
from riata import stats
from riata.arrays import indicator_runs
from riata.engine.newton.cholesky import round_curvatures
from riata.model.solving.quadratics import minimise_quadratics
from riata_plugins._ordering import ascending

KINDS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "tied": lambda rng, n: rng.integers(0, 3, n).astype(float),
    "constant": lambda rng, n: np.ones(n),
    "wild": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-100, 100, n),
    "descending": lambda rng, n: -(np.arange(n) ** 4.0),
    "periodic": lambda rng, n: np.arange(n) % 20 + rng.random(n),  # it fools a regular sample
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [1, 2, 129, 130, 20_000, 20_001])
def test_medians_and_orders_are_numpys(kind, n):
    values = np.array([KINDS[kind](np.random.default_rng(seed), n) for seed in range(2)])
    np.testing.assert_array_equal(stats.medians(values), np.median(values, axis=1))
    assert stats.median(values[0]) == np.median(values[0])
    order = ascending(values[0][:3000])
    np.testing.assert_array_equal(np.sort(order), np.arange(len(order)))
    np.testing.assert_array_equal(values[0][order], np.sort(values[0][:3000]))


@pytest.mark.parametrize("change", [0.003, -0.04, 0.27])
def test_rounded_curvatures_are_right_on_average(change):
    old, dither, out = np.full(1000, 2.0), np.linspace(0.0005, 0.9995, 1000), np.empty(1000)
    round_curvatures(old * (1 + change), old, dither, 0.1, out)
    assert out.mean() == pytest.approx(2 * (1 + change), abs=3e-4)
    assert np.abs(out - 2 * (1 + change)).max() <= 0.2


def posed(seed, **given):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 5)) * [1, 10, 0, 0.1, 1] + 3
    data = riata.Data.of(X, X[:, 0] + rng.normal(size=40) + 50, **given)
    return riata.Problem.of(data, riata.loss("squared"), riata.penalty("elastic_net", y_scale=2))


@pytest.mark.parametrize("intercept", [True, False])
def test_least_squares_lambda_max_is_the_solvers(intercept):
    weights = np.arange(40.0) % 3
    problem = posed(0, intercept=intercept, weights=weights, factors=np.array([2, 1, 1, np.inf, 1]))
    assert problem.lambda_max() == pytest.approx(problem.solver().lambda_max(), rel=1e-10)


def test_quadratics_have_the_solutions_of_their_least_squares():
    problem, lambdas = posed(1), np.array([0.01, 1.0, 0.0, 0.3])
    gram, path = problem.gram(), problem.path(lambdas)
    matrices, targets = np.tile(gram.matrix, (4, 1, 1)), np.tile(gram.target, (4, 1))
    models = minimise_quadratics(problem, matrices, targets, lambdas)
    np.testing.assert_allclose(models[:, :-1], path.coef.T * problem.design.scale, atol=1e-9)
    assert minimise_quadratics(problem, -matrices, targets, lambdas) is None


def test_only_columns_that_add_up_to_one_are_a_run():
    levels = np.eye(3)[np.arange(12) % 3]
    X = np.hstack([levels[:, [0, 0, 1]], np.ones((12, 1)), levels, levels[::-1]])
    runs = indicator_runs(X, X.mean(axis=0), np.full(12, True))
    assert [run.tolist() for run in runs] == [[4, 5, 6], [7, 8, 9]]


def test_a_group_penalty_without_groups_is_its_plain_form():
    data = posed(2).data
    plain = riata.path(data.X, data.y, penalty="lasso")
    for groups in None, np.arange(5):
        path = riata.path(data.X, data.y, penalty="group_lasso", column_groups=groups)
        np.testing.assert_allclose(path.coef, plain.coef, atol=1e-7)
