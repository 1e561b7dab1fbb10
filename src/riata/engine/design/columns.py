"""The standardised columns, as compiled code reads them. Column p is the intercept's."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import add_scaled, clear, dot
from riata.compiled.native import inner
from riata.compiled.prefetching import prefetch
from riata.compiled.records import record

NO_SKETCH = np.empty((0, 0), np.int16), np.empty(0), np.empty(0), np.empty(0)
#: Unsigned, like the positions that they are added to.
ONE, TWO = np.uintp(1), np.uintp(2)


@inner
def four_of(which: Indices, at: int) -> tuple[int, int, int, int]:
    """An entry from each quarter of a list, since streams far apart are prefetched better.

    Past the end of the quarters, it gives the last three entries, with repeats.
    """
    quarter = len(which) // 4
    if at < quarter:
        return which[at], which[at + quarter], which[at + 2 * quarter], which[at + 3 * quarter]
    last = len(which) - 1
    return which[last], which[max(last - 1, 0)], which[max(last - 2, 0)], which[last]


@record
class DenseColumns(NamedTuple):
    """Exact copies of the columns in use, and a 16-bit sketch of all of them for screening.

    With ``gram`` set, the pool is XᵀVX instead: η then stands for XᵀVη, and likewise the score.
    """

    pool: Floats
    slot: Indices  # each column's row in the pool; one at or past its end is not there yet
    sketch: Any
    sketch_step: Floats
    sketch_error: Floats  # bounds the sketch's error in xᵀv, for a unit vector v
    norms: Floats
    gram: bool
    entries: float  # per column

    def holds(self, j: int) -> bool:
        """Whether a column can be read."""
        return self.slot[j] < len(self.pool)

    def use_gram(self, k: int) -> None:
        """In Gram form, turn to the k-th of the matrices that are stacked in the pool."""
        for j in range(len(self.slot) if self.gram else 0):
            self.slot[j] = k * len(self.slot) + j

    def correlate(self, which: Indices, vector: Floats, out: Floats) -> None:
        """out[j] = xⱼᵀ vector, for the listed columns."""
        pool, slot = self.pool, self.slot
        if self.gram:
            for j in which:
                out[j] = vector[j]
            return
        for at in range(len(which) // 4):  # four at a time, to read the vector less often
            j0, j1, j2, j3 = four_of(which, at)
            x0, x1, x2, x3 = pool[slot[j0]], pool[slot[j1]], pool[slot[j2]], pool[slot[j3]]
            s0 = s1 = s2 = s3 = 0.0
            for i in range(len(vector)):
                s0 += x0[i] * vector[i]
                s1 += x1[i] * vector[i]
                s2 += x2[i] * vector[i]
                s3 += x3[i] * vector[i]
            out[j0], out[j1], out[j2], out[j3] = s0, s1, s2, s3
        for j in which[len(which) // 4 * 4 :]:
            out[j] = dot(vector, pool[slot[j]])

    def combine(self, which: Indices, coef: Floats, out: Floats) -> None:
        """out = Σ coef[j]·xⱼ, over the listed columns."""
        pool, slot = self.pool, self.slot
        clear(out)
        for at in range(len(which) // 4):
            j0, j1, j2, j3 = four_of(which, at)
            x0, x1, x2, x3 = pool[slot[j0]], pool[slot[j1]], pool[slot[j2]], pool[slot[j3]]
            c0, c1, c2, c3 = coef[j0], coef[j1], coef[j2], coef[j3]
            for i in range(len(out)):
                out[i] += c0 * x0[i] + c1 * x1[i] + c2 * x2[i] + c3 * x3[i]
        for j in which[len(which) // 4 * 4 :]:
            add_scaled(out, coef[j], pool[slot[j]])

    def add_weighted(self, which: Indices, coef: Floats, weights: Floats, out: Floats) -> None:
        """out += weights ∘ Σ coef[j]·xⱼ, over the listed columns."""
        pool, slot = self.pool, self.slot
        for at in range(len(which) // 4):
            j0, j1, j2, j3 = four_of(which, at)
            x0, x1, x2, x3 = pool[slot[j0]], pool[slot[j1]], pool[slot[j2]], pool[slot[j3]]
            c0, c1, c2, c3 = coef[j0], coef[j1], coef[j2], coef[j3]
            for i in range(len(out)):
                out[i] += weights[i] * (c0 * x0[i] + c1 * x1[i] + c2 * x2[i] + c3 * x3[i])
        for j in which[len(which) // 4 * 4 :]:
            x0, c0 = pool[slot[j]], coef[j]
            for i in range(len(out)):
                out[i] += weights[i] * c0 * x0[i]

    def weighted_column(self, j: int, weights: Floats, out: Floats) -> None:
        """out = weights ∘ xⱼ."""
        x = self.pool[self.slot[j]]
        for i in range(len(out)):
            out[i] = weights[i] * x[i]

    def read_row(self, i: int, which: Indices, scale: float, out: Floats) -> None:
        """out[a] = scale · X[i, which[a]]."""
        for a in range(len(which)):
            out[a] = scale * self.pool[self.slot[which[a]], i]

    def read_rows(self, rows: Indices, which: Indices, scales: Floats, out: Floats) -> None:
        """``read_row`` into each row of a matrix, one column at a time as they lie in memory."""
        for a in range(len(which)):
            x = self.pool[self.slot[which[a]]]
            for r in range(len(rows)):
                out[r, a] = scales[r] * x[np.uintp(rows[r])]

    def bound_gradients(
        self, which: Indices, score: Floats, unit: Any, length: float, bound: Floats
    ) -> None:
        """bound[j] ≥ |xⱼᵀ score|, and not by much. The score is ``length`` times ``unit``."""
        sketch = self.sketch
        for at in range((len(which) + 3) // 4):
            j0, j1, j2, j3 = four_of(which, at)
            x0, x1, x2, x3 = sketch[j0], sketch[j1], sketch[j2], sketch[j3]
            s0 = s1 = s2 = s3 = np.float32(0)
            for i in range(len(unit)):
                s0 += np.float32(x0[i]) * unit[i]
                s1 += np.float32(x1[i]) * unit[i]
                s2 += np.float32(x2[i]) * unit[i]
                s3 += np.float32(x3[i]) * unit[i]
            bound[j0], bound[j1], bound[j2], bound[j3] = s0, s1, s2, s3
        for j in which:
            bound[j] = length * (abs(bound[j]) * self.sketch_step[j] + self.sketch_error[j])


@record
class SparseColumns(NamedTuple):
    """Scaled columns in CSC form. Those with zeros are not centred, which would fill them.

    Each is padded to a multiple of four entries, with zeros in its last row. Most are short, and
    a loop that takes four at a time ends with fewer wrong guesses by the processor.
    """

    values: Floats
    rows: Any
    starts: Any
    norms: Floats
    gram: bool
    entries: float

    def holds(self, j: int) -> bool:
        """Every column can be read."""
        return True

    def use_gram(self, k: int) -> None:
        """Sparse columns are never in Gram form."""

    def look_ahead(self, which: Indices, a: int) -> None:
        """Start to load a column that comes a little after position a of a list."""
        start = self.starts[which[min(a + 6, len(which) - 1)]]
        prefetch(self.values, start)
        prefetch(self.values, start + np.uintp(8))
        prefetch(self.rows, start)

    def column_dot(self, j: int, vector: Floats) -> float:
        """xⱼᵀ vector."""
        x, rows, at, end = self.values, self.rows, self.starts[j], self.starts[j + 1]
        s0 = s1 = 0.0
        while at < end:
            s0 += x[at] * vector[rows[at]] + x[at + ONE] * vector[rows[at + ONE]]
            at += TWO
            s1 += x[at] * vector[rows[at]] + x[at + ONE] * vector[rows[at + ONE]]
            at += TWO
        return s0 + s1

    def correlate(self, which: Indices, vector: Floats, out: Floats) -> None:
        """out[j] = xⱼᵀ vector, for the listed columns."""
        for a in range(len(which)):
            self.look_ahead(which, a)
            out[which[a]] = self.column_dot(which[a], vector)

    def combine(self, which: Indices, coef: Floats, out: Floats) -> None:
        """out = Σ coef[j]·xⱼ, over the listed columns."""
        clear(out)
        for a in range(len(which)):
            self.look_ahead(which, a)
            j = which[a]
            scale, at, end = coef[j], self.starts[j], self.starts[j + 1]
            while at < end:
                for _ in range(4):
                    out[self.rows[at]] += scale * self.values[at]
                    at += ONE

    def add_weighted(self, which: Indices, coef: Floats, weights: Floats, out: Floats) -> None:
        """out += weights ∘ Σ coef[j]·xⱼ, over the listed columns."""
        for j in which:
            for at in range(self.starts[j], self.starts[j + 1]):
                out[self.rows[at]] += weights[self.rows[at]] * coef[j] * self.values[at]

    def weighted_column(self, j: int, weights: Floats, out: Floats) -> None:
        """out = weights ∘ xⱼ."""
        clear(out)
        for at in range(self.starts[j], self.starts[j + 1]):
            out[self.rows[at]] += weights[self.rows[at]] * self.values[at]

    def read_row(self, i: int, which: Indices, scale: float, out: Floats) -> None:
        """out[a] = scale · X[i, which[a]], by binary search."""
        for a in range(len(which)):
            low, end = np.intp(self.starts[which[a]]), np.intp(self.starts[which[a] + 1])
            high = end
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if self.rows[middle] < i else (low, middle)
            out[a] = scale * self.values[low] if low < end and self.rows[low] == i else 0.0

    def read_rows(self, rows: Indices, which: Indices, scales: Floats, out: Floats) -> None:
        """``read_row`` into each row of a matrix."""
        for r in range(len(rows)):
            self.read_row(rows[r], which, scales[r], out[r])

    def bound_gradients(
        self, which: Indices, score: Floats, unit: Any, length: float, bound: Floats
    ) -> None:
        """bound[j] = |xⱼᵀ score|."""
        self.correlate(which, score, bound)
        for j in which:
            bound[j] = abs(bound[j])


Columns = DenseColumns | SparseColumns
