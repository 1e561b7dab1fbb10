"""Row weights that keep null variables exchangeable with dummies, and signals visible.

Rows of X that are larger than the rest make null columns follow a large residual more closely
than dummies do, so rows are brought to one size. Outlying responses hide every signal, so they
are set aside.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from riata import stats
from riata.arrays import Floats, Mask, dense
from riata_plugins.trex.columns import Columns, Rows, refit, unit_response
from riata_plugins.trex.segments import Segment, find_ends
from riata_plugins.trex.sizes import row_sizes

#: Rows this many times the median size, or residuals this many scales out, are set aside.
FAR = 3.0
#: How often clean Gaussian data may show an outlier, or a null variable enter the pilot fit.
FALSE_ALARMS = 0.01
#: With fewer rows than this, no scale is good enough to call one an outlier.
FEWEST_ROWS = 10


class Protection(NamedTuple):
    """The multiplier of each row, which is 0 for those set aside, and what was done."""

    weights: Floats
    notes: list[str]


def protect(columns: Columns, y: Floats, always: bool) -> Protection:
    """The weights that the data need, or with ``always`` those that they might."""
    weights = np.ones(len(y))
    notes: list[str] = []
    if len(y) < FEWEST_ROWS:
        return Protection(weights, notes)
    if (sizes := row_sizes(columns.X, always, columns.context)) is not None:
        weights = np.where(sizes > FAR, 0, 1 / np.maximum(sizes, 0.5))
        columns = Columns(columns.X, Rows.weighted(weights), columns.context)
        far = f", and {np.sum(sizes > FAR)} far larger ones set aside" if sizes.max() > FAR else ""
        notes.append(f"Leverage protection: the rows of X were scaled to one size{far}.")
    distances = _residual_distances(columns, y, weights)
    if always or distances.max() > _alarm(columns.n):
        weights = weights * (distances <= FAR)
        count = np.sum(distances > FAR)
        notes.append(f"Outlier protection: {count} rows with outlying responses were set aside.")
    return Protection(weights, notes)


def _alarm(n: int) -> float:
    """A distance that clean residuals rarely reach, with room for the error of their scale."""
    return float(-ndtri(FALSE_ALARMS / (2 * n)) * (1 + 1 / np.sqrt(n)))


def _residual_distances(columns: Columns, y: Floats, weights: Floats) -> Floats:
    """Each weighted residual in robust scales, from the better of two pilot fits.

    One pilot sees all rows, and so can explain large responses that a rare predictor causes. The
    other starts without the rows that stand out, and so cannot be led astray by them.
    """
    used = weights > 0
    if not stats.mad(y[used]) or len(np.unique(y)) == 2:
        return _distances(y, used)  # any fit would make outliers of the rarer class
    residuals, chosen = _pilot(columns, y, weights)
    distances = _distances(residuals, used)
    marginal = _distances((y - stats.median(y[used])) * weights, used)
    start = marginal if marginal.max() > _alarm(columns.n) else distances
    if start.max() <= _alarm(columns.n):
        return distances
    bulk = used & (start <= FAR)
    trimmed = Columns(columns.X, Rows.weighted(weights * bulk), columns.context)
    resistant, agreed = _pilot(trimmed, y, weights)
    resistant_distances = _distances(resistant, used)
    # The first pilot must explain over two outliers per extra variable, at no cost to the bulk.
    explained = np.count_nonzero(resistant_distances > FAR) - np.count_nonzero(distances > FAR)
    chance = 1 + (2 * len(chosen) + 10) / bulk.sum()
    harmless = np.sum(residuals[bulk] ** 2) <= chance * np.sum(resistant[bulk] ** 2)
    return distances if harmless and explained > 2 * len(chosen - agreed) else resistant_distances


def _distances(residuals: Floats, used: Mask) -> Floats:
    scale = stats.spread(residuals[used])
    return used * np.abs(residuals - stats.median(residuals[used])) / (scale or np.inf)


def _pilot(columns: Columns, y: Floats, weights: Floats) -> tuple[Floats, set[int]]:
    """The weighted residuals and the variables of a greedy fit that takes only clear signals."""
    segment = Segment.first("omp", unit_response(columns.rows, y))
    while (free := columns.n - len(segment.active) - 2) > 0.75 * columns.n:
        find_ends([segment], columns)
        assert segment.end is not None
        chance = np.sqrt(1 - betaincinv(free / 2, 0.5, FALSE_ALARMS / columns.p))
        if segment.end.level <= chance * np.linalg.norm(segment.line[0]):
            break
        segment = segment.after(segment.end)
    chosen = np.array(segment.variables(), np.intp)
    intercept, coef = refit(columns, y, chosen)
    residuals = (y - intercept - dense(columns.X[:, chosen]) @ coef) * weights
    # What is left of an exact fit is rounding, which has no outliers.
    return residuals * (np.abs(residuals) > 1e-9 * stats.spread(y)), set(chosen.tolist())
