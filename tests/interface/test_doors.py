"""One table of awkward inputs, through every door."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import riata
from riata import InputError
from riata.sklearn import SparseClassifier, SparseRegressor

LEVEL = 0.02
FIXED = riata.selector("fixed", lambda_=LEVEL)
LOSSES = {"gaussian": "squared", "binomial": "binomial", "poisson": "poisson"}

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(60, 2)), range(1, 61), ["a", "b"])
EXPOSURE = pd.Series(rng.uniform(0, 2, 60), X.index)
COUNTS = pd.Series(rng.poisson(np.exp(EXPOSURE + X.a / 2)), X.index)
EVENTS = (X.a + rng.logistic(size=60) > 0).astype(int)
SHUFFLED = rng.permutation(X.index)


def through_fit(X, y, family, **given):
    return riata.fit(X, y, "lasso", family=family, selector=FIXED, **given).values


def through_formula(X, y, family, **given):
    frame = X.assign(y=y)
    return riata.fit_formula("y ~ .", frame, family=family, selector=FIXED, **given).values


def through_path(X, y, family, **given):
    return riata.path(X, y, loss=LOSSES[family], lambdas=[LEVEL], **given).coef[:, 0]


def through_estimator(X, y, family, **given):
    kind = SparseClassifier if family == "binomial" else SparseRegressor
    return kind(family=family, selector=FIXED).fit(X, y, **given).coef_.ravel()


def through_glmnet(X, y, family, sample_weight=None, **given):
    fit = riata.r.glmnet(X, y, family, weights=sample_weight, lambda_=LEVEL, **given)
    return np.ravel(fit.coef())[1:]


@pytest.fixture
def through_command(command):
    def run(X, y, family, **given):
        words = ["--family", family, "--selector", "fixed", f"lambda_={LEVEL}", "--json"]
        for option, value in given.items():
            if np.ndim(value):
                X, value = X.assign(**{option: value}), option
            words += ["--weights" if option == "sample_weight" else f"--{option}", value]
        X.assign(y=y).to_csv("t.csv", index=False)
        status, output, errors = command("fit", "t.csv", "--target", "y", *words)
        if status:
            raise InputError(errors)
        return list(json.loads(output)["coef"].values())

    return run


DOORS = {
    "fit": through_fit,
    "formula": through_formula,
    "path": through_path,
    "estimator": through_estimator,
    "glmnet": through_glmnet,
    "command": None,
}
#: The doors at which X and y are one table, so that neither can be an array or out of order.
ONE_TABLE = ("formula", "command")


@pytest.fixture(params=DOORS)
def door(request):
    function = DOORS[request.param] or request.getfixturevalue("through_command")
    function.name = request.param
    return function


TWO_CLASSES = {
    "labels": EVENTS.map({0: "no", 1: "Yes"}),
    "categories": EVENTS.map({0: "no", 1: "yes"}).astype(pd.CategoricalDtype(["no", "x", "yes"])),
    "booleans": EVENTS == 1,
    "nullable booleans": EVENTS.astype("boolean"),
    "1 and 2": EVENTS + 1,
    "-1 and 1": 2.0 * EVENTS - 1,
}


@pytest.mark.parametrize("form", TWO_CLASSES)
def test_two_classes_in_any_form(door, form):
    found = door(X, TWO_CLASSES[form], "binomial")
    # scikit-learn sorts labels by code point, so there "Yes" comes before "no".
    sign = -1 if (door.name, form) == ("estimator", "labels") else 1
    assert_allclose(found, sign * through_fit(X, EVENTS.to_numpy(), "binomial"), atol=1e-6)


@pytest.mark.parametrize("form", ["series", "list", "name", "number"])
def test_an_offset_in_any_form(door, form):
    table, offset, values = {
        "series": (X, EXPOSURE, EXPOSURE),
        "list": (X, EXPOSURE.tolist(), EXPOSURE),
        "name": (X.assign(e=EXPOSURE), "e", EXPOSURE),
        "number": (X, 0.5, np.full(60, 0.5)),
    }[form]
    expected = through_fit(X.to_numpy(), COUNTS, "poisson", offset=np.asarray(values))
    assert_allclose(door(table, COUNTS, "poisson", offset=offset), expected, atol=1e-6)


def with_cell(values, cell, dtype=object):
    changed = values.astype(dtype)
    changed[5] = cell
    return changed


def masked(values):
    mask = np.zeros(values.shape, bool)
    mask[4] = True
    return np.ma.masked_array(values.to_numpy(), mask)


MISSING = "NaN|missing"
REFUSED = {
    "NaN in X": ({"X": X.assign(a=with_cell(X.a, np.nan, float))}, MISSING),
    "NA in X": ({"X": X.assign(a=with_cell(X.a, pd.NA, "Float64"))}, MISSING),
    "None among levels": ({"X": X.assign(a=with_cell(TWO_CLASSES["labels"], None))}, MISSING),
    "infinity in X": ({"X": X.assign(a=with_cell(X.a, np.inf, float))}, "infinity"),
    "text in X": ({"X": X.assign(a=with_cell(X.a, "<1"))}, "'a' has text"),
    "dates in X": ({"X": X.assign(a=pd.date_range("2020", periods=60))}, "'a' holds date"),
    "NaN in y": ({"y": with_cell(COUNTS, np.nan, float)}, MISSING),
    "text in y": ({"y": with_cell(COUNTS, "many")}, "'many'"),
    "labels as counts": ({"y": TWO_CLASSES["labels"]}, "2 labels"),
    "a missing label": (
        {"y": with_cell(TWO_CLASSES["labels"], None), "family": "binomial"},
        MISSING,
    ),
    "three labels": ({"y": with_cell(TWO_CLASSES["labels"], "?"), "family": "binomial"}, "3"),
    "NaN weight": ({"sample_weight": with_cell(EXPOSURE, np.nan, float)}, MISSING),
    "negative weight": ({"sample_weight": with_cell(EXPOSURE, -1, float)}, "negative"),
    "NaN offset": ({"offset": with_cell(EXPOSURE, np.nan, float)}, MISSING),
    "absent offset": ({"offset": "e"}, "no column 'e'"),
}
REFUSED_APART = {
    "masked X": ({"X": masked(X)}, MISSING),
    "masked y": ({"y": masked(COUNTS)}, MISSING),
    "masked labels": ({"y": masked(TWO_CLASSES["labels"]), "family": "binomial"}, MISSING),
    "masked weights": ({"sample_weight": masked(EXPOSURE)}, MISSING),
    "masked offset": ({"offset": masked(EXPOSURE)}, MISSING),
    "short y": ({"y": COUNTS[:-1]}, "60 rows, but y has 59"),
    "offset out of order": ({"offset": EXPOSURE[SHUFFLED]}, "another order"),
    "y out of order": ({"y": COUNTS[SHUFFLED]}, "another order"),
    "labels out of order": (
        {"y": TWO_CLASSES["labels"][SHUFFLED], "family": "binomial"},
        "another order",
    ),
    "weights out of order": ({"sample_weight": EXPOSURE[SHUFFLED]}, "another order"),
}


def assert_refused(door, changes, message):
    with pytest.raises(InputError, match=message):
        door(**{"X": X, "y": COUNTS, "family": "poisson"} | changes)


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_fitted_is_refused(door, case):
    assert_refused(door, *REFUSED[case])


@pytest.mark.parametrize(
    ("name", "case"),
    [
        (name, case)
        for name in DOORS
        for case in REFUSED_APART
        if name not in ONE_TABLE
        # scikit-learn matches y and the weights by position.
        and (name != "estimator" or "order" not in case or "offset" in case)
    ],
)
def test_masks_and_rows_out_of_order_are_refused(name, case):
    assert_refused(DOORS[name], *REFUSED_APART[case])


PREDICTORS = {
    "fit": lambda: riata.fit(X, COUNTS, "poisson_lasso", selector=FIXED, offset=EXPOSURE).predict,
    "formula": lambda: (
        riata.fit_formula(
            "y ~ a + I(b)", X.assign(y=COUNTS), loss="poisson", selector=FIXED, offset=EXPOSURE
        ).predict
    ),
    "estimator": lambda: (
        SparseRegressor(family="poisson", selector=FIXED).fit(X, COUNTS, offset=EXPOSURE).predict
    ),
    "glmnet": lambda: (
        lambda new, offset: riata.r.glmnet(
            X, COUNTS, "poisson", offset=EXPOSURE, lambda_=LEVEL
        ).predict(new, type="response", newoffset=offset)[:, 0]
    ),
}


@pytest.mark.parametrize("name", PREDICTORS)
def test_every_predict_checks_its_rows_and_offset(name):
    predict, expected = PREDICTORS[name](), PREDICTORS["fit"]()(X, EXPOSURE.to_numpy())
    assert_allclose(predict(X, EXPOSURE), expected, rtol=1e-5)
    assert_allclose(predict(X, 0.0) * np.exp(EXPOSURE), expected, rtol=1e-5)
    for new, offset, message in [
        (X, EXPOSURE[SHUFFLED], "another order"),
        (X, masked(EXPOSURE), MISSING),
        (X, None, "offset"),
        (X.assign(a=with_cell(X.a, np.nan, float)), EXPOSURE, MISSING),
    ]:
        with pytest.raises(InputError, match=message):
            predict(new, offset)
