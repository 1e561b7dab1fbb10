"""Standardised columns of a matrix that is neither copied nor written to."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from typing import NamedTuple, Self, TypeVar

import numpy as np

import riata
from riata.arrays import Floats, Indices, Mask, Matrix, dense, product

Result = TypeVar("Result")
#: A symmetric linear map of vectors, along the last axis, that makes dependent rows independent.
Whitening = Callable[[Floats], Floats]

BLOCK_CELLS = 2**19
#: A Gram matrix is summed in this many parts, however many threads there are.
GRAM_SHARES = 4
#: What describes X as a whole is measured on at most this many evenly spaced columns.
SAMPLED_COLUMNS = 2000
#: With many rows, those columns are fewer, so that they hold about this many cells.
SAMPLED_CELLS = 2**20


def spans(start: int, stop: int, height: int, least: int = 1) -> list[slice]:
    """A range of columns with this many cells each, in blocks."""
    width = max(least, BLOCK_CELLS // height)
    return [slice(j, min(j + width, stop)) for j in range(start, stop, width)]


def sampled(n: int, p: int) -> slice:
    """Evenly spaced columns that stand for all p."""
    return slice(0, p, -(-p // int(np.clip(SAMPLED_CELLS // n, 200, SAMPLED_COLUMNS))))


class Rows(NamedTuple):
    """The rows in use, their multipliers, and the orthonormal vectors that centring removes."""

    kept: Indices
    weights: Floats
    axes: Floats
    whitening: Whitening | None = None

    @classmethod
    def weighted(
        cls, weights: Floats | Mask, centred: bool = True, whitening: Whitening | None = None
    ) -> Self:
        """The rows of positive weight."""
        kept = np.flatnonzero(weights)
        rows = cls(kept, weights[kept].astype(float), np.empty((0, len(kept))), whitening)
        constant = rows.whiten(rows.weights[None])
        return rows._replace(axes=constant / np.linalg.norm(constant)) if centred else rows

    def scattered(self, values: Floats, count: int) -> Floats:
        """A value for each row in use, among zeros for the others of ``count`` rows."""
        spread = np.zeros(count)
        spread[self.kept] = values
        return spread

    def whiten(self, vectors: Floats) -> Floats:
        """Vectors, along the last axis, after the whitening if there is one."""
        return vectors if self.whitening is None else self.whitening(vectors)

    def mean(self, values: Floats) -> float:
        """The constant that centring takes from a column of the data."""
        if not len(self.axes):
            return 0.0
        column, constant = self.whiten(np.array([values[self.kept] * self.weights, self.weights]))
        return float(column @ constant / (constant @ constant))

    def centre(self, vectors: Floats) -> Floats:
        """Vectors, along the last axis, without their components on the axes."""
        return vectors - np.dot(vectors @ self.axes.T, self.axes) if len(self.axes) else vectors

    def prepare(self, values: Floats) -> Floats:
        """A column of the data as the paths see it, before scaling."""
        return self.centre(self.whiten(values[self.kept] * self.weights))


class Columns:
    """Column j is ``rows.prepare(X[:, j]) / norms[j]``, or zero if constant or left out."""

    def __init__(
        self, X: Matrix, rows: Rows, context: riata.Context | None = None, scaled: bool = True
    ) -> None:
        self.X, self.rows = X, rows
        self.context = context or riata.Context(threads=1)
        self.n, self.p = len(rows.kept), X.shape[1]
        self._whole = np.array_equal(rows.kept, np.arange(X.shape[0])) and (rows.weights == 1).all()
        self.sparse = not isinstance(X, np.ndarray) and rows.whitening is None
        # Eight columns share a cache line if X is stored by rows.
        height = 64 + X.nnz // self.p if self.sparse else X.shape[0]
        self.blocks = spans(0, self.p, height, least=8)
        moments = np.hstack(self.map(self._moments))
        self.norms, self._shifts = moments[0], moments[1:]
        removed = np.abs(self._shifts).sum(0)
        self.means = moments[1:2].sum(0) / np.linalg.norm(rows.whiten(rows.weights))
        #: The columns that ``without`` has left out. They count as constant.
        self.left_out = np.zeros(self.p, bool)
        self.constant = self.norms <= 1e-13 * removed
        #: How many columns are not constant, but at least 1.
        self.varying = max(self.p - int(self.constant.sum()), 1)
        self.scales = ~self.constant / (np.where(self.constant, 1, self.norms) if scaled else 1.0)
        # Products with columns far from the origin would cancel, so those are centred first.
        self._far = removed * self.scales > 1e3

    def map(self, work: Callable[[slice], Result], taken: bool = False) -> list[Result]:
        """Apply ``work`` to blocks of columns on all threads: narrow ones, to be ``taken``."""
        blocks = spans(0, self.p, self.X.shape[0]) if taken else self.blocks
        return self.context.map(work, blocks, "", BLOCK_CELLS * (len(blocks) > 2))

    def _weighted(self, which: slice | Indices) -> Matrix:
        values = self.X[:, which].astype(float, copy=False)
        if not self._whole:
            values = values[self.rows.kept] * self.rows.weights[:, None]
        return values.tocsc() if self.sparse else self.rows.whiten(dense(values).T).T

    def _moments(self, block: slice) -> Floats:
        """The norms of some centred columns, above their components on the axes."""
        values = self._weighted(block)
        with np.errstate(invalid="ignore", over="ignore"):  # `check` names such columns
            shifts = self.rows.axes @ values
            removed = (shifts**2).sum(0)
            squares = (values**2).sum(0) if self.sparse else np.einsum("ij,ij->j", values, values)
            squares -= removed
            if (cancelled := squares < 1e-3 * removed).any():
                squares[cancelled] = (self.rows.centre(dense(values[:, cancelled]).T) ** 2).sum(1)
        return np.vstack([np.sqrt(squares), shifts])

    def check(self, labels: Sequence[Hashable] | None = None) -> None:
        """Refuse the first column that is not finite."""
        for j in np.flatnonzero(~np.isfinite(self.norms)).tolist():
            label = j if labels is None else labels[j]
            raise riata.InputError(
                f"Column {label!r} has a missing, infinite or overflowing value."
            )

    def on(self, rows: Rows) -> "Columns":
        """The same matrix on other rows."""
        return Columns(self.X, rows, self.context).without(self.left_out)

    def some(self, which: slice | Indices) -> "Columns":
        """Some of the columns, on the same rows."""
        X = self.X[:, which]
        if X.shape == self.X.shape:
            return self
        return Columns(X, self.rows, self.context).without(self.left_out[which])

    def without(self, which: Mask | Indices) -> Self:
        """The columns with some set to zero, so that the others keep their positions."""
        columns = copy(self)
        columns.left_out = self.left_out.copy()
        columns.left_out[which] = True
        columns.constant = self.constant | columns.left_out
        columns.varying = max(self.p - int(columns.constant.sum()), 1)
        columns.scales = self.scales * ~columns.left_out
        return columns

    def shortened(self, lengths: Floats) -> Self:
        """The columns at these lengths, in place of 1."""
        columns = copy(self)
        columns.scales = self.scales * lengths
        return columns

    def take(self, which: slice | Indices) -> Floats:
        """Some columns, one in each row of the result."""
        return self.rows.centre(dense(self._weighted(which)).T) * self.scales[which, None]

    def combination(self, coef: Floats) -> Floats:
        """The sum of the columns, each times its coefficient."""
        far = np.flatnonzero(self._far)
        near = self.rows.prepare(product(self.X, coef * self.scales * ~self._far))
        return near + sum(coef[j] * self.take(np.array([j]))[0] for j in far)

    def gram(self) -> Floats:
        """The inner products of the columns with each other."""
        if self.rows.whitening is not None:
            return np.vstack([self.products(self.take(block)) for block in self.blocks])
        if self.sparse:
            values = self._weighted(slice(None))
            gram = (values.T @ values).toarray() - self._shifts.T @ self._shifts
            gram *= np.outer(self.scales, self.scales)
            for j in np.flatnonzero(self._far):
                gram[j] = gram[:, j] = self.products(self.take(np.array([j])))[0]
            return gram
        step = max(BLOCK_CELLS // 4 // self.p, 256)
        starts = range(0, self.n, step)

        def on_rows(start: int) -> Floats:
            part = slice(start, start + step)
            values = self.X[self.rows.kept[part]] * self.rows.weights[part, None]
            values -= np.dot(self.rows.axes[:, part].T, self._shifts)
            values *= self.scales
            return values.T @ values

        shares = [starts[i::GRAM_SHARES] for i in range(min(GRAM_SHARES, len(starts)))]
        sums = self.context.map(lambda share: sum(map(on_rows, share)), shares, "", self.X.size)
        return np.asarray(sum(sums))

    def scan(self, vectors: Floats, work: Callable[[slice, Floats], Result]) -> list[Result]:
        """Hand ``work`` each block, with the products (vectors × columns) on it."""
        lifted = self.rows.whiten(self.rows.centre(vectors))
        if not self._whole:
            centred, lifted = lifted, np.zeros((len(vectors), self.X.shape[0]))
            lifted[:, self.rows.kept] = centred * self.rows.weights
        if self.sparse and len(lifted) > 2:
            lifted = np.asfortranarray(lifted)  # or scipy would do this for every block

        def on_block(block: slice) -> Result:
            values = self.X if len(self.blocks) == 1 else self.X[:, block]
            values = values.astype(float, copy=False)
            # For two vectors, a matrix product spends half its time on rearranging X.
            products = [row @ values for row in lifted] if len(lifted) <= 2 else lifted @ values
            products = np.ascontiguousarray(products)
            products *= self.scales[block]
            if len(far := np.flatnonzero(self._far[block])):
                products[:, far] = vectors @ self.take(block.start + far).T
            return work(block, products)

        return self.map(on_block)

    def products(self, vectors: Floats) -> Floats:
        """The inner product of each vector with each column."""
        return np.hstack(self.scan(vectors, lambda _, products: products))


def unit_response(rows: Rows, y: Floats) -> Floats:
    """y as the paths see it: of length 1, or 0 if it is constant."""
    size = np.abs(y[rows.kept]).max() or 1.0
    response = rows.prepare(y / size)
    length = np.linalg.norm(response)
    return response / length if length > 1e-14 * np.sqrt(len(y)) else 0 * response
