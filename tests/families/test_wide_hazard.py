"""Survival curves where η spans more than exp(η) can."""

import numpy as np
from scipy.special import logsumexp

import riata

X = np.random.default_rng(0).normal(size=(200, 5))


def test_curves_are_right_where_the_hazard_is_beyond_a_double():
    time = np.exp(-X[:, 0])
    fit = riata.fit(X, riata.survival(time, np.ones(200)))
    eta, middle = fit.linear_predictor(X), np.median(time)
    assert np.ptp(eta) > 1500
    for when in (time.min(), middle, time.max()):
        steps = [-logsumexp(eta[time >= t]) for t in time[time <= when]]
        expected = np.exp(-np.exp(np.minimum(logsumexp(steps) + eta, 700)))
        np.testing.assert_allclose(np.ravel(fit.survival(X, [when])), expected, atol=1e-8)
