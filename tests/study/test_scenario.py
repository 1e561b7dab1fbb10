import numpy as np
import pytest
from scipy import special, stats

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


@pytest.mark.parametrize(
    ("settings", "mean", "variance"),
    [
        ({"family": "binomial"}, special.expit, lambda m: m * (1 - m)),
        ({"family": "binomial", "link": "probit"}, special.ndtr, lambda m: m * (1 - m)),
        (
            {"family": "binomial", "link": "cloglog", "trials": 4},
            lambda eta: 1 - np.exp(-np.exp(eta)),
            lambda m: m * (1 - m) / 4,
        ),
        (
            {"family": "quasibinomial", "trials": 8, "dispersion": 3},
            special.expit,
            lambda m: 3 * m * (1 - m) / 8,
        ),
        ({"family": "poisson"}, np.exp, lambda m: m),
        ({"family": "quasipoisson", "dispersion": 3}, np.exp, lambda m: 3 * m),
        ({"family": "negative_binomial", "dispersion": 0.5}, np.exp, lambda m: m + m**2 / 2),
        ({"family": "gamma", "dispersion": 0.5}, np.exp, lambda m: m**2 / 2),
        ({"family": "inverse_gaussian", "dispersion": 0.2}, np.exp, lambda m: m**3 / 5),
        ({"family": "tweedie", "dispersion": 2}, np.exp, lambda m: 2 * m**1.5),
    ],
)
def test_families_have_their_mean_and_variance(settings, mean, variance):
    sample = Scenario(n=40_000, p=1, coef=[0.4], intercept=0.3, test_rows=0, **settings).draw(0)
    means = mean(0.3 + 0.4 * sample.X[:, 0])
    errors = (sample.y - means) / np.sqrt(variance(means))
    assert (errors.mean(), errors.var()) == pytest.approx((0, 1), abs=0.05)


def test_several_outputs_and_survival_times_follow_their_models():
    classes, responses, times = (
        Scenario(n=40_000, p=2, coef=[1, 0.5], family=family).draw(0)
        for family in ("multinomial", "mgaussian", "cox")
    )
    errors = classes.y - special.softmax(classes.X @ classes.coef, axis=1)
    np.testing.assert_allclose(classes.X.T @ errors / 40_000, 0, atol=0.01)
    np.testing.assert_allclose(np.cov(errors_of(responses).T), np.eye(3), atol=0.03)
    time, event = times.y.T[:2]
    assert event.mean() == pytest.approx(0.7, abs=0.01)
    martingale = event - time * np.exp(times.X @ times.coef)
    np.testing.assert_allclose([martingale.mean(), *martingale @ times.X / 40_000], 0, atol=0.02)


def test_rows_of_a_cluster_are_correlated():
    sample = Scenario(n=40_000, p=4, cluster_size=2, cluster_rho=0.6).draw(0)
    assert list(sample.clusters[:4]) == [0, 0, 1, 1]
    for values in sample.X[:, 0], errors_of(sample):
        np.testing.assert_allclose(np.cov(values.reshape(-1, 2).T), [[1, 0.6], [0.6, 1]], atol=0.04)


def test_groups_rare_columns_and_bad_cells():
    grouped = Scenario(p=7, coef=[1, 2], group_size=3).draw(0)
    assert (list(grouped.coef), grouped.groups[-1]) == ([1, 1, 1, 2, 2, 2, 0], 2)
    rare = Scenario(n=5000, rare=0.02).draw(0).X
    assert (set(rare.flat), rare.mean()) == ({0, 1}, pytest.approx(0.02, abs=0.002))
    clean, spoilt = (Scenario(n=2000, cellwise=share).draw(0) for share in (0, 0.05))
    changed = clean.X != spoilt.X
    assert changed.mean() == pytest.approx(0.05, abs=0.005)
    assert list(spoilt.y) == list(clean.y)
    assert list(spoilt.outliers) == list(changed[:, :4].any(axis=1))


def test_signals_are_planted_on_a_real_table():
    X = np.c_[np.ones(60), np.random.default_rng(0).exponential([1, 50, 9], (60, 3))]
    kept, scenario = X.copy(), Scenario(X=X, coef=[3], bad_leverage=0.1)
    assert (scenario.n, scenario.p, scenario.test_size) == (40, 4, 20)
    assert scenario.label != scenario.replace(X=X + 1).label
    scenario.draw(0)
    sample = scenario.replace(bad_leverage=0).draw(0)
    assert list(sample.coef) == [0, 3, 0, 0]
    rows = np.sort(np.r_[sample.X, sample.X_test], axis=0)
    np.testing.assert_allclose(rows[:, 1:], np.sort(stats.zscore(X[:, 1:]), axis=0))
    np.testing.assert_array_equal(X, kept)
    with pytest.raises(riata.InputError, match="at most 60"):
        Scenario(X=X, coef=[3], n=61)


@pytest.mark.parametrize(
    "settings",
    [{"link": "probit"}, {"snr": 2, "family": "cox"}, {"cluster_rho": 0.5}, {"family": "logit"}],
)
def test_a_setting_of_another_family_is_refused(settings):
    with pytest.raises(riata.InputError, match=f"^{next(iter(settings))} must be"):
        Scenario(**settings)
