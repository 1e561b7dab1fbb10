"""Values that many rows share: a floor, a ceiling, or the usual answer on a scale."""

import numpy as np

from riata import stats
from riata.arrays import Floats, Mask
from riata_plugins.screening.tails import joined_to_centre

#: A heap holds at least this share and this number of the rows.
SHARE, FEWEST = 0.1, 5


def heaped_rows(y: Floats, counts: Floats) -> Mask:
    """The rows at the least, the greatest or the commonest value of y, if that is a heap.

    Their residuals say nothing about the spread of the errors. A heap far from all other values
    is a code, such as 999, and does not count unless it holds a third of the rows.
    """
    _, level = np.unique(y, return_inverse=True)
    held = np.bincount(level, counts)
    candidates = [*np.flatnonzero(held)[[0, -1]], held.argmax()]
    heaped = np.isin(level, candidates) & (held[level] >= max(SHARE * counts.sum(), FEWEST))
    rest = counts * ~heaped
    if not heaped.any() or not rest.any() or not stats.spread(y, rest):
        return heaped
    others = y[joined_to_centre(y, rest) & (rest > 0)]
    near = np.abs(y - (others.min() + others.max()) / 2) <= np.ptp(others)
    return heaped & (near | (held[level] >= counts.sum() / 3))
