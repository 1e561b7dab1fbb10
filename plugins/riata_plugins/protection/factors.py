"""Protection against what many columns have in common, such as ancestry or a batch effect.

Through a common factor every null variable follows y, which no dummy does. Projecting directions
that depend on X alone out of X and y leaves a linear model with the same coefficients.
"""

import numpy as np
from scipy.linalg import eigh

from riata.arrays import Floats, Mask
from riata_plugins.protection.columns import SAMPLED_COLUMNS, Columns

MOST_FACTORS = 20
#: Removing a factor ties its columns together, which is harmless only if they are many.
FEWEST_COLUMNS = 50


def common_factors(columns: Columns) -> Floats:
    """The principal components of evenly spaced columns, if far above chance and widely shared."""
    if columns.p < FEWEST_COLUMNS or columns.n < 10:
        return np.empty((0, columns.n))
    columns = columns.some(slice(0, columns.p, -(-columns.p // SAMPLED_COLUMNS)))
    if columns.n <= columns.p:
        values = columns.take(slice(None))
        factors = _above_chance(values.T @ values, columns)
        return factors[_widely_shared(factors @ values.T)]
    loadings = _above_chance(columns.gram(), columns)
    combined = [columns.combination(each) for each in loadings[_widely_shared(loadings)]]
    factors = np.reshape(combined, (-1, columns.n))
    return factors / np.linalg.norm(factors, axis=1, keepdims=True)


def _above_chance(gram: Floats, columns: Columns) -> Floats:
    """The leading eigenvectors, one in each row."""
    # The Marchenko–Pastur law puts the largest eigenvalue of independent columns at this edge.
    least = 3 * (1 + np.sqrt(columns.p / columns.n)) ** 2
    most = min(MOST_FACTORS, columns.n // 10)
    return eigh(gram, subset_by_value=(least, np.inf))[1][:, ::-1][:, :most].T


def _widely_shared(loadings: Floats) -> Mask:
    return (loadings**2).sum(1) ** 2 >= FEWEST_COLUMNS * (loadings**4).sum(1)
