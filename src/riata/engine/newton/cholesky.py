"""Newton systems through an updated Cholesky factor, for no more free columns than about n."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled import blas
from riata.compiled.native import inner
from riata.compiled.records import record
from riata.engine.design.columns import Columns
from riata.engine.newton import triangular

#: Keeps a singular Hessian invertible. The step then runs along its null space.
DAMPING = 1e-13
#: The Hessian follows a row's curvature in notches: this share of it, and this much more for each
#: free column, since a row then costs more to update.
NOTCH, NOTCH_PER_COLUMN, WIDEST_NOTCH = 0.03, 0.0007, 0.15
#: Steps after which a factor is renewed anyway: updates near a singular one can spoil it.
LIFETIME = 200
#: A mean change is followed if it is this share of the error that the notches leave.
WORTH = 0.4
#: Rows that are reweighted at a time, and the columns from which that is the way to a new Hessian.
ROWS, MANY_COLUMNS = 128, 16
GOLDEN = (5**0.5 - 1) / 2
LEDGER = np.dtype(
    [("credit", float), ("peak_trace", float), ("stiffness", float), ("stale", np.intp)]
)


@record
class Cholesky(NamedTuple):
    """UᵀU = XᵀHX + D on the free columns, with H and D as they were when last refreshed."""

    hessian: Floats  # XᵀHX, upper triangle
    upper: Floats
    row_curvature: Floats
    dither: Floats
    diagonal: Floats
    panel: Floats  # some rows of X, times the roots of their changes in curvature
    panel_rows: Indices
    panel_roots: Floats
    by_row: Floats  # scratch
    by_column: Floats
    drifted: Indices
    ledger: Any

    @classmethod
    def empty(cls, n: int, columns: int, capacity: int) -> Cholesky:
        """Room for some free columns."""
        hessian, upper = blas.square(capacity), blas.square(capacity)
        stride = upper.shape[1]
        ledger = np.zeros(1, LEDGER)[0]
        ledger["stale"] = True
        dither = np.arange(GOLDEN / 2, n * GOLDEN, GOLDEN) % 1
        return cls(
            hessian, upper, np.empty(n), dither, np.empty(stride), np.empty((min(n, ROWS), stride)),
            np.empty(ROWS, np.intp), np.empty(ROWS),
            np.empty(n), np.empty(columns), np.empty(n, np.intp), ledger,
        )  # fmt: skip

    def capacity(self) -> int:
        """The most free columns there is room for."""
        return len(self.upper)

    def solve(self, columns: Columns, free: Indices, vector: Floats) -> None:
        """vector = (XᵀHX + D)⁻¹ vector."""
        triangular.solve_factored(self.upper, vector)

    def append(self, columns: Columns, free: Indices, bend: float, stiffness: float) -> bool:
        """Take in the last of the free columns. False if it depends on the others."""
        k = len(free) - 1
        self.measure_column(columns, free)
        column = self.panel[0, :k]
        for a in range(k):
            column[a] = self.hessian[a, k]
        triangular.solve_transposed(self.upper, column)
        for a in range(k):
            self.upper[a, k] = column[a]
        self.diagonal[k] = max(bend, 0.0)
        scale = self.hessian[k, k] + stiffness
        pivot = self.hessian[k, k] + self.diagonal[k] - blas.dot(column, column)
        self.upper[k, k] = np.sqrt(max(pivot, 0.0) + DAMPING * scale)
        return pivot > 1e3 * DAMPING * scale

    def remove(self, columns: Columns, free: Indices, position: int) -> None:
        """Let go of one of the free columns."""
        k, lost = len(free), self.panel[0]
        blas.assign(lost[position : k - 1], 1.0, self.upper[position, position + 1 :])
        close_gap(self.hessian, k, position)
        close_gap(self.upper, k, position)
        for a in range(position, k - 1):
            self.diagonal[a] = self.diagonal[a + 1]
        rotate_in(self.upper, position, k - 1, lost, 1.0)

    def refresh(
        self, columns: Columns, free: Indices, curvature: Floats, bend: Floats, stiffness: float
    ) -> bool:
        """Follow the curvatures, if that costs less than the steps since the last refresh did."""
        k, ledger = len(free), self.ledger
        step_cost = k * (2 * columns.entries + k)
        ledger.credit += step_cost
        ledger.stale = ledger.stale or k == 0 or ledger.stiffness != stiffness
        ledger.stiffness = stiffness
        count = self.list_drifted(curvature, k)
        bent = ledger.credit > LIFETIME * step_cost
        for a in range(k):
            bent |= abs(max(bend[free[a]], 0.0) - self.diagonal[a]) > 1e-9 * self.upper[a, a] ** 2
        factorising = k**3 / 12
        rotating = 2.0 * count * k**2 < factorising
        updating = min(count, columns.entries) * k**2 / 4 + min(2.0 * count * k**2, factorising)
        rows_due = count > 0 and updating <= ledger.credit
        if not (ledger.stale or rows_due or (bent and factorising <= 2 * ledger.credit)):
            return False
        rotated = False
        if not ledger.stale and count <= 2 * columns.entries:
            rotated = self.update_rows(columns, free, self.by_row, count, rotating)
        # Subtracting rows that outweigh the rest leaves only rounding error behind.
        cancelled = self.trace(k) < 1e-4 * ledger.peak_trace
        if ledger.stale or count > 2 * columns.entries or cancelled:
            self.measure_all(columns, free, curvature)
            rotated, ledger.peak_trace = False, 0.0
        if not (rotated and rows_due):
            self.refactorise(free, bend, stiffness)
        ledger.credit, ledger.stale = 0.0, False
        return True

    def list_drifted(self, curvature: Floats, k: int) -> int:
        """Round the curvatures into ``by_row``. Lists and counts the rows worth updating."""
        notch = min(NOTCH + NOTCH_PER_COLUMN * k, WIDEST_NOTCH)
        drift = round_curvatures(curvature, self.row_curvature, self.dither, notch, self.by_row)
        if drift <= WORTH * notch * np.sqrt(k / len(curvature)):
            return 0
        return find_changed(self.by_row, self.row_curvature, self.drifted)

    def measure_all(self, columns: Columns, free: Indices, curvature: Floats) -> None:
        """Compute the Hessian afresh: from panels of rows if many dense columns are free."""
        if len(free) > MANY_COLUMNS and columns.entries >= len(curvature) and not columns.gram:
            for a in range(len(free)):
                blas.clear(self.hessian[a, a : len(free)])
            blas.clear(self.row_curvature)
            count = find_changed(curvature, self.row_curvature, self.drifted)
            rotating: Any = np.bool_(False)  # numba would compile again for a plain constant
            self.update_rows(columns, free, curvature, count, rotating)
        else:
            blas.assign(self.row_curvature, 1.0, curvature)
            for a in range(len(free)):
                self.measure_column(columns, free[: a + 1])

    def measure_column(self, columns: Columns, free: Indices) -> None:
        """Fill in the Hessian's column for the last of the free columns."""
        k = len(free) - 1
        columns.weighted_column(free[k], self.row_curvature, self.by_row)
        columns.correlate(free, self.by_row, self.by_column)
        for a in range(k + 1):
            self.hessian[a, k] = self.by_column[free[a]]

    def update_rows(
        self, columns: Columns, free: Indices, curvature: Floats, count: int, rotating: bool
    ) -> bool:
        """Reweight the drifted rows in the Hessian. True if the factor followed by rotations."""
        k, roots = len(free), self.panel_roots
        for first in range(0, count, ROWS):
            some = self.drifted[first : min(first + ROWS, count)]
            for sign in (1.0, -1.0):  # gains first, so that the factor stays definite
                filled = 0
                for i in some:
                    change = sign * (curvature[i] - self.row_curvature[i])
                    self.panel_rows[filled], roots[filled] = i, np.sqrt(abs(change))
                    filled += change > 0
                columns.read_rows(self.panel_rows[:filled], free, roots, self.panel)
                blas.add_outer_products(self.hessian, k, sign, self.panel, filled)
                for row in range(filled):
                    rotating = rotating and rotate_in(self.upper, 0, k, self.panel[row], sign)
                self.ledger.peak_trace = max(self.ledger.peak_trace, self.trace(k))
            for i in some:
                self.row_curvature[i] = curvature[i]
        return rotating

    def trace(self, k: int) -> float:
        """That of the Hessian."""
        total = 0.0
        for a in range(k):
            total += self.hessian[a, a]
        return total

    def refactorise(self, free: Indices, bend: Floats, stiffness: float) -> None:
        """Factorise afresh, with as much damping as that takes."""
        k, damping = len(free), DAMPING
        while damping < 1e6:
            for a in range(k):
                self.diagonal[a] = max(bend[free[a]], 0.0)
                blas.assign(self.upper[a, a:k], 1.0, self.hessian[a, a:k])
                self.upper[a, a] += self.diagonal[a] + damping * (self.hessian[a, a] + stiffness)
            if blas.factorise(self.upper, k):
                return
            damping *= 30


@inner
def round_curvatures(
    curvature: Floats, assumed: Floats, dither: Floats, notch: float, out: Floats
) -> float:
    """Round each curvature's change from the assumed one to whole notches, unless it is a jump.

    The rows' thresholds are spread evenly, so their errors cancel. They leave a share of about
    notch·√(columns/rows) in the Hessian, where one threshold for all would leave a notch. Returns
    the mean relative change or, if a curvature has halved or doubled, infinity.
    """
    moved, jumps = 0.0, 0
    for i in range(len(curvature)):
        old, new = assumed[i], curvature[i]
        near = (new > old / 2) & (new < 2 * old)
        change = notch * np.floor((new - old) / (notch * old) + dither[i]) if near else 0.0
        out[i] = old * (1 + change) if near else new
        moved, jumps = moved + abs(change), jumps + ((new != old) & (not near))
    return np.inf if jumps else moved / len(curvature)


@inner
def find_changed(new: Floats, old: Floats, rows: Indices) -> int:
    """List the rows at which two vectors differ, and count them."""
    count = 0
    for i in range(len(new)):
        count += new[i] != old[i]
    if count:  # the loop above vectorises, and this one does not
        count = 0
        for i in range(len(new)):
            rows[count] = i
            count += new[i] != old[i]
    return count


@inner
def close_gap(upper: Floats, k: int, position: int) -> None:
    """Delete a row and its column from an upper triangle."""
    for a in range(position):
        row = upper[a, position:k]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(position, k - 1):
        blas.assign(upper[a, a : k - 1], 1.0, upper[a + 1, a + 1 :])


@inner
def rotate_in(upper: Floats, first: int, k: int, vector: Floats, sign: float) -> bool:
    """UᵀU += sign · vvᵀ, from row ``first`` on. False if a pivot all but cancels."""
    for a in range(first, k):
        pivot = upper[a, a]
        squared = pivot**2 + sign * vector[a] ** 2
        if not squared > 1e-6 * pivot**2:
            return False
        upper[a, a] = np.sqrt(squared)
        cosine, sine = pivot / upper[a, a], vector[a] / upper[a, a]
        row, rest = upper[a, a + 1 : k], vector[a + 1 : k]
        for b in range(len(row)):
            row[b], rest[b] = (
                cosine * row[b] + sign * sine * rest[b],
                cosine * rest[b] - sine * row[b],
            )
    return True
