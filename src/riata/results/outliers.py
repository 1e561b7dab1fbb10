"""Which rows a model does not fit, for methods with no view of their own."""

import numpy as np

from riata import stats
from riata.arrays import Floats, Mask, dense
from riata.model.estimate import Estimate

FALSE_ALARM = 0.05


def cutoff(rows: float) -> float:
    """Bonferroni's bound on this many errors, from Student's t since their scale is estimated."""
    from scipy.special import stdtrit

    return float(-stdtrit(rows, FALSE_ALARM / (2 * rows)))


def corrected_mad(residuals: Floats, weights: Floats, coefficients: int, rounding: float) -> float:
    """The MAD, allowing for the degree of freedom that each coefficient takes.

    A coefficient either zeroes one residual, as under a quantile loss, which is then left out, or
    shrinks them all. Shrinkage counts for half the rows at most, since ridge may have p > n.
    """
    rows = stats.effective_rows(weights)
    zeroed = min(coefficients, int(np.sum(np.abs(residuals[weights > 0]) <= rounding)))
    shrinkage = min((coefficients - zeroed) / rows, 0.5)
    sizes = np.abs(residuals - stats.median(residuals, weights))
    share = min((1 + zeroed / rows) / 2, 1.0)  # uneven weights count as fewer rows than there are
    middle = np.quantile(sizes, share, weights=weights, method="inverted_cdf")
    return float(stats.NORMAL_MAD * middle / np.sqrt(1 - shrinkage))


def scale_and_outliers(estimate: Estimate, residuals: Floats) -> tuple[float | None, Mask]:
    """The estimate's own scale and outliers, with whichever it lacks drawn from its residuals."""
    data, scale, outliers = estimate.problem.data, estimate.scale, estimate.outliers
    if not estimate.problem.loss.residual:
        return scale, np.zeros(len(residuals), bool) if outliers is None else outliers
    # In an exact fit the scale is zero, or rounding error, which is no outlier.
    size = abs(estimate.intercept) + stats.median(np.abs(data.y), data.weights)
    rounding = 1e-8 * stats.spread(data.y, data.weights) + 1e-14 * size
    if scale is None:
        coefficients = int(np.count_nonzero(estimate.coef)) + data.intercept
        scale = corrected_mad(residuals, data.weights, coefficients, rounding)
    if outliers is None:
        limit = cutoff(stats.effective_rows(data.weights)) * max(scale, rounding)
        sizes = np.abs(residuals - stats.median(residuals, data.weights))
        outliers = (sizes > limit) & (data.weights > 0)
    return scale, outliers


def leverage(estimate: Estimate) -> Floats:
    """Each row's distance from the medians of the selected columns, in units of their spreads.

    It is the root mean square over the columns, about 1 for a usual row. Unlike a hat value, a
    cluster of far rows cannot hide itself.
    """
    data, support = estimate.problem.data, np.flatnonzero(estimate.active)
    total = np.zeros(len(data.y))
    for j in support:
        values = dense(data.X[:, [j]]).ravel()
        if spread := stats.spread(values, data.weights):
            total += ((values - stats.median(values, data.weights)) / spread) ** 2
    return np.sqrt(total / max(len(support), 1))
