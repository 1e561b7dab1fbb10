"""One straight piece of a least angle, lasso or matching pursuit path."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtpsv

import riata
from riata.arrays import Floats
from riata_plugins.protection.columns import Columns

#: A column this nearly orthogonal to the residual of a unit response adds nothing to the fit.
#: That shuts out the active columns and all that depend on them.
NEGLIGIBLE = 1e-9
#: Levels this close are tied, and the first column wins.
TIED = 1 + 1e-12


class Knot(NamedTuple):
    """What ends a segment: a column joins or leaves, or at level 0 the path is over."""

    level: float = 0.0
    #: j for real column j, and ~j, which is negative, for dummy j.
    variable: int = 0
    sign: float = 0.0
    column: Floats | None = None
    #: The length of a dummy before it was scaled, if its coefficient is to refer to that.
    norm: float | None = None
    #: The position in the active set of the column that leaves.
    leaving: int | None = None


@dataclass(eq=False)
class Segment:
    """The residual at level λ is r + λv, where r is that of least squares on the active columns.

    Matching pursuit is the case v = 0. Segments without a dummy are shared by all experiments.
    """

    solver: str
    y: Floats
    #: r and v.
    line: Floats
    level: float
    active: tuple[Knot, ...]
    dummies: int
    #: The active columns are QR. The leading rows of ``basis`` hold Q; ``factor`` is R, packed.
    basis: Floats
    factor: Floats
    #: Where the segment ends if no dummy comes first. ``find_ends`` sets it.
    end: Knot | None = None
    _next: Segment | None = None

    @classmethod
    def first(cls, solver: str, y: Floats) -> Segment:
        """The start of the path of a response of length at most 1."""
        line = np.array([y, np.zeros_like(y)])
        return cls(solver, y, line, np.inf, (), 0, np.empty((0, len(y))), np.empty(0))

    def variables(self, without: int | None = None) -> list[int]:
        """The active real variables, except the one at a position."""
        return [k.variable for i, k in enumerate(self.active) if k.variable >= 0 and i != without]

    def after(self, knot: Knot) -> Segment:
        """The segment that a knot opens."""
        if knot is not self.end:
            return self._joined(knot, shared=not self.dummies)
        if self._next is None:
            self._next = self._joined(knot) if knot.leaving is None else self._left(knot)
        return self._next

    def _joined(self, knot: Knot, shared: bool = False) -> Segment:
        m, basis = len(self.active), self.basis
        if shared or m == len(basis):
            basis = np.empty((m + 8 + m // 2, len(self.y)))
            basis[:m] = self.basis[:m]
        line, loadings = self.line.copy(), np.zeros(m + 1)
        assert knot.column is not None
        _extend(basis, knot.column, loadings, line, 0.0 if self.solver == "omp" else knot.sign)
        factor = np.concatenate((self.factor, loadings))
        active, dummies = (*self.active, knot), self.dummies + (knot.variable < 0)
        return Segment(self.solver, self.y, line, knot.level, active, dummies, basis, factor)

    def _left(self, knot: Knot) -> Segment:
        segment = Segment.first(self.solver, self.y)
        for position, stays in enumerate(self.active):
            if position != knot.leaving:
                segment = segment._joined(stays)
        segment.level = knot.level
        return segment

    def coefficients(self, level: float) -> Floats:
        """The coefficients of the active columns at a level."""
        return self._solve(self.y - level * self.line[1])

    def _solve(self, target: Floats) -> Floats:
        m = len(self.active)
        return dtpsv(m, self.factor, self.basis[:m] @ target) if m else np.empty(0)

    def first_exit(self) -> Knot:
        """Where a lasso coefficient first reaches zero."""
        if self.solver != "lasso":
            return Knot()
        final = self._solve(self.y)
        crossing = np.flatnonzero(final * [knot.sign for knot in self.active] < 0)
        if not len(crossing):
            return Knot()
        levels = final[crossing] / self._solve(self.line[1])[crossing]
        return Knot(min(levels.max(), self.level), leaving=int(crossing[levels.argmax()]))


def find_ends(segments: list[Segment], columns: Columns) -> None:
    """Set the ends of some segments, in one pass over the columns."""
    joins = first_columns(columns, np.array([segment.line for segment in segments]))
    joining = np.ascontiguousarray(columns.take(joins[:, 1].astype(np.intp)))
    for segment, (level, j, sign), column in zip(segments, joins.tolist(), joining, strict=True):
        leaves = segment.first_exit()
        segment.end = Knot(level, int(j), sign, column) if level > leaves.level else leaves
        if not segment.dummies and segment.end.level > 0:
            segment.after(segment.end)  # now, since threads would race to build a shared segment


def first_columns(columns: Columns, lines: Floats) -> Floats:
    """(level, column, sign) of the first column to join each line (r, v) of ``lines``."""
    best = np.zeros((len(lines), 3))
    vectors = lines.reshape(-1, columns.n)
    for found in columns.scan(vectors, lambda block, values: first_joins(values, block.start)):
        earlier = found[:, 0] > best[:, 0] * TIED
        best[earlier] = found[earlier]
    return best


@riata.jit
def first_joins(products: Floats, start: int) -> Floats:
    """Rows 2i and 2i + 1 hold b = xᵀr and a = xᵀv; x joins at the level |b| / (1 − sign(b)·a)."""
    best = np.zeros((len(products) // 2, 3))
    for i in range(len(best)):
        level = 0.0
        for j in range(products.shape[1]):
            b = products[2 * i, j]
            sign = np.copysign(1.0, b)
            slack = 1 - sign * products[2 * i + 1, j]
            if abs(b) > level * TIED * slack and abs(b) > NEGLIGIBLE and slack > 0:
                level = abs(b) / slack
                best[i, 0], best[i, 1], best[i, 2] = level, start + j, sign
    return best


@riata.jit
def dot(a: Floats, b: Floats) -> float:
    """aᵀb."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@riata.jit
def add(target: Floats, multiple: float, source: Floats) -> None:
    """Add a multiple of one vector to another."""
    for i in range(len(target)):
        target[i] += multiple * source[i]


@riata.jit
def rescale(target: Floats, multiple: float, source: Floats) -> None:
    """Set one vector to a multiple of another."""
    for i in range(len(target)):
        target[i] = multiple * source[i]


@riata.jit
def _extend(basis: Floats, x: Floats, loadings: Floats, line: Floats, sign: float) -> None:
    """Append x to the basis by Gram–Schmidt, and turn the line so that xᵀr = 0 and xᵀv = sign."""
    m = len(loadings) - 1
    q = basis[m]
    rescale(q, 1.0, x)
    for _ in range(2):
        before = dot(q, q)
        for i in range(m):
            loading = dot(basis[i], q)
            loadings[i] += loading
            add(q, -loading, basis[i])
        if dot(q, q) > before / 4:  # little cancelled, so once was enough
            break
    loadings[m] = np.sqrt(dot(q, q))
    rescale(q, 1 / loadings[m], q)
    add(line[0], -dot(q, line[0]), q)
    add(line[1], (sign - dot(x, line[1])) / loadings[m], q)
