"""How small a residual scale may get."""

import numpy as np

from riata import stats
from riata.arrays import Floats

#: An exact fit has no residual scale. This share of the spread of y stands in.
EXACT_SHARE = 1e-6


def least_scale(y: Floats, weights: Floats) -> float:
    """The smallest residual scale that y can vouch for.

    A rating or a count often has one value in most rows. That is coarse measurement, and not an
    exact constant with outliers, so the scale is at least half the step to the values nearby.
    """
    distance = np.abs(y - stats.median(y, weights))
    tied, rows = weights @ (distance == 0) / weights.sum(), stats.effective_rows(weights)
    levels = np.unique(y[weights > 0])
    rare_event = len(levels) == 2 and (1 - tied) * rows > 2.5 and tied > 0.5
    if rare_event or max(0.25, 2.5 / rows) < tied < 0.9:
        others = weights * (distance > 0)
        return stats.median(distance, others) / 2
    return max(exact_scale(y, weights), min(rounding_error(levels), 0.01 * stats.mad(y, weights)))


def rounding_error(levels: Floats) -> float:
    """The deviation that rounding adds, if these ascending values are all on one even grid."""
    if len(levels) < 3:
        return 0.0
    gaps = np.diff(levels)
    steps = gaps / gaps.min()
    return gaps.min() / 12**0.5 if np.abs(steps - np.rint(steps)).max() < 1e-6 else 0.0


def exact_scale(y: Floats, weights: Floats) -> float:
    """The scale below which a fit counts as exact."""
    spread = stats.mad(y, weights) or 1e-3 * stats.spread(y, weights)
    return max(EXACT_SHARE * spread, 1e-13 * abs(stats.median(y, weights))) or 1.0
