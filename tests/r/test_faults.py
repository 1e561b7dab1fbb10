"""The right result where R's is wrong. parity/test_faults.py shows each fault in R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from parity.datasets import simulated
from riata import InputError, r

x, y = simulated(100, 10, correlation=0.9).values()
z = (x - x.mean(0)) / x.std(0)
gradient = np.abs(z.T @ y) / len(y)


def violation(scores, columns, coef, l1, l2):
    """The largest breach of the optimality conditions of an elastic net with a free intercept."""
    pull = columns.T @ scores / len(scores) - l2 * coef
    slopes = np.where(coef != 0, np.abs(pull - l1 * np.sign(coef)), np.abs(pull) - l1)
    return max(slopes.max(), np.abs(scores.mean(axis=0)).max())


def next_number_after(call):
    r.set_seed(1)
    call()
    return r.runif(1)[0]


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("shape", [(100, 10), (40, 90)])
def test_optimum(family, shape):
    x, y = simulated(*shape, correlation=0.9, family=family).values()
    fit = r.glmnet(x, y, family, alpha=0.7)
    scores = y[:, None] - fit.predict(x, type="response")
    ridge = 0.3 / (y.std() if family == "gaussian" else 1)
    coef, columns = fit.beta * x.std(0)[:, None], (x - x.mean(0)) / x.std(0)
    assert violation(scores, columns, coef, 0.7 * fit.lambda_, ridge * fit.lambda_) < 1e-8


def test_extreme_factors():
    fit = r.glmnet(x, y, penalty_factor=[1] + [1e40] * 9)
    assert fit.df[0] == 0
    assert fit.df[1] == 1
    assert_allclose(fit.lambda_[0], gradient[0] * 9e39)


def test_first_ridge_point():
    fit = r.glmnet(x, y, alpha=0)
    exact = np.linalg.solve(z.T @ z + 100 * fit.lambda_[0] / y.std() * np.eye(10), z.T @ y)
    assert_allclose(fit.beta[:, 0] * x.std(0), exact)


@pytest.mark.parametrize("alpha", [1, 0.3])
def test_zeros_at_lambda_max(alpha):
    for seed in range(30):
        data = simulated(100, 5, seed)
        first = r.glmnet(**data, alpha=alpha).lambda_[0]
        assert r.glmnet(**data, alpha=alpha, lambda_=first).df == 0


@pytest.mark.parametrize("count", [1, 2])
def test_short_grid(count):
    assert_allclose(
        r.glmnet(x, y, nlambda=count).lambda_, gradient.max() * np.array([1, 1e-4])[:count]
    )


def test_column_of_ones():
    ones = np.column_stack([np.ones(100), x])
    free = r.glmnet(ones, y, intercept=False, standardize=False, lambda_=0)
    assert_allclose(free.beta[:, 0], np.linalg.lstsq(ones, y)[0], atol=1e-8)
    with pytest.raises(InputError, match="Column 0 is constant"):
        r.glmnet(ones, y, intercept=False)


def test_bad_numbers():
    with pytest.raises(InputError, match="negative"):
        r.glmnet(x, y, weights=[-1] + [1] * 99)
    with pytest.raises(InputError, match="infinit"):
        r.glmnet(np.where(x == x.max(), np.inf, x), y)


@pytest.mark.parametrize("function", ["glmnet", "cv_glmnet", "hqreg", "cv_hqreg", "msaenet"])
def test_misspelt_argument(function):
    with pytest.raises(InputError, match="'aplha'"):
        getattr(r, function)(x, y, aplha=0.5)


def test_dfmax_with_given_lambdas():
    sizes = r.glmnet(x, y, lambda_=0.5 ** np.arange(10), dfmax=2).df
    assert sizes[:-1].max() <= 2 < sizes[-1]


@pytest.mark.parametrize("labels", [[0, 1, 2, 3], [0, 2, 5, 9], ["a", "b", "c", "d"]])
def test_fold_labels(labels):
    usual = r.cv_glmnet(x, y, foldid=[1, 2, 3, 4] * 25)
    assert_array_equal(r.cv_glmnet(x, y, foldid=labels * 25).cvm, usual.cvm)


def test_no_global_state():
    before = r.glmnet(x, y).lambda_
    r.glmnet(x, y, lower_limits=0, control={"fdev": 0.1})
    assert_array_equal(r.glmnet(x, y).lambda_, before)


@pytest.mark.parametrize("unit", [1e-6, 1e-3, 1e3, 1e4])
@pytest.mark.parametrize("method", ["huber", "ls"])
def test_units_of_y(method, unit):
    assert_allclose(r.hqreg(x, y * unit, method).beta / unit, r.hqreg(x, y, method).beta, atol=1e-8)


@pytest.mark.parametrize("method", ["huber", "ls"])
@pytest.mark.parametrize("shape", [(100, 20), (50, 100)])
def test_hqreg_optimum(method, shape):
    x, y = simulated(*shape, correlation=0.5, outliers=0.1).values()
    fit = r.hqreg(x, y, method, alpha=0.8)
    residuals = y[:, None] - fit.predict(x)
    scores = residuals if method == "ls" else np.clip(residuals / fit.gamma, -1, 1)
    coef, columns = fit.beta[1:] * x.std(0)[:, None], (x - x.mean(0)) / x.std(0)
    assert violation(scores, columns, coef, 0.8 * fit.lambda_, 0.2 * fit.lambda_) < 1e-8


def test_zero_iqr():
    with pytest.raises(InputError, match="IQR"):
        r.hqreg(x, np.maximum(y, np.quantile(y, 0.9)))


def test_raw_lambda_max():
    wide_first = x * ([10] + [1] * 9)
    fit = r.hqreg_raw(wide_first, y, "ls", intercept=False)
    assert_allclose(fit.lambda_[0], abs(wide_first[:, 0] @ y) / 100)


def test_raw_column_of_ones():
    ones, options = np.column_stack([np.ones(100), x]), {"gamma": 1, "lambda_": 0.1}
    own = r.hqreg_raw(ones, y + 9, intercept=False, penalty_factor=[0] + [1] * 10, **options)
    assert_allclose(own.beta, r.hqreg_raw(x, y + 9, **options).beta, atol=1e-8)


def test_one_lambda():
    assert_allclose(r.hqreg(x, y, lambda_=0.1).beta, r.hqreg(x, y, lambda_=[1, 0.1]).beta[:, 1:])


def test_many_fold_labels():
    few, right = (r.cv_hqreg(x, y, nfolds=k, fold_id=[1, 2, 3, 4, 5] * 20).cve for k in (3, 5))
    assert len(few) == 100
    assert_array_equal(few, right)


@pytest.mark.parametrize(("scale", "sizes"), [(1, {3, 4}), (10, {1, 2, 3, 4}), (60, {1})])
def test_large_scale(scale, sizes):
    r.set_seed(1)
    x = r.rnorm(200_000).reshape(200, 1000, order="F")
    y = x[:, :4] @ [0.5, 1, 1.5, 2] + r.rnorm(200)
    selected = r.msaenet_nzv(r.msaenet(x, y, init="ridge", alphas=0.5, nsteps=10, scale=scale))
    assert len(selected) in sizes
    assert set(selected) <= {0, 1, 2, 3}


def fits_to_noise(function):
    for seed in range(1, 13):
        r.set_seed(seed)
        yield (noise := r.rnorm(100)), function(x, noise, alphas=0.5)


def test_null_stage():
    fits = list(fits_to_noise(r.msaenet))
    assert any(fit.null_step is not None for _, fit in fits)
    for noise, fit in fits:
        assert all(np.abs(beta[beta != 0]).min(initial=1) > 1e-10 for beta in fit.beta_list)
        if fit.null_step is not None:
            assert_allclose(fit.predict(x), noise.mean())
            assert "kept no penalised variable" in str(fit)


def test_null_first_stage():
    nulls = [fit for _, fit in fits_to_noise(r.aenet) if not fit.beta_first.any()]
    assert nulls
    assert not any(fit.beta.any() for fit in nulls)


@pytest.mark.parametrize("seed", range(4))
def test_scored_model(seed):
    x, y = simulated(50, 100, seed, correlation=0.7).values()
    fit = r.amnet(x, y, alphas=1, tune="bic")
    residuals = y - fit.model_first.predict(x)[:, 0]
    size, level = fit.beta_first * x.std(0), fit.best_lambda_mnet
    assert_allclose(
        residuals @ residuals + np.log(50) * np.count_nonzero(size), fit.step_criterion[0]
    )
    slope = np.maximum(level - np.abs(size) / 3, 0)
    assert violation(residuals, (x - x.mean(0)) / x.std(0), size, slope, 0) < 1e-8


@pytest.mark.parametrize("function", ["msaenet", "msasnet"])
def test_unpenalised_stays(function):
    fit = getattr(r, function)(x, y, alphas=0.5, penalty_factor_init=[np.inf] + [1] * 8 + [0])
    assert all(beta[9] and not beta[0] for beta in fit.beta_list)
    assert all(factors[9] == 0 for factors in fit.adapen_list)


def test_several_lambdas():
    fit = r.hqreg(x, y)
    at = fit.lambda_[[8, 49]] * [0.999, 0.98]
    assert_allclose(fit.coef(at), np.column_stack([fit.coef(each) for each in at]))


TIMES = np.column_stack([np.argsort(np.argsort(y)) + 1, np.arange(100) % 4 > 0])


def test_cox_size():
    fit = r.amnet(x, TIMES, "cox", alphas=1, tune="aic")
    eta = (x @ fit.beta)[np.argsort(-TIMES[:, 0])]
    loss = (np.logaddexp.accumulate(eta) - eta) @ TIMES[np.argsort(-TIMES[:, 0]), 1]
    assert fit.beta[0]
    assert_allclose(fit.step_criterion[1], loss + 2 * np.count_nonzero(fit.beta))


def test_null_loss():
    share = np.mean(y > 1)
    entropy = -100 * (share * np.log(share) + (1 - share) * np.log1p(-share))
    assert_allclose(r.ncvreg(x, y > 1, "binomial", nlambda=5, lambda_min=0.5).loss[0], entropy)


def test_cox_fold_labels():
    fold = np.arange(100) % 3
    assert_array_equal(r.cv_ncvsurv(x, TIMES, fold=fold, nlambda=5, lambda_min=0.5).fold, fold)


def test_cox_residuals():
    short, long = (r.ncvsurv(x, TIMES, lambda_=at) for at in ([0.3, 0.2], [0.3, 0.2, 0.05]))
    assert_allclose(short.residuals(which=0), long.residuals(which=0))
    null = r.ncvsurv(x, TIMES, lambda_=9).residuals(which=0)
    first_event = np.where(TIMES[:, 1], TIMES[:, 0], np.inf).argmin()
    hazard = 1 / (101 - TIMES[first_event, 0])
    assert_allclose(null[first_event], np.sqrt(2 * (hazard - 1 - np.log(hazard))))


def test_held_out_intercept():
    """Leaving out a large y lowers the null model, so its predictions fall as y rises."""
    r.set_seed(1)
    options = {"alpha": 1, "lambda_": 1e4, "cv_k": 50, "bdp": 0.1, "standardize": False}
    fit = r.pense_cv(x, y, cv_metric=lambda eta, y: np.corrcoef(eta, y)[0, 1], **options)
    assert fit.cvavg[0, 0] < 0
