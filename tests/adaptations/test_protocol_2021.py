"""The 2021 protocol against plain, unpruned searches written with riata.r."""

import numpy as np
import pytest
from scipy.stats import median_abs_deviation, norm

import riata
from riata import r, tuning
from riata.engine.simplex.simplex import Simplex
from riata_plugins.methods.multach import GRID, study_2021

METHODS = {method.name.removeprefix("multach2021_"): method for method in study_2021(exponents=4)}
EXPONENTS = [0.01, 0.1, 1, 10]
FOLDS = np.arange(60) % 10


def run(X, y, method):
    return method.estimate(riata.Data.of(X, y), riata.Context(threads=1))


def on_fixed_folds(method):
    method = method.replace(selector=method.selector.replace(folds=FOLDS))
    if method.weighting == "none":
        return method
    pilot = on_fixed_folds(method.weighting.pilot)
    return method.replace(weighting=method.weighting.replace(pilot=pilot))


def glmnet_search(X, y, alpha, factors=None, folds=FOLDS, grid=GRID):
    fit = r.cv_glmnet(X, y, alpha=alpha, lambda_=grid, foldid=folds, penalty_factor=factors)
    return fit.cvm.min(), np.asarray(fit.coef(s="lambda.min")).ravel()[1:]


def scaled_search(X, y, alpha, factors, loss, multiple):
    """riata.path standardises the rows it is given, as hqreg does."""
    penalty = riata.penalty("elastic_net", alpha=alpha, y_scale=1.0)
    options = {"loss": loss, "penalty": penalty, "lambdas": multiple * GRID[::-1]}
    errors = 0
    for fold in range(10):
        out = np.equal(FOLDS, fold)
        path = riata.path(X[~out], y[~out], penalty_factor=factors, **options)
        errors += ((y[out] - path.linear_predictor(X[out])) ** 2).sum(1)
    return errors.min(), riata.path(X, y, penalty_factor=factors, **options).coef[
        :, errors.argmin()
    ]


@pytest.mark.parametrize(("net", "alpha"), [("lasso", 1), ("elastic_net", 0.5)])
@pytest.mark.parametrize("loss", ["", "huber_", "lad_"])
def test_adaptive_search(sample, loss, net, alpha):
    X, y = sample
    method, pilot = METHODS[f"adaptive_{loss}{net}"], np.abs(glmnet_search(X, y, 0)[1])
    if loss:
        multiple = 1.345 if loss == "huber_" else 1
        fits = [scaled_search(X, y, alpha, pilot**-e, method.loss, multiple) for e in EXPONENTS]
    else:
        fits = [glmnet_search(X, y, alpha, pilot**-e) for e in EXPONENTS]
    wanted = min(fits, key=lambda fit: fit[0])[1]
    np.testing.assert_allclose(run(X, y, on_fixed_folds(method)).coef, wanted, atol=1e-7)


@pytest.mark.parametrize(("net", "alpha"), [("lasso", 1), ("elastic_net", 0.5)])
def test_plain_search(sample, net, alpha):
    estimate = run(*sample, on_fixed_folds(METHODS[net]))
    np.testing.assert_allclose(estimate.coef, glmnet_search(*sample, alpha)[1], atol=1e-8)


def test_steps(sample):
    X, y = sample
    method = METHODS["multistep_adaptive_elastic_net"]
    problem, rng = (
        method.problems(riata.Data.of(X, y), riata.Context())[0],
        np.random.default_rng(0),
    )

    def next_folds():
        return tuning.fold_labels(problem, 5, rng)

    def stage(alpha, factors, folds):
        grid = r.glmnet(X, y, alpha=alpha, penalty_factor=factors).lambda_
        return glmnet_search(X, y, alpha, factors, folds, grid)

    fits = [stage(0, None, next_folds())] * 4
    for folds in (next_folds(), next_folds(), next_folds()):
        sizes = [np.maximum(np.abs(coef), 2.0**-52) for _, coef in fits]
        fits = [stage(0.5, size**-e, folds) for size, e in zip(sizes, EXPONENTS, strict=True)]
    estimate = run(X, y, method.replace(selector=method.selector.replace(steps=3)))
    np.testing.assert_allclose(estimate.coef, min(fits, key=lambda fit: fit[0])[1], atol=1e-7)


def test_shifted_lasso_ends_where_shifting_does(sample):
    X, y = sample
    method = METHODS["outlier_shifted_lasso"]
    tuner = method.selector.tuner.replace(folds=FOLDS)
    estimate = run(X, y, method.replace(selector=method.selector.replace(tuner=tuner)))
    lasso = run(X, y, riata.Method(selector=tuner))
    residuals = lasso.residuals()
    threshold = estimate.tuning["multiplier"] * median_abs_deviation(residuals, scale="normal")
    for _ in range(50):
        shifted = y - residuals * (np.abs(residuals) >= threshold)
        path = riata.path(X, shifted, lambdas=[lasso.tuning["lambda"]])
        residuals = y - path.linear_predictor(X)[0]
    assert (np.abs(residuals[:5]) > threshold).all()
    np.testing.assert_allclose(estimate.coef, path.coef[:, 0], atol=1e-8)


def test_shifted_huber_lasso_is_a_fixed_point_of_shifting_and_winsorising(sample):
    X, y = sample
    method = METHODS["outlier_shifted_huber_lasso"]
    huber = run(X, y, method.replace(selector=method.selector.replace(shift=False)))
    errors, knee = huber.residuals(), huber.tuning["delta"]
    far = np.abs(errors - errors.mean()) > 2.5 * errors.std(ddof=1)
    threshold = median_abs_deviation(errors, scale="normal") * norm.ppf(1 - far.mean() / 2)
    estimate = run(X, y, method)
    residuals = estimate.residuals()
    tamed = y - residuals + np.clip(residuals, -knee, knee) * (np.abs(residuals) < threshold)
    path = riata.path(X, tamed, lambdas=[estimate.tuning["lambda"]])
    assert far.any()
    np.testing.assert_allclose(estimate.coef, path.coef[:, 0], atol=1e-8)


@pytest.mark.parametrize("name", METHODS)
def test_constant_response(sample, name):
    assert not run(sample[0], np.full(60, 2.5), METHODS[name]).coef.any()


def test_an_edge_that_moves_only_held_out_rows_leaves_the_vertex_whole(monkeypatch):
    """A wild held-out value makes a free column almost constant, and the duals inexact."""
    at_null = Simplex.at_null

    def with_no_usable_leftovers(*arguments):
        simplex = at_null(*arguments)
        simplex.held[:] = 1 << 45
        return simplex

    monkeypatch.setattr(Simplex, "at_null", with_no_usable_leftovers)
    rng = np.random.default_rng(107)
    rng.integers(5, size=2)
    X = rng.standard_normal((4, 35))
    y = 2 * X[:, :3].sum(1) + rng.standard_t(2, 4)
    X[1, 0], y[0] = 1e5, 1e7
    (method,) = (each for each in study_2021(3) if each.name.endswith("adaptive_lad_lasso"))
    fit = riata.fit(X, y, method, penalty_factor=[0, *np.ones(33), np.inf])
    assert fit.coef.iloc[0] != 0
    assert np.isfinite(fit.coef).all()
