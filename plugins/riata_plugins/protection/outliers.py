"""Gross errors, as the default method decides them, from suspects that are quicker to find."""

import numpy as np
from scipy.special import ndtri

import riata
from riata import stats
from riata.arrays import Floats, Indices, Mask, dense
from riata_plugins.protection import refit
from riata_plugins.protection.columns import Columns, Rows
from riata_plugins.protection.pilot import FALSE_ALARMS, Pilot, fit_pilot
from riata_plugins.screening import GrossErrors, gross_errors

#: Once the data have shown an outlier, rows this many robust scales out are suspects.
FAR = 3.0
AMONG_ERRORS = "far out in X, where most rows are errors"


def set_aside(problem: riata.Problem, columns: Columns, large: Mask) -> tuple[GrossErrors, Pilot]:
    """Find gross errors among the rows that stand out from a pilot, or are ``large`` in X.

    Returns them, and the pilot on the other rows.

    A suspect comes back if the columns can explain it. Among many columns some always can, so of a
    wide X only the pilot's count. Nor do columns count that are wrong in the same rows as y.
    """
    data, loss, whole = problem.data, problem.loss, fit_pilot(columns, problem.data.y)
    if loss.quadratic and len(np.unique(data.y)) == 2:  # the rarer class is no error
        data, loss = data.replace(y=1.0 * (data.y == data.y.max())), riata.loss("binomial")

    def without(rows: Mask) -> Pilot:
        kept = Rows.weighted(~rows, data.intercept)
        return fit_pilot(columns.on(kept), problem.data.y) if rows.any() else whole

    extreme = _outlying(data.y) & loss.quadratic
    doubted, remote = extreme | large, None
    resistant = without(doubted)
    suspects = _outlying(_residuals(resistant, data.y)) if loss.quadratic else None
    refuted = _refuted(whole, resistant, data.y) if extreme.any() else whole.terms[:0]
    if len(refuted) or not whole.is_tall:
        terms = np.setdiff1d(np.union1d(whole.terms, resistant.terms), refuted)
        X = data.X[:, terms] if len(terms) else np.zeros((columns.n, 1))
        data, remote = riata.Data.of(X, data.y, intercept=data.intercept), large
    errors = gross_errors(data, columns.context, loss, suspects, remote)
    if 2 * (large & errors.aside).sum() > large.sum() > (large & errors.aside).sum():
        # The others agree with the pilot by chance, and would vouch for its choice of columns.
        reasons = errors.reasons | {AMONG_ERRORS: large & ~errors.aside}
        errors = errors._replace(aside=errors.aside | large, reasons=reasons)
    return errors, resistant if np.array_equal(errors.aside, doubted) else without(errors.aside)


def _refuted(pilot: Pilot, resistant: Pilot, y: Floats) -> Indices:
    """The pilot's terms whose coefficients the resistant one's rows reject, while they allow 0."""
    bulk, terms = resistant.columns, np.union1d(pilot.terms, resistant.terms)
    values, response = bulk.take(terms), bulk.rows.prepare(y)
    inverse = np.linalg.pinv(values @ values.T, hermitian=True)
    own = inverse @ (values @ response)
    variance = np.sum((response - own @ values) ** 2) / max(bulk.n - len(terms) - 1, 1)
    margins = FAR * np.sqrt(variance * np.abs(np.diag(inverse)))
    claimed = refit.least_squares(pilot.columns, y, terms).coef * bulk.norms[terms]
    return terms[(np.abs(own) < margins) & (np.abs(claimed - own) > margins)]


def _residuals(pilot: Pilot, y: Floats) -> Floats:
    """The residuals of all rows, whether the pilot saw them or not."""
    model = refit.least_squares(pilot.columns, y, pilot.terms)
    residuals = y - model.intercept - dense(pilot.columns.X[:, pilot.terms]) @ model.coef
    # What is left of an exact fit is rounding, which has no outliers.
    return residuals * (np.abs(residuals) > 1e-9 * stats.spread(y))


def _outlying(values: Floats) -> Mask:
    """The values that are far out, provided that one is farther than normal values would be."""
    n = len(values)
    distances = np.abs(values - stats.median(values)) / (stats.spread(values) or np.inf)
    alarm = -ndtri(FALSE_ALARMS / (2 * n)) * (1 + 1 / np.sqrt(n))  # with room for the scale's error
    return (distances > FAR) & (distances.max() > alarm)
