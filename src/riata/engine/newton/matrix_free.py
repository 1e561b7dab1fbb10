"""Newton systems by conjugate gradients, for a sparse X whose Hessian would dwarf it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled import blas
from riata.compiled.records import record
from riata.engine.design.columns import Columns

#: A solve ends when the residual has shrunk by this factor, or after this many products. Newton's
#: method asks again for whatever is missing.
REDUCTION, PRODUCTS = 0.1, 60
DAMPING = 1e-9


@record
class MatrixFree(NamedTuple):
    """XᵀHX + D, known only through its products with vectors."""

    row_curvature: Floats
    diagonal: Floats  # by column
    by_row: Floats  # scratch
    by_column: Floats
    by_position: Floats

    @classmethod
    def empty(cls, n: int, columns: int) -> MatrixFree:
        """Room for every column."""
        row_curvature, by_row = np.zeros((2, n))
        diagonal, by_column = np.zeros((2, columns))
        return cls(row_curvature, diagonal, by_row, by_column, np.zeros((4, columns)))

    def capacity(self) -> int:
        """The most free columns there is room for."""
        return len(self.diagonal)

    def solve(self, columns: Columns, free: Indices, vector: Floats) -> None:
        """vector ≈ (XᵀHX + D)⁻¹ vector."""
        k, scratch, typical = len(free), self.by_position, 0.0
        residual, search, image, weights = (
            scratch[0, :k],
            scratch[1, :k],
            scratch[2, :k],
            scratch[3],
        )
        for h in self.row_curvature:  # the diagonal of XᵀHX, for standardised columns
            typical += h
        size = 0.0
        for a in range(k):
            weights[a] = 1 / (typical + self.diagonal[free[a]])
            residual[a], search[a], vector[a] = vector[a], weights[a] * vector[a], 0.0
            size += residual[a] * search[a]
        enough = REDUCTION**2 * size
        for _ in range(PRODUCTS):
            if size <= enough:
                break
            self.multiply(columns, free, search, image)
            step = size / blas.dot(search, image)
            blas.add_scaled(vector, step, search)
            blas.add_scaled(residual, -step, image)
            previous, size = size, 0.0
            for a in range(k):
                size += weights[a] * residual[a] ** 2
            for a in range(k):
                search[a] = weights[a] * residual[a] + size / previous * search[a]

    def multiply(self, columns: Columns, free: Indices, vector: Floats, out: Floats) -> None:
        """out = (XᵀHX + D) vector."""
        for a in range(len(free)):
            self.by_column[free[a]] = vector[a]
        columns.combine(free, self.by_column, self.by_row)
        for i in range(len(self.by_row)):
            self.by_row[i] *= self.row_curvature[i]
        columns.correlate(free, self.by_row, self.by_column)
        for a in range(len(free)):
            out[a] = self.by_column[free[a]] + self.diagonal[free[a]] * vector[a]

    def append(self, columns: Columns, free: Indices, bend: float, stiffness: float) -> bool:
        """Take in the last of the free columns."""
        self.diagonal[free[-1]] = max(bend, 0.0) + DAMPING * stiffness
        return True

    def remove(self, columns: Columns, free: Indices, position: int) -> None:
        """Nothing is stored that a column could be taken out of."""

    def refresh(
        self, columns: Columns, free: Indices, curvature: Floats, bend: Floats, stiffness: float
    ) -> bool:
        """Follow the curvatures."""
        blas.assign(self.row_curvature, 1.0, curvature)
        for j in free:
            self.diagonal[j] = max(bend[j], 0.0) + DAMPING * stiffness
        return False
