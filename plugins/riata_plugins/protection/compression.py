"""Tall data in a basis of the span of X and y, which keeps every inner product."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from riata.arrays import Floats
from riata_plugins.protection.columns import Columns

#: A column with a smaller squared distance from the span of the others lies in that span.
DEPENDENT = 1e-12


def rotate(columns: Columns, y: Floats) -> tuple[Floats, Floats]:
    """A matrix and a response of at most p + 1 rows, with the inner products of these."""
    factor, order, rank, _ = dpstrf(columns.gram().T, tol=DEPENDENT, overwrite_a=True)
    factor, order = np.triu(factor[:rank]), order - 1
    leading, coef = factor[:, :rank], np.zeros(columns.p)
    fitted = solve_triangular(leading, columns.products(y[None])[0, order[:rank]], trans="T")
    coef[order[:rank]] = solve_triangular(leading, fitted)
    X = np.zeros((rank + 1, columns.p), order="F")
    X[:rank, order] = factor
    # From the residual itself, since a difference of squares would hide a nearly exact fit.
    return X, np.append(fitted, np.linalg.norm(y - columns.combination(coef)))
