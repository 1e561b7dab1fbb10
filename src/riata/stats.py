"""Weighted robust summaries. A row of weight k counts as k equal rows."""

import numpy as np

from riata.arrays import Floats

NORMAL_MAD = 1.482602218505602  # 1 / Φ⁻¹(3/4)
#: The lengths from which a median is found by partition, and through a sample.
SHORT, LONG = 128, 10_000


def medians(values: Floats, weights: Floats | None = None) -> Floats:
    """Medians along the last axis.

    >>> medians(np.array([[1.0, 2.0, 9.0]]), np.array([1.0, 1.0, 2.0]))
    array([5.5])
    """
    if weights is not None and not weights.min():
        values, weights = values[..., weights > 0], weights[weights > 0]
    if weights is None or weights.min() == weights.max():
        n = values.shape[-1]
        if n > LONG and values.size:
            return np.apply_along_axis(_long_median, -1, values)
        if n > SHORT:
            return _middle(values, n, 0)
        ordered = np.sort(values)
        return (ordered[..., (n - 1) // 2] + ordered[..., n // 2]) / 2
    order = np.argsort(values)
    below = np.cumsum(weights[order], axis=-1) / weights.sum()
    # Half the weight may end exactly between two values, give or take rounding.
    middle = np.stack([(below < 0.5 - 1e-12).sum(-1), (below <= 0.5 + 1e-12).sum(-1)], axis=-1)
    return np.take_along_axis(values, np.take_along_axis(order, middle, -1), -1).mean(-1)


def _middle(values: Floats, n: int, skipped: int) -> Floats:
    """The median of n values, of which the ``skipped`` smallest and some largest are not given."""
    k = n // 2 - skipped
    ordered = values.copy()
    ordered.partition(k)
    upper = ordered[..., k]
    return ((upper if n % 2 else ordered[..., :k].max(axis=-1)) + upper) / 2


def _long_median(values: Floats) -> Floats:
    """A sample brackets the median, so that few values need ordering (Floyd and Rivest 1975)."""
    n, sample = len(values), np.sort(values[:: len(values) // 1000])
    low, high = sample[len(sample) * 45 // 100], sample[len(sample) * 55 // 100]
    small = values < low
    skipped, inside = int(np.count_nonzero(small)), values.compress((values <= high) & ~small)
    bracketed = skipped < n // 2 < skipped + len(inside)
    return _middle(inside, n, skipped) if bracketed else _middle(values, n, 0)


def median(values: Floats, weights: Floats | None = None) -> float:
    """The median of a vector.

    >>> median(np.array([1.0, 2.0, 9.0]))
    2.0
    """
    return float(medians(values, weights))


def mad(values: Floats, weights: Floats | None = None) -> float:
    """The median absolute deviation about the median, consistent at the normal.

    >>> round(mad(np.array([1.0, 2.0, 9.0])), 2)
    1.48
    """
    return NORMAL_MAD * median(np.abs(values - median(values, weights)), weights)


def spread(values: Floats, weights: Floats | None = None) -> float:
    """The MAD or, if most values tie, the MAD of those that do not. Zero only for a constant.

    >>> round(spread(np.array([0.0, 0.0, 0.0, 2.0])), 2)
    2.97
    """
    if scale := mad(values, weights):
        return scale
    deviation = np.abs(values - median(values, weights))
    untied = np.where(deviation > 0, 1.0 if weights is None else weights, 0.0)
    return NORMAL_MAD * median(deviation, untied) if untied.any() else 0.0


def effective_rows(weights: Floats) -> float:
    """The sample size: the sum of the weights, but at least Kish's, which no rescaling changes.

    >>> effective_rows(np.full(4, 0.25)), effective_rows(np.full(4, 2.0))
    (4.0, 8.0)
    """
    return max(float(weights.sum()), kish_rows(weights))


def kish_rows(weights: Floats) -> float:
    """(Σw)²/Σw²: so many equal rows have a mean as precise as the weighted mean (Kish 1965).

    >>> kish_rows(np.array([0.0, 3.0, 3.0]))
    2.0
    """
    largest = weights.max(initial=0.0)
    if not largest:
        return 0.0
    relative = weights / largest
    return float(relative.sum() ** 2 / (relative @ relative))
