"""Weighted copies z = √h ∘ x of the columns that a sweep visits, end to end in single precision.

A sweep reads them many times, so they are as small as can be. The solver corrects their rounding,
since it takes every gradient from the columns themselves.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.compiled.blas import aligned, padded
from riata.compiled.records import record
from riata.engine.design.columns import DenseColumns, SparseColumns

#: Rows past the last, on which the zeros that pad a sparse column lie. With only one, each column
#: would wait for the one before it.
SPARE_ROWS = 64
#: Four entries of a column, and whether they are its last. A loop that ends on a flag is neither
#: unrolled nor given vector gathers, both of which slow down short columns.
FOUR = np.dtype(
    [("values", np.float32, 4), ("rows", np.uint32, 4), ("last", np.uint32)], align=True
)


@record
class DenseCopies(NamedTuple):
    """One copy in each row of a matrix."""

    values: Any

    @classmethod
    def empty(cls, n: int, capacity: int) -> DenseCopies:
        """Room for some columns."""
        return cls(aligned(capacity, padded(n, 16), np.float32))

    def copy_column(
        self, columns: DenseColumns, j: int, a: int, roots: Floats
    ) -> tuple[float, float]:
        """Put column j at position a. Returns zᵀ roots and zᵀz."""
        x, z = columns.pool[columns.slot[j]], self.values[a]
        mean, square = 0.0, 0.0
        for i in range(len(roots)):
            z[i] = value = roots[i] * x[i]
            mean, square = mean + roots[i] * value, square + value * value
        for i in range(len(roots), len(z)):
            z[i] = 0
        return mean, square

    def copy_dot(self, a: int, vector: Any) -> Any:
        """zₐᵀ vector."""
        z, total = self.values[a], np.float32(0)
        for i in range(len(z)):
            total += z[i] * vector[i]
        return total

    def add_copy(self, a: int, scale: Any, vector: Any) -> None:
        """vector += scale · zₐ."""
        z = self.values[a]
        for i in range(len(z)):
            vector[i] += scale * z[i]


@record
class SparseCopies(NamedTuple):
    """The entries whose rows have curvature, in fours. Short loops then end more predictably."""

    fours: Any
    starts: Any

    @classmethod
    def empty(cls, nonzeros: int, capacity: int) -> SparseCopies:
        """Room for some columns with so many entries in all."""
        fours = nonzeros // 4 + capacity + 2
        return cls(np.empty(fours, FOUR), np.zeros(capacity + 1, np.uintp))

    def copy_column(
        self, columns: SparseColumns, j: int, a: int, roots: Floats
    ) -> tuple[float, float]:
        """Put column j at position a, which is the next. Returns zᵀ roots and zᵀz."""
        fours, count, mean, square = self.fours[self.starts[a] :], 0, 0.0, 0.0
        for at in range(columns.starts[j], columns.starts[j + 1]):
            i, four = columns.rows[at], fours[count >> 2]
            value = roots[i] * columns.values[at]
            four.rows[count & 3], four.values[count & 3], four.last = i, value, False
            mean, square = mean + roots[i] * value, square + value * value
            count += value != 0
        for at in range(count, count + 4):
            four = fours[at >> 2]
            four.rows[at & 3], four.values[at & 3] = len(roots) + (4 * a + at) % SPARE_ROWS, 0
        length = max((count + 3) >> 2, 1)
        fours[length - 1].last, self.starts[a + 1] = True, self.starts[a] + np.uintp(length)
        return mean, square

    def copy_dot(self, a: int, vector: Any) -> Any:
        """zₐᵀ vector."""
        at, last = self.starts[a], False
        s0 = s1 = s2 = s3 = np.float32(0)
        while not last:
            z, rows = self.fours[at].values, self.fours[at].rows
            s0, s1 = s0 + z[0] * vector[rows[0]], s1 + z[1] * vector[rows[1]]
            s2, s3 = s2 + z[2] * vector[rows[2]], s3 + z[3] * vector[rows[3]]
            at, last = at + np.uintp(1), self.fours[at].last != 0
        return (s0 + s1) + (s2 + s3)

    def add_copy(self, a: int, scale: Any, vector: Any) -> None:
        """vector += scale · zₐ."""
        at, last = self.starts[a], False
        while not last:
            z, rows = self.fours[at].values, self.fours[at].rows
            for entry in range(4):
                vector[rows[entry]] += scale * z[entry]
            at, last = at + np.uintp(1), self.fours[at].last != 0


Copies = DenseCopies | SparseCopies
