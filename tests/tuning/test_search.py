"""The shortcuts of a search against folds that are all solved exactly."""

import time

import numpy as np
import pytest

import riata
from riata import tuning
from riata.support import progress
from riata.tuning import tall


def posed(loss, n, p, seed, **given):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    y = X[:, :3] @ [1, -1, 0.5] + rng.standard_t(4, n)
    y = {"binomial": 1.0 * (y > 0), "poisson": np.round(np.abs(y))}.get(loss, y)
    data = riata.Data.of(X, y, **given)
    problem = riata.Problem.of(data, riata.loss(loss), riata.penalty("lasso"))
    return problem, tuning.make_folds(problem, 5, rng)


@pytest.mark.parametrize("rule", ["min", "1se"])
@pytest.mark.parametrize("shape", [(80, 10), (60, 60), (2000, 8)])
@pytest.mark.parametrize("loss", ["binomial", "poisson"])
def test_rough_folds_choose_what_exact_folds_do(loss, shape, rule):
    for seed in range(4):
        problem, folds = posed(loss, *shape, seed)
        lambdas = problem.grid(60)
        found = tuning.search(problem, lambdas, [folds], rule=rule)
        exact = tuning.cross_validate(problem, lambdas, folds)
        best = tuning.first_minimum(exact.score)
        simplest = tuning.within_one_error(exact.score, exact.error, best)
        assert found.chosen == (best if rule == "min" else simplest)
        np.testing.assert_allclose(found.score[found.chosen], exact.score[found.chosen], rtol=1e-6)
        np.testing.assert_allclose(found.score, exact.score, rtol=0.02)
        np.testing.assert_array_equal(found.path.coef, problem.path(lambdas).coef)


@pytest.mark.parametrize("intercept", [True, False])
def test_merging_the_far_rows_of_tall_data_changes_no_fold(intercept, monkeypatch):
    rng, n = np.random.default_rng(0), 4000
    given = {"weights": rng.integers(0, 3, n).astype(float), "offset": rng.normal(size=n)}
    problem, folds = posed("quantile", n, 4, 1, intercept=intercept, **given)
    heights, lambdas = [], problem.grid(25, 1e-3)

    def watched(merged, *arguments):
        heights.append(len(merged.data.y))
        return tuning.fold_paths(merged, *arguments)

    monkeypatch.setattr(tall, "ROWS", n)
    monkeypatch.setattr(tall, "fold_paths", watched)
    found = tuning.search(problem, lambdas, [folds])
    exact = tuning.cross_validate(problem, lambdas, folds)
    assert np.median(heights) < n / 5
    # At a tie between two medians, the intercept may be either.
    np.testing.assert_allclose(found.score, exact.score, rtol=1e-4)
    np.testing.assert_allclose(found.score[5:], exact.score[5:], rtol=1e-8)


def test_a_slow_fit_shows_a_clock_and_a_quick_one_nothing(monkeypatch, capsys):
    class Slow(riata.Selector):
        name = "slow"

        def select(self, problems, context):
            shown, deadline = "", time.monotonic() + 30
            while "Fitting" not in shown and time.monotonic() < deadline:
                shown += capsys.readouterr().err
                time.sleep(0.01)
            assert "Fitting" in shown
            return problems[0].estimate(problems[0].path(), -1)

    data = posed("squared", 30, 3, 0)[0].data
    monkeypatch.setattr(progress, "DELAY", 600.0)
    riata.fit(data.X, data.y, "lasso")
    assert "Fitting" not in capsys.readouterr().err
    monkeypatch.setattr(progress, "DELAY", 0.0)
    riata.fit(data.X, data.y, selector=Slow())
