"""Standardised columns of a matrix that is neither copied nor written to."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

import riata
from riata.arrays import Floats, Indices, Matrix, dense, product

Result = TypeVar("Result")

BLOCK_CELLS = 2**19
#: A Gram matrix is summed in this many parts, however many threads there are.
GRAM_SHARES = 4
#: A column this nearly orthogonal to the residual of a unit response adds nothing to the fit.
#: That shuts out the active columns and all that depend on them.
NEGLIGIBLE = 1e-9
#: Levels this close are tied, and the first column wins.
TIED = 1 + 1e-12


def spans(start: int, stop: int, height: int, least: int = 1) -> list[slice]:
    """A range of columns with this many cells each, in blocks."""
    width = max(least, BLOCK_CELLS // height)
    return [slice(j, min(j + width, stop)) for j in range(start, stop, width)]


class Rows(NamedTuple):
    """The rows in use, their multipliers, and the orthonormal vectors that centring removes."""

    kept: Indices
    weights: Floats
    axes: Floats

    @classmethod
    def weighted(cls, weights: Floats, centred: bool = True) -> "Rows":
        """The rows of positive weight."""
        kept = np.flatnonzero(weights)
        constant = weights[None, kept] / np.linalg.norm(weights)
        return cls(kept, weights[kept], constant if centred else constant[:0])

    def centre(self, vectors: Floats) -> Floats:
        """Vectors, along the last axis, without their components on the axes."""
        return vectors - np.dot(vectors @ self.axes.T, self.axes) if len(self.axes) else vectors

    def prepare(self, values: Floats) -> Floats:
        """A column of the data as the paths see it, before scaling."""
        return self.centre(values[self.kept] * self.weights)


class Columns:
    """Column j is ``rows.prepare(X[:, j]) / norms[j]``, or zero if that is constant."""

    def __init__(
        self, X: Matrix, rows: Rows, context: riata.Context | None = None, scaled: bool = True
    ) -> None:
        self.X, self.rows = X, rows
        self.context = context or riata.Context(threads=1)
        self.n, self.p = len(rows.kept), X.shape[1]
        self._whole = np.array_equal(rows.kept, np.arange(X.shape[0])) and (rows.weights == 1).all()
        self.sparse = not isinstance(X, np.ndarray)
        # Eight columns share a cache line if X is stored by rows.
        self.blocks = spans(0, self.p, 64 + X.nnz // self.p if self.sparse else len(X), least=8)
        moments = np.hstack(self.map(self._moments))
        self.norms, self._shifts = moments[0], moments[1:]
        removed = np.abs(self._shifts).sum(0)
        self.means = moments[1:2].sum(0) / np.linalg.norm(rows.weights)
        self.constant = self.norms <= 1e-13 * removed
        self.scales = ~self.constant / (np.where(self.constant, 1, self.norms) if scaled else 1.0)
        # Products with columns far from the origin would cancel, so those are centred first.
        self._far = removed * self.scales > 1e3

    def map(self, work: Callable[[slice], Result], taken: bool = False) -> list[Result]:
        """Apply ``work`` to blocks of columns on all threads: narrow ones, to be ``taken``."""
        blocks = spans(0, self.p, self.X.shape[0]) if taken else self.blocks
        return self.context.map(work, blocks, "", BLOCK_CELLS * (len(blocks) > 2))

    def _weighted(self, which: slice | Indices) -> Matrix:
        values = self.X[:, which].astype(float, copy=False)
        if self._whole:
            return values
        values = values[self.rows.kept] * self.rows.weights[:, None]
        return values.tocsc() if self.sparse else values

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
        """Refuse the first column that is not finite or is constant."""
        flaws = {
            "has a missing, infinite or overflowing value": ~np.isfinite(self.norms),
            "is constant, so T-Rex cannot test it. Drop it": self.constant,
        }
        for flaw, flawed in flaws.items():
            if flawed.any():
                j = int(flawed.argmax())
                raise riata.InputError(f"Column {j if labels is None else labels[j]!r} {flaw}.")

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
        lifted = self.rows.centre(vectors)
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

    def first_joins(self, lines: Floats) -> Floats:
        """(level, column, sign) of the first column to join each line (r, v) of ``lines``."""
        best = np.zeros((len(lines), 3))
        vectors = lines.reshape(-1, self.n)
        for found in self.scan(vectors, lambda block, values: first_joins(values, block.start)):
            earlier = found[:, 0] > best[:, 0] * TIED
            best[earlier] = found[earlier]
        return best


def unit_response(rows: Rows, y: Floats) -> Floats:
    """y as the paths see it: of length 1, or 0 if it is constant."""
    size = np.abs(y[rows.kept]).max() or 1.0
    response = rows.prepare(y / size)
    length = np.linalg.norm(response)
    return response / length if length > 1e-14 * np.sqrt(len(y)) else 0 * response


def refit(columns: Columns, y: Floats, chosen: Indices) -> tuple[float, Floats]:
    """Least squares on some columns, with the rows' multipliers, in the units of the data."""
    rows = columns.rows
    coef = np.linalg.lstsq(columns.take(chosen).T, rows.prepare(y))[0] * columns.scales[chosen]
    if not len(rows.axes):
        return 0.0, coef
    mean = np.average(y[rows.kept], weights=rows.weights**2)
    return float(mean - columns.means[chosen] @ coef), coef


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
