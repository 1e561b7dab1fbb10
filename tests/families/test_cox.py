"""The Cox loss against its definition, written out with one risk set at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import riata


def terms(y, eta, weights, efron):
    """For each term: its weight, the log of each row's part in its risk, and its saturated risk."""
    stop, event, start, stratum = y.T
    for s, t in np.unique(y[event * weights > 0][:, [3, 0]], axis=0):
        at_risk = (stratum == s) & (start < t) & (t <= stop)
        dying = at_risk & (stop == t) & (event * weights > 0)
        for gone in np.arange(dying.sum()) / dying.sum() * efron:
            with np.errstate(divide="ignore"):
                parts = eta + np.log(weights * (at_risk - gone * dying))
            yield weights[dying].mean(), parts, weights[dying].sum() * (1 - gone)


def by_definition(y, eta, weights, efron):
    weights = weights / weights.sum()
    value, score, curvature = -(weights * y[:, 1]) @ eta, -weights * y[:, 1], 0.0
    for mass, parts, saturated in terms(y, eta, weights, efron):
        chance = np.exp(parts - logsumexp(parts))
        value += mass * (logsumexp(parts) - np.log(saturated))
        score, curvature = score + mass * chance, curvature + mass * chance * (1 - chance)
    return value, score, curvature


def sample(seed, n=40):
    rng = np.random.default_rng(seed)
    stop = np.ceil(rng.exponential(6, n)) if seed % 2 else rng.exponential(6, n)
    start = np.floor(stop * rng.random(n)) if seed % 3 else np.full(n, -1.0)
    y = np.column_stack([stop, rng.random(n) < 0.7, start, rng.integers(1 + seed % 4, size=n)])
    return y, rng.normal(size=n), rng.choice([0, 0.5, 1, 3], n)


@pytest.mark.parametrize("efron", [False, True])
@pytest.mark.parametrize("spread", [1, 30, 2000])
def test_the_loss_and_its_derivatives_however_far_the_risks_spread(efron, spread):
    loss = riata.loss("cox", efron=efron)
    for seed in range(12):
        y, eta, weights = sample(seed)
        value, score, curvature = by_definition(y, spread * eta, weights, efron)
        assert_allclose(loss.value(y, spread * eta[None], weights), value, rtol=1e-11)
        assert_allclose(loss.derivatives(y, spread * eta, weights), [score, curvature], atol=1e-12)


def test_rows_without_an_event_cost_nothing():
    y, eta, weights = sample(1)
    assert riata.loss("cox").value(y, eta[None], weights * (1 - y[:, 1])) == 0


def test_splitting_a_row_in_time_changes_nothing():
    y, eta, weights = sample(3)
    early, late = y.copy(), y.copy()
    early[:, 0] = late[:, 2] = y[:, 0] / 2
    early[:, 1] = 0
    loss = riata.loss("cox")
    split = loss.value(np.vstack([early, late]), np.tile(eta, (1, 2)), np.tile(weights, 2))
    assert_allclose(2 * split, loss.value(y, eta[None], weights))


def test_the_hazard_without_covariates_is_nelson_and_aalens():
    y = np.array([[1, 1], [2, 0], [3, 1], [3, 1], [5, 1.0]])
    _, times, steps = riata.loss("cox", efron=False).hazard(y, np.zeros(5), np.ones(5))
    assert_allclose([times, steps], [[1, 3, 5], [1 / 5, 2 / 3, 1]])
    steps = riata.loss("cox").hazard(y, np.full(5, np.log(2)), np.full(5, 7.0))[2]
    assert_allclose(2 * steps, [1 / 5, 1 / 3 + 1 / 2, 1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([-1, 1, -2], "negative time in row 1"),
        ([2, 2, 0], "neither 0 nor 1 in row 1"),
        ([2, 1, 2], "start that is not before its time in row 1"),
        ([2, 0, 0], "no events"),
    ],
)
def test_bad_times_are_refused(row, message):
    with pytest.raises(riata.InputError, match=message):
        riata.loss("cox").check_response(np.array([[1.0, 0, 0], row]))
