"""Compiled passes over the columns of X."""

from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.jit import jit
from riata.compiled.native import inner

TILE = 64
LARGEST_CODE = 32767


@jit(_nrt=False, fastmath=False)  # reordering would undo the exact subtraction of a large centre
def gather(X: Any, which: Indices, centre: Floats, factor: Floats, out: Floats) -> None:
    """out[a] = (X[:, j] − centre[j]) · factor[j] for j = which[a], in tiles that suit any order."""
    height = len(X) if X.strides[0] < X.strides[1] else TILE
    for first in range(0, len(X), height):
        rows = range(np.uintp(first), np.uintp(min(first + height, len(X))))
        for a in range(len(which)):
            j, target = np.uintp(which[a]), out[a]
            shift, stretch = centre[j], factor[j]
            for i in rows:
                target[i] = (X[i, j] - shift) * stretch


@jit(_nrt=False, fastmath=False)
def dense_moments(X: Any, weights: Floats, mean: Floats, deviation: Floats, shift: Floats) -> None:
    """Each column's mean and standard deviation under each row of weights.

    They are measured from one of the rows of X, so that a constant's deviation is exactly 0.
    """
    for k in range(len(weights)):
        total, member, origin, squares = 0.0, 0, mean[k], deviation[k]
        for i in range(len(X)):
            total, member = (
                total + weights[k, i],
                i if weights[k, i] > weights[k, member] else member,
            )
        for j in range(len(shift)):
            origin[j] = X[member, j]
        for _ in range(2):
            power_sums(X, weights[k], origin, shift, squares)
            accurate = True
            for j in range(len(shift)):
                move, square = shift[j] / total, squares[j] / total
                origin[j], squares[j] = origin[j] + move, np.sqrt(max(square - move * move, 0.0))
                accurate &= move * move <= 0.99 * square  # or else cancellation has cost it digits
            if accurate:
                break


@inner
def power_sums(X: Any, shares: Floats, origin: Floats, first: Floats, second: Floats) -> None:
    """Each column's weighted sums of x − origin and of its square."""
    n, p = X.shape
    if X.strides[0] < X.strides[1]:
        for j in range(p):
            total, squares, zero = 0.0, 0.0, origin[j]
            for i in range(n):
                gap = X[i, j] - zero
                total, squares = total + shares[i] * gap, squares + shares[i] * gap * gap
            first[j], second[j] = total, squares
        return
    for j in range(p):
        first[j] = second[j] = 0.0
    for i in range(n):
        share = shares[i]
        for j in range(p if share else 0):
            gap = X[i, j] - origin[j]
            first[j], second[j] = first[j] + share * gap, second[j] + share * gap * gap


@jit(_nrt=False)
def quantise(
    block: Floats,
    centre: Floats,
    factor: Floats,
    sketch: Any,
    step: Floats,
    error: Floats,
    norms: Floats,
) -> None:
    """Round each standardised row to 16 bits, and bound what that does to a float32 dot product."""
    n = block.shape[1]
    for j in range(len(block)):
        x, codes, shift, squares = block[j], sketch[j], centre[j], 0.0
        for i in range(n):
            squares += (x[i] - shift) ** 2
        # The norm bounds every entry and vectorises, but wastes too many bits on a long column.
        largest = norm = np.sqrt(squares)
        if n > 1000:
            largest = 0.0
            for i in range(n):
                largest = max(largest, abs(x[i] - shift))
        stretch = LARGEST_CODE / largest if largest else 0.0
        for i in range(n):
            codes[i] = np.int16(np.rint((x[i] - shift) * stretch))
        for i in range(n, len(codes)):
            codes[i] = 0
        step[j], norms[j] = factor[j] * largest / LARGEST_CODE, factor[j] * norm
        error[j] = step[j] * np.sqrt(n) / 2 + norms[j] * 6e-8 * (4 + n / 8)


@jit(_nrt=False)
def sparse_moments(
    values: Any, rows: Any, starts: Any, shares: Floats, mean: Floats, variance: Floats
) -> None:
    """The weighted mean and variance of each column of a CSC matrix."""
    counted = 0
    for share in shares:
        counted += share > 0
    for j in range(len(mean)):
        x, own = values[starts[j] : starts[j + 1]], rows[starts[j] : starts[j + 1]]
        total, stored, count, squares = 0.0, 0.0, 0, 0.0
        for at in range(len(x)):
            share = shares[own[at]]
            total, stored, count = total + share * x[at], stored + share, count + (share > 0)
        for at in range(len(x)):
            squares += shares[own[at]] * (x[at] - total) ** 2
        zeros = max(1 - stored, 0.0) if count < counted else 0.0
        mean[j], variance[j] = total, squares + zeros * total**2


@jit(_nrt=False, fastmath=False)  # as for gather
def pad_columns(
    data: Any,
    indices: Any,
    pointers: Any,
    centre: Floats,
    factor: Floats,
    values: Floats,
    rows: Any,
    starts: Any,
    norms: Floats,
) -> None:
    """Copy a CSC matrix, standardised, into longer columns whose values are zero so far."""
    for j in range(len(norms)):
        first, count, squares = np.intp(starts[j]), pointers[j + 1] - pointers[j], 0.0
        for at in range(np.intp(starts[j + 1]) - first):
            rows[first + at] = indices[pointers[j] + min(at, count - 1)]
        for at in range(count):
            values[first + at] = (data[pointers[j] + at] - centre[j]) * factor[j]
            squares += values[first + at] ** 2
        norms[j] = np.sqrt(squares)
