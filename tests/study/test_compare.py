import base64
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import riata
from riata.study import Scenario
from tests.study.toys import Fragile, Screen, assert_same, run, study

NAMES = ["<script>alert(1)</script>", r"$\frac{$", "_収入\x01", "d & e", "a", "b", "c", "z"]
METHODS = {"screen": Screen(), "<i>strict</i>": Screen(threshold=0.5), "fragile": Fragile()}


@pytest.fixture(scope="module")
def table():
    sample = Scenario(n=90, p=8, design="ar1", rho=0.5).draw(0)
    return pd.DataFrame(sample.X, columns=NAMES), sample.y


def compare(X, y, methods=METHODS, **options):
    return riata.compare(X, y, methods, **{"splits": 12, "jobs": 1, "progress": False} | options)


@pytest.fixture(scope="module")
def comparison(table):
    X, y = table
    return compare(X, y, perturbed=(X.assign(z=y + np.sin(np.arange(90))), y))


def test_test_rows_are_unseen(table):
    class Spy(Screen):
        def estimate(self, data, context):
            seen[:] = [data.y]
            return super().estimate(data, context)

    (X, y), seen = table, []
    fit = compare(X, y, [Spy()], splits=1).fits.iloc[0]
    held = ~np.isin(y, seen[0])
    errors = y - fit["intercept"] - X.to_numpy()[:, fit["selected"]] @ fit["coef"]
    assert held.sum() == 30
    assert fit["test_rmse"] == pytest.approx(np.sqrt(np.mean(errors[held] ** 2)))


def test_frequencies_and_their_shifts(comparison):
    frequencies = comparison.frequencies()
    sizes = comparison.summary("size").set_index(["cell", "method"])["mean"]["original"]
    np.testing.assert_allclose(frequencies.sum(), sizes.drop("null model"))
    assert (frequencies.loc["d & e"] == 1).all()
    shifts = comparison.shifts()
    assert shifts.index[0] == "z"
    assert not shifts.drop("z").any(axis=None)  # the copies are split alike


def test_inflation_factors(table, comparison):
    top = comparison.top_predictors(4)
    correlations = np.corrcoef(table[0][top.index].T)
    np.testing.assert_allclose(comparison.correlations(4), correlations)
    np.testing.assert_allclose(top["vif"], np.diag(np.linalg.inv(correlations)))
    twins = compare(table[0].assign(z=table[0]["d & e"]), table[1], [Screen()]).top_predictors()
    assert set(twins.index[np.isinf(twins["vif"])]) == {"d & e", "z"}


def test_sparse_equals_dense(table):
    X, y = table
    one, other = compare(sparse.csr_array(X.to_numpy()), y), compare(X.to_numpy(), y)
    pd.testing.assert_frame_equal(one.top_predictors(), other.top_predictors())


def test_a_folder_takes_more_splits_but_no_other_data(table, tmp_path):
    X, y = table
    compare(X, y, splits=3, out=tmp_path)
    assert_same(compare(X, y, out=tmp_path), compare(X, y))
    with pytest.raises(riata.InputError, match="different comparison"):
        compare(X, y + 1, out=tmp_path)


def test_a_folder_opens_without_its_data_or_methods(table, tmp_path):
    made = compare(*table, out=tmp_path)
    with pytest.raises(riata.InputError, match="method 'screen' has other parameters"):
        compare(*table, {"screen": Screen(threshold=0.1)}, out=tmp_path)
    stored = riata.study.read(tmp_path)
    assert str(stored.verdict()) == str(made.verdict())
    for name in "frequencies", "top_predictors", "correlations", "ranking":
        pd.testing.assert_frame_equal(getattr(stored, name)(), getattr(made, name)())


def test_a_comparison_of_the_first_release_opens_whole(tmp_path):
    release = Path(__file__).parents[1] / "stored" / "0.1.0"
    said = json.loads((release / "comparison.expected.json").read_text(encoding="utf-8"))
    X = pd.read_csv(release / "table.csv")[["age", "dose", "noise", "site", "smoker"]]
    stored = riata.study.read(release / "comparison")
    assert "not checked for gross errors" in str(stored.verdict())
    assert stored.top_predictors()["vif"].isna().all()
    whole = riata.study.read(release / "comparison", X)
    for name in "frequencies", "shifts", "top_predictors":
        old = pd.DataFrame(**said[name])
        np.testing.assert_allclose(getattr(whole, name)().loc[old.index, old.columns], old)


@pytest.mark.parametrize(
    "options",
    [
        {"splits": 0},
        {"train": 1},
        {"train": 0.001},
        {"jobs": 0},
        {"quantile": 90},
        {"time_limit": 0},
        {"methods": [Screen]},
        {"methods": {"null model": "lasso"}},
        {"random_state": -1},
        {"methods": ["lassso"]},
        {"methods": [Screen(), Screen()]},
        {"perturbed": (np.ones((90, 2)), np.ones(90))},
    ],
)
def test_bad_arguments_are_named(table, options):
    with pytest.raises(riata.InputError, match=f"^{next(iter(options))}"):
        compare(*table, **options)


def test_names_stay_text_in_a_self_contained_page(comparison, tmp_path):
    page = comparison.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search("<script|<i>|<b>|https?:", page)
    assert "&lt;script&gt;alert(1)" in page
    assert "&lt;b&gt;y starts high" in page
    images = re.findall('src="data:image/svg\\+xml;base64,(.*?)"', page)
    assert len(images) == page.count("src=") == 7
    texts = {t for image in images for t in ElementTree.XML(base64.b64decode(image)).itertext()}
    assert {*NAMES[:2], "<i>strict</i>", "_収入 "} <= texts


def test_tables_and_figures_are_exported_with_names_as_text(table, tmp_path):
    X = table[0].set_axis(["=1+1", "a_b & 5%", r"\input{x}", "[d]", *"efgh"], axis=1)
    comparison = compare(X, table[1], {"s": Screen(threshold=-1)}, splits=3)
    names = {file.name for file in comparison.export(tmp_path)}
    assert {"means.csv", "means.tex", "mean-ranks.pdf", "mean-ranks.svg"} <= names
    assert (tmp_path / "mean-ranks.pdf").read_bytes().startswith(b"%PDF")
    assert list(pd.read_csv(tmp_path / "means.csv").query("metric == 'test_rmse'")["mean"]) == (
        pytest.approx(list(comparison.summary("test_rmse")["mean"]))
    )
    assert "\n'=1+1," in (tmp_path / "top-predictors.csv").read_text(encoding="utf-8")
    latex = (tmp_path / "top-predictors.tex").read_text(encoding="utf-8")
    assert all(t in latex for t in (r"a\_b \& 5\% &", r"\textbackslash{}input\{x\} &", "{[}d{]} &"))


def test_a_study_plots_its_summary():
    results = run(study(metrics=["fnr"], average="trimmed_mean"))
    figure = results.figures()["Results: False negative rate at p = 8"]
    assert [ax.get_title() for ax in figure.axes] == ["baseline", "response_outliers = 0.2"]
    summary = results.summary("fnr").query("response_outliers == 0.2 and method == 'slow'")
    drawn = figure.axes[1].containers[-1].lines[0].get_ydata()
    assert list(drawn) == list(summary["trimmed_mean"])


@pytest.mark.parametrize(
    ("method", "sentence"),
    [(Screen(threshold=None), "1 fits failed"), (Screen(threshold=1), "No method selected")],
)
def test_a_report_of_nothing_says_so(table, tmp_path, method, sentence):
    report = compare(*table, [method], splits=1).report(tmp_path / "report.html")
    assert sentence in report.read_text(encoding="utf-8")
