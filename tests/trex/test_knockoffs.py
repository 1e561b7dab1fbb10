"""The knockoff filter: the knockoffs' moments, the rates, and what is refused."""

from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.linalg import toeplitz

import riata
from parity.benchmarks import fdr_designs as designs
from parity.benchmarks.fdr import measure
from riata_plugins.knockoffs.designs import fixed_x, model_x
from riata_plugins.knockoffs.precision import estimate_precision
from riata_plugins.protection.columns import Columns, Rows

SIGMA = toeplitz(0.6 ** np.arange(8))
X, y, ACTIVES, _ = designs.simulated(0, n=200, p=60, signals=15, snr=5)


def correlated(n, seed=0):
    values = np.random.default_rng(seed).multivariate_normal(np.zeros(8), SIGMA, n)
    return Columns(values, Rows.weighted(np.ones(n))), values.sum(1) + np.sin(np.arange(n))


def fit(X=X, y=y, **settings):
    return riata.fit(X, y, "knockoff", selector=riata.selector("knockoff", **settings))


def assert_exchangeable(design, tolerance):
    """Swapping a column with its knockoff leaves all inner products as they are."""
    gram, cross = design.values @ design.values.T, design.values @ design.knockoffs.T
    np.testing.assert_allclose(design.knockoffs @ design.knockoffs.T, gram, atol=tolerance)
    np.testing.assert_allclose(cross - np.diag(np.diag(cross - gram)), gram, atol=tolerance)
    assert np.diag(gram - cross).min() > 0.2


@pytest.mark.parametrize("separation", ["entropy", "equal"])
@pytest.mark.parametrize("n", [17, 100])
def test_fixed_knockoffs_have_the_products_of_their_columns(separation, n):
    columns, response = correlated(n, seed=3)
    design = fixed_x(columns, response, separation, np.random.default_rng(0))
    gram, cross = columns.gram(), design.values @ design.knockoffs.T
    np.testing.assert_allclose(design.knockoffs @ design.knockoffs.T, gram, atol=1e-8)
    np.testing.assert_allclose(cross - np.diag(np.diag(cross - gram)), gram, atol=1e-8)
    correlations = np.corrcoef(columns.X.T, response)[-1, :-1]
    np.testing.assert_allclose(design.values @ design.y, correlations)
    assert np.linalg.norm(design.y) == pytest.approx(1)


@pytest.mark.parametrize("covariance", [SIGMA, None])
def test_gaussian_knockoffs_have_the_law_of_their_columns(covariance):
    design = model_x(*correlated(20_000), "entropy", covariance, np.random.default_rng(1))
    assert_exchangeable(design, 0.03)


def test_the_estimated_precision_is_near_the_true_one():
    estimate = estimate_precision(correlated(20_000)[0].take(slice(None)))
    np.testing.assert_allclose(estimate.toarray(), np.linalg.inv(SIGMA), atol=0.08)


@pytest.mark.parametrize(
    "design",
    [
        partial(designs.simulated, n=300, p=100, signals=30, snr=5, columns="ar1", rho=0.5),
        partial(designs.simulated, n=200, p=300, signals=25, snr=8, rows="leverage"),
        partial(designs.repeated, signals=15, declared=True),
    ],
    ids=["fixed", "leverage", "clusters"],
)
def test_error_rates(design):
    rates = measure("knockoff", design, range(12))[0]
    assert rates.holds
    assert rates.tpr > 0.6


@pytest.mark.parametrize("construction", ["fixed", "gaussian"])
def test_awkward_columns_are_left_out(construction):
    awkward = np.column_stack([X, np.ones(200), X[:, ACTIVES[0]]])
    result = fit(sparse.csc_array(awkward), construction=construction)
    assert set(ACTIVES[1:]) <= set(result.selected) <= set(range(60)) - {ACTIVES[0]}
    assert "2 columns were allowed for but not tested" in str(result.summary())


def test_the_result_shows_the_selection():
    result = fit()
    details = result.estimate.details
    assert result.selected == list(np.flatnonzero(details.statistics >= details.threshold))
    assert list(details.plot(Figure().subplots()).lines[0].get_xdata()) == result.selected
    assert "at least 10 columns" in " ".join(fit(X, X[:, 0]).estimate.notes)


def test_rare_columns_with_a_rare_response_are_refused():
    with pytest.raises(riata.InputError, match=r"rare or skewed.*'trex'"):
        fit(*designs.rare(0)[:2])


@pytest.mark.parametrize(
    "settings",
    [{"fdr": 1}, {"offset": 2}, {"separation": "sdp"}, {"construction": "fixed"}]
    + [{"covariance": each} for each in (np.eye(3), -np.eye(60), "identity")],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(riata.InputError, match=next(iter(settings))):
        fit(X[:100], y[:100], **settings)
