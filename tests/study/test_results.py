from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import riata
from riata.study import Sample, Scenario
from riata.study.metrics import score
from tests.study.toys import Screen, run, study


@pytest.fixture(scope="module")
def results():
    return run(study(), replicates=23)


def values(results, method, metric, cell="n=20, p=8"):
    fits = results.fits
    return fits[(fits["cell"] == cell) & (fits["method"] == method)][metric].to_numpy()


def test_metrics_of_a_worked_example():
    truth, coef = np.array([1.0, 2, 0, 0, 0]), np.array([0.0, 3, -1, 1, 0])
    sample = Sample(np.eye(5), truth, truth, np.eye(5), 1 + coef + [1, -1, 1, -1, 11])
    problem = SimpleNamespace(loss=riata.Loss(), aside=None)
    row = score(sample, riata.Estimate(intercept=1.0, coef=coef, problem=problem))
    expected = {"fpr": 2 / 3, "fnr": 0.5, "fdp": 2 / 3, "tpp": 0.5, "selection_error": 7 / 6}
    expected |= {"coef_error": 2, "signal_mse": 1, "test_rmse": 5, "test_trimmed_rmse": 1}
    expected |= {"size": 3, "null_model": 0}
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert (row["selected"], row["found"]) == ([1, 2, 3], [False, True])


def test_pure_noise_has_no_power_to_report():
    results = run(study(cells=[Scenario(p=4, coef=[])], methods=[Screen(threshold=0.9)]))
    assert "tpp" not in results.metrics
    assert list(results.summary(["fdp", "null_model"])["mean"]) == [0, 1, 0, 1]
    assert results.frequencies().to_dict() == {"screen": {"a null": 0}}


def test_summary_agrees_with_scipy(results):
    row = results.summary("test_rmse").iloc[0]
    errors = values(results, "screen", "test_rmse")
    assert (row["n"], row["response_outliers"], row["count"]) == (20, 0, 23)
    assert row["mean"] == pytest.approx(errors.mean())
    assert row["se"] == pytest.approx(stats.sem(errors))
    assert row["trimmed_mean"] == pytest.approx(stats.trim_mean(errors, 0.2))
    yuen = stats.ttest_ind(errors, np.zeros(23), trim=0.2, equal_var=False)
    assert row["trimmed_mean"] / row["trimmed_se"] == pytest.approx(yuen.statistic)


def test_differences_are_paired(results):
    table = results.differences("screen", "coef_error").set_index(["cell", "method"])
    row = table.loc["n=20, p=8", "slow"]
    test = stats.ttest_rel(*(values(results, m, "coef_error") for m in ("slow", "screen")))
    assert row["mean"] / row["se"] == pytest.approx(test.statistic)
    same = table.xs("fragile", level="method")  # equal to screen wherever it does not fail
    assert (same["mean"] == 0).all()
    assert (same["count"] < 23).all()


@pytest.mark.parametrize(("metric", "sign"), [("coef_error", 1), ("tpp", -1)])
def test_ranking_puts_failures_last(results, metric, sign):
    cube = sign * results.fits[metric].to_numpy().reshape(4, 23, 4)
    ranks = stats.rankdata(np.nan_to_num(cube, nan=np.inf), axis=2)
    ranking = results.ranking(metric).loc[results.methods]
    np.testing.assert_allclose(ranking["mean_rank"], ranks.mean(axis=(0, 1)))
    np.testing.assert_allclose(ranking["se"], np.linalg.norm(stats.sem(ranks, axis=1), axis=0) / 4)


def test_frequencies_agree_with_the_rates(results):
    frequencies = results.frequencies()["slow"]
    fits = results.fits[results.fits["method"] == "slow"]
    assert frequencies.iloc[:4].mean() == pytest.approx(fits["tpp"].mean())
    assert frequencies["signal 4"] > frequencies["signal 1"]
    assert frequencies["a null"] == pytest.approx(fits["fpr"].mean())
