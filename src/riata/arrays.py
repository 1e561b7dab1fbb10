"""Array type names, and work on X that keeps within memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riata.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Matrix = Any  # a float32 or float64 array in any layout, or a scipy.sparse CSC array

#: How much of a matrix to copy at a time.
BLOCK_CELLS = 1 << 18
#: The most numbers that riata allocates on request (16 GB), and for a working copy (4 GB).
MOST_CELLS, MOST_COPIED = 2 * 10**9, 5 * 10**8


def require_room(what: str, cells: float, remedy: str, most: int = MOST_CELLS) -> None:
    """Refuse to make an array of more than ``most`` doubles, and say what to do instead.

    >>> require_room("The copy", 1e3, "Use fewer rows.")
    """
    if cells > most:
        raise InputError(
            f"{what} would take {cells * 8e-9:,.1f} GB, and the limit is {most * 8e-9:g}. {remedy}"
        )


def dense(part: Matrix) -> Floats:
    """Part of X as an array of doubles. Too large a part of a sparse X is refused.

    >>> dense(np.eye(2, dtype=int))
    array([[1., 0.],
           [0., 1.]])
    """
    if not isinstance(part, np.ndarray):
        n, p = part.shape
        what = f"This method's dense copy of {n:,} rows and {p:,} columns of the sparse X"
        require_room(what, n * p, "Use one that keeps X sparse, such as lasso.", MOST_COPIED)
        part = part.toarray()
    return np.asarray(part, dtype=float)


def indicator_runs(X: Matrix, means: Floats, used: Mask) -> list[Indices]:
    """Runs of neighbouring columns that add up to 1 in every row in use, as a category's do.

    ``means`` has the mean of each 0/1 column that may be in one, and NaN for the others.

    >>> indicator_runs(np.eye(3)[[0, 1, 1, 0]], np.array([0.5, 0.5, np.nan]), np.full(4, True))
    [array([0, 1])]
    """
    total = np.append(0.0, np.cumsum(np.where(means < 1, means, 2.0)))
    ends = np.minimum(total.searchsorted(total[:-1] + 1 - 1e-8), len(means))
    firsts = np.flatnonzero(np.abs(total[ends] - total[:-1] - 1) < 1e-8)
    if len(firsts) > 1:  # many runs of a wide 0/1 matrix have such means by chance
        probe = (np.arange(len(used)) ** 2 % 7 * used).astype(X.dtype)
        sums = np.append(0.0, np.cumsum(np.where(means < 1, probe @ X, 0.0), dtype=float))
        firsts = firsts[np.isclose(sums[ends[firsts]] - sums[firsts], probe.sum(dtype=float), 1e-4)]
    runs, free = [], 0
    for first in firsts.tolist():
        if first >= free and (X[:, first : ends[first]].sum(axis=1)[used] == 1).all():
            runs.append(np.arange(first, free := ends[first]))
    return runs


def mostly_used(X: Matrix, support: Indices) -> bool:
    """Whether a product with all of a large X takes less time than a copy of these columns.

    >>> mostly_used(np.eye(600), np.arange(300))
    True
    """
    plain = isinstance(X, np.ndarray) and X.dtype == float and X.flags.forc
    return plain and X.size > BLOCK_CELLS and 8 * len(support) > X.shape[1]


def product(X: Matrix, coef: Floats) -> Floats:
    """X·coef from the columns that count. Of a dense X, only a few rows are copied at a time.

    >>> product(np.eye(2), np.array([0.0, 3.0]))
    array([0., 3.])
    """
    support = np.flatnonzero(coef)
    if mostly_used(X, support):
        return X @ coef
    step = 1 + BLOCK_CELLS // (1 + len(support))
    if not isinstance(X, np.ndarray) or len(X) <= step:
        return X[:, support] @ coef[support]
    blocks = (X[start : start + step, support] for start in range(0, len(X), step))
    return np.concatenate([block @ coef[support] for block in blocks])
