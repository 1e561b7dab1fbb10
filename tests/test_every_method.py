"""Every registered method, through the same invariances and degenerate inputs."""

from functools import cache

import numpy as np
import pytest

import riata
from tests.hostile_methods import quick

#: These replay published protocols, whose grids and thresholds are in the units of the data.
PROTOCOLS = [name for name in riata.names("method") if name.startswith("multach")]
FAMILIES = {name: riata.method(name).part("loss").family for name in riata.names("method")}
FDR = ("trex", "robust_trex", "knockoff")
NATIVE = [name for name in FAMILIES if FAMILIES[name] == "gaussian" and name not in PROTOCOLS]
LIKELIHOODS = [name for name in FAMILIES if FAMILIES[name] in ("binomial", "poisson")]


def sample(n=50, p=8):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    noise = rng.normal(size=n) / 2
    noise[3] += 6
    return X, X[:, :3] @ [3, -2, 2][:p] + noise


@cache
def reference(name):
    return riata.fit(*sample(), quick(name), threads=1)


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_likelihoods_find_the_signal_in_any_units_and_order(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 6))
    eta = X[:, 0] - X[:, 1]
    y = (
        rng.poisson(np.exp(eta / 2))
        if FAMILIES[name] == "poisson"
        else rng.logistic(size=150) < 2 * eta
    )
    units, order = np.resize([1e6, 1e-6, 1.0], 6), rng.permutation(150)
    fit, other = riata.fit(X, y, quick(name)), riata.fit((X * units)[order], y[order], quick(name))
    assert (fit.family, fit.coef[0] > 0 > fit.coef[1]) == (FAMILIES[name], True)
    np.testing.assert_allclose(other.coef * units, fit.coef, atol=1e-3)


@pytest.mark.parametrize("name", NATIVE)
def test_plots_mark_the_lambda_of_the_summary(name):
    fit = reference(name)
    if curve := fit.estimate.curve:
        assert curve.lambdas[curve.chosen] == fit.tuning.get("lambda", curve.lambdas[curve.chosen])
    if fit.estimate.path is not None and "lambda" in fit.tuning:
        assert fit.tuning["lambda"] in fit.estimate.path.lambdas


@pytest.mark.parametrize("name", NATIVE)
@pytest.mark.parametrize("y_unit", [1e-6, 1e6])
def test_units_do_not_change_the_model(name, y_unit):
    X, y = sample()
    units = np.resize([1e6, 1e-6, 1.0], X.shape[1])
    shift = np.where(units == 1, 1e9, 0)
    fit = riata.fit(X * units + shift, y * y_unit, quick(name))
    assert fit.selected == reference(name).selected
    np.testing.assert_allclose(fit.coef * units / y_unit, reference(name).coef, atol=1e-3)


@pytest.mark.parametrize("name", NATIVE)
def test_integer_weights_equal_repeated_rows(name):
    X, y = sample()
    weights = np.random.default_rng(1).integers(0, 4, len(y))
    weights[0] += weights.sum() % 2 == 0  # an odd total makes the median unique
    try:
        weighted = riata.fit(X, y, quick(name), sample_weight=weights)
    except riata.InputError as error:
        if "sample_weight" not in str(error):
            raise
        pytest.skip(f"refused by name: {error}")
    repeated = riata.fit(X.repeat(weights, axis=0), y.repeat(weights), quick(name))
    np.testing.assert_allclose(weighted.coef, repeated.coef, atol=1e-6)


@pytest.mark.parametrize("name", NATIVE + PROTOCOLS)
def test_threads_change_nothing_and_inputs_are_left_alone(name, monkeypatch):
    monkeypatch.setattr("riata.model.method.THREADED_SIZE", 0)
    X, y = sample()
    X.flags.writeable = y.flags.writeable = False
    fit = riata.fit(X, y, quick(name), threads=3)
    assert list(fit.coef) == list(reference(name).coef)
    assert {0, 1, 2} <= set(fit.selected) or name in FDR  # three are too few for a 10% FDR


def degenerate(kind):
    X, y = sample(30, 1 if kind == "one predictor" else 45 if kind == "wide" else 6)
    if kind == "awkward columns":
        X[:, 3], X[:, 4], X[:, 5] = 7.0, X[:, 0], np.arange(30) < 2
    elif kind == "constant response":
        y = np.full(30, 2.5)
    elif kind == "exact fit":
        y = 1 + 2 * X[:, 0]
    elif kind == "noise":
        y = np.random.default_rng(5).normal(size=30)
    elif kind == "three rows":
        X, y = X[:3], y[:3]
    return X, y


KINDS = ["one predictor", "wide", "awkward columns", "constant response", "exact fit", "noise"]


@pytest.mark.parametrize("name", NATIVE + PROTOCOLS)
@pytest.mark.parametrize("kind", [*KINDS, "three rows"])
def test_degenerate_inputs_are_ordinary(name, kind):
    X, y = degenerate(kind)
    try:
        fit = riata.fit(X, y, quick(name))
    except riata.InputError:
        assert kind in ("wide", "three rows")  # a method may be undefined for so few rows
        return
    assert np.isfinite(fit.predict(X)).all()
    assert fit.summary()
    if kind == "constant response" and name != "multach2018_lad_lasso":  # it has no intercept
        assert (fit.selected, fit.intercept) == ([], pytest.approx(2.5))
    elif kind == "awkward columns":
        assert 3 not in fit.selected
    elif kind == "exact fit" and name in NATIVE and name not in FDR:
        assert fit.coef[0] == pytest.approx(2, rel=0.2)
