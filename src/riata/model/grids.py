"""Grids of λ."""

import numpy as np

from riata.arrays import Floats, Indices


def geometric(first: float, ratio: float, count: int) -> Floats:
    """``count`` λs evenly spaced in the logarithm, from ``first`` down to ``ratio`` times it.

    >>> geometric(8.0, 0.25, 3)
    array([8., 4., 2.])
    """
    return first * ratio ** (np.arange(count) / max(count - 1, 1))


def thinned(lambdas: Floats) -> Indices:
    """The positions of some descending λs that are up to a third apart, with the first and last.

    All of them, unless the grid is long and evenly spaced in the logarithm.

    >>> thinned(geometric(1.0, 0.05, 30))
    array([ 0,  3,  6,  9, 12, 15, 18, 21, 24, 27, 29])
    """
    count, stride = len(lambdas), 1
    if count >= 30 and 0 < lambdas[-1] < lambdas[0] < np.inf:
        falls = np.log(lambdas[:-1] / lambdas[1:])
        if falls.max() < 1.5 * falls.min():
            stride = int(np.clip(0.4 / falls.max(), 1, 6))
    return np.append(np.arange(0, count - 1, stride), count - 1)
