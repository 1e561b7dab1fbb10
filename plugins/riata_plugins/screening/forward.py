"""The forward search: fit the rows inside, let in each row that belongs with them, and repeat.

A round takes the first of these that lets any row in:

1. Rows whose errors are joined to those inside by a tail.
2. Rows that only look wrong because the fit extrapolates to them (``_accommodated``).
3. Remote rows, if most of them agree with the fit and so are a ``_subpopulation``.

When none does, the remote rows that are ``_following`` the fit come in, and the search ends.
"""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Mask
from riata_plugins.scales.floors import least_scale
from riata_plugins.screening.predictions import Prediction
from riata_plugins.screening.remote import AMONG_ROWS
from riata_plugins.screening.tails import continuing, limit_for, root_mean_square, with_tails

FEWEST_ROWS = 5
ROUNDS = 10
#: A remote row could outweigh all the others, so it must agree with them to this many errors.
REMOTE_LIMIT = 3.0
#: Remote rows stay if fitting them too raises the others' squared error by at most this share,
#: plus the k/n that estimating k coefficients costs anyway.
HARM = 0.05
#: A remote row carries the relation on if its y goes at least this share of the predicted way.
ONWARD = 0.25
#: More remote rows with an unusual y than this share of all rows are a cluster.
FEW = 0.04
#: A row whose error is this many times the usual one is never tried in a fit: it would cost digits.
WILD = 1e3


def misfits(
    data: riata.Data, loss: riata.Loss, counts: Floats, suspects: Mask, remote: Mask
) -> Mask:
    """The suspects, and the rows that are remote in X, that the search does not reach."""
    inside, near = ~suspects & ~remote & (counts > 0), counts * ~remote
    if not counts @ ~inside or counts @ inside < FEWEST_ROWS:
        return np.zeros(len(counts), bool)
    floor = least_scale(data.response, counts) if loss.residual else 1.0
    fit = Prediction.of(data, loss, counts * inside, floor)
    # The rows whose y is unremarkable by itself, whatever the model says.
    centred = data.y - stats.median(data.y, counts * inside)
    plausible = continuing(centred, counts, inside)
    for _ in range(ROUNDS):
        grown = inside | with_tails(fit.errors, near, inside, floor, fit.inflation) & (near > 0)
        grown |= plausible & continuing(np.abs(fit.errors), near * (plausible | grown), grown)
        if len(data.factors) > counts.sum():  # a wide fit falls short of an extreme y
            grown |= continuing(centred, near, inside) & _close(fit)
        if np.array_equal(grown, inside):
            grown = inside | _accommodated(fit, near * ~inside, plausible)
        if np.array_equal(grown, inside):
            natives = _subpopulation(fit, counts * (near == 0))
            if not natives.any():
                return ~(inside | _following(fit, counts * (near == 0)))
            grown, near = inside | natives, counts * ((near > 0) | plausible)
        inside = grown
        if not counts @ ~inside:
            break
        fit = fit.on(counts * inside)
    return ~inside


def _accommodated(fit: Prediction, outside: Floats, plausible: Mask) -> Mask:
    """Those of the rows outside that fit once they are fitted too.

    Rows at the edge of a curved relation, or with a rare level, look wrong only because the fit
    extrapolates. Taking them in then costs little squared error or, if their y is plausible, X
    foresees most of it. Neither is so for errors in y. A row that is remote in the direction in
    which it moves the fit must do no harm at all.
    """
    rows, limit = fit.counts.sum(), limit_for(fit.counts.sum() + outside.sum())
    outside = outside * (np.abs(fit.errors) < WILD * fit.scale)
    for added in _trials(outside, outside * plausible):
        joint = fit.on(fit.counts + added)
        cost = (rows + added.sum()) * joint.scale**2 - rows * fit.scale**2
        unexplained = _scatter(fit, joint.counts) - _scatter(fit, fit.counts)
        foreseen = plausible[added > 0].all() and cost <= unexplained / 2
        if foreseen or cost <= added.sum() * (limit * fit.scale) ** 2:
            moves = joint.eta - fit.eta
            moves -= np.average(moves, weights=fit.counts)
            near = np.abs(moves) <= AMONG_ROWS * root_mean_square(moves, fit.counts)
            fitted = (added > 0) & (np.abs(joint.errors) <= limit * joint.scale)
            return fitted & (near | _is_harmless(fit, joint))
    return np.zeros(len(outside), bool)


def _scatter(fit: Prediction, counts: Floats) -> float:
    """The sum of squares of some rows' errors about their mean."""
    errors, counts = fit.errors[counts > 0], counts[counts > 0]
    return float(counts @ (errors - np.average(errors, weights=counts)) ** 2)


def _subpopulation(fit: Prediction, remote: Floats) -> Mask:
    """The remote rows with a usual y that the fit predicts, provided that most of them are such."""
    y = fit.data.y
    usual = _within_range(fit) & (np.abs(y - fit.mean) <= np.ptp(y[fit.counts > 0]))
    agree = _agreeing(fit, (remote > 0) & usual)
    return agree & (remote @ agree > remote.sum() / 2)


def _following(fit: Prediction, remote: Floats) -> Mask:
    """The remote rows that carry the fitted relation on, and do the other rows no harm."""
    data, agree = fit.data, _agreeing(fit, remote > 0)
    centre = np.average(data.y, weights=fit.counts)
    predicted = fit.mean - centre
    onward = (data.y - centre) * np.sign(predicted) >= ONWARD * np.abs(predicted)
    onward &= np.abs(fit.errors) < WILD * fit.scale
    # A tail in X is a few rows. If many have an unusual y too, the fit must foresee most of them.
    unusual = remote * ~_within_range(fit)
    foreseen = onward & (np.abs(data.y - centre) <= 2 * np.abs(predicted))
    if unusual.sum() > max(FEW * fit.counts.sum(), 3, 2 * unusual @ foreseen):
        agree, onward = agree & (unusual == 0), onward & (unusual == 0)
    for added in _trials(remote * (agree | onward), remote * agree):
        # Given new columns, a wide fit could reach any remote row by chance.
        joint = fit.on_own_columns(fit.counts + added)
        if _is_harmless(fit, joint):
            return (added > 0) & (agree | _close(joint))
    return np.zeros(len(remote), bool)


def _is_harmless(fit: Prediction, joint: Prediction) -> bool:
    """Whether a fit to more rows predicts the first rows about as well."""
    error = joint.inflation * root_mean_square(joint.errors, fit.counts)
    return (error / fit.scale) ** 2 <= 1 + HARM + (fit.size + 1) / fit.counts.sum()


def _within_range(fit: Prediction) -> Mask:
    y, fitted = fit.data.y, fit.data.y[fit.counts > 0]
    return (fitted.min() <= y) & (y <= fitted.max())


def _close(fit: Prediction) -> Mask:
    """The rows within twice the usual limit, which is allowed where a fit is known to be biased."""
    return np.abs(fit.errors) <= 2 * limit_for(fit.counts.sum()) * fit.scale


def _agreeing(fit: Prediction, rows: Mask) -> Mask:
    agree = rows.copy()
    if rows.any():
        agree[rows] = np.abs(fit.studentised(rows)) <= REMOTE_LIMIT * fit.scale
    return agree


def _trials(more: Floats, fewer: Floats) -> list[Floats]:
    """Some rows to add, and then a part of them, unless that is nothing new."""
    if not more.any():
        return []
    return [more, fewer] if 0 < fewer.sum() < more.sum() else [more]
