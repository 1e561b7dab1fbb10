"""The size of each row of X, measured on a sample of its columns that stays sparse if X is."""

import numpy as np
from scipy import sparse

import riata
from riata import stats
from riata.arrays import Floats, Matrix, dense
from riata_plugins.protection.columns import Columns, Rows, sampled, spans
from riata_plugins.protection.factors import common_factors


def row_sizes(X: Matrix, always: bool, context: riata.Context) -> Floats:
    """Each row's size relative to the median, or all 1 if they differ by no more than chance."""
    cells = _standardised_sample(X, context)
    n, count = cells.shape
    squares = _squares(cells, np.empty((count, 0)))
    if not (always or _halves_agree(squares)):
        return np.ones(n)
    # A row that is large along a common factor alone does not make null scores vary more.
    rows = Rows.weighted(np.ones(n))._replace(weights=1 / _sizes(squares, count))
    even = Columns(cells, rows, context)
    if len(factors := common_factors(even)):
        squares = _squares(cells, np.linalg.qr(even.products(factors).T)[0])
    return _sizes(squares, count) if always or _halves_agree(squares) else np.ones(n)


def _standardised_sample(X: Matrix, context: riata.Context) -> Matrix:
    """Evenly spaced columns, in units of their median deviations that are not zero."""
    n, p = X.shape
    sample = X[:, sampled(n, p)]

    def standardised(block: slice) -> Matrix:
        values = dense(sample[:, block]).T.copy()
        values -= stats.medians(values)[:, None]
        middle = (n + (values == 0).sum(1) - 1) // 2
        scales = np.sort(np.abs(values))[np.arange(len(values)), middle]
        values = np.clip(values / np.where(scales > 0, scales, 1)[:, None], -1e50, 1e50)
        return sparse.csr_array(values) if sparse.issparse(X) else values

    parts = context.map(standardised, spans(0, sample.shape[1], 4 * n), "", n * sample.shape[1] / 8)
    return (sparse.vstack(parts, "csr") if sparse.issparse(X) else np.vstack(parts)).T


def _squares(cells: Matrix, loadings: Floats) -> Floats:
    """Each row's sum of squares in each half of the columns, apart from orthonormal loadings."""
    (n, count), scores = cells.shape, cells @ loadings
    sums, middle = np.zeros((2, n)), -(-count // 2)
    for total, half in zip(sums, [(0, middle), (middle, count)], strict=True):
        for block in spans(*half, n):
            rest = dense(cells[:, block]).T
            total += ((rest - loadings[block] @ scores.T if scores.size else rest) ** 2).sum(0)
    return sums


def _sizes(halves: Floats, count: int) -> Floats:
    # Ten typical cells are added, since a few columns say little about the size of a row.
    squares = halves.sum(0) / count
    typical = stats.median(squares[squares > 0]) if squares.any() else 1.0
    sizes = np.sqrt(count * squares + 10 * typical)
    return sizes / stats.median(sizes)


def _halves_agree(halves: Floats) -> bool:
    """Whether rows that are large in one half of the columns are large in the other."""
    (first, shared), (_, second) = np.cov(halves)
    sizeable = shared > 0.05 * halves[0].mean() * halves[1].mean()
    return bool(sizeable and shared > 3 * np.sqrt(first * second / halves.shape[1]))
