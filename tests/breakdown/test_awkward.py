"""Awkward data on which a method once failed."""

import numpy as np
import pytest

import riata
from tests.hostile_methods import outcome, quick


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", riata.names("method"))
def test_awkward_data_gets_an_answer_or_a_refusal(name, seed):
    assert outcome(name, seed) in ("answered", "refused", "explained")


@pytest.mark.parametrize("name", ["s_ridge", "pense"])
def test_three_equal_responses_in_four_give_that_constant(name):
    X = np.random.default_rng(0).normal(size=(4, 20))
    fit = riata.fit(X, [0.0, 0, 0, 1], quick(name))
    np.testing.assert_allclose(fit.predict(X[:3]), 0, atol=0.05)


@pytest.mark.parametrize("selector", ["aic", "bic", "ebic"])
def test_criteria_cope_when_the_kept_columns_use_up_the_rows(selector):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(4, 20)), rng.normal(size=4)
    fit = riata.fit(X, y, "lasso", selector=selector, penalty_factor=np.arange(20.0) // 3)
    assert fit.selected == [0, 1, 2]


def test_a_refit_that_keeps_one_heavy_row_passes_through_it():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 5)), rng.normal(size=30)
    fit = riata.fit(X, y, "lts_elastic_net", sample_weight=np.append(1e6, np.ones(29)))
    assert fit.predict(X[:1]) == pytest.approx(y[0])


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("adaptive_mm_lasso", 5),
        ("adaptive_outlier_shifted_huber_elastic_net", 0),
        ("adaptive_outlier_shifted_lasso", 5),
        ("adaptive_pense", 13),
        ("adaptive_outlier_shifted_huber_elastic_net", 71),
        ("lad_lasso", 43),
        ("outlier_shifted_elastic_net", 77),
        ("stability_lasso", 45),
        ("adaptive_pense", 139),
        ("multach2021_outlier_shifted_lasso", 72),
        ("outlier_shifted_huber_elastic_net", 64),
        ("pense", 16),
        ("pense", 79),
        ("s_ridge", 1),
        ("s_ridge", 2),
    ],
)
def test_descents_end_where_rounding_hides_the_gradient(name, seed):
    assert outcome(name, seed) == "answered"


def test_a_pivot_that_starts_on_a_bound_ends():
    assert outcome("multach2021_adaptive_lad_lasso", 28) == "answered"
