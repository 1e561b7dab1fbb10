"""Dummies that are real columns with their rows permuted, and so have the null columns' law.

A rare 0/1 column meets a rare y by chance far more often than a normal dummy does. Its permuted
copy does so just as often. No copy is stored, since (Px)ᵀr = xᵀ(Pᵀr).
"""

import numpy as np
from scipy import sparse

from riata.arrays import Floats, Indices
from riata_plugins.protection.columns import Columns
from riata_plugins.trex.segments import TIED, Knot, Segment, first_joins

#: With a smaller share of non-zeros, a sparse copy of the columns repays its making.
SPARSE = 0.1


class Copies:
    """Deals out permuted copies of some of the columns."""

    def __init__(self, columns: Columns, which: Indices, rng: np.random.Generator) -> None:
        X = columns.X if len(which) == columns.p else columns.X[:, which]
        if isinstance(X, np.ndarray) and np.count_nonzero(X) < SPARSE * X.size:
            X = sparse.csc_array(X, dtype=float)
        self.columns, self.rng = Columns(X, columns.rows), rng

    def deal(self, multiple: int) -> "PermutedDummies":
        """So many copies of each column, for one experiment."""
        orders = np.array([self.rng.permutation(self.columns.n) for _ in range(multiple)])
        return PermutedDummies(self.columns, orders)


class PermutedDummies:
    """Dummy (l, j) has entry i of column j in row ``orders[l, i]``, centred and scaled again."""

    def __init__(self, columns: Columns, orders: Indices) -> None:
        self.columns, self.orders, axes = columns, orders, columns.rows.axes
        self.cells = len(orders) * columns.X.size
        self.scales = np.broadcast_to(1.0, (len(orders), columns.p))
        if len(axes) and np.ptp(axes):  # a copy stays centred only on an even axis
            removed = sum(columns.products(axis[orders]) ** 2 for axis in axes)
            self.scales = 1 / np.sqrt(np.maximum(1 - removed, 1e-12))

    def release(self) -> None:
        """There is nothing to free."""

    def join(self, segment: Segment, knot: Knot) -> Knot:
        """The first dummy to join a segment, or ``knot`` if that comes earlier.

        Discrete columns often tie, and a tie must not count for the real column.
        """
        line, count = segment.line[: 1 + segment.line[1].any()], len(self.orders)

        def firsts(block: slice, products: Floats) -> Floats:
            pairs = np.zeros((count, 2, products.shape[1]))
            pairs[:, : len(line)] = products.reshape(len(line), count, -1).swapaxes(0, 1)
            pairs *= self.scales[:, None, block]
            return first_joins(pairs.reshape(2 * count, -1), block.start)

        found = np.vstack(
            self.columns.scan(line[:, self.orders].reshape(-1, line.shape[1]), firsts)
        )
        best = int(found[:, 0].argmax())
        level, j, sign = found[best].tolist()
        if level * TIED <= knot.level:
            return knot
        column = np.empty(self.columns.n)
        column[self.orders[best % count]] = self.columns.take(np.array([int(j)]))[0]
        column = self.columns.rows.centre(column) * self.scales[best % count, int(j)]
        return Knot(level, ~int(j), sign, column)
