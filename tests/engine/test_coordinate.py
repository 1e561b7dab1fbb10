"""Coordinate descent against the optimality condition, and against Newton's method."""

import numpy as np
import pytest
import scipy.sparse

import riata
from riata.engine.coordinate.coordinate import Coordinate
from riata.engine.newton.newton import Newton
from riata.kit.optimality import optimality
from riata.model.solving import algorithms
from tests.engine import hostile

LOSSES = {"squared": {}, "huber": {"delta": 1.0}, "binomial": {}, "poisson": {}}


def sparse_problem(loss, penalty="lasso", **given):
    rng = np.random.default_rng(0)
    X = scipy.sparse.csc_array(rng.poisson(0.04, (400, 600)).astype(float))
    y = X[:, :20] @ rng.normal(size=20) + 0.5 * rng.normal(size=400)
    y = {"binomial": 1.0 * (y > 0), "poisson": np.round(np.abs(y))}.get(loss, y)
    parts = riata.loss(loss, **LOSSES[loss]), riata.penalty(penalty).textbook()
    return riata.Problem.of(riata.Data.of(X, y, **given), *parts)


def walked(problem):
    solver = problem.solver()
    return solver.solve(problem.grid(15, 0.1)), type(solver._space.algorithms.current)


@pytest.mark.parametrize("penalty", ["lasso", "elastic_net", "mcp"])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_sparse_path_is_exact(loss, penalty):
    problem = sparse_problem(loss, penalty)
    path, algorithm = walked(problem)
    assert optimality(problem, path).max() < 1e-10
    assert algorithm is Coordinate or penalty == "mcp"


@pytest.mark.parametrize("intercept", [True, False])
def test_a_stall_hands_over_to_newton_and_changes_nothing(intercept, monkeypatch):
    rng = np.random.default_rng(1)
    problem = sparse_problem(
        "binomial",
        "elastic_net",
        weights=rng.integers(0, 3, 400).astype(float),
        factors=np.append(0.0, rng.uniform(0.5, 2, 599)),
        lower=np.full(600, -0.2),
        offset=rng.normal(size=400),
        intercept=intercept,
    )
    swept, algorithm = walked(problem)
    monkeypatch.setattr(algorithms, "SPARSE_BUDGET", (0.0, 0.0))
    finished, successor = walked(problem)
    assert (algorithm, successor) == (Coordinate, Newton)
    np.testing.assert_allclose(swept.coef, finished.coef, atol=1e-8)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_tolerance_is_kept(loss, tolerance):
    problem = sparse_problem(loss)
    path, _ = walked(problem.replace(tolerance=tolerance))
    assert 1e-10 < optimality(problem, path).max() <= 1.01 * tolerance


@pytest.mark.parametrize("loss", ["huber", "smoothed_quantile", "binomial", "poisson"])
def test_awkward_problems_with_coordinate_descent_forced_on(loss, monkeypatch):
    monkeypatch.setattr(algorithms, "FORCE_COORDINATE", True)
    assert max(hostile.violation(loss, seed) for seed in range(40)) < 1e-8


def test_sweeps_that_overflow_on_more_unpenalised_columns_than_rows_hand_over(monkeypatch):
    monkeypatch.setattr(algorithms, "FORCE_COORDINATE", True)
    assert hostile.violation("huber", -71) < 1e-8
