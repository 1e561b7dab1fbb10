"""The penalty factors of one step of a multi-step adaptive fit (Xiao and Xu 2015)."""

import numpy as np

from riata.arrays import Floats, Mask

#: msaenet takes a zero coefficient for this, so that under a small exponent it may come back.
EPSILON = 2.0**-52
#: A column whose factor is this many times the least cannot enter a grid of a few decades.
LARGEST_FACTOR = 1e12


def step_factors(coef: Floats, penalised: Mask, exponent: float) -> tuple[Floats, Floats]:
    """(max |β| / |βⱼ|) to a power for each penalised column, and 0 for the others.

    Returns these as they are, and with infinity for those too large for their column to enter.

    >>> step_factors(np.array([2.0, 0.5, 0.0, 9.0]), np.array([True, True, True, False]), 1.0)[1]
    array([ 1.,  4., inf,  0.])
    """
    size = np.abs(coef)
    largest = size[penalised].max(initial=0.0) or 1.0
    size[size == 0] = min(EPSILON, 1e-10 * largest)
    with np.errstate(over="ignore"):
        factors = np.where(penalised, (largest / size) ** exponent, 0.0)
    return factors, np.where(factors < LARGEST_FACTOR, factors, np.inf)
