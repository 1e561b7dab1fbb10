"""X as the solvers read it: standardised on the fly, and never copied whole unless it is small."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices, Matrix, dense
from riata.compiled.blas import aligned, padded
from riata.engine.design.columns import NO_SKETCH, Columns, DenseColumns, SparseColumns
from riata.engine.design.passes import dense_moments, gather, pad_columns, quantise, sparse_moments
from riata.engine.design.scales import check_standardization
from riata.support.parallel import share

#: Cells of X that are worked on at a time. An X of at most ``SMALL`` cells is simply kept.
BLOCK, SMALL = 1 << 16, 1 << 19
ABSENT = np.iinfo(np.intp).max


def _read_only(array: Any) -> Any:
    """A view that cannot be written to, so that one compiled version serves all input."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def _csc_arrays(X: Any) -> tuple[Any, Any, Any]:
    return _read_only(X.data.astype(float, copy=False)), _read_only(X.indices), _read_only(X.indptr)


def design_of(X: Matrix, weights: Floats, standardize: str, intercept: bool) -> Design:
    """The design of a dense or a sparse X."""
    check_standardization(standardize)
    kind = DenseDesign if isinstance(X, np.ndarray) else SparseDesign
    return kind(X, weights, standardize == "robust", intercept)


class Design:
    """Columns (x − centre) / scale. Nothing is computed until it is asked for.

    The robust scale is the MAD, or the standard deviation where that is zero. A constant column
    has scale 0 or, if there is no intercept to do its job, its absolute value.
    """

    def __init__(self, X: Matrix, weights: Floats, robust: bool, intercept: bool) -> None:
        self.X, self.weights, self.robust, self.intercept = X, weights, robust, intercept
        self.lock = threading.RLock()
        #: Work that solvers share, such as Gram matrices.
        self.shared: dict[str, Any] = {}

    def blocks(self, part: int = 0, parts: int = 1) -> Iterator[tuple[slice, Floats]]:
        """The raw columns, a few at a time, as read-only rows that last until the next.

        Several ``parts`` take the blocks in turn.
        """
        raise NotImplementedError

    def for_each_block(self, work: Callable[[slice, Floats], object]) -> None:
        """Work through the blocks, on several threads if X is large."""
        parts = min(1 << (self.X.size // SMALL).bit_length(), 8)
        share(lambda part: [work(*each) for each in self.blocks(part, parts)], range(parts))

    def standardised(self, which: Indices) -> Floats:
        """Some columns, as the rows of a new array."""
        raise NotImplementedError

    def columns(self, wanted: Indices) -> Columns:
        """The columns for compiled code, with at least the wanted ones at hand."""
        raise NotImplementedError

    def repays_screening(self, count: int) -> bool:
        """Whether so many columns are better screened than all followed at every step."""
        return count > (16 if count * self.X.shape[0] > SMALL else 65)

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weighted mean and standard deviation (divisor n) of each raw column.

        A matrix of weights, with a row for each training set, gives a row of each for each.
        """
        raise NotImplementedError

    def deviations(self, weights: Floats) -> Floats:
        """The standard deviations under other weights: exactly 0 for a constant column."""
        return self.moments(weights)[1]

    def medians(self) -> tuple[Floats, Floats]:
        """The weighted median and MAD of each raw column."""
        median, mad = np.empty((2, self.X.shape[1]))

        def measure(span: slice, block: Floats) -> None:
            median[span] = stats.medians(block, self.weights)
            mad[span] = stats.medians(np.abs(block - median[span, None]), self.weights)

        self.for_each_block(measure)
        return median, stats.NORMAL_MAD * mad

    def _full(self) -> Any:
        """Whether centring each column leaves its storage as it is."""
        return True

    @property
    def _summary(self) -> tuple[Floats, Floats, Floats]:
        # Not a cached_property: in Python 3.11, all instances would wait for one lock.
        if "summary" not in self.shared:
            self.shared["summary"] = self._summarise()
        return self.shared["summary"]

    def _summarise(self) -> tuple[Floats, Floats, Floats]:
        mean, deviation = centre, scale = self.moments(self.weights)
        if self.intercept and not self.robust and self._full() is True:
            return centre, scale, deviation
        if self.robust:
            median, mad = self.medians()
            centre, scale = np.where(mad > 0, median, mean), np.where(mad > 0, mad, deviation)
        offset = np.abs(centre)
        if not self.intercept:
            scale = np.where(scale > 0, scale, np.abs(mean))
        centre = np.where(self.intercept & self._full(), centre, 0.0)
        size = np.hypot(mean - centre, deviation)
        if not self.intercept:  # columns far off centre nearly coincide, which magnifies rounding
            size *= np.clip(offset / np.where(scale > 0, scale, np.inf), 1, 1e3)
        return centre, scale, size

    @property
    def centre(self) -> Floats:
        """What is subtracted from each column."""
        return self._summary[0]

    @property
    def scale(self) -> Floats:
        """What each column is divided by."""
        return self._summary[1]

    @cached_property
    def inverse_scale(self) -> Floats:
        """1 / scale, or 0 for a constant column."""
        return 1 / np.where(self.scale > 0, self.scale, np.inf)

    @cached_property
    def magnification(self) -> Floats:
        """How each column magnifies rounding, the intercept's last: 1 unless it is wild."""
        return np.maximum(np.concatenate([self._summary[2] * self.inverse_scale, [1.0]]), 1.0)


class DenseDesign(Design):
    """An array in any layout, float32 or memory-mapped. Columns are copied as they are wanted."""

    _held: DenseColumns | None = None
    _room: Floats

    def _gather(self, which: Indices, centre: Floats, factor: Floats, out: Floats) -> Floats:
        gather(_read_only(self.X), which, centre, factor, out)
        return out

    def blocks(self, part: int = 0, parts: int = 1) -> Iterator[tuple[slice, Floats]]:
        n, p = self.X.shape
        in_place = self.X.flags.f_contiguous and self.X.dtype == float
        width = min(p, max(BLOCK // n, 8 if p > 32 else 1))
        buffer, zeros, ones = np.empty((width, n)), np.zeros(p), np.ones(p)
        for first in range(part * width, p, parts * width):
            span, which = slice(first, first + width), np.arange(first, min(first + width, p))
            copy = buffer[: len(which)]
            yield (
                span,
                _read_only(self.X.T[span] if in_place else self._gather(which, zeros, ones, copy)),
            )

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        table, p = np.array(weights, float, ndmin=2, order="C"), self.X.shape[1]
        mean, deviation = np.empty((2, len(table), p))
        dense_moments(_read_only(self.X), table, mean, deviation, np.empty(p))
        return (mean, deviation) if weights.ndim == 2 else (mean[0], deviation[0])

    def standardised(self, which: Indices) -> Floats:
        out = np.empty((len(which), len(self.X)))
        return self._gather(which, self.centre, self.inverse_scale, out)

    def columns(self, wanted: Indices) -> DenseColumns:
        n, p = self.X.shape
        with self.lock:
            if self._held is not None and len(self._held.pool) > p:
                return self._held
            wanted = np.arange(p) if n * p <= SMALL else wanted[wanted < p].astype(np.intp)
            if self._held is not None:
                missing = wanted[self._held.slot[wanted] == ABSENT]
                if len(self._held.pool) + len(missing) <= len(self._room):
                    return self._append(self._held, missing)
            # Start afresh, letting go of the old copies before making new ones.
            self._held, self._room = None, np.empty(0)
            self._room = aligned(min(p, max(len(wanted) * 5 // 4 + 32, p // 6)) + 1, padded(n))
            self._room[0], slot = 1.0, np.full(p + 1, ABSENT)
            slot[p] = 0
            empty = DenseColumns(self._room[:1], slot, *self._sketch, False, float(n))
            return self._append(empty, wanted)

    @cached_property
    def _sketch(self) -> tuple[Any, Floats, Floats, Floats]:
        n, p = self.X.shape
        if not self.repays_screening(p + 1):
            return NO_SKETCH
        sketch, (step, error, norms) = aligned(p, padded(n, 32), np.int16), np.empty((3, p))
        vectors = self.centre, self.inverse_scale, sketch, step, error, norms
        self.for_each_block(lambda span, block: quantise(block, *(each[span] for each in vectors)))
        return sketch, step, error, norms

    def _append(self, held: DenseColumns, missing: Indices) -> DenseColumns:
        """Add columns to the pool. Other threads may be reading the ones already there."""
        used, needed = len(held.pool), len(held.pool) + len(missing)
        self._gather(missing, self.centre, self.inverse_scale, self._room[used:needed])
        held.slot[missing] = np.arange(used, needed)
        self._held = held._replace(pool=self._room[:needed])
        return self._held


class SparseDesign(Design):
    """A CSC matrix, which stays sparse: only columns without a zero are centred."""

    def blocks(self, part: int = 0, parts: int = 1) -> Iterator[tuple[slice, Floats]]:
        width = max(1, BLOCK // self.X.shape[0])
        for first in range(part * width, self.X.shape[1], parts * width):
            span = slice(first, first + width)
            yield span, self.X[:, span].T.astype(float).toarray(order="C")

    def standardised(self, which: Indices) -> Floats:
        raw = dense(self.X[:, which]).T
        return (raw - self.centre[which, None]) * self.inverse_scale[which, None]

    def _full(self) -> Any:
        return np.diff(self.X.indptr) == self.X.shape[0] if self.X.has_canonical_format else False

    def matrix(self) -> Matrix:
        """The standardised columns."""
        Z = self.X.astype(float, copy=True)
        Z.sum_duplicates()
        if self.centre.any():
            Z.data -= self.centre.repeat(np.diff(Z.indptr))
        Z.data *= self.inverse_scale.repeat(np.diff(Z.indptr))
        return Z

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        if weights.ndim == 2:
            means, deviations = zip(*map(self.moments, weights), strict=True)
            return np.array(means), np.array(deviations)
        X, (mean, variance) = self.X, np.empty((2, self.X.shape[1]))
        sparse_moments(*_csc_arrays(X), weights / weights.sum(), mean, variance)
        deviation = np.sqrt(variance)
        return mean, np.where(deviation > 1e-13 * np.abs(mean), deviation, 0.0)

    def medians(self) -> tuple[Floats, Floats]:
        # Both are 0 for a column that is more than half zeros, as most are.
        filled = (self.X != 0).T @ self.weights >= 0.499 * self.weights.sum()
        median, mad = np.zeros((2, self.X.shape[1]))
        part = SparseDesign(self.X[:, np.flatnonzero(filled)], self.weights, True, True)
        median[filled], mad[filled] = Design.medians(part)
        return median, mad

    @cached_property
    def _columns(self) -> SparseColumns:
        X, (n, p) = self.X, self.X.shape
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        lengths = (np.append(np.diff(X.indptr), n) + 3) // 4 * 4
        starts, norms = np.append(0, lengths.cumsum()).astype(np.uintp), np.empty(p)
        values, rows = np.zeros(starts[-1]), np.full(starts[-1], n - 1, np.uint32)
        pad_columns(*_csc_arrays(X), self.centre, self.inverse_scale, values, rows, starts, norms)
        values[starts[p] :][:n], rows[starts[p] :][:n] = 1.0, np.arange(n)
        entries = 1 + 4 * X.nnz / p  # scattered entries cost more than contiguous ones
        return SparseColumns(values, rows, starts, norms, False, entries)

    def columns(self, wanted: Indices) -> SparseColumns:
        return self._columns
