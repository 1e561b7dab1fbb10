"""Searching among subsets of columns by adding, dropping and swapping one at a time.

The search sweeps (Goodnight 1979) the correlation matrix of some columns and, last, of y. Once the
chosen columns are swept, their rows hold the slopes of every other column on them, and the rest
holds partial covariances. Only the chosen rows, y's row and the diagonal are kept up to date.
"""

import math
from typing import Any

import numpy as np

import riata
from riata.arrays import Floats, Indices, Mask

#: Added to the diagonal of the correlation matrix, so that collinear columns can be factored.
JITTER = 1e-11
#: A column of which less than this is left is collinear with the chosen ones.
COLLINEAR = 1e-8
#: A fit that leaves less than this share of the variance of y is exact.
EXACT = 1e-9
#: Gains below these are ties, in the residual sum of squares and in the criterion.
TIE, LEAST_GAIN = 1e-10, 1e-4
NONE: Any = np.intp(-1)  # numba would compile a function again for a plain constant
#: Only compiled code calls these, and they allocate nothing. Saying so shortens the first fit.
_helper = riata.jit(_nrt=False, no_cpython_wrapper=True)


def exchanged(matrix: Floats, forced: int, cost: Floats, rows: float, total: float) -> Indices:
    """A subset with the least rows·log(RSS) + total·RSS + cost, as far as exchanges find.

    ``matrix`` has the jitter. Its first ``forced`` columns always stay, and ``cost`` is the price
    of 0, 1, 2 and so on others. The search starts from a generous run of leading columns, and from
    a frugal one.
    """
    sizes = np.arange(forced, forced + len(cost))
    explained = np.append(0.0, np.cumsum(np.linalg.cholesky(matrix)[-1, :-1] ** 2))
    rss = np.maximum(1 - explained[sizes], EXACT)
    deviance, found = rows * np.log(rss) + total * rss, []
    for run in sorted({sizes[np.argmin(deviance + share * cost)] for share in (1.0, 0.3)}):
        chosen, work = np.arange(len(matrix)) < run, np.empty((len(matrix) + 1, len(matrix)))
        for _ in range(2):  # the second starts afresh, without the first one's rounding
            value = _descend(matrix, work, chosen, forced, cost, float(rows), float(total))
        found.append((round(value, 4), np.flatnonzero(chosen)))
    return min(found, key=lambda each: each[0])[1]


@riata.jit(_nrt=False)
def _descend(
    matrix: Floats, work: Floats, chosen: Mask, forced: int, cost: Floats, rows: float, total: float
) -> float:
    """Move ``chosen`` for as long as that lowers the criterion, and return the criterion."""
    y, size = len(matrix) - 1, 0
    swept, left = work[:-1], work[-1]
    for j in range(y + 1):
        swept[y, j], left[j] = matrix[y, j], matrix[j, j]
    for j in range(y):
        wanted, chosen[j] = chosen[j] and (j < forced or left[j] > COLLINEAR), False
        if wanted:
            _sweep(matrix, swept, left, chosen, j, j)
            size += j >= forced
    value = math.inf
    for _ in range(8 * y + 1):
        value = _deviance(left[y], rows, total) + cost[size]
        rss, out, new = _best_drop(swept, left, chosen, forced)
        if size == 0 or _deviance(rss, rows, total) + cost[size - 1] >= value:
            rss, out, new = _best_addition(swept, left, chosen, NONE)
            if size + 1 == len(cost) or _deviance(rss, rows, total) + cost[size + 1] >= value:
                rss, out, new = _best_swap(swept, left, chosen, forced)
                if _deviance(rss, rows, total) + cost[size] >= value - LEAST_GAIN:
                    break
        for j in (out, new):
            if j != NONE:
                size += -1 if chosen[j] else 1
                _sweep(matrix, swept, left, chosen, j, y)
    return value


@_helper
def _deviance(rss: float, rows: float, total: float) -> float:
    rss = min(max(rss, EXACT), 1e300)
    return rows * math.log(rss) + total * rss


@_helper
def _sweep(matrix: Floats, swept: Floats, left: Floats, chosen: Mask, j: int, end: int) -> None:
    """Bring column j into the fit, or take it out. Only the columns before ``end`` can be in it."""
    y, row, leaving = len(matrix) - 1, swept[j], chosen[j]
    if not leaving:  # its partial covariances, and its slopes on the chosen columns
        for k in range(y + 1):
            row[k] = matrix[j, k]
        for i in range(end):
            if chosen[i]:
                _subtract(row, matrix[j, i], swept[i])
        for i in range(end):
            if chosen[i]:
                row[i] = swept[i, j]
    pivot, chosen[j] = row[j], not leaving
    for i in range(y + 1):
        if i == y or (i < end and chosen[i] and i != j):
            ratio = swept[i, j] / pivot
            _subtract(swept[i], ratio, row)
            swept[i, j] = -ratio if leaving else ratio
    for k in range(y + 1):
        left[k] -= row[k] ** 2 / pivot
        row[k] /= pivot
    row[j] = left[j] = -1 / pivot


@_helper
def _subtract(row: Floats, ratio: float, other: Floats) -> None:
    for k in range(len(row)):
        row[k] -= ratio * other[k]


@_helper
def _best_drop(swept: Floats, left: Floats, chosen: Mask, forced: int) -> tuple[float, int, int]:
    """Each kind of move gives its RSS, the column that goes and the column that comes."""
    least, out = math.inf, NONE
    for i in range(forced, len(swept) - 1):
        rss = left[-1] - swept[i, -1] ** 2 / swept[i, i] if chosen[i] else math.inf
        if rss < least - TIE:
            least, out = rss, i
    return least, out, NONE


@_helper
def _best_addition(swept: Floats, left: Floats, chosen: Mask, out: int) -> tuple[float, int, int]:
    """The best column to add, once ``out`` has been given up."""
    least, new, y = math.inf, NONE, len(swept) - 1
    freed, release = swept[out], 0.0 if out == NONE else -1 / swept[out, out]
    rss = left[y] + release * freed[y] ** 2
    for j in range(y):
        variance = left[j] + release * freed[j] ** 2
        shared = swept[y, j] + release * freed[j] * freed[y]
        if not chosen[j] and variance > COLLINEAR and shared**2 > (rss - least + TIE) * variance:
            least, new = rss - shared**2 / variance, j
    return least, out, new


@_helper
def _best_swap(swept: Floats, left: Floats, chosen: Mask, forced: int) -> tuple[float, int, int]:
    best = math.inf, NONE, NONE
    for i in range(forced, len(swept) - 1):
        if chosen[i]:
            move = _best_addition(swept, left, chosen, i)
            best = move if move[0] < best[0] - TIE else best
    return best
