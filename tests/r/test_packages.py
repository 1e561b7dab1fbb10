"""ncvreg, pense, sparseLTS and msaenet's extras, against conditions that need no R."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.special import expit

import riata
from parity.datasets import simulated, survival_times
from riata import InputError, r

x, y = simulated(60, 6).values()


def mean_and_variance(family, y, eta):
    if family == "binomial":
        return expit(eta), np.maximum(expit(eta) * expit(-eta), 1e-4)
    if family == "poisson":
        return np.exp(eta), np.exp(eta)
    at_risk = y[:, 0] >= y[:, :1]
    hazard = np.exp(eta) * ((y[:, 1] / (at_risk @ np.exp(eta))) @ at_risk)
    return hazard, hazard


@pytest.mark.parametrize("penalty", ["MCP", "SCAD"])
@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
@pytest.mark.parametrize(("seed", "shape"), [(0, (120, 10)), (1, (70, 90))])
def test_a_likelihood_meets_the_rescaled_condition(seed, shape, family, penalty):
    options = {"alpha": 0.8, "nlambda": 15, "lambda_min": 0.2, "warn": False}
    if family == "cox":
        x, y = survival_times(*shape, seed).values()
        fit = r.ncvsurv(x, y, penalty, **options)
    else:
        x, y = simulated(*shape, seed, correlation=0.3, family=family).values()
        fit = r.ncvreg(x, y, family, penalty, **options)
    z, gamma = (x - x.mean(0)) / x.std(0), fit.gamma
    assert len(fit.lambda_) > 8
    for level, beta, eta in zip(fit.lambda_, fit.beta.T, fit.predict(x).T, strict=True):
        mean, variance = mean_and_variance(family, y, eta)
        pull = z.T @ ((y[:, 1] if family == "cox" else y) - mean) / len(y)
        b = beta[-shape[1] :] * x.std(0)
        size, a = np.abs(b) * (variance @ z**2) / len(y), 0.8 * level
        slope = a - size / gamma if penalty == "MCP" else (gamma * a - size) / (gamma - 1)
        slope = np.clip(slope, 0, a) + 0.2 * level * size
        assert np.where(b != 0, np.abs(pull - np.sign(b) * slope), np.abs(pull) - a).max() < 1e-8


def test_without_concavity_ncvreg_is_the_native_lasso():
    fit = r.ncvreg(x, y > 1, "binomial", "lasso", nlambda=8, lambda_min=0.1)
    native = riata.path(x, (y > 1) * 1.0, loss="binomial", lambdas=fit.lambda_)
    assert_allclose(fit.beta[1:], native.coef, atol=1e-8)


def test_a_saturated_path_ends_and_says_so():
    with pytest.warns(UserWarning, match="The path ends before"):
        fit = r.ncvreg(x, x[:, 0] > 0, "binomial")
    assert 1 < len(fit.lambda_) < 100
    assert np.isfinite(fit.beta).all()


def test_ncvreg_sets_a_constant_column_aside():
    wider = np.column_stack([np.ones(60), x])
    for response, family in (y, "gaussian"), (y > 1, "binomial"):
        with_it, without = (r.ncvreg(X, response, family, lambda_min=0.3).beta for X in (wider, x))
        assert_allclose(with_it, np.insert(without, 1, 0, axis=0), atol=1e-9)


def test_pense_reports_its_objective_and_ignores_outliers():
    spoilt = y + 1e3 * (np.arange(60) < 8)
    fit = r.pense(x, spoilt, 0.5, lambda_=[0.2, 0.05], standardize=False)
    for each in fit.estimates:
        u = (spoilt - each.intercept - x @ each.beta) / 2.937015
        scale = brentq(
            lambda s, u=u: np.mean(1 - (1 - np.minimum((u / s) ** 2, 1)) ** 3) - fit.bdp, 0.1, 99
        )
        cost = np.sum(np.abs(each.beta) / 2 + each.beta**2 / 4)
        assert_allclose(each.objf_value, scale**2 / 2 + each.lambda_ * cost)
    assert_allclose(fit.coef(0.05), r.glmnet(x[8:], y[8:], lambda_=0.03).coef(0.03), atol=0.3)


def test_pense_chooses_among_alphas_and_rules():
    r.set_seed(1)
    fit = r.adapense_cv(x, y, [0.5, 1], cv_k=3, cv_repl=2, nlambda=4, exponent=2)
    best, simple = (r.prediction_performance(mine=fit, lambda_=rule) for rule in ("min", "3-se"))
    assert best["cvavg"][0] == fit.cvavg.min()
    assert simple["lambda"].min() >= best["lambda"].min()
    assert_allclose(fit.coef(), fit.coef(best["lambda"][0], best["alpha"][0]))
    with pytest.raises(InputError, match="lambda_"):
        fit.coef("best")


@pytest.mark.parametrize("seed", range(3))
def test_sparse_lts_finds_the_best_of_all_subsets(seed):
    x, y = simulated(9, 2, seed, outliers=0.3).values()
    objectives = []
    for rows in map(list, combinations(range(9), 7)):
        path = riata.path(x[rows], y[rows], lambdas=[0.05], standardize=False)
        objectives.append(14 * path.loss[0] + 0.7 * np.abs(path.coef).sum())
    fit = r.sparseLTS(x, y, 0.1, normalize=False, nsamp=[60, 5], seed=1)
    assert_allclose(fit.objective, min(objectives))


def test_sparse_lts_flags_the_rows_off_an_exact_fit():
    exact = 1 + x[:, 0] + 50 * (np.arange(60) < 6)
    fit = r.sparseLTS(x, exact, 0, nsamp=[30, 3], seed=1)
    assert_array_equal(fit.wt, np.arange(60) >= 6)
    assert_allclose(fit.coef(), [1, 1, 0, 0, 0, 0, 0], atol=1e-8)


@pytest.mark.parametrize(
    ("call", "seed"),
    [
        (lambda: r.aenet(x, y, alphas=0.5, seed=5), 6),
        (lambda: r.msamnet(x, y, alphas=0.5, seed=5, nsteps=3), 8),
        (lambda: r.cv_hqreg(x, y, seed=2, nlambda=5), 2),
    ],
)
def test_a_seed_leaves_the_stream_after_its_last_folds(call, seed):
    call()
    after = r.runif(1)
    r.set_seed(seed)
    r.sample(60)
    assert after == r.runif(1)


def test_plots_take_the_arguments_of_r():
    frame = pd.DataFrame(x, columns=["$a$", *"bcdef"])
    fit = r.msaenet(frame, y, alphas=0.5, tune_nsteps="bic")
    ax = fit.plot(Figure().subplots(), label=True, label_cex=0.5, nsteps=2, xlab="$x")
    assert "$a$" in [text.get_text() for text in ax.texts]
    assert (ax.get_xlabel(), list(ax.get_xticks())) == ("$x", [0, 1])
    ax.figure.canvas.draw()
    scores = fit.plot(Figure().subplots(), "criterion").lines[0].get_ydata()
    assert_array_equal(scores, fit.post_criterion)
    dots = fit.plot(Figure().subplots(), "dotplot", abs=True).lines[0].get_ydata()
    assert_array_equal(dots, np.sort(np.abs(fit.beta[fit.beta != 0]))[::-1])
    huber = r.hqreg(x, y, nlambda=5)
    norms = huber.plot(Figure().subplots(), "norm", nvars=False).lines[0].get_xdata()
    assert_allclose(norms, np.abs(huber.beta[1:]).sum(axis=0))
    panels = r.cv_ncvreg(x, y, nlambda=5).plot(Figure().subplots(2, 2), type="all")
    assert len({each.get_ylabel() for each in panels}) == 4
    with pytest.raises(InputError, match="'colour'"):
        huber.plot(Figure().subplots(), colour="red")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.msaenet_sim_gaussian(p=3), "coef has 50"),
        (lambda: r.msaenet_rmse([1, 2], [1]), "ypred"),
        (lambda: r.msaenet_rmsle([-2], [1]), "above -1"),
        (lambda: r.rmvnorm(2, sigma=[[1, 2], [2, 1]]), "semi-definite"),
        (lambda: r.ncvsurv(x, r.Surv(np.zeros(60), abs(y), y > 1)), "starts or strata"),
        (lambda: r.pense(x, np.arange(60) > 55, 0.5), "M-scale of 0"),
        (lambda: r.pense(np.column_stack([x, np.eye(60)[0]]), y, 0.5), "standardize=False"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_pense_does_not_flatter_a_model_of_noise():
    """With 30 columns for 40 rows, a small λ fits noise, which held-out rows must show."""
    r.set_seed(1)
    x, noise = r.rnorm(1200).reshape(40, 30), r.rnorm(40)
    scores = r.pense_cv(x, noise, alpha=0.5, cv_k=5, lambda_=[10, 0.03, 0.003]).cvavg[0]
    assert scores[1:].min() > scores[0]
