"""The M-scale, and the constants that make it and trimmed scales consistent at the normal."""

from statistics import NormalDist

import numpy as np

import riata
from riata.arrays import Floats


@riata.jit
def m_scale(residuals: Floats, shares: Floats, breakdown: float, c: float) -> float:
    """The s at which the mean bisquare ρ(r/cs) equals the breakdown point; 0 for an exact fit.

    That mean is concave in t = 1/(cs)², so Newton's method climbs to the root from t = 0.
    """
    t = 0.0
    for _ in range(500):
        mean, slope = 0.0, 0.0
        for i in range(len(shares)):
            square = min(residuals[i] ** 2, 1e300)
            u = min(square * t, 1.0)
            mean += shares[i] * u * (3 - 3 * u + u * u)
            slope += shares[i] * 3 * (1 - u) ** 2 * square
        if slope == 0:
            return 0.0
        step = (breakdown - mean) / slope
        t += step
        if step <= 1e-7 * t:  # the error left is about its square
            break
    return 1 / (c * np.sqrt(t))


def consistent_cutoff(breakdown: float) -> float:
    """The c at which E ρ(Z/c) equals the breakdown point, for standard normal Z."""
    normal, low, high = NormalDist(), 0.1, 1e3
    for _ in range(60):
        c = (low * high) ** 0.5
        inside, edge = 2 * normal.cdf(c) - 1, 2 * normal.pdf(c)
        second = inside - c * edge  # moments of Z over (−c, c)
        fourth = 3 * second - c**3 * edge
        sixth = 5 * fourth - c**5 * edge
        mean = 3 * second / c**2 - 3 * fourth / c**4 + sixth / c**6 + 1 - inside
        low, high = (c, high) if mean > breakdown else (low, c)
    return c


def truncated_variance(share: float) -> float:
    """The variance of the central ``share`` of a standard normal distribution."""
    if share >= 1 - 1e-12:
        return 1.0
    edge = NormalDist().inv_cdf((1 + share) / 2)
    return 1 - 2 * edge * NormalDist().pdf(edge) / share
