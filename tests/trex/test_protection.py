"""The default holds the false discovery rate where the published selector does not."""

import numpy as np
import pytest

import riata
from parity.benchmarks.trex import FURTHER, PLAIN, RATES, error_rates, simulate


def notes(X, y, method="trex"):
    return " ".join(riata.fit(X, y, method).estimate.notes)


@pytest.mark.parametrize("name", [*RATES, "Outliers in y and in 5 null columns"])
def test_error_rates(name):
    design, least = (RATES | FURTHER)[name]
    (fdr, tpr), (fdr_error, tpr_error) = error_rates(15, design, {})
    assert fdr <= 0.1 + 2 * fdr_error
    assert tpr >= least - 2 * tpr_error


@pytest.mark.parametrize("rho", [0.2, 0.8])
def test_a_common_factor_selects_no_stand_ins(rho):
    assert error_rates(20, {"columns": "equal", "rho": rho}, {})[0][0] <= 0.1


def test_the_plain_selector_has_its_published_rates_and_faults():
    (fdr, tpr), _ = error_rates(40, {}, PLAIN)
    assert fdr == pytest.approx(0.038, abs=0.04)
    assert tpr == pytest.approx(0.738, abs=0.1)
    assert error_rates(2, {"rows": "leverage", "n": 100, "p": 150}, PLAIN)[0][0] > 0.8


@pytest.mark.parametrize(
    ("design", "applied"),
    [
        ({}, []),
        ({"rows": "response"}, ["Outlier"]),
        ({"rows": "t3"}, ["Outlier", "Leverage"]),
        ({"columns": "ar1", "rho": 0.7}, ["Correlation"]),
        ({"columns": "equal", "rho": 0.3, "snr": 10}, ["Correlation"]),
    ],
)
def test_the_notes_name_the_protection(design, applied):
    text = notes(*simulate(1, **design)[:2])
    kinds = "Outlier", "Leverage", "Correlation", "Dependence", "Tail", "Variance"
    assert [kind for kind in kinds if f"{kind} protection" in text] == applied
    assert ("needed no protection" in text) == (not applied)


def test_robust_trex_always_protects():
    text = notes(*simulate(0)[:2], "robust_trex")
    assert "Leverage protection" in text


@pytest.mark.parametrize("shift", [50, 1e12])
def test_outliers_are_named_and_left_out_of_the_refit(shift):
    X, y, actives = simulate(0, n=200, p=100, signals=5, snr=10)
    y[:20] += shift
    X[:10] *= shift
    fit = riata.fit(X, y, "trex")
    assert set(range(20)) <= set(fit.outliers)
    assert len(fit.outliers) < 25
    np.testing.assert_allclose(fit.coef[actives], 1, atol=0.2)


def test_a_rare_predictor_with_a_large_effect_is_no_outlier():
    X, y, actives = simulate(0, n=200, p=100, signals=5, snr=5)
    X = np.column_stack([X, np.arange(200) < 8])
    fit = riata.fit(X, y + 30 * X[:, 100], "trex")
    assert {*actives, 100} <= set(fit.selected)
    assert not len(fit.outliers)


@pytest.mark.parametrize("method", ["trex", "robust_trex"])
def test_the_rarer_class_of_a_binary_response_is_no_outlier(method):
    X, y, actives = simulate(0, n=1000, p=100, signals=3, snr=1)
    fit = riata.fit(X, y > np.quantile(y, 0.9), method)
    assert set(actives) <= set(fit.selected)
    assert fit.estimate.details.row_weights.all()


def test_robust_trex_stays_robust_with_another_target():
    X, y, _ = simulate(1, n=100, p=50)
    fit = riata.fit(X, y, "robust_trex", selector=riata.selector("trex", fdr=0.2))
    assert "Leverage protection" in fit.estimate.notes[0]


def test_of_two_equal_columns_neither_is_claimed():
    X, y, actives = simulate(0, n=200, p=100, signals=8, snr=5)
    fit = riata.fit(np.column_stack([X, X[:, actives[0]]]), y, "trex")
    assert fit.estimate.details.withheld == {actives[0]: 100}
    assert set(fit.selected) == set(actives[1:])
    assert [actives[0], 100] in fit.signals
