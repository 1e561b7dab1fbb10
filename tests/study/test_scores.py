import numpy as np
import pytest
from sklearn import metrics

from riata.study import Sample
from riata.study.scores import prediction_scores
from riata.tuning.concordance import concordance

rng = np.random.default_rng(0)
N = 60
WEIGHTS = rng.integers(1, 4, N) * 1.0


def scores(y, predictions, **known):
    X = np.zeros((len(y), 1))
    return prediction_scores(Sample(X, y, None, X, y, **known), predictions)


def test_two_classes_agree_with_scikit_learn():
    y, chances = rng.integers(0, 2, N) * 1.0, rng.integers(1, 9, N) / 10
    found = scores(y, chances, family="binomial", test_weights=WEIGHTS)
    theirs = metrics.log_loss, metrics.brier_score_loss, metrics.roc_auc_score
    for name, score in zip(("test_log_loss", "test_brier", "test_auc"), theirs, strict=True):
        assert found[name] == pytest.approx(score(y, chances, sample_weight=WEIGHTS))
    assert "test_trimmed_rmse" not in found


def test_shares_of_trials_score_as_the_trials_do():
    shares = scores(
        np.array([0.5, 1]), [0.3, 0.8], family="binomial", test_weights=np.array([2.0, 1])
    )
    trials = scores(np.array([0.0, 1, 1]), [0.3, 0.3, 0.8], family="binomial")
    for name in "test_log_loss", "test_brier", "test_auc":
        assert shares[name] == pytest.approx(trials[name])


def test_several_classes_agree_with_scikit_learn():
    labels, chances = rng.integers(0, 3, N), rng.dirichlet([5, 5, 5], N)
    found = scores(np.eye(3)[labels], chances, family="multinomial")
    assert found["test_log_loss"] == pytest.approx(metrics.log_loss(labels, chances))
    assert found["test_brier"] == pytest.approx(np.sum((np.eye(3)[labels] - chances) ** 2) / N)


@pytest.mark.parametrize(
    ("family", "power"), [("poisson", 1), ("gamma", 2), ("inverse_gaussian", 3)]
)
def test_deviances_agree_with_scikit_learn(family, power):
    y, means = rng.poisson(2, N) + (power > 1) * 0.5, rng.uniform(1, 3, N)
    expected = metrics.mean_tweedie_deviance(y, means, power=power)
    assert scores(y, means, family=family)["test_deviance"] == pytest.approx(expected)


def test_a_quantile_agrees_with_scikit_learn():
    y, guesses = rng.normal(size=(2, N))
    found = scores(y, guesses, quantile=0.9)
    assert found["test_quantile_loss"] == pytest.approx(
        metrics.mean_pinball_loss(y, guesses, alpha=0.9)
    )
    assert found["test_mae"] == pytest.approx(metrics.mean_absolute_error(y, guesses))


def test_the_cox_deviance_is_that_of_the_partial_likelihood():
    y = np.c_[rng.exponential(size=N), rng.random(N) < 0.7, np.full(N, -1), np.zeros(N)]
    eta = rng.normal(size=N)
    terms = [
        np.log(np.exp(eta)[y[:, 0] >= y[i, 0]].sum()) - eta[i] for i in np.flatnonzero(y[:, 1])
    ]
    assert scores(y, eta + 900, family="cox")["test_deviance"] == pytest.approx(2 * sum(terms) / N)


def test_concordance_counts_pairs_with_ties_late_entry_and_strata():
    time, event, stratum = rng.integers(3, 12, N), rng.random(N) < 0.6, rng.integers(0, 2, N)
    start, risks = time - rng.integers(1, 5, N), rng.integers(0, 9, N) * 1.0
    t = time[:, None]
    outlasts = (start < t) & ((time > t) | ((time == t) & ~event)) & (stratum == stratum[:, None])
    pairs = outlasts * np.outer(event * WEIGHTS, WEIGHTS)
    expected = np.average((1 + np.sign(risks[:, None] - risks)) / 2, weights=pairs)
    y = np.c_[time, event, start, stratum] * 1.0
    assert concordance(y, risks, WEIGHTS) == pytest.approx(expected)
