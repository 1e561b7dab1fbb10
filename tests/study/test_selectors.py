import numpy as np
import pytest

import riata
from riata.study import Scenario
from riata.tuning import subsample


@pytest.fixture(scope="module")
def sample():
    return Scenario(n=120, p=30, coef=[2, -2, 1.5]).draw(3)


def least_squares(X, y):
    return np.linalg.lstsq(np.c_[np.ones(len(y)), X], y)[0][1:]


def test_stability_agrees_with_the_lars_path_of_each_half(sample):
    lars_path = pytest.importorskip("sklearn.linear_model").lars_path
    X, y, rng = sample.X / sample.X.std(axis=0), sample.y, np.random.default_rng(0)
    counts = np.zeros(30)
    for _ in range(20):
        half = subsample(y.argsort().argsort(), 0.5, rng)
        for rows in (half, ~half):
            counts[lars_path(X[rows] - X[rows].mean(0), y[rows] - y[rows].mean())[1][:5]] += 1
    fit = riata.fit(X, y, selector=riata.selector("stability", pairs=20, size=5), random_state=0)
    frequency = fit.estimate.details.frequency
    assert (frequency <= counts / 40).all()  # the grid drops columns that tie for the last place
    assert frequency.sum() > 4.5
    assert list(fit.selected) == [0, 1, 2]
    np.testing.assert_allclose(fit.coef[:3], least_squares(X[:, :3], y), atol=1e-5)


def test_stability_keeps_its_bound_on_noise():
    selector = riata.selector("stability", pairs=10, size=5, threshold=0.75)
    samples = [Scenario(n=60, p=50, coef=[]).draw(seed) for seed in range(12)]
    sizes = [len(riata.fit(s.X, s.y, selector=selector).selected) for s in samples]
    assert np.mean(sizes) <= 5**2 / (0.5 * 50)


@pytest.mark.parametrize(
    "selector",
    [
        riata.selector("stability", pairs=5),
        riata.selector("combined", methods=[riata.Method(selector="bic")], splits=4),
    ],
)
def test_kept_and_dropped_columns_and_threads(selector):
    sample = Scenario(n=200, p=100, coef=[2, -2, 1.5]).draw(0)
    options = {"selector": selector, "penalty_factor": {0: np.inf, 20: 0}}
    one, two = (riata.fit(sample.X, sample.y, **options, threads=count) for count in (1, 2))
    assert {1, 2, 20} <= set(one.selected)
    assert 0 not in one.selected
    assert list(one.estimate.details.frequency) == list(two.estimate.details.frequency)


def test_combined_pools_its_methods(sample):
    fit = riata.fit(
        sample.X,
        sample.y,
        selector=riata.selector("combined", methods=["ridge", "adaptive_lasso"], splits=4, size=3),
    )
    frequency = fit.estimate.details.frequency
    assert frequency.min() == 0.5  # ridge keeps everything
    assert list(frequency[:3]) == [1, 1, 1]
    np.testing.assert_allclose(fit.coef[:3], least_squares(sample.X[:, :3], sample.y), atol=1e-5)


def test_the_combined_model_withstands_response_outliers():
    sample = Scenario(n=90, p=10, coef=[2, -2, 1.5], response_outliers=0.1).draw(0)
    fit = riata.fit(sample.X, sample.y, "combined", selector=riata.selector("combined", splits=3))
    assert {0, 1, 2} <= set(fit.selected)
    assert np.linalg.norm(fit.coef - sample.coef) < 0.6
    assert "7 methods" in str(fit.summary())
