"""Σ⁻¹ from fewer rows than columns: each column is regressed on a few of those before it.

Shrinking the sample covariance towards I would weaken the strong correlations along with the
chance ones. A signal's neighbours would then follow y more closely than their knockoffs do.
"""

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from riata.arrays import Floats, Matrix
from riata_plugins.knockoffs.construction import EXPLAINED
from riata_plugins.protection.columns import spans

#: The most columns that one is regressed on, and how many of those may be there by chance.
MOST_PARENTS, FALSE_PARENTS = 20, 0.05


def estimate_precision(values: Floats) -> Matrix:
    """(I − B)ᵀD⁻¹(I − B) for columns of length 1, one in each row: Vecchia's approximation.

    Row j of B holds the regression of column j on the earlier ones that are correlated with it
    beyond chance, and D the residual variances. The result is sparse.
    """
    p, n = values.shape
    chance = np.sqrt(1 - betaincinv(max(n - 2, 1) / 2, 0.5, FALSE_PARENTS / p))
    members, entries = [], []
    for block in spans(0, p, p, least=64):
        for j, correlations in enumerate(values[block] @ values[: block.stop].T, block.start):
            parents = np.flatnonzero(np.abs(correlations[:j]) > chance)
            parents = parents[np.argsort(-np.abs(correlations[parents]))]
            parents = parents[: min(MOST_PARENTS, n // 5)]
            members.append(np.append(parents, j))
            entries.append(_innovation(values[parents], correlations[parents]))
    starts = np.cumsum([0, *map(len, members)])
    factor = sparse.csr_array((np.concatenate(entries), np.concatenate(members), starts), (p, p))
    return factor.T @ factor


def _innovation(parents: Floats, correlations: Floats) -> Floats:
    """The weights of the parents, and then of their child, in its residual of variance 1."""
    count, n = parents.shape
    if not count:
        return np.ones(1)
    coef = np.linalg.solve(parents @ parents.T + EXPLAINED**1.5 * np.eye(count), correlations)
    variance = max(1 - coef @ correlations, EXPLAINED**1.5) * n / (n - count)
    return np.append(-coef, 1) / np.sqrt(variance)
