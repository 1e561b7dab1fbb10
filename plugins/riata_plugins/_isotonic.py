"""Isotonic regression, which is the proximal map of any weighted sum of order statistics."""

import numpy as np

from riata.arrays import Floats


def pool_adjacent_violators(values: Floats, weights: Floats) -> None:
    """Overwrite the values with the nearest that never fall, in weighted least squares."""
    ends, masses, pools = np.empty(len(values), np.intp), np.empty(len(values)), 0
    for i in range(len(values)):  # the first entries of values hold the means of the pools
        mean, mass = values[i], weights[i]
        while pools and values[pools - 1] >= mean:
            pools -= 1
            mass += masses[pools]
            mean += (values[pools] - mean) * (masses[pools] / mass)
        values[pools], masses[pools], ends[pools] = mean, mass, i + 1
        pools += 1
    for pool in range(pools - 1, -1, -1):
        mean = values[pool]
        for i in range(ends[pool - 1] if pool else 0, ends[pool]):
            values[i] = mean
