"""riata.r as a user meets it: arguments, tables, results."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from parity.datasets import simulated
from riata import ConvergenceError, InputError, r

x, y = simulated(60, 6).values()
CALLS = [
    ("glmnet", {}),
    ("glmnet", {"relax": True}),
    ("cv_glmnet", {}),
    ("cv_glmnet", {"relax": True, "nlambda": 10, "nfolds": 3}),
    ("hqreg", {"preprocess": "rescale"}),
    ("hqreg_raw", {"intercept": False}),
    ("cv_hqreg", {"method": "quantile", "nlambda": 10, "alpha": 0.5}),
    *((name, {"alphas": 0.5}) for name in ("aenet", "msaenet", "asnet", "msamnet")),
    ("ncvreg", {"nlambda": 10}),
    ("cv_ncvreg", {"nlambda": 10, "penalty": "SCAD"}),
    ("pense_cv", {"alpha": 0.5, "nlambda": 3, "cv_k": 3}),
    ("sparseLTS", {"lambda_": [0.02, 0.01], "nsamp": [10, 2]}),
]


def fitted(name, arguments, x=x, y=y):
    r.set_seed(1)
    return getattr(r, name)(x, y, **arguments)


def test_a_translated_script_gets_the_numbers_of_r():
    r.set_seed(1)
    x = r.rnorm(60).reshape(20, 3, order="F")
    y = x[:, 0] - 2 * x[:, 1] + r.rnorm(20)
    expected = [0.100611893201, 0.716483428773, -1.643377502947, 0.413911484416]
    assert_allclose(r.glmnet(x, y, alpha=0.5, lambda_=0.1).coef(s=0.1), expected, atol=1e-10)
    r.set_seed(1)
    cv = r.cv_glmnet(x, y, alpha=0.5, nfolds=5)
    assert cv.index == (60, 24)
    assert_allclose([cv.cvm[60], cv.lambda_1se], [1.9855764178, 0.366751985112])


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_every_result_has_coef_predict_print_and_plot(name, arguments):
    fit = fitted(name, arguments)
    assert "Lambda" in str(fit)
    assert r.plot(fit, Figure().subplots()).has_data()
    coef = r.coef(fit)
    intercept = fit.model.a0[0] if hasattr(fit, "model") else coef[0] * (len(coef) == 7)
    assert_allclose(r.predict(fit, x), intercept + x @ coef[-6:])
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(x), fit.predict(x))


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_tables_and_sparse_matrices_give_the_result_of_arrays(name, arguments):
    frozen_x, frozen_y = x.copy(), y.copy()
    frozen_x.flags.writeable = frozen_y.flags.writeable = False
    expected = fitted(name, arguments, frozen_x, frozen_y).predict(x)
    frame = pd.DataFrame(x, columns=list("abcdef"))
    by_name = fitted(name, arguments, frame, pd.Series(y)).predict(frame[list("fedcba")])
    assert_allclose(by_name, expected, atol=1e-8)
    matrix = sparse.csr_array(x)
    assert_allclose(fitted(name, arguments, matrix).predict(matrix), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("cv_glmnet", {"parallel": True}), ("cv_hqreg", {"ncores": 2}), ("aenet", {"parallel": True})],
)
def test_threads_change_nothing(name, arguments, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert_array_equal(fitted(name, arguments).coef(), fitted(name, {}).coef())


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        (np.where(y > 1, "Yes", "no"), "Yes"),
        (y > 1, True),
        (np.where(y > 1, 2, -1).tolist(), 2),
        (pd.Categorical(np.where(y > 1, "a", "b"), categories=["b", "z", "a"]), "a"),
    ],
)
def test_the_second_level_is_the_event(labels, event):
    fit = r.glmnet(x, labels, "binomial", lambda_=0.05)
    assert_array_equal(fit.beta, r.glmnet(x, (y > 1) * 1.0, "binomial", lambda_=0.05).beta)
    assert_array_equal(fit.predict(x, 0.05, "class") == event, fit.predict(x, 0.05) > 0)


def test_one_lambda_gives_vectors():
    fit, huber = r.glmnet(x, y), r.hqreg(x, y)
    assert fit.coef(s=0.1).shape == huber.coef(0.1).shape == huber.coef(s=0.1).shape == (7,)
    assert fit.coef(s=[0.1]).shape == (7, 1)
    assert_array_equal(fit.predict(s=0.5, type="nonzero"), np.flatnonzero(fit.coef(0.5)[1:]))
    assert huber.predict(lambda_=0.2, type="nvars") == np.count_nonzero(huber.coef(0.2)[1:])
    assert_allclose(huber.coef(0.001, exact=True), r.hqreg(x, y, lambda_=0.001).coef(0.001))


def test_awkward_data_gives_ordinary_results():
    assert r.cv_glmnet(x[:, 0], y).coef().shape == (2,)
    lone = np.eye(60)[0]  # constant in one training set
    assert np.isfinite(r.cv_glmnet(np.column_stack([x, lone]), lone).cvm).all()
    assert np.isfinite(r.cv_hqreg(np.column_stack([x, lone]), lone, method="ls").cve).all()
    twins = r.glmnet(np.column_stack([x, x]), y, lambda_=0.1).predict(np.column_stack([x, x]))
    assert_allclose(twins, r.glmnet(x, y, lambda_=0.1).predict(x))
    assert not r.hqreg(x, np.ones(60), "quantile").beta[1:].any()


def test_a_relaxed_fit_survives_separation():
    with pytest.warns(UserWarning, match="separate"):
        fit = r.glmnet(x, x[:, 0] + x[:, 1] > 0, "binomial", relax=True, nlambda=10)
    assert np.abs(fit.relaxed.beta).max() < 100
    with pytest.raises(ConvergenceError, match="separate"):
        r.glmnet(x, x[:, 0] > 0, "binomial", lambda_=0)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("glmnet", {"family": "cox"}, "Surv"),
        ("glmnet", {"family": "binomial"}, "2 classes"),
        ("glmnet", {"control": {"huge": 1e250}}, "'huge' in control"),
        ("glmnet", {"alpha": 2}, "alpha"),
        ("glmnet", {"lambda_": [1, -1]}, "lambda_"),
        ("glmnet", {"nlambda": 1e9}, "nlambda"),
        ("glmnet", {"exclude": [6]}, "exclude"),
        ("glmnet", {"exclude": range(6)}, "constant or excluded"),
        ("glmnet", {"penalty_factor": [0] * 6}, "positive"),
        ("glmnet", {"penalty_factor": [1, 2]}, "penalty_factor has 2"),
        ("glmnet", {"lower_limits": 1}, "lower_limits"),
        ("cv_glmnet", {"type_measure": "auc"}, "type_measure"),
        ("cv_glmnet", {"nfolds": 2}, "nfolds"),
        ("cv_glmnet", {"foldid": [1] * 60}, "2 folds"),
        ("cv_glmnet", {"foldid": [1, np.nan] * 30}, "row 1"),
        ("cv_glmnet", {"gamma": 0.5}, "relax"),
        ("hqreg", {"intercept": False}, "'intercept' in hqreg"),
        ("hqreg", {"tau": 1}, "tau"),
        ("hqreg_raw", {"preprocess": "rescale"}, "'preprocess'"),
        ("aenet", {"nsteps": 3}, "'nsteps' in aenet"),
        ("msaenet", {"nsteps": 1}, "nsteps"),
        ("asnet", {"family": "multinomial"}, "family='multinomial'"),
        ("asnet", {"family": "binomial"}, "2 classes"),
        ("asnet", {"penalty_factor_init": [-1] * 6}, "penalty_factor_init"),
        ("ncvreg", {"family": "cox"}, "family='cox'"),
        ("ncvreg", {"gamma": 1}, "gamma"),
        ("ncvreg", {"alpha": 0}, "alpha"),
        ("ncvreg", {"weights": y}, "'weights' in ncvreg"),
        ("ncvsurv", {}, "Surv"),
        ("cv_ncvreg", {"fold": [1, 2]}, "fold has 2"),
        ("pense", {"alpha": 0.5, "bdp": 0.6}, "bdp"),
        ("pense", {"alpha": 0.5, "penalty_loadings": [-1] * 6}, "penalty_loadings"),
        ("pense_cv", {"alpha": 0.5, "cv_k": 31, "nlambda": 2}, "cv_k"),
        ("pense_cv", {"alpha": 0.5, "cv_k": 2, "bdp": 0.4, "nlambda": 2}, "Raise cv_k"),
        ("sparseLTS", {"alpha": 0.4}, "alpha"),
        ("sparseLTS", {"initial": "random"}, "'initial'"),
        ("asnet", {"gammas": 2}, "gammas"),
        ("amnet", {"rule": "lambda.1se"}, "'rule'"),
    ],
)
def test_bad_arguments_are_refused_by_name(name, arguments, message):
    with pytest.raises(InputError, match=message):
        fitted(name, arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"newx": x}, "newoffset"),
        ({"newx": x, "newoffset": [1, 2]}, "offset has 2"),
        ({"newx": x[:, :3]}, "3 columns"),
        ({"s": 0.1, "exact": True}, "pass x= and y="),
        ({"gamma": 0.5}, "relax=True"),
        ({"type": "class"}, "type='class'"),
        ({"lambda_": 0.1}, "'lambda_'"),
    ],
)
def test_bad_predictions_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        r.glmnet(x, y, offset=x[:, 0]).predict(**options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.set_seed(2**31),
        lambda: r.sample(3, 4),
        lambda: r.rnorm(-1),
        lambda: r.rnorm(2, sd=-1),
        lambda: r.runif(2, 1, 0),
    ],
)
def test_bad_draws_are_refused(call):
    with pytest.raises(InputError):
        call()


def test_a_long_draw_equals_several_short_ones():
    r.set_seed(5)
    pieces = [r.rnorm(n) for n in (1, 0, 20_000, 19_999)]
    r.set_seed(5)
    assert_array_equal(r.rnorm(40_000), np.concatenate(pieces))


def test_the_case_class_loads_without_the_engine():
    code = "import sys; from riata.r import ParityCase; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
