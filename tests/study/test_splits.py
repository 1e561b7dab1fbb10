import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import riata
from riata.study import Scenario
from riata.study.splits import Splits
from riata.tables.intake import take_in
from tests.study.toys import Screen


def draws(X, y, family, **options):
    splits = Splits.of("table", take_in(X, y, **options), family, None, 2 / 3)
    return [splits.draw(np.random.default_rng(seed)) for seed in range(30)]


def compare(X, y, methods, **options):
    return riata.compare(X, y, methods, **{"splits": 12, "jobs": 1, "progress": False} | options)


X = np.c_[np.arange(90), np.random.default_rng(0).normal(size=(90, 2))]


def test_every_split_has_its_share_of_a_rare_class_and_every_row_gets_tested():
    samples = draws(X, np.arange(90) % 15 == 0, "binomial")
    assert {(len(each.y_test), each.y_test.sum()) for each in samples} == {(30, 2)}
    assert len({row for each in samples for row in each.X_test[:, 0]}) == 90


def test_every_split_has_its_share_of_the_events():
    y = riata.survival(np.abs(X[:, 1]), np.arange(90) % 10 == 0)
    assert {each.y_test[:, 1].sum() for each in draws(X, y, "cox")} == {3}


def test_clusters_stay_whole_and_reach_the_methods():
    for each in draws(X, X[:, 1] + X[:, 2] ** 2, "gaussian", clusters=np.arange(90) // 5):
        trained, tested = each.X[:, 0] // 5, each.X_test[:, 0] // 5
        assert (len(set(tested)), len(tested)) == (6, 30)
        assert list(np.unique(trained, return_inverse=True)[1]) == list(each.clusters)


def test_test_rows_teach_imputation_nothing():
    gappy, y = np.c_[X[:, :2], X[:, 1] + X[:, 2] / 3], np.arange(90.0)
    gappy[::7, 2] = np.nan
    before = draws(gappy, y, "gaussian", missing="impute")[0]
    gappy[before.X_test[:, 0].astype(int), 1:] *= -3
    after = draws(gappy, y, "gaussian", missing="impute")[0]
    assert np.isfinite(after.X_test).all()
    np.testing.assert_array_equal(before.X, after.X)
    with pytest.raises(riata.InputError, match='missing="impute"'):
        compare(gappy, y, ["lasso"])


def test_denying_a_rare_event_ranks_last():
    data = Scenario(n=900, p=4, coef=[2], family="binomial", intercept=-4).draw(0)
    methods = {"lasso": "lasso", "denial": lambda X, y: (-12, np.zeros(4))}
    comparison = compare(data.X, np.where(data.y, "yes", "no"), methods)
    ranking = comparison.ranking()
    assert comparison.main_metric == "test_log_loss"
    assert list(ranking.index) == ["lasso", "null model", "denial"]
    assert list(ranking["beats_null"]) == [True, False, False]
    assert comparison.manifest["about"]["lasso"]["loss"] == "binomial"


def test_the_norms_of_several_outputs_have_no_sign():
    data = Scenario(n=90, p=3, coef=[2], family="multinomial").draw(0)
    comparison = compare(data.X, data.y.argmax(1), [LogisticRegression()], family="multinomial")
    top = comparison.top_predictors()
    assert top["median_coef"].idxmax() == 0
    assert top["positive"].isna().all()


def test_gross_errors_are_left_out_for_all_methods_only_where_there_are_any():
    def exact(X, y):
        return 0, data.coef

    data = Scenario(n=120, p=5).draw(0)
    assert compare(data.X, data.y, [exact]).main_metric == "test_rmse"
    comparison = compare(data.X, data.y + 80 * (np.arange(120) < 9), [exact, Screen()])
    assert comparison.main_metric == "test_clean_rmse"
    assert "gross errors in 9 of the 120 rows" in str(comparison.verdict())
    means = comparison.fits.groupby("method", observed=True)[
        ["test_clean_rmse", "test_rmse"]
    ].mean()
    errors = (data.y - data.X @ data.coef)[9:]
    assert means.loc["exact", "test_clean_rmse"] == pytest.approx(errors.std(), rel=0.1)
    assert means.loc["exact", "test_rmse"] > 10


def test_a_quantile_is_scored_as_one():
    data = Scenario(n=200, p=4).draw(0)
    upper = riata.method("quantile_lasso", loss=riata.loss("quantile", tau=0.9), selector="bic")
    implied = compare(data.X, data.y, {"upper": upper, "mean": Screen()}, splits=8)
    assert implied.main_metric == "test_quantile_loss"
    assert implied.ranking().index[0] == "upper"
    named = compare(data.X, data.y, ["quantile_lasso"], quantile=0.9, splits=1)
    assert named.manifest["methods"]["quantile_lasso"]["loss"]["tau"] == 0.9


@pytest.mark.filterwarnings("ignore:invalid value")  # the correlation of a constant column
def test_a_changed_copy_may_name_its_columns_and_lack_a_level():
    table = pd.DataFrame(X, columns=["id", "a", "y"]).assign(id=np.arange(90) // 3)
    table["kind"] = list("uvw") * 30
    copy = table.assign(kind=list("uv") * 45), "y"
    comparison = compare(table, "y", [Screen(threshold=-1)], clusters="id", perturbed=copy)
    assert list(comparison.frequencies().index) == ["a", "kind[u]", "kind[v]", "kind[w]"]
    assert comparison.shifts().loc["kind[w]", "screen"] == -1
