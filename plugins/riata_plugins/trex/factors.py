"""Protection against what many columns have in common, such as ancestry or a batch effect.

Through a common factor every null variable follows y, which no dummy does. Projecting directions
that depend on X alone out of X and y leaves a linear model with the same coefficients.
"""

import numpy as np
from scipy.linalg import eigh

from riata.arrays import MOST_COPIED, Floats
from riata_plugins.trex.columns import Columns

SAMPLED_COLUMNS = 2000
MOST_FACTORS = 20
#: Removing a factor ties its columns together, which is harmless only if they are many.
FEWEST_COLUMNS = 50


def common_factors(columns: Columns) -> Floats:
    """The shared components of evenly spaced columns."""
    count = max(min(SAMPLED_COLUMNS, MOST_COPIED // columns.n), FEWEST_COLUMNS)
    return shared_components(columns.take(slice(None, None, -(-columns.p // count))))


def shared_components(values: Floats) -> Floats:
    """The principal components of some unit vectors that are far above chance and widely shared."""
    count, n = values.shape
    most = min(MOST_FACTORS, n // 10)
    if count < FEWEST_COLUMNS or not most:
        return values[:0]
    # The Marchenko–Pastur law puts the largest eigenvalue of independent columns at this edge.
    least = 3 * (1 + np.sqrt(count / n)) ** 2
    gram = values.T @ values if n <= count else values @ values.T
    vectors = eigh(gram, subset_by_value=(least, np.inf))[1][:, ::-1][:, :most].T
    factors = vectors if n <= count else vectors @ values
    squares = (factors @ values.T) ** 2
    factors = factors[squares.sum(1) ** 2 >= FEWEST_COLUMNS * (squares**2).sum(1)]
    return factors / np.linalg.norm(factors, axis=1, keepdims=True)
