"""Weighted copies z = √h ∘ x of the columns that a sweep visits, end to end in single precision.

A sweep reads them many times, so they are as small as can be. The solver corrects their rounding,
since it takes every gradient from the columns themselves.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import aligned, padded
from riata.compiled.records import record
from riata.engine.design.columns import ONE, DenseColumns, SparseColumns

#: Rows past the last, to which the zeros of a sparse copy are moved. If they shared a row, each
#: addition would wait for the one before it.
SPARE_ROWS = 64
#: Four entries of a column, and whether they are its last. A loop that ends on a flag is neither
#: unrolled nor given vector gathers, both of which slow down short columns.
FOUR = np.dtype([("values", "f4", 4), ("rows", "u4", 4), ("last", "u4")], align=True)


@record
class DenseCopies(NamedTuple):
    """One copy in each row of a matrix."""

    values: Any

    @classmethod
    def empty(cls, n: int, capacity: int) -> DenseCopies:
        """Room for some columns."""
        return cls(aligned(capacity, padded(n, 16), np.float32))

    def copy_column(
        self, columns: DenseColumns, which: Indices, a: int, roots: Floats
    ) -> tuple[float, float]:
        """Copy the a-th of some columns. Returns zᵀ roots and zᵀz."""
        x, z = columns.pool[columns.slot[which[a]]], self.values[a]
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
    """Copies in fours, padded as the columns are."""

    fours: Any
    starts: Any

    @classmethod
    def empty(cls, nonzeros: int, capacity: int) -> SparseCopies:
        """Room for some columns with so many entries in all."""
        fours = nonzeros // 4 + capacity + 2
        return cls(np.empty(fours, FOUR), np.zeros(capacity + 1, np.uintp))

    def copy_column(
        self, columns: SparseColumns, which: Indices, a: int, roots: Floats
    ) -> tuple[float, float]:
        """Copy the a-th of some columns, after the one before it. Returns zᵀ roots and zᵀz."""
        columns.look_ahead(which, a)
        at, end, to = columns.starts[which[a]], columns.starts[which[a] + 1], self.starts[a]
        mean, square, last = 0.0, 0.0, False
        while not last:
            four, last = self.fours[to], at + np.uintp(4) >= end
            for entry in range(4):
                i = columns.rows[at]
                value = roots[i] * columns.values[at] * (at < end)
                spare = np.uint32(len(roots) + (4 * a + entry) % SPARE_ROWS)
                four.rows[entry], four.values[entry] = i if value else spare, value
                mean, square, at = mean + roots[i] * value, square + value * value, at + ONE
            four.last, to = last, to + ONE
        self.starts[a + 1] = to
        return mean, square

    def copy_dot(self, a: int, vector: Any) -> Any:
        """zₐᵀ vector."""
        at, last = self.starts[a], False
        s0 = s1 = s2 = s3 = np.float32(0)
        while not last:
            z, rows = self.fours[at].values, self.fours[at].rows
            s0, s1 = s0 + z[0] * vector[rows[0]], s1 + z[1] * vector[rows[1]]
            s2, s3 = s2 + z[2] * vector[rows[2]], s3 + z[3] * vector[rows[3]]
            at, last = at + ONE, self.fours[at].last != 0
        return (s0 + s1) + (s2 + s3)

    def add_copy(self, a: int, scale: Any, vector: Any) -> None:
        """vector += scale · zₐ."""
        at, last = self.starts[a], False
        while not last:
            z, rows = self.fours[at].values, self.fours[at].rows
            for entry in range(4):
                vector[rows[entry]] += scale * z[entry]
            at, last = at + ONE, self.fours[at].last != 0


Copies = DenseCopies | SparseCopies
