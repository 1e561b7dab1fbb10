"""Row weights that keep null variables exchangeable with dummies, and signals visible.

Rows of X that are larger than the rest make null columns follow a large residual more closely
than dummies do, so rows are brought to one size. Outlying responses hide every signal, so they
are set aside.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from riata import stats
from riata.arrays import Floats, Mask, Matrix, dense
from riata_plugins.trex.columns import Columns, Rows, refit, unit_response
from riata_plugins.trex.factors import SAMPLED_COLUMNS, shared_components
from riata_plugins.trex.segments import Segment, find_ends

#: Row sizes are measured on about this many cells, in evenly spaced columns.
SAMPLED_CELLS = 2**20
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
    if (sizes := row_sizes(columns.X, always)) is not None:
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


def row_sizes(X: Matrix, always: bool) -> Floats | None:
    """Each row's size relative to the median, unless they differ by no more than chance."""
    cells = _standardised_sample(X)
    if not (always or _halves_agree(cells**2)):
        return None
    # Common factors are removed later, so the size that matters is that of the rest.
    even = cells / _sizes(cells)
    even -= even.mean(1, keepdims=True)
    even /= np.maximum(np.linalg.norm(even, axis=1, keepdims=True), 1e-300)
    loadings = np.linalg.qr(even @ shared_components(even).T)[0]
    cells -= loadings @ (loadings.T @ cells)
    return _sizes(cells) if always or _halves_agree(cells**2) else None


def _standardised_sample(X: Matrix) -> Floats:
    """Evenly spaced columns, as rows, in units of their median deviations that are not zero."""
    n, p = X.shape
    values = dense(X[:, :: -(-p // np.clip(SAMPLED_CELLS // n, 200, SAMPLED_COLUMNS))]).T.copy()
    values -= stats.medians(values)[:, None]
    middle = (n + (values == 0).sum(1) - 1) // 2
    scales = np.sort(np.abs(values))[np.arange(len(values)), middle]
    return np.clip(values / np.where(scales > 0, scales, 1)[:, None], -1e50, 1e50)


def _sizes(cells: Floats) -> Floats:
    # Ten typical cells are added, since a few columns say little about the size of a row.
    squares = (cells**2).mean(0)
    typical = stats.median(squares[squares > 0]) if squares.any() else 1.0
    sizes = np.sqrt(len(cells) * squares + 10 * typical)
    return sizes / stats.median(sizes)


def _halves_agree(squares: Floats) -> bool:
    """Whether rows that are large in one half of the columns are large in the other."""
    if len(squares) < 2:
        return False
    halves = [half.mean(0) for half in np.array_split(squares, 2)]
    (first, shared), (_, second) = np.cov(halves)
    sizeable = shared > 0.05 * halves[0].mean() * halves[1].mean()
    return bool(sizeable and shared > 3 * np.sqrt(first * second / squares.shape[1]))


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
