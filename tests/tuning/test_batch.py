"""The compiled batch against one path at a time."""

import sys

import numpy as np
import pytest
import scipy.sparse

import riata
from riata import tuning
from riata.model.solving import batch
from riata.tuning import batch as calls

LOSSES = {
    "squared": {},
    "huber": {"delta": 1.0},
    "quantile": {"tau": 0.3},
    "binomial": {},
    "poisson": {},
}


def family(loss, n, p, sparse=False, alphas=(1.0, 1.0, 0.5, 0.1)):
    """Problems that differ in their factors and in α, with weights, an offset and bounds."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < (0.3 if sparse else 1))
    y = X[:, :3].sum(axis=1) + rng.normal(size=n)
    y = {"binomial": 1.0 * (y > 0), "poisson": np.round(np.abs(y))}.get(loss, y)
    data = riata.Data.of(
        scipy.sparse.csc_array(X) if sparse else X,
        y,
        weights=rng.uniform(0.5, 2, n) * (np.arange(n) != 7),
        offset=0.1 * rng.normal(size=n),
        upper=np.full(p, 0.8),
    )
    problem = riata.Problem.of(data, riata.loss(loss, **LOSSES[loss]), riata.penalty("lasso"))
    problems = []
    for alpha in alphas:
        factors = rng.uniform(0.5, 2, p)
        factors[rng.choice(np.arange(3, p), 2, replace=False)] = 0.0, np.inf
        penalty = riata.penalty("elastic_net", alpha=alpha, y_scale=1.0)
        problems.append(problem.replace(penalty=penalty).with_data(factors=factors))
    return problems, tuning.make_folds(problem, 4, rng)


def solved(problems, folds, context=None, **options):
    grids = [tuning.geometric(1.0, 0.05, 8 + at) for at in range(len(problems))]
    wanted = {"score": problems[0].loss, "predictions": True, "paths": True}
    return tuning.solve_folds(problems, grids, folds, context, **wanted | options)


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("shape", [(60, 8), (40, 150), (60, 90, True)])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_batch_equals_its_paths_one_by_one(loss, shape, relative, monkeypatch):
    problems, folds = family(loss, *shape)
    deviations = problems[0].design.deviations(folds.weights)
    folds = folds.in_units(deviations, np.array([1.0, 0.9, 1.2, 1.1]))
    stop = tuning.Stop(max_size=25, floor=np.array([0.02, 0, 0, 0.1]), explained=0.8, shortest=3)
    with monkeypatch.context() as patch:
        if loss != "quantile" or not relative:
            patch.delattr(calls, "solve_one")
        found = solved(problems, folds, relative=relative, stop=stop)
    monkeypatch.setattr(batch, "batch_key", lambda *_: None)
    for ours, plain in zip(
        found, solved(problems, folds, relative=relative, stop=stop), strict=True
    ):
        np.testing.assert_array_equal(ours.lengths, plain.lengths)
        np.testing.assert_allclose(ours.multiples, plain.multiples, rtol=1e-9)
        np.testing.assert_allclose(ours.losses, plain.losses, rtol=1e-7)
        for k, (one, other) in enumerate(zip(ours.paths, plain.paths, strict=True)):
            np.testing.assert_allclose(one.lambdas, other.lambdas, rtol=1e-9)
            np.testing.assert_allclose(one.coef, other.coef, atol=1e-7)
            np.testing.assert_allclose(one.loss, other.loss, atol=1e-7)
            solved_part = slice(ours.lengths[k]), folds.spans[k]
            np.testing.assert_allclose(ours.eta[solved_part], plain.eta[solved_part], atol=1e-6)


@pytest.mark.parametrize("shape", [(60, 8), (40, 300)])
@pytest.mark.parametrize("loss", ["squared", "quantile", "binomial"])
def test_no_bit_depends_on_how_the_paths_are_shared_out(loss, shape, monkeypatch):
    problems, folds = family(
        loss, *shape, alphas=(0.01, 0.5, 0.01) if loss != "quantile" else (1, 1)
    )
    together = solved(problems, folds)
    monkeypatch.setattr(calls, "CELLS_PER_CALL", 1)
    for one, other in zip(together, solved(problems, folds, riata.Context(threads=3)), strict=True):
        np.testing.assert_array_equal(one.losses, other.losses)
        np.testing.assert_array_equal(one.eta, other.eta)


@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_a_race_finds_the_winner_and_skips_some_losers(loss):
    problems, folds = family(loss, 60, 30, alphas=[1.0] * 8)
    grids, squared = [tuning.geometric(2.0, 1e-3, 30)] * 8, riata.loss("squared")
    raced = np.array(tuning.race(problems, grids, folds, squared))
    whole = tuning.cross_validate_each(problems, grids, folds, criterion="squared")
    scores, finished = np.array([each.score / 2 for each in whole]), np.isfinite(raced)
    np.testing.assert_allclose(raced[finished], scores[finished], rtol=1e-8)
    assert raced.argmin() == scores.argmin()
    assert finished.mean() < 0.7


def test_a_near_exact_fit_is_scored_by_its_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 3))
    data = riata.Data.of(X, 1e8 * X[:, 0] + rng.normal(size=50))
    problem = riata.Problem.of(data, riata.loss("squared"), riata.penalty("lasso"))
    found = tuning.cross_validate(
        problem, np.zeros(1), tuning.make_folds(problem, 5, rng), keep=True
    )
    np.testing.assert_allclose(found.score, np.mean((data.y - found.eta) ** 2) / 2, rtol=1e-6)


def test_interpolation_is_linear_between_each_folds_lambdas():
    problems, folds = family("squared", 60, 8)
    (fits,) = solved(problems[:1], folds, relative=True, stop=tuning.Stop(max_size=4))
    grid, wanted = tuning.geometric(1.0, 0.05, 8), np.geomspace(5, 0.01, 20)
    read = fits.interpolated(folds, grid, wanted)
    for path, first in zip(fits.paths, folds.starts, strict=False):
        own = fits.eta[: len(path.lambdas), first]
        np.testing.assert_allclose(read[:, first], np.interp(wanted, path.lambdas[::-1], own[::-1]))


@pytest.mark.parametrize("loss", ["squared", "binomial"])
def test_a_further_fold_costs_only_a_few_python_calls(loss):
    (problem,), _ = family(loss, 100, 8, alphas=[1.0])

    def calls_made(count):
        folds, events = tuning.make_folds(problem, count, np.random.default_rng(0)), []
        tuning.cross_validate(problem, np.array([0.1]), folds)
        sys.setprofile(lambda frame, event, argument: events.append(event))
        try:
            tuning.cross_validate(problem, np.array([0.1]), folds)
        finally:
            sys.setprofile(None)
        return events.count("call") + events.count("c_call")

    assert calls_made(45) - calls_made(5) <= 2 * 40


@pytest.mark.parametrize("stop", [{"max_size": 3}, {"gain": 0.02, "lag": 2, "shortest": 4}])
def test_a_stopping_rule_counts_a_leading_null_model(stop):
    (problem,), _ = family("binomial", 60, 8, alphas=[1.0])
    lambdas, rule = np.append(np.inf, problem.grid(30, 1e-2)[1:]), tuning.Stop(**stop)
    found, whole = tuning.solve_until(problem, lambdas, rule), problem.path(lambdas)
    assert len(found.lambdas) == rule.length(whole) < 30
