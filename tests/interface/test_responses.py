"""Survival times, several classes, counts and several responses, through every native door."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.model_selection import cross_val_score

import riata
from riata import InputError
from riata.sklearn import SparseClassifier, SparseRegressor, SparseSurvival, VariableSelector

EXACT = {"selector": riata.selector("fixed", lambda_=0)}
EXACTLY = "--selector", "fixed", "lambda_=0"

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(150, 3)), range(1, 151), ["a", "b", "c"])
LIFE = rng.exponential(np.exp(-X.a))
TIMES = X.assign(t=np.minimum(LIFE, 2), dead=LIFE < 2, ward=np.tile(["n", "s"], 75))
TIMES["entry"] = TIMES.t * rng.uniform(0, 0.5, 150)
KINDS = np.array(["low", "mid", "top"])
KIND = KINDS[(np.outer(X.a, [-2, 0, 2]) + rng.gumbel(size=(150, 3))).argmax(axis=1)]
PAIR = pd.DataFrame({"u": 2 * X.a, "v": X.a - 3 * X.b}) + rng.normal(size=(150, 2))
HITS = pd.Series(rng.binomial(8, 1 / (1 + np.exp(-X.a))), X.index)


def reloaded(fit, folder):
    fit.save(folder / "model.json")
    loaded = riata.load(folder / "model.json")
    assert loaded.summary() == fit.summary()
    return loaded


def printed(command, table, *words):
    table.to_csv("t.csv", index=False)
    status, output, errors = command(*words)
    assert not status, errors
    return json.loads(output) if "--json" in words else pd.read_csv(io.StringIO(output))


@pytest.mark.parametrize(
    ("y", "given", "family", "selected", "plot"),
    [
        (riata.survival(TIMES.t, TIMES.dead), None, "cox", ["a"], "survival"),
        (KIND, None, "multinomial", ["a"], "calibration"),
        (pd.Categorical(pd.factorize(KIND)[0]), None, "multinomial", ["a"], "calibration"),
        (PAIR, None, "mgaussian", ["a", "b"], "residuals"),
        (LIFE, "gamma", "gamma", ["a"], "residuals"),
        (X.a + rng.normal(size=150) > 0, "probit", "binomial", ["a"], "calibration"),
    ],
)
def test_each_kind_of_response_has_a_default(y, given, family, selected, plot, tmp_path):
    fit = riata.fit(X, y, family=given)
    assert (fit.family, fit.selected) == (family, selected)
    assert "not robust" in fit.summary()
    assert ("odds ratio " in fit.summary()) == (family == "multinomial")
    assert_array_equal(reloaded(fit, tmp_path).predict(X[selected]), fit.predict(X))
    assert fit.plot(plot).has_data()
    assert all(ax.has_data() for ax in fit.plot().axes)


def test_survival_curves_are_breslows(tmp_path):
    fit = riata.fit(TIMES, riata.survival("t", "dead", "entry", "ward"), **EXACT)
    risk, ward = fit.predict(TIMES), TIMES[TIMES.ward == "s"]
    events = ward.t[ward.dead & (ward.t <= 0.7)]
    at_risk = [risk[(TIMES.ward == "s") & (TIMES.entry < t) & (t <= TIMES.t)].sum() for t in events]
    curves = reloaded(fit, tmp_path).survival(ward, [0, 0.7, 2.5])
    expected = np.exp(-np.sum(1 / np.array(at_risk)) * fit.predict(ward))
    assert_allclose(curves, np.column_stack([np.ones(75), expected, np.full(75, np.nan)]))
    assert curves.index.equals(ward.index)
    assert_allclose([fit.residuals.sum(), *(fit.residuals @ X)], 0, atol=1e-5)
    assert np.log(risk).mean() == pytest.approx(0, abs=1e-12)
    for words in ("hazard ratio", f"{TIMES.dead.sum()} events, in 2 strata"):
        assert words in fit.summary()
    with pytest.raises(InputError, match="never saw: 'w'"):
        fit.survival(ward.assign(ward="w"))


def test_survival_curves_do_not_overflow_on_a_year():
    y, late = riata.survival(TIMES.t, TIMES.dead), X + 2000
    curves = [riata.fit(each, y, **EXACT).survival(each) for each in (X, late)]
    assert_allclose(*curves, atol=1e-6)


def test_survival_at_every_door(command):
    fit = riata.fit(TIMES, riata.survival("t", "dead", "entry", "ward"), **EXACT)
    formula = riata.fit_formula("Surv(entry, t, dead) ~ . + strata(ward)", TIMES, **EXACT)
    assert_allclose(formula.survival(TIMES, [1]), fit.survival(TIMES, [1]))
    y = riata.survival(TIMES.t, TIMES.dead + 1, TIMES.entry, TIMES.ward)
    assert_allclose(SparseSurvival(**EXACT).fit(X, y).coef_, fit.coef)
    assert_allclose(riata.path(X, y, loss="cox", lambdas=[0]).coef[:, 0], fit.coef, atol=1e-6)
    words = "--event", "dead", "--start", "entry", "--strata", "ward", "--save", "m.json", "--json"
    found = printed(command, TIMES, "fit", "t.csv", "--target", "t", *words, *EXACTLY)
    assert_allclose(list(found["coef"].values()), fit.coef)
    curves = printed(command, TIMES, "predict", "m.json", "t.csv", "--times", 1)
    assert_allclose(curves["survival[1]"], fit.survival(TIMES, [1])[1.0])


def test_survival_is_cross_validated_in_either_form():
    records = np.rec.fromarrays([TIMES.dead, TIMES.t], names="dead,t")
    forms = records, riata.survival(TIMES.t, TIMES.dead)
    scores = [cross_val_score(SparseSurvival(**EXACT), X, y, cv=3) for y in forms]
    assert_allclose(*scores)
    assert scores[0].min() > 0.6


def test_rows_with_a_missing_time_can_be_dropped():
    gappy, formula = TIMES.assign(t=TIMES.t.mask(TIMES.index == 5)), "Surv(t, dead) ~ a"
    fit = riata.fit_formula(formula, gappy, missing="drop", **EXACT)
    assert fit.record.dropped == [5]
    assert_allclose(fit.coef, riata.fit_formula(formula, gappy.dropna(), **EXACT).coef)


def test_classes_at_every_door(command):
    fit = riata.fit(X, KIND, **EXACT)
    chances = fit.predict(X)
    assert (fit.classes, fit.coef.columns.tolist()) == (KINDS.tolist(),) * 2
    assert_allclose(chances, softmax(fit.intercept + X @ fit.coef, axis=1))
    assert_allclose(X.T @ ((KIND[:, None] == KINDS) - chances), 0, atol=1e-4)
    table = X.assign(kind=KIND)
    assert_allclose(riata.fit_formula("kind ~ .", table, **EXACT).predict(X), chances)
    codes = X.assign(k=KINDS.searchsorted(KIND))
    assert riata.fit_formula("factor(k) ~ .", codes).classes == [0, 1, 2]
    model = SparseClassifier(**EXACT).fit(X, KIND)
    assert_allclose(model.predict_proba(X), chances)
    assert_array_equal(model.predict(X), fit.classify(X))
    assert VariableSelector().fit(X, KIND).get_support().tolist() == [True, False, False]
    words = "--target", "kind", "--save", "m.json", "--out", "coef.csv", "--json"
    printed(command, table, "fit", "t.csv", *words, *EXACTLY)
    assert_allclose(pd.read_csv("coef.csv", index_col=0)[1:], fit.coef)
    found = printed(command, X, "predict", "m.json", "t.csv")
    assert_array_equal(found["prediction"], fit.classify(X))
    assert_allclose(found["probability[top]"], chances[:, 2])


def test_several_responses_at_every_door(command):
    table, design = X.join(PAIR), np.column_stack([np.ones(150), X])
    expected = np.linalg.lstsq(design, PAIR)[0][1:]
    words = "fit", "t.csv", "--target", "u", "--target", "v", "--json", *EXACTLY
    for found in (
        riata.fit(X, PAIR, **EXACT).coef[["u", "v"]],
        riata.fit(table, ["u", "v"], **EXACT).coef,
        riata.fit(X, PAIR.to_numpy().tolist(), **EXACT).coef,
        riata.fit(X, 2 * PAIR, offset=PAIR, **EXACT).coef,
        riata.fit_formula("cbind(u, w = v + 1) ~ .", table, **EXACT).coef[["u", "w"]],
        SparseRegressor(**EXACT).fit(X, PAIR).coef_.T,
        list(printed(command, table, *words)["coef"].values()),
    ):
        assert_allclose(found, expected, atol=1e-6)


def test_the_default_for_several_responses_ignores_their_units():
    fit, other = riata.fit(X, PAIR), riata.fit(X, PAIR * [1e-3, 1e3])
    assert_allclose(other.coef / [1e-3, 1e3], fit.coef, atol=1e-6)
    assert_allclose(other.record.effects, fit.record.effects, atol=1e-6)


def test_counts_are_the_fit_to_their_trials():
    table = X.assign(miss=8 - HITS, hit=HITS)
    table.loc[3, ["miss", "hit"]] = 0
    counts = np.concatenate([table.miss, table.hit])
    trials = np.vstack([X, X]).repeat(counts, axis=0), np.repeat([0, 1], 150).repeat(counts)
    expected = riata.fit(*trials, loss="binomial", **EXACT).values
    for fit in (
        riata.fit(table, ["miss", "hit"], family="binomial", **EXACT),
        riata.fit_formula("cbind(hit, miss) ~ .", table, family="binomial", **EXACT),
    ):
        assert_allclose(fit.values, expected, atol=1e-6)
        assert "column 'hit' and not 'miss', in 1192 trials" in fit.summary()


def changed(values, cell):
    return pd.Series(values, X.index).mask(X.index == 5, cell)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (riata.survival(LIFE, np.zeros(150)), {}, "no events"),
        (riata.survival(changed(LIFE, -1), TIMES.dead), {}, "time is negative in row 5"),
        (riata.survival(LIFE, TIMES.dead, changed(0 * LIFE, 99)), {}, "not before time in row 5"),
        (riata.survival(LIFE, KIND), {}, "event must be 1 .* 'low'"),
        (riata.survival(TIMES.t, TIMES.dead[::-1]), {}, "another order"),
        (riata.survival(LIFE, TIMES.dead), {"method": "huber_lasso"}, "not a cox one"),
        (riata.survival(LIFE, TIMES.dead), {"family": "gamma"}, "survival times"),
        (riata.survival(LIFE, TIMES.dead), {"sample_weight": ~TIMES.dead}, "no events among"),
        (LIFE, {"family": "cox"}, r"riata\.survival\(time, event\)"),
        (changed(KIND, "odd"), {}, "fewer of 'odd'"),
        (changed(KIND, "Top"), {}, r"both 'top' and 'Top' \(row 5\)"),
        (X.index == 5, {"method": "logistic_lasso"}, "fewer of True"),
        (changed(LIFE, -1), {"family": "gamma"}, "row 5"),
        (changed(HITS, -1), {"method": "poisson_lasso"}, "row 5"),
        (PAIR, {"method": "logistic_lasso"}, "negative in columns u, v"),
        (PAIR, {"family": "gamma"}, "has 2 columns"),
        (PAIR.assign(v=changed(PAIR.v, np.nan)), {}, r"y\['v'\] has NaN or infinity in row 5"),
    ],
)
def test_a_response_that_cannot_be_fitted_is_named(y, options, message):
    with pytest.raises(InputError, match=message):
        riata.fit(X, y, **options)


@pytest.mark.parametrize(
    ("y", "flag"),
    [
        (riata.survival(TIMES.t, TIMES.dead), ~TIMES.dead & (X.b > 0)),
        (KIND, (KIND == "top") & (X.b > 0)),
        (KIND, (KIND != "top") & (X.b > 0)),
    ],
)
def test_a_structured_likelihood_with_no_maximum_is_named(y, flag):
    with pytest.warns(RuntimeWarning, match="no maximum.*unpenalised 'flag'\\."):
        riata.fit(X.assign(flag=flag), y, "lasso", penalty_factor={"flag": 0, "a": 0})
