"""Families, classes, separation, weights and what the summary says of them."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import riata
from riata import InputError
from riata.api import compose, method_for

EXACT = riata.selector("fixed", lambda_=0)
TWO, COUNTS, LABELS = [1, 2, 2], [0, 1, 5], ["a", "b", "a"]


@pytest.fixture
def trial():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=120), "z": rng.uniform(0, 100, 120)})
    chance = expit(frame.x - frame.z / 15 + 3)
    return frame.assign(y=np.where(rng.random(120) < chance, "well", "ill"))


@pytest.mark.parametrize(
    ("method", "family", "y", "name", "loss"),
    [
        (None, None, COUNTS, "default", None),
        (None, None, TWO, "default_binomial", None),
        ("default", None, LABELS, "default_binomial", None),
        (riata.method("default"), None, TWO, "default_binomial", None),
        (None, "gaussian", TWO, "default", None),
        (None, "poisson", TWO, "default_poisson", None),
        ("lasso", None, TWO, "lasso", "squared"),
        ("trex", None, TWO, "trex", "binomial"),
        ("trex", "gaussian", TWO, "trex", "squared"),
        ("lasso", None, LABELS, "lasso", "binomial"),
        ("adaptive_lasso", "poisson", COUNTS, "adaptive_lasso", "poisson"),
        ("huber_lasso", "gaussian", TWO, "huber_lasso", "huber"),
        ("poisson_lasso", None, TWO, "poisson_lasso", "poisson"),
    ],
)
def test_the_method_for_a_response(method, family, y, name, loss):
    chosen = method_for(method, family, y)
    assert (chosen.name, loss and chosen.part("loss").name) == (name, loss)


@pytest.mark.parametrize(
    ("method", "family", "parts", "message"),
    [
        ("huber_lasso", "binomial", {}, "huber loss is for a gaussian response"),
        ("logistic_lasso", "poisson", {}, "binomial loss is for a binomial response"),
        (None, "binomial", {"loss": "squared"}, "squared loss"),
        (None, "poison", {}, "Did you mean poisson"),
    ],
)
def test_a_contradiction_is_refused(method, family, parts, message):
    with pytest.raises(InputError, match=message):
        compose(method, None, family, TWO, **parts)


def test_the_default_with_another_link_is_that_links_default():
    assert compose("default", None, None, TWO, loss="probit").name == "default_probit (modified)"


def test_a_logistic_fit_solves_the_score_equations_and_keeps_its_classes(trial, tmp_path):
    riata.fit(trial, "y", selector=EXACT).save(tmp_path / "model.json")
    fit = riata.load(tmp_path / "model.json")
    assert (fit.family, fit.classes) == ("binomial", ["ill", "well"])
    errors = (trial.y == "well") - fit.predict(trial)
    assert_allclose([errors.mean(), errors @ trial.x, errors @ trial.z], 0, atol=1e-5)
    assert_allclose(expit(fit.linear_predictor(trial)), fit.predict(trial))


def test_the_summary_ranks_by_standardised_effect(trial):
    fit = riata.fit(trial, "y", selector=EXACT)
    lines = [line.split() for line in fit.summary().splitlines()]
    start = lines.index(["term", "coefficient", "per", "SD", "odds", "ratio"])
    (first, *figures), (second, *_) = lines[start + 2 : start + 4]
    slope = fit.coef["z"]
    assert (first, second, abs(slope) < abs(fit.coef["x"])) == ("z", "x", True)
    expected = [slope, slope * trial.z.std(ddof=0), np.exp(slope)]
    assert_allclose(np.array(figures, float), expected, rtol=1e-4)
    assert "probability that y is 'well' and not 'ill'" in fit.summary()


class Knowing(riata.Selector):
    name = "knowing"

    def select(self, problems, context):
        far = np.arange(60) == 6
        found = {"held_out": riata.HeldOut("RMSE", 1.5, 3.0), "signals": [[0], [1, 2]]}
        found |= {"outliers": far | (np.arange(60) == 22), "reasons": {"far out": far}}
        return EXACT.select(problems, context).replace(**found)


def test_what_a_selector_found_is_told_and_saved(X, y, tmp_path):
    fit = riata.fit(X, y, selector=Knowing(), clusters=np.arange(60) // 4)
    fit.save(tmp_path / "model.json")
    loaded = riata.load(tmp_path / "model.json")
    assert loaded.record == fit.record
    assert (loaded.signals, loaded.held_out.null) == ([["age"], ["dose", "noise"]], 3.0)
    for words in (
        "60 rows in 15 clusters",
        "one of these matters: dose, noise",
        "Held-out RMSE: 1.5, against 3 ",
        "far out (1): 6\nOther outlying rows (1): 22",
    ):
        assert words in loaded.summary()


@pytest.mark.parametrize(
    ("values", "suggested"),
    [
        ([0, 1, 2, 7], {"poisson"}),
        ([3, 8, 9, 30], {"poisson"}),
        ([1, 2], {"binomial"}),
        ([1, 2, 3, 4, 5], set()),
        ([900, 15000, 72000], set()),
        ([0, 0.5, 4], set()),
    ],
)
def test_another_family_is_suggested(arrays, ols, values, suggested):
    summary = riata.fit(arrays[0], np.resize(values, 50), ols).summary()
    assert {family for family in ("poisson", "binomial") if family in summary} == suggested


def test_a_likelihood_with_no_maximum_is_named(trial):
    X, well = trial[["x", "z"]].assign(flag=0.0), trial.y == "well"
    X.loc[X.index[~well][:5], "flag"] = 1
    for y, options, words in [
        (X.x > 0, {"loss": "binomial", "selector": EXACT}, "'x'"),
        (well, {"loss": "binomial", "penalty_factor": {"flag": 0}}, "5 rows .* 'flag'\\."),
        (3 * well, {"loss": "poisson", "selector": EXACT}, "5 rows .* 'flag'\\."),
    ]:
        with pytest.warns(RuntimeWarning, match=f"no maximum.*{words}"):
            assert "no maximum" in riata.fit(X, y, **options).summary()
    with pytest.warns(RuntimeWarning, match="no maximum"):
        riata.path(X, well, loss="binomial", lambdas=[0.1, 0])


def test_a_steep_or_penalised_or_bounded_fit_has_a_maximum():
    x = np.linspace(-1, 1, 100)
    overlapping = x > 0
    overlapping[[49, 50]] = True, False
    with warnings.catch_warnings(action="error"):
        assert riata.fit(x, overlapping, loss="binomial", selector=EXACT).coef[0] > 50
        riata.fit(x, x > 0, "logistic_lasso")
        riata.fit(x, x > 0, loss="binomial", selector=EXACT, upper=30)


@pytest.mark.parametrize(
    ("weights", "given", "read", "size"),
    [
        ([1, 2, 30, 0], None, "counts", 33 * 12),
        ([0.5, 1.5], None, "relative", 48 * 0.8),
        ([1000, 3000], None, "relative", 48 * 0.8),
        ([1000, 3000], "counts", "counts", 96000),
        ([1, 3], "relative", "relative", 48 * 0.8),
    ],
)
def test_how_weights_are_read(arrays, ols, weights, given, read, size):
    X, y = (each[:48] for each in arrays)
    fit = riata.fit(X, y, ols, sample_weight=np.resize(weights, 48), weight_type=given)
    assert (fit.record.weight_type, fit.record.sample_size) == (read, pytest.approx(size))
    assert f"read as {read}" in fit.summary()


def test_survey_weights_are_no_more_data(arrays):
    weights = np.random.default_rng(0).integers(500, 5000, 50)
    fits = [riata.fit(*arrays, "adaptive_lasso", sample_weight=weights * c) for c in (1, 1e-7)]
    assert fits[0].selected == [0, 2]
    assert_allclose(fits[0].coef, fits[1].coef, atol=1e-9)
    equal = riata.fit(*arrays, "adaptive_lasso", sample_weight=np.full(50, 1234.5))
    assert_array_equal(equal.coef, riata.fit(*arrays, "adaptive_lasso").coef)


def test_the_trials_behind_proportions_are_counts(arrays):
    shares = np.random.default_rng(0).binomial(40, 0.3, 50) / 40
    fit = riata.fit(arrays[0], shares, loss="binomial", selector=EXACT, sample_weight=[40] * 50)
    assert (fit.record.sample_size, fit.classes) == (2000, None)


def test_a_path_with_the_fits_scale_of_y_is_the_fit(arrays):
    fit = riata.fit(*arrays, "elastic_net", selector=riata.selector("fixed", lambda_=0.3))
    penalty = riata.penalty("elastic_net", y_scale=fit.tuning["y_scale"])
    assert_allclose(riata.path(*arrays, penalty=penalty, lambdas=[0.3]).coef[:, 0], fit.coef)
    assert "y_scale = " in fit.summary()


def test_a_nan_label_saves_as_valid_json(X, y, ols, tmp_path):
    labels = np.where(np.arange(60) == 6, np.nan, np.arange(60))
    X = X.rename(columns={"age": np.nan}).set_axis(labels)
    fit = riata.fit(X, y.to_numpy(), ols)
    fit.save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert stored["record"]["outliers"] == ["nan", 22]
    assert_array_equal(riata.load(tmp_path / "model.json").predict(X), fit.predict(X))


def test_signals_of_several_columns_are_drawn(X, y):
    ax = riata.fit(X, y, selector=Knowing()).plot("signals")
    assert [line.get_xdata().tolist() for line in ax.lines] == [[0], [1, 2]]
    assert [text.get_text() for text in ax.texts] == ["age", "dose, noise"]


def test_a_loose_path_is_near_the_exact_one(trial):
    X, y = trial[["x", "z"]], trial.y
    exact, loose = (riata.path(X, y, loss="binomial", tol=tol) for tol in (None, 1e-3))
    assert_allclose(loose.coef, exact.coef, atol=0.02)
    with pytest.raises(InputError, match="tol must be"):
        riata.path(X, y, loss="binomial", tol=0)
