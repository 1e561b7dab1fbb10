"""The shortcuts of a search against folds that are all solved exactly."""

import time

import numpy as np
import pytest

import riata
from riata import tuning
from riata.support import progress
from riata.tuning import expansion, merging, overfitting, trials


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


def assert_chooses_as_exact_folds(problem, lambdas, folds, rtol, **options):
    found = tuning.search(problem, lambdas, [folds], **options)
    exact = tuning.cross_validate(problem, lambdas, folds, **options)
    assert found.chosen == tuning.first_minimum(exact.score)
    np.testing.assert_allclose(found.score[found.chosen], exact.score[found.chosen], rtol=1e-8)
    np.testing.assert_allclose(found.score, exact.score, rtol=rtol)
    return found


@pytest.fixture
def by_engine(monkeypatch):
    """The number of λs in each call that a search leaves to the engine."""
    counts = []

    def watched(problem, lambdas, *arguments, **options):
        counts.append(len(lambdas))
        return tuning.cross_validate(problem, lambdas, *arguments, **options)

    monkeypatch.setattr(trials, "cross_validate", watched)
    return counts


@pytest.mark.parametrize("criterion", ["loss", "absolute"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("loss", ["binomial", "poisson", riata.loss("huber", delta=1.0)])
def test_tall_folds_need_only_steps_from_the_whole_fit(loss, intercept, criterion, by_engine):
    rng, n = np.random.default_rng(0), 10_000
    given = {
        "weights": rng.integers(0, 3, n).astype(float),
        "offset": rng.normal(size=n) / 4,
        "factors": np.array([1, 2, 1, 0, np.inf, 1, 1, 1]),
        "upper": np.append(0.3, np.full(7, np.inf)),
    }
    problem, folds = posed(loss, n, 8, 1, intercept=intercept, **given)
    problem = problem.replace(penalty=riata.penalty("elastic_net", alpha=0.7, y_scale=1.0))
    assert_chooses_as_exact_folds(problem, problem.grid(60), folds, 1e-3, criterion=criterion)
    assert not by_engine


def test_tall_folds_go_to_the_engine_where_a_few_rows_decide_a_coefficient(by_engine):
    problem, folds = posed("poisson", 6000, 5, 2)
    X, y = problem.data.X.copy(), problem.data.y.copy()
    X[:, 4], rows = 0.0, [each[0] for each in folds.held_out[:2]]
    X[rows, 4], y[rows] = 1.0, [30.0, 1.0]
    problem = riata.Problem.of(riata.Data.of(X, y), problem.loss, problem.penalty)
    assert expansion.suits(problem, folds)
    assert_chooses_as_exact_folds(problem, problem.grid(60), folds, 2e-3)
    assert by_engine


def test_tall_folds_under_a_bounded_loss_find_the_engines_minima():
    problem, folds = posed("squared", 8000, 5, 3)
    (problem,) = riata.method("lasso", loss="bisquare").problems(problem.data, riata.Context())
    lambdas = problem.grid(15, 1e-2)
    found, exact = (
        tuning.search(problem, lambdas, [folds]),
        tuning.cross_validate(problem, lambdas, folds),
    )
    np.testing.assert_allclose(found.score, exact.score, rtol=2e-3)
    assert exact.score[found.chosen] == pytest.approx(exact.score.min(), rel=2e-5)


def test_tall_folds_do_not_depend_on_the_threads():
    data = posed("binomial", 6000, 6, 4)[0].data
    one, two = (riata.fit(data.X, data.y, "logistic_lasso", threads=k) for k in (1, 2))
    np.testing.assert_array_equal(one.estimate.curve.score, two.estimate.curve.score)


def test_few_of_the_models_that_overfit_are_checked(by_engine):
    problem, folds = posed("binomial", 2000, 150, 0)
    assert_chooses_as_exact_folds(problem, problem.grid(), folds, 0.02)
    assert by_engine[0] < 20


def test_a_minimum_among_the_models_that_seemed_to_overfit_is_found(monkeypatch):
    problem, folds = posed("binomial", 2000, 60, 1)
    monkeypatch.setattr(overfitting, "_expected_loss", lambda _, path, used: 1 + used)
    assert_chooses_as_exact_folds(problem, problem.grid(), folds, 0.02)


@pytest.mark.parametrize("method", ["lad_lasso", "outlier_shifted_lasso"])
def test_a_large_robust_grid_ends_early_and_keeps_its_choice(method, monkeypatch):
    data = posed("squared", 200, 220, 0)[0].data
    options = {"selector": riata.selector("cv", count=30, folds=3)}
    whole = riata.fit(data.X, data.y, method, **options)
    monkeypatch.setattr(overfitting, "STAND_IN_ROWS", 200)
    early = riata.fit(data.X, data.y, method, **options)
    assert len(early.estimate.path.lambdas) < len(whole.estimate.path.lambdas)
    assert early.tuning == whole.tuning
    np.testing.assert_allclose(early.coef, whole.coef, atol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("deviations", [merging.DEVIATIONS, 0.1])  # the latter merges too much
def test_merging_the_far_rows_of_tall_data_changes_no_fold(intercept, deviations, monkeypatch):
    monkeypatch.setattr(merging, "DEVIATIONS", deviations)
    rng, n = np.random.default_rng(0), 4000
    given = {"weights": rng.integers(0, 3, n).astype(float), "offset": rng.normal(size=n)}
    problem, folds = posed("quantile", n, 4, 1, intercept=intercept, **given)
    heights, lambdas = [], problem.grid(25, 1e-3)

    def watched(merged, *arguments):
        heights.append(len(merged.data.y))
        return tuning.fold_paths(merged, *arguments)

    monkeypatch.setattr(merging, "ROWS", n)
    monkeypatch.setattr(merging, "fold_paths", watched)
    found = tuning.search(problem, lambdas, [folds])
    exact = tuning.cross_validate(problem, lambdas, folds)
    assert np.median(heights) < n / 5
    assert found.chosen == tuning.first_minimum(exact.score)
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


def test_a_robust_standard_error_does_not_depend_on_the_other_lambdas():
    problem, folds = posed(riata.loss("huber", delta=1.0), 200, 60, 5)
    whole = tuning.cross_validate(problem, problem.grid(30), folds)
    best = tuning.first_minimum(whole.score)
    assert whole.take(np.array([0, best])).error[1] == pytest.approx(whole.error[best], rel=1e-12)
