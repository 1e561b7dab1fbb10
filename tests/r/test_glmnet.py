"""glmnet's families and helpers, apart from their numbers, which the parity cases hold."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from riata import ConvergenceError, InputError, r

rng = np.random.default_rng(0)
x = rng.normal(size=(90, 5))
noisy = x[:, :3] + rng.normal(size=(90, 3))
labels = np.array(["b", "c", "a"])[noisy.argmax(axis=1)]
times = r.Surv(np.exp(-noisy[:, 0]), rng.random(90) < 0.7)
RESPONSES = {
    "cox": times,
    "multinomial": labels,
    "mgaussian": noisy,
    r.Gamma: np.exp(noisy[:, 0] / 9),
}
FEW = {"nlambda": 6, "lambda_min_ratio": 0.05}


@pytest.mark.parametrize(("family", "y"), RESPONSES.items())
def test_every_family_predicts_prints_plots_and_pickles(family, y):
    cv = r.cv_glmnet(x, y, family=family, nfolds=3, keep=True, relax=True, gamma=[0, 1], **FEW)
    fit, outputs = cv.glmnet_fit, (3,) * (family in ("multinomial", "mgaussian"))
    assert (fit.beta.shape, cv.fit_preval.shape) == ((*outputs, 5, 6), (2, 90, *outputs, 6))
    assert cv.coef().shape == (*outputs, 5 + (family != "cox"))
    assert_array_equal(pickle.loads(pickle.dumps(cv)).predict(x), cv.predict(x))
    assert cv.predict(x[:2], type="response").shape == (2, *outputs)
    assert "Lambda" in str(fit)
    assert cv.plot(Figure().subplots(), sign_lambda=1).get_xlabel() == "log λ"
    ax = fit.plot(Figure().subplots(), xvar="dev", label=True, type_coef="2norm")
    assert_array_equal(ax.lines[0].get_xdata(), fit.dev_ratio)


def test_classes_keep_their_labels_even_if_test_rows_lack_one():
    fit, rows = r.glmnet(x, labels, "multinomial", lambda_=0.02), labels != "a"
    predicted = fit.predict(x[rows], 0.02, "class")
    table = r.confusion_glmnet(fit, x[rows], labels[rows])
    assert list(table.index) == list(table.columns) == ["a", "b", "c"]
    assert table.loc["c", "b"] == np.sum((predicted == "c") & (labels[rows] == "b"))
    wrong = r.assess_glmnet(fit, x[rows], labels[rows])["class"]
    assert wrong == pytest.approx(np.mean(predicted != labels[rows]))
    assert f"Percent correct: {100 - 100 * wrong:.4g}" in repr(table)
    assert fit.plot(Figure().subplots(3))[2].get_ylabel() == "Coefficients: c"
    with pytest.raises(InputError, match="class that the model lacks in row 1"):
        r.assess_glmnet(fit, x[:2], ["a", "z"])


def test_counts_are_repeated_rows():
    counts = rng.integers(0, 4, (90, 2))
    rows = r.glmnet(np.vstack([x, x]), np.repeat([0, 1], 90), "binomial", weights=counts.ravel("F"))
    assert_allclose(
        r.glmnet(x, counts, "binomial", lambda_=rows.lambda_).coef(), rows.coef(), atol=1e-9
    )
    as_glm = r.glmnet(x, counts[:, ::-1], r.binomial(), lambda_=rows.lambda_)
    assert_allclose(as_glm.coef(), rows.coef(), atol=1e-9)


def test_a_relaxed_cox_model_solves_its_score_equations():
    fit = r.relax_glmnet(r.glmnet(x, times, "cox", lambda_=0.1), x, times)
    coef = fit.relaxed.coef(0.1)
    assert_allclose(x[:, coef != 0].T @ r.coxgrad(x @ coef, times), 0, atol=1e-9)
    assert 0 < np.count_nonzero(coef) < 5


def test_survival_curves_do_not_depend_on_the_origin_of_x():
    found = [
        r.survfit(r.glmnet(z, times, "cox", lambda_=0.05), x=z, y=times, newx=z[:2])
        for z in (x, x + 2000)
    ]
    assert_allclose(found[0].surv, found[1].surv, atol=1e-8)
    assert "median" in str(found[0])
    assert len(found[0].plot(Figure().subplots()).lines) == 2


def test_a_survival_response_may_be_columns():
    frame = pd.DataFrame({"status": times.event, "time": times.time})
    for y in frame, frame[["time", "status"]].to_numpy(float):
        assert_array_equal(r.glmnet(x, y, "cox", **FEW).beta, r.glmnet(x, times, "cox", **FEW).beta)


def test_the_session_settings_last_until_they_are_reset():
    usual = len(r.glmnet(x, noisy[:, 0]).lambda_)
    try:
        r.glmnet_control(fdev=0)
        assert len(r.glmnet(x, noisy[:, 0]).lambda_) == 100
        assert len(r.glmnet(x, noisy[:, 0], control={"fdev": 1e-5}).lambda_) == usual
    finally:
        r.glmnet_control(factory=True)
    assert len(r.glmnet(x, noisy[:, 0]).lambda_) == usual < 100


def test_thresh_bounds_the_error():
    loose, exact = (r.glmnet(x, times, "cox", thresh=each, **FEW).beta for each in (1e-4, None))
    assert 0 < np.abs(loose - exact).max() < 0.01 * 1e-4**0.5


@pytest.mark.parametrize(
    ("y", "arguments", "message"),
    [
        (r.Surv(times.time, np.zeros(90)), {"family": "cox"}, "no events"),
        (r.Surv(-times.time, times.event), {"family": "cox"}, "negative"),
        (times, {"family": "cox", "weights": ~times.event}, "needs an event"),
        (times, {}, "survival times"),
        (np.append(labels[1:], "z"), {"family": "multinomial"}, "at least 2 rows.*'z'"),
        (noisy[:, 0], {"family": r.Gamma("log")}, "y > 0"),
        (times.time, {"family": r.Gamma(), "intercept": False}, "intercept=True"),
        (noisy, {"family": "mgaussian", "offset": x}, "offset"),
        (noisy, {"family": "mgaussian", "upper_limits": 1}, "bounds"),
    ],
)
def test_a_bad_response_is_refused(y, arguments, message):
    with pytest.raises(InputError, match=message):
        r.glmnet(x, y, **arguments)


@pytest.mark.parametrize(
    ("family", "y"), [("cox", r.Surv(np.exp(x[:, 0]))), ("multinomial", x[:, :3].argmax(axis=1))]
)
def test_a_perfect_fit_has_no_unpenalised_solution(family, y):
    with pytest.raises(ConvergenceError):
        r.bigGlm(x[:12], y[:12], family)
