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


def product(X: Matrix, coef: Floats) -> Floats:
    """X·coef from the columns that count. Of a dense X, only a few rows are copied at a time.

    >>> product(np.eye(2), np.array([0.0, 3.0]))
    array([0., 3.])
    """
    support = np.flatnonzero(coef)
    step = 1 + BLOCK_CELLS // (1 + len(support))
    if not isinstance(X, np.ndarray) or len(X) <= step:
        return X[:, support] @ coef[support]
    blocks = (X[start : start + step, support] for start in range(0, len(X), step))
    return np.concatenate([block @ coef[support] for block in blocks])
