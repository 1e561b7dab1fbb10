"""Data that one column explains perfectly, and responses with a slip in them."""

import numpy as np
import pandas as pd
import pytest

import riata
from riata.model.solving.proximal.solver import ProximalSolver
from tests.families import hostile

X = np.random.default_rng(0).normal(size=(200, 5))
CLASSES = np.array(list("abc"))[np.digitize(X[:, 0], [-0.5, 0.5])]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_that_orders_the_times_is_named(sign):
    fit = riata.fit(X[:30], riata.survival(np.exp(sign * X[:30, 0]), np.ones(30)))
    assert "Column '0' orders the times perfectly" in " ".join(fit.summary().split())


def test_descent_does_not_crawl_where_the_times_are_ordered():
    y = np.column_stack([np.exp(-X[:60, 0]), np.ones(60)])
    data = riata.as_data(X[:60], riata.survival(*y.T), family="cox")
    problem = riata.Problem.of(data, riata.loss("cox"), riata.penalty("lasso"))
    solver = ProximalSolver(problem)
    for level in problem.grid(20, 1e-4):
        solver.solve(level)
    assert solver._point.tally["sweeps"] < 1000


def test_a_column_that_separates_the_classes_is_named():
    assert "Column '0' separates the classes" in " ".join(riata.fit(X, CLASSES).summary().split())


def test_a_strong_column_is_not_called_perfect():
    noisy = X + 0.3 * np.random.default_rng(1).normal(size=X.shape)
    for y in (CLASSES, riata.survival(np.exp(-X[:, 0]), np.ones(200))):
        fit = riata.fit(noisy, y)
        assert 0 in fit.selected
        assert "no maximum" not in " ".join(fit.summary().split())


@pytest.mark.parametrize("kind", [np.array, list, pd.Series, pd.Categorical])
def test_empty_labels_are_missing(kind):
    y = kind(["yes", "", "no", " ", "no", "yes"])
    with pytest.raises(riata.InputError, match="missing in rows 1, 3"):
        riata.fit(X[:6], y)
    assert riata.as_data(X[:6], y, family="binomial", missing="drop").y.tolist() == [1, 0, 0, 1]
    assert y[1] == ""


def test_an_offset_that_all_classes_share_is_refused():
    with pytest.raises(riata.InputError, match="a column for each of the 3 classes"):
        riata.fit(X, CLASSES, offset=X[:, 1])


def test_two_numbers_in_two_rows_may_be_amounts():
    with pytest.raises(riata.InputError, match='family="gaussian"'):
        riata.fit(X[:2], [1.3, 2.9])
    assert np.isfinite(riata.fit(X[:2], [1.3, 2.9], family="gaussian").predict(X[:2])).all()


def test_stray_codes_among_two_values_are_named():
    y = (X[:, 0] > 0) * 1.0
    y[[4, 7, 11]] = 9
    summary = " ".join(riata.fit(X, y, "lasso").summary().split())
    assert "two values but for rows 4, 7, 11, where it is 9" in summary
    assert "poisson" not in summary
    y[[4, 7, 11]] = 2
    assert "poisson" in riata.fit(X, y, "lasso").summary()


def test_a_block_under_a_vast_ridge_is_exact():
    assert hostile.violation("multinomial", 253) <= 1e-8


@pytest.mark.parametrize("seed", [295, -2])
def test_a_vast_eta_meets_the_condition_or_is_an_error(seed):
    assert hostile.outcome(hostile.violation, "cauchit", seed) in ("answered", "not converged")


@pytest.mark.parametrize("seed", [120, 337, 529, 940])
def test_short_steps_do_not_pass_for_convergence(seed):
    assert hostile.violation("mgaussian", seed) <= 1e-8


@pytest.mark.parametrize("seed", [55, 156])
def test_a_loose_descent_that_crawls_still_reaches_newtons_steps(seed):
    assert hostile.outcome(hostile.default_fit, "mgaussian", seed) == "answered"
