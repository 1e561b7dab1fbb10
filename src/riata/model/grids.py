"""Grids of λ."""

import numpy as np

from riata.arrays import Floats


def geometric(first: float, ratio: float, count: int) -> Floats:
    """``count`` λs evenly spaced in the logarithm, from ``first`` down to ``ratio`` times it.

    >>> geometric(8.0, 0.25, 3)
    array([8., 4., 2.])
    """
    return first * ratio ** (np.arange(count) / max(count - 1, 1))
