import json
import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import riata
from riata import InputError
from riata.api import compose
from riata.results.outliers import corrected_mad

QUICK = {"loss": "huber", "weighting": "adaptive", "selector": "bic"}


def test_the_default_finds_the_model_and_the_outliers(X, y):
    fit = riata.fit(X, y)
    assert {"age", "dose", "site[Süd]"} <= set(fit.selected)
    assert fit.coef[["age", "dose", "site[Süd]"]].tolist() == pytest.approx([0.1, 2, 3], rel=0.1)
    assert fit.outliers == [6, 22]
    assert_allclose(fit.predict(X), y - fit.residuals)


def test_parts_replace_those_of_the_method_or_of_the_plain_lasso():
    def composed(method=None, standardize=None, **parts):
        return compose(method, standardize, None, [1, 2, 3], **parts)

    assert composed() is riata.method("default")
    assert composed(loss="huber") == riata.Method(loss=riata.loss("huber"))
    assert composed("lad_lasso", selector="bic").loss == riata.method("lad_lasso").loss
    unscaled = composed(standardize=False)
    assert (unscaled.loss, unscaled.standardize) == (riata.method("default").loss, "none")


def test_a_fit_is_reproducible_without_a_seed(arrays):
    assert_array_equal(riata.fit(*arrays, "lasso").coef, riata.fit(*arrays, "lasso").coef)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"method": "laso"}, "Did you mean lasso"),
        ({"standardize": "robst"}, "Did you mean robust"),
        ({"threads": 0}, "threads"),
        ({"random_state": -1}, "seed"),
        ({"loss": 3}, "loss must be"),
    ],
)
def test_bad_options_are_named(arrays, option, message):
    with pytest.raises(InputError, match=message):
        riata.fit(*arrays, **option)


def test_a_path_soft_thresholds_orthonormal_columns():
    X = np.linalg.qr(np.random.default_rng(0).normal(size=(25, 3)))[0] * 5
    options = {"lambdas": [0.5, 2.5], "standardize": False, "intercept": False}
    path = riata.path(X, X @ [3, -2, 1], penalty_factor=[1, 1, 0], **options)
    assert_allclose(path.coef, [[2.5, 0.5], [-1.5, 0], [1, 1]], atol=1e-9)
    with pytest.raises(InputError, match="position 1"):
        riata.path(X, X[:, 0], lambdas=[1, -1])


def test_sparse_and_dense_agree(arrays):
    X, y = arrays
    X[np.abs(X) < 0.7] = 0
    dense, thin = riata.fit(X, y, "lasso"), riata.fit(sparse.csr_array(X), y, "lasso")
    assert_allclose(thin.predict(sparse.coo_array(X)), dense.predict(X), atol=1e-7)


def test_predict_matches_columns_by_name(X, y, ols):
    fit = riata.fit(X, y, ols)
    assert_array_equal(fit.predict(X.iloc[:2, ::-1].assign(extra="x")), fit.predict(X.iloc[:2]))
    with pytest.raises(InputError, match="no column 'dose'"):
        fit.predict(X.drop(columns="dose"))
    with pytest.raises(InputError, match=r"'site'.*'Ost' in rows 0, 3"):
        fit.predict(X.replace("Nord", "Ost"))
    with pytest.raises(InputError, match="'age' has text"):
        fit.predict(X.assign(age="old"))


def test_predict_takes_one_row_and_insists_on_the_offset(arrays, ols):
    X, y = arrays
    fit = riata.fit(X, y, ols, offset=X[:, 1] ** 2)
    assert_allclose(fit.predict(X[0], offset=[X[0, 1] ** 2]), y[0] - fit.residuals[0])
    with pytest.raises(InputError, match="offset"):
        fit.predict(X)


def test_changing_the_arrays_afterwards_changes_no_result(arrays, ols):
    X, y = arrays
    y[3] += 10
    fit = riata.fit(X, y, ols)
    X[:], y[:] = 0, 0
    assert fit.outliers == [3]


def test_clean_data_is_rarely_flagged(ols):
    rng = np.random.default_rng(0)
    fits = [riata.fit(rng.normal(size=(60, 8)), rng.normal(size=60), ols) for _ in range(100)]
    assert sum(len(fit.outliers) for fit in fits) < 0.003 * 6000


@pytest.mark.parametrize("slope", [0, 1e-9, 1e9])
def test_an_exact_fit_has_no_outliers_but_the_rows_off_it(arrays, ols, slope):
    X, _ = arrays
    y = slope * (5 + X[:, 0])
    assert riata.fit(X, y, ols).outliers == []
    y[8] += slope or 1
    fit = riata.fit(X, y, loss="quantile", selector=riata.selector("fixed", lambda_=0.01))
    assert fit.outliers == [8]


def test_a_model_with_more_coefficients_than_rows_still_has_outliers():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 80)), rng.normal(size=50)
    y[4] += 30
    fit = riata.fit(
        X, y, loss="huber", penalty="ridge", selector=riata.selector("fixed", lambda_=50)
    )
    assert (fit.outliers, fit.scale) == ([4], pytest.approx(1, abs=0.6))


def test_weights_count_as_rows_in_the_scale(arrays, ols):
    X, y = arrays
    counts = np.arange(50) % 3
    repeated = riata.fit(X.repeat(counts, axis=0), y.repeat(counts), ols)
    assert riata.fit(X, y, ols, sample_weight=counts).scale == pytest.approx(repeated.scale)


@pytest.mark.parametrize("form", ["frame", "array", "tuples", "counts"])
def test_a_saved_fit_predicts_exactly(X, y, tmp_path, form):
    numbers = X.drop(columns="site")
    tuples = numbers.set_axis(pd.MultiIndex.from_product([["a"], range(3)]), axis=1)
    X = {"array": numbers.to_numpy(), "tuples": tuples}.get(form, X)
    fit = riata.fit(X, y.round(), loss="poisson" if form == "counts" else "huber", selector="bic")
    fit.save(tmp_path / "model.json")
    for copy in riata.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)):
        assert_array_equal(copy.predict(X), fit.predict(X))
        assert (copy.selected, copy.summary()) == (fit.selected, fit.summary())
        with pytest.raises(InputError, match="no training data"):
            copy.residuals  # noqa: B018


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3"),
        ({"format": 0}, "not a riata"),
        ({"coef": {"x": 1}}, "damaged"),
        ({"coding": {"kind": "other", "count": 6}}, "damaged"),
    ],
)
def test_other_files_are_refused(arrays, ols, tmp_path, change, message):
    file = tmp_path / "model.json"
    riata.fit(*arrays, ols).save(file)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        riata.load(file)


def test_truncated_and_foreign_files_are_refused_and_left_alone(arrays, ols, tmp_path):
    file, fit = tmp_path / "model.json", riata.fit(*arrays, ols)
    fit.save(file)
    whole = file.read_bytes().rstrip()
    foreign = [pickle.dumps(fit), b"a,b\n1,2\n", b"[1]", b"null", bytes(100)]
    for content in [*(whole[:end] for end in range(0, len(whole), 7)), *foreign]:
        file.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.json is not a riata model"):
            riata.load(file)
        assert file.read_bytes() == content


def test_names_stay_text_in_notebooks_and_plots(X, y):
    name = r"<b>$\oops$"
    X = X.rename(columns={"age": name}).set_axis([f"_$^{i}^$" for i in range(60)])
    fit = riata.fit(X, y.to_numpy(), **QUICK)
    assert "&lt;b&gt;" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()
    figure = Figure()
    path, residuals = figure.subplots(2)
    fit.plot("path", path)
    fit.plot("residuals", residuals)
    figure.draw_without_rendering()  # mathtext would fail on these names
    assert name in [text.get_text() for text in path.texts]
    assert {"_$^6^$", "_$^22^$"} <= {text.get_text() for text in residuals.texts}


def test_fitting_arrays_imports_nothing_it_does_not_need():
    script = (
        "import sys, numpy, riata; X = numpy.random.default_rng(0).normal(size=(30, 3));"
        "riata.fit(X, X[:, 0] + X[:, 1] ** 3).summary();"
        "print(*{'matplotlib', 'sklearn', 'formulaic', 'rpy2', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_a_file_is_on_disk_before_it_takes_its_name(arrays, ols, tmp_path, monkeypatch):
    file, named = tmp_path / "model.json", []
    monkeypatch.setattr(os, "fsync", lambda _: named.append(file.exists()))
    riata.fit(*arrays, ols).save(file)
    assert named[0] is False


def test_predict_does_not_copy_the_selected_columns(ols):
    X = np.random.default_rng(0).normal(size=(40_000, 50))
    fit = riata.fit(X[:100], X[:100].sum(axis=1), ols)
    tracemalloc.start()
    predicted, (_, peak) = fit.predict(X), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_allclose(predicted, X.sum(axis=1), atol=1e-9)
    assert peak < X.nbytes / 2


def test_a_plot_that_the_fit_lacks_is_named(arrays, ols):
    with pytest.raises(InputError, match=r"no 'path' plot\. It has: residuals"):
        riata.fit(*arrays, ols).plot("path")


@pytest.mark.parametrize("door", ["frame", "array", "formula"])
def test_predict_reads_only_the_selected_columns(X, y, tmp_path, door):
    only = {"method": "lasso", "penalty_factor": [np.inf, 0, np.inf, np.inf]}
    spoilt = X.assign(site="Ost", noise=np.nan).drop(columns="age")
    if door == "formula":
        fit = riata.fit_formula(
            "y ~ scale(age) + log(dose + 1) + noise + site", X.assign(y=y), **only
        )
    elif door == "array":
        X = X.assign(site=1.0).to_numpy()
        spoilt, fit = X * [np.nan, 1, np.inf, 1], riata.fit(X, y, **only)
    else:
        fit = riata.fit(X, y, **only)
    fit.save(tmp_path / "model.json")
    assert len(fit.selected) == 1
    assert_allclose(riata.load(tmp_path / "model.json").predict(spoilt), y - fit.residuals)


def test_a_declared_level_without_rows_has_no_effect_of_its_own(table, ols, tmp_path):
    table["site"] = pd.Categorical(table["site"], ["Ost", "Süd", "Nord", "None"])
    new = pd.DataFrame({"site": ["Ost", "Süd", "Nord"]})
    fit = riata.fit(table[["site"]], table.score, ols)
    assert fit.predict(new)[0] == fit.intercept
    two = table[table.site != "None"]
    ost, *others = riata.fit(two[["site"]], two.score, ols).predict(new)
    assert ost == pytest.approx(np.mean(others))
    for terms in "site", "C(site)":
        riata.fit_formula(f"score ~ {terms}", table, ols).save(tmp_path / "model.json")
        ost, baseline, _ = riata.load(tmp_path / "model.json").predict(new)
        assert ost == baseline


@pytest.mark.parametrize(
    ("terms", "offset"), [("age", "dose"), ("age", 1.5), ("age + offset(2 * dose)", None)]
)
def test_a_saved_model_finds_the_offset_of_new_rows(table, ols, command, terms, offset):
    fit = riata.fit_formula(f"score ~ {terms}", table, ols, offset=offset)
    fit.save("m.json")
    assert_allclose(riata.load("m.json").predict(table), table.score - fit.residuals)
    assert_allclose(fit.predict(table, offset=0), fit.intercept + fit.coef["age"] * table.age)
    table[["dose", "age"]].to_csv("new.csv", index=False)
    assert command("predict", "m.json", "new.csv", "--out", "p.csv")[0] == 0
    assert_allclose(pd.read_csv("p.csv")["prediction"], fit.predict(table))


def test_an_exact_fit_with_more_coefficients_than_effective_rows_has_no_scale():
    weights = np.array([1, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3])
    assert corrected_mad(np.zeros(6), weights, 5, 1e-9) == 0
