from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.svm import SVC

import riata
from riata.study import RCall, Scenario, load
from riata.support import r_session
from tests.study.toys import Screen, assert_same, run, study

CELLS = [Scenario(n=60, p=5)]


def least_squares(X, y):
    fitted = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)[0]
    return fitted[0], fitted[1:]


def by_method(results, metric):
    assert results.failures().empty, results.failures()["error"][0]
    return results.fits.pivot(index="replicate", columns="method", values=metric)


def test_one_model_scores_alike_in_every_form():
    methods = {
        "pair": least_squares,
        "estimator": LinearRegression(),
        "fitted": lambda X, y: LinearRegression().fit(X, y),
        "predictor": lambda X, y: LinearRegression().fit(X, y).predict,
        "fit": partial(riata.fit, selector=riata.selector("fixed", lambda_=0)),
    }
    results = run(study(cells=CELLS, methods=methods, replicates=2))
    errors = by_method(results, "test_rmse")[list(methods)]
    np.testing.assert_allclose(errors, np.tile(errors[["pair"]], 5), rtol=1e-6)
    assert results.main_metric == "test_rmse"  # one of them selects nothing that can be seen
    assert set(results.ranking("coef_error").index) == {*methods, "null model"} - {"predictor"}
    assert not hasattr(methods["estimator"], "coef_")


def test_classifiers_are_seeded_and_scored_by_their_probabilities():
    methods = [RandomForestClassifier(3), LogisticRegression(), SVC()]
    cells = [Scenario(n=90, p=4, family=family) for family in ("binomial", "multinomial")]
    chosen = study(cells=cells, methods=methods, replicates=1)
    results = run(chosen)
    assert_same(results, run(chosen))
    assert list(results.failures()["method"]) == ["SVC"]
    assert "predict_proba" in results.failures()["error"][0]
    assert "Every fit of SVC failed" in str(results.verdict())
    sample = chosen.sample(cells[1], 0)
    chances = LogisticRegression().fit(sample.X, sample.y.argmax(1)).predict_proba(sample.X_test)
    row = results.fits.query("method == 'LogisticRegression'").iloc[1]
    assert row["test_log_loss"] == pytest.approx(-np.log(chances[sample.y_test > 0]).mean())


def test_a_function_gets_what_it_asks_for():
    def curious(X, y, clusters, column_groups, random_state):
        seen.append((clusters.max(), column_groups.max(), random_state))
        return least_squares(X, y)

    seen, cells = [], [Scenario(n=30, p=8, cluster_size=3, group_size=2)]
    run(study(cells=cells, methods={"a": curious, "b": curious}, replicates=2))
    assert {each[:2] for each in seen} == {(9, 3)}
    assert sorted(seen)[0] == sorted(seen)[1] != sorted(seen)[2]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X, y: None, "must return a fitted model"),
        (lambda X, y: lambda new: np.ones(3), "the shape (3,), not (30,)"),
        (lambda X, y: lambda new: new[:, 0] * np.nan, "NaN or infinite"),
        (lambda X, y: exit(), "SystemExit"),
    ],
)
def test_a_wrong_answer_is_a_failure(function, message):
    results = run(study(cells=CELLS, methods={"f": function}, replicates=1))
    assert message in results.failures()["error"][0]


def test_an_estimator_with_other_parameters_is_noticed(tmp_path):
    for alpha in 1, 1:
        run(study(cells=CELLS, methods=[Ridge(alpha)]), tmp_path)
    with pytest.raises(riata.InputError, match="method 'Ridge' has other parameters"):
        run(study(cells=CELLS, methods=[Ridge(2)]), tmp_path)


def test_a_file_enters_estimators_functions_and_r_calls(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("def zero(X, y):\n    return 0, [0] * X.shape[1]")
    (tmp_path / "field.toml").write_text(
        'methods = ["lasso", {function = "mine.py:zero"}, {name = "R", r = "lm(y ~ x)"},\n'
        '{estimator = "sklearn.linear_model.Ridge", parameters = {alpha = 2}}]\n[[cells]]'
    )
    loaded = load(tmp_path / "field.toml")
    assert list(loaded.methods) == ["lasso", "zero", "R", "Ridge"]
    assert (loaded.methods["Ridge"].alpha, loaded.methods["R"].call) == (2, "lm(y ~ x)")
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(riata.InputError, match="This needs R and rpy2"):
        run(loaded, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not r_session.has_r(), reason="needs R and rpy2")
def test_r_calls_score_as_python_does():
    methods = {
        "python": least_squares,
        "coef": RCall("lm(y ~ x)"),
        "predict": RCall("lm(y ~ x)", predict="predict(fit, list(x = newx))"),
    }
    in_a_worker = run(study(cells=CELLS, methods=methods), time_limit=60)
    errors = by_method(in_a_worker, "test_rmse")[list(methods)]
    np.testing.assert_allclose(errors, np.tile(errors[["python"]], 3))
    broken = run(study(cells=CELLS, methods=[RCall("stop('no luck')"), Screen()]))
    assert "no luck" in broken.failures()["error"][0]


def test_intervals_and_sets_of_signals_are_scored():
    class Sets(Screen):
        def estimate(self, data, context):
            return super().estimate(data, context).replace(signals=[[0, 1, 7], [3], [5, 6]])

    row = run(study(methods=[Sets()], replicates=1)).fits.iloc[0]
    assert list(row[["set_fdp", "set_tpp", "set_size"]]) == [1 / 3, 3 / 4, 2]
    cells = [Scenario(n=200, p=5, coef=[2])]
    row = run(study(cells=cells, methods=["lasso"], replicates=10, inference="debiased")).models
    assert row["coverage"].mean() >= 0.8
    assert row["width"].mean() == pytest.approx(2 * 1.96 / np.sqrt(200), rel=0.35)
