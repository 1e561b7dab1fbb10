import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import riata
from riata import InputError
from riata.sklearn import SparseRegressor
from riata.tables.imputation import Imputation


@pytest.fixture
def gappy(table):
    table.loc[[3, 9], "dose"] = np.nan
    table.loc[[9, 12], "site"] = None
    table.loc[20, "score"] = np.nan
    return table


def correlated(n, p=6, gaps=0.15):
    """Columns with correlation 0.8, and a copy with gaps."""
    rng = np.random.default_rng(0)
    X = np.sqrt(0.8) * rng.normal(size=(n, 1)) + np.sqrt(0.2) * rng.normal(size=(n, p))
    return X, np.where(rng.random((n, p)) < gaps, np.nan, X)


def test_the_refusal_names_both_ways_out(gappy, command):
    for fit in (lambda: riata.fit(gappy, "score"), lambda: riata.fit_formula("score ~ .", gappy)):
        with pytest.raises(
            InputError, match=r"'score'.*'dose' \(rows 3, 9\).*\"impute\".*\"drop\""
        ):
            fit()
    gappy.to_csv("t.csv", index=False, na_rep="NA")
    errors = command("fit", "t.csv", "--target", "score")[2]
    assert "--impute" in errors
    assert "--drop-missing" in errors


def test_drop_is_the_fit_to_the_complete_rows(gappy, ols):
    complete = riata.fit_formula("score ~ scale(dose) + site", gappy.dropna(), ols)
    fit = riata.fit_formula("score ~ scale(dose) + site", gappy, ols, missing="drop")
    assert_array_equal(fit.coef, complete.coef)
    assert "left out for missing cells (4): 3, 9, 12, 20" in fit.summary()


@pytest.mark.parametrize("kind", [np.asarray, np.ma.masked_invalid, sparse.csr_array])
@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_an_arrays_rows_keep_their_positions(arrays, ols, kind, missing):
    X, y = arrays
    X[2, 5], y[30], weights = np.nan, 50, np.where(np.arange(50) == 4, np.nan, 1)
    fit = riata.fit(kind(X), y, ols, missing=missing, sample_weight=weights)
    assert (fit.outliers, fit.record.dropped) == ([30], [2, 4] if missing == "drop" else [4])
    assert np.isnan(X[2, 5])


@pytest.mark.parametrize("formula", [None, "score ~ age + ns(dose, 2) + dose:C(site) + site"])
def test_new_rows_are_filled_as_the_fitted_ones_were(gappy, ols, tmp_path, formula):
    if formula:
        fit = riata.fit_formula(formula, gappy, ols, missing="impute")
    else:
        fit = riata.fit(gappy, "score", ols, missing="impute")
    assert (fit.record.dropped, fit.record.imputed["site"]) == ([20], 2)
    assert "site (2)" in fit.summary()
    fit.save(tmp_path / "model.json")
    alone = [riata.load(tmp_path / "model.json").predict(gappy.loc[[i]])[0] for i in (3, 9, 12, 0)]
    assert_allclose(alone, (gappy.score - fit.residuals)[[3, 9, 12, 0]])


def test_a_cell_gets_its_conditional_mean_whatever_the_gross_errors():
    gappy = correlated(3000)[1]
    gappy[:150, :3] = 1e4
    row = np.array([[np.nan, 1, 1, 1, 1, 1.0]])
    filled = Imputation.of(gappy, np.ones(3000)).filled(row)
    assert filled[0, 0] == pytest.approx(5 * 0.8 / (1 + 4 * 0.8), abs=0.05)


def test_slopes_stay_unbiased_where_columns_are_correlated(ols):
    X, gappy = correlated(3000)
    fit = riata.fit(gappy, X[:, 0], ols, missing="impute")
    assert_allclose(fit.coef, np.eye(6)[0], atol=0.06)  # medians give the first 0.45


def test_imputation_ignores_units_order_and_rows_without_weight():
    gappy, units = correlated(80)[1], np.array([1e-6, 1, 1e6, 1, 1, 1])
    weights = np.arange(80) % 3
    filled = Imputation.of(gappy, weights * 1.0).filled(gappy)
    repeated = (gappy * units).repeat(weights, axis=0)[::-1]
    other = Imputation.of(repeated, np.ones(len(repeated))).filled(gappy * units)
    assert_allclose(other / units, filled, atol=1e-9)


def test_unselected_columns_help_to_fill_but_are_not_needed(gappy):
    fit = riata.fit(gappy, "score", "lasso", missing="impute", penalty_factor={"site": np.inf})
    assert np.isfinite(fit.predict(gappy.drop(columns="site"))).all()
    assert np.isfinite(fit.predict(gappy.assign(site="Ost"))).all()
    with pytest.raises(InputError, match="no column 'dose'"):
        fit.predict(gappy.drop(columns="dose"))
    with pytest.raises(InputError, match="infinity"):
        fit.predict(gappy.assign(age=np.inf))


def test_the_estimators_and_the_command_line_impute(gappy, command):
    X, y = gappy.drop(columns="score"), gappy.score
    expected = SparseRegressor("lasso", missing="impute").fit(X, y).predict(X)
    gappy.to_csv("t.csv", index=False, na_rep="NA")
    words = (
        "--target",
        "score",
        "--method",
        "lasso",
        "--missing",
        "impute",
        "--save",
        "m.json",
        "--json",
    )
    assert json.loads(command("fit", "t.csv", *words)[1])["imputed"] == {"dose": 2, "site": 2}
    printed = pd.read_csv(io.StringIO(command("predict", "m.json", "t.csv")[1]))
    assert_allclose(printed["prediction"], expected)


def test_what_cannot_be_filled_is_named(gappy, ols):
    with pytest.raises(InputError, match="no values: 'age'"):
        riata.fit(gappy.assign(age=np.nan), "score", ols, missing="impute")
    with pytest.raises(InputError, match="Every row has a missing cell, and column 1 has"):
        riata.fit([[np.nan, 1], [1, np.nan], [2, np.nan]], [1, 2, 3], ols, missing="drop")
    with pytest.raises(InputError, match=r"NaN in column np.log\(noise\)"):
        riata.fit_formula("score ~ np.log(noise)", gappy, ols, missing="impute")
