import numpy as np
import pytest
from scipy import stats

import riata
from riata.study import Sample, Scenario

LAGS = np.abs(np.subtract.outer(np.arange(6), np.arange(6)))
BLOCKS = np.equal.outer(np.arange(6) // 4, np.arange(6) // 4)


def errors_of(sample):
    return sample.y - sample.X @ sample.coef


@pytest.mark.parametrize(
    ("settings", "covariance"),
    [
        ({}, np.eye(6)),
        ({"design": "ar1", "rho": 0.7}, 0.7**LAGS),
        ({"design": "ar1", "rho": -0.5}, (-0.5) ** LAGS),
        ({"design": "equicorrelated", "rho": 0.4}, np.where(LAGS, 0.4, 1)),
        ({"design": "block", "rho": 0.6, "block_size": 4}, np.where(LAGS, 0.6 * BLOCKS, 1)),
    ],
)
def test_designs_have_their_covariance(settings, covariance):
    X = Scenario(n=40_000, p=6, **settings).draw(0).X
    np.testing.assert_allclose(np.cov(X.T), covariance, atol=0.03)


def test_test_rows_share_the_shuffled_design():
    sample = Scenario(n=40_000, p=6, design="ar1", rho=0.8, shuffle_columns=True).draw(0)
    np.testing.assert_allclose(np.cov(sample.X.T), np.cov(sample.X_test.T), atol=0.05)
    assert np.abs(np.cov(sample.X.T) - 0.8**LAGS).max() > 0.2


@pytest.mark.parametrize(
    ("settings", "law"),
    [
        ({"noise": 2}, stats.norm(0, 2)),
        ({"errors": "t", "df": 4}, stats.t(4)),
        ({"errors": "cauchy"}, stats.cauchy()),
        ({"errors": "laplace"}, stats.laplace()),
        ({"errors": "gh", "g": 0.2}, stats.lognorm(0.2, loc=-5, scale=5)),
        ({"row_df": 3}, stats.t(3)),
    ],
)
def test_errors_follow_their_law(settings, law):
    sample = Scenario(n=20_000, p=4, **settings).draw(1)
    assert stats.kstest(errors_of(sample), law.cdf).pvalue > 0.001


def test_g_and_h_quantiles():
    errors = errors_of(Scenario(n=100_000, p=4, errors="gh", g=0.2, h=0.2).draw(2))
    quantiles = np.quantile(errors, stats.norm.cdf([-2, 2]))
    np.testing.assert_allclose(quantiles, [-2.4591, 3.6686], rtol=0.02)


def test_good_leverage_follows_the_model_and_bad_leverage_does_not():
    good = Scenario(good_leverage=0.07).draw(0)
    bad = Scenario(bad_leverage=0.07).draw(0)
    for sample in (good, bad):
        assert list(np.flatnonzero(sample.X.mean(axis=1) > 5)) == list(range(93, 100))
        assert sample.X_test.max() < 6
    assert np.abs(errors_of(good)).max() < 5
    assert not good.outliers.any()
    assert np.array_equal(np.abs(errors_of(bad)) > 20, bad.outliers)


def test_response_outliers():
    sample = Scenario(n=20_000, p=4, response_outliers=0.2, contaminate_test=True).draw(0)
    assert stats.kstest(errors_of(sample)[-4000:], stats.norm(2, 5).cdf).pvalue > 0.001
    test_errors = sample.y_test - sample.X_test @ sample.coef
    assert np.mean(test_errors**2) == pytest.approx(0.8 + 0.2 * 29, rel=0.1)


def test_signal_to_noise_ratio_and_shifts():
    scenario = Scenario(n=20_000, coef=[1] * 10, positions="random", snr=2)
    sample = scenario.replace(response_outliers=0.1, outlier_shift=10).draw(0)
    errors = errors_of(sample)
    assert len(sample.support) == 10
    assert errors[~sample.outliers].var() == pytest.approx(5, rel=0.05)
    assert np.abs(errors[sample.outliers]).mean() == pytest.approx(10 * 15**0.5, rel=0.02)


def test_label_does_not_depend_on_spelling():
    assert Scenario(noise=2, coef=[1], rho=0).label == "n=100, p=30, coef=(1.0,), noise=2.0"
    assert Scenario(n=np.int64(100), noise=2.0, coef=np.ones(1), group="a").label == (
        "n=100, p=30, coef=(1.0,), noise=2.0"
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"n": 2.5},
        {"n": True},
        {"p": 0},
        {"coef": [1] * 31},
        {"coef": "1"},
        {"design": "toeplitz"},
        {"rho": 0.5},
        {"g": 0.2},
        {"bad_leverage": 10},
        {"noise": float("nan")},
        {"shuffle_columns": "yes"},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(riata.InputError, match=f"^{next(iter(settings))} must be"):
        Scenario(**settings)


def test_a_generator_is_checked():
    def generator(scenario, rng):
        return Sample(np.eye(5, 2), [1, 2, 3, 4, 5], coef=[1, 0])

    assert list(Scenario(n=5, p=2, generator=generator).draw().support) == [0]
    with pytest.raises(riata.InputError, match=r"X as finite numbers of shape \(6, 2\)"):
        Scenario(n=6, p=2, generator=generator).draw()
