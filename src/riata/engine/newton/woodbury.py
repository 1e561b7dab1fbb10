"""Newton systems through an n x n matrix, for a ridge term that frees many more columns than n."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled import blas
from riata.compiled.records import record
from riata.engine.design.columns import Columns
from riata.engine.newton import triangular

#: An unpenalised column gets the typical diagonal, held to these shares of the loss's curvature:
#: more would slow convergence, and less would drown the other columns in rounding error.
FLOORS = 1e-10, 1e-6
LEDGER = np.dtype([("floor", float), ("stale", np.intp)])
#: A row's curvature may drift by this share before the factor is renewed.
DRIFT = 0.15
PANEL = 64


@record
class Woodbury(NamedTuple):
    """(XᵀHX + D)⁻¹ = D⁻¹ − D⁻¹Xᵀ√H (I + √H·XD⁻¹Xᵀ·√H)⁻¹ √H X D⁻¹."""

    outer: Floats  # XD⁻¹Xᵀ, upper triangle
    upper: Floats
    row_curvature: Floats
    held: Floats  # by column: the 1/D with which it is in ``outer``
    wanted: Floats  # and the 1/D with which it should be
    panel: Floats
    by_row: Floats  # scratch
    by_column: Floats
    ledger: Any  # stale: the factor is behind ``outer`` or ``wanted``

    @classmethod
    def empty(cls, n: int, columns: int) -> Woodbury:
        """Room for every column."""
        held, wanted, by_column = np.zeros((3, columns))
        return cls(
            np.zeros((n, n)), np.zeros((n, n)), np.zeros(n), held, wanted, np.empty((PANEL, n)),
            np.empty(n), by_column, np.zeros(1, LEDGER)[0],
        )  # fmt: skip

    def capacity(self) -> int:
        """The most free columns there is room for."""
        return len(self.held)

    def solve(self, columns: Columns, free: Indices, vector: Floats) -> None:
        """vector = (XᵀHX + D)⁻¹ vector."""
        if self.ledger.stale:
            self.catch_up(columns, free)
        for a in range(len(free)):
            self.by_column[free[a]] = self.held[free[a]] * vector[a]
        columns.combine(free, self.by_column, self.by_row)
        for i in range(len(self.by_row)):
            self.by_row[i] *= np.sqrt(self.row_curvature[i])
        triangular.solve_factored(self.upper, self.by_row)
        for i in range(len(self.by_row)):
            self.by_row[i] *= np.sqrt(self.row_curvature[i])
        columns.correlate(free, self.by_row, self.by_column)
        for a in range(len(free)):
            vector[a] = self.held[free[a]] * (vector[a] - self.by_column[free[a]])

    def append(self, columns: Columns, free: Indices, bend: float, stiffness: float) -> bool:
        """Take in the last of the free columns. False if no ridge term keeps it apart."""
        self.wanted[free[-1]] = 1 / max(bend, self.ledger.floor)
        self.ledger.stale = True
        return bend > 0

    def remove(self, columns: Columns, free: Indices, position: int) -> None:
        """Let go of one of the free columns."""
        self.wanted[free[position]] = 0.0
        self.reweight_columns(columns, free[position : position + 1])
        self.ledger.stale = True

    def refresh(
        self, columns: Columns, free: Indices, curvature: Floats, bend: Floats, stiffness: float
    ) -> bool:
        """Follow the curvatures. A new λ rescales nearly all of D alike, which costs little."""
        common, total, logs = 1.0, 0.0, 0.0
        for h in curvature:
            total += h
        least, most = FLOORS[0] * max(total, stiffness), FLOORS[1] * max(total, stiffness)
        for j in free[:: 1 + len(free) // 16]:
            logs += np.log(min(max(bend[j], least), most))
        floor = self.ledger.floor = np.exp(logs / len(free[:: 1 + len(free) // 16])) / 2
        for j in free:
            self.wanted[j] = 1 / max(bend[j], floor)
            if self.held[j] and bend[j] > floor:
                common = self.wanted[j] / self.held[j]
        if abs(common - 1) > 1e-9:
            for j in free:
                self.held[j] *= common
            for i in range(len(self.outer)):
                blas.assign(self.outer[i, i:], common, self.outer[i, i:])
            self.ledger.stale = True
        for j in free:
            if abs(self.wanted[j] - self.held[j]) > 0.1 * self.wanted[j]:
                self.ledger.stale = True
        for i in range(len(curvature)):
            if abs(curvature[i] - self.row_curvature[i]) > DRIFT * curvature[i]:
                self.ledger.stale = True
        if self.ledger.stale:
            blas.assign(self.row_curvature, 1.0, curvature)
        return self.ledger.stale != 0

    def reweight_columns(self, columns: Columns, which: Indices) -> None:
        """Bring these columns' terms in ``outer`` to their wanted weights."""
        n = len(self.outer)
        for i in range(n):
            self.by_row[i] = 1.0
        for sign in (1.0, -1.0):
            filled = 0
            for at in range(len(which)):
                j = which[at]
                change = sign * (self.wanted[j] - self.held[j])
                if change > 1e-9 * self.held[j]:
                    columns.weighted_column(j, self.by_row, self.panel[filled])
                    blas.assign(self.panel[filled], np.sqrt(change), self.panel[filled])
                    self.held[j] = self.wanted[j]
                    filled += 1
                if filled == PANEL or (filled and at == len(which) - 1):
                    blas.add_outer_products(self.outer, n, sign, self.panel, filled)
                    filled = 0

    def catch_up(self, columns: Columns, free: Indices) -> None:
        """Factorise I + √H·XD⁻¹Xᵀ·√H, starting afresh if updates have spoilt it."""
        n, roots = len(self.outer), self.by_row
        for _ in range(2):
            self.reweight_columns(columns, free)
            for i in range(n):
                roots[i] = np.sqrt(self.row_curvature[i])
            for i in range(n):
                row, source, others = self.upper[i, i:], self.outer[i, i:], roots[i:]
                for b in range(len(row)):
                    row[b] = roots[i] * source[b] * others[b]
                row[0] += 1.0
            if blas.factorise(self.upper, n):
                break
            blas.clear(self.held)
            for i in range(n):
                blas.clear(self.outer[i])
        self.ledger.stale = False
