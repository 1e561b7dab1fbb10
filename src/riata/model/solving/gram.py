"""Gram matrices, which stand in for the rows of tall data under the squared loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.engine.design.design import Design
from riata.model.data import Data
from riata.support.parallel import share

#: Cells of X per matrix product, and cells of the folds' Gram matrices to keep.
PANEL, KEPT = 1 << 16, 1 << 19


class Gram(NamedTuple):
    """Weighted means of the products of the standardised columns, a column of ones, and y."""

    matrix: Floats
    target: Floats
    mean_square: float
    y_centre: float


class Grams:
    """The Gram matrices of one design and response. A fold's is the whole one minus its rows'."""

    def __init__(self, design: Design, data: Data) -> None:
        self.design, self.y, self.offset = design, data.y, data.offset
        response = data.response
        # The mean would follow a wild y, and cost a fit that leaves it out its precision.
        self.y_centre = stats.median(response, design.weights) if data.intercept else 0.0
        self.response = response - self.y_centre
        self.whole = self._products(None, design.weights)
        self.kept: dict[int, tuple[Floats, Gram]] = {}

    @classmethod
    def of(cls, design: Design, data: Data) -> Gram:
        """The Gram matrix under the data's weights."""
        with design.lock:
            grams = design.shared.get("grams")
            if grams is None or grams.y is not data.y or grams.offset is not data.offset:
                grams = design.shared["grams"] = cls(design, data)
        return grams.under(data.weights)

    def under(self, weights: Floats) -> Gram:
        """The Gram matrix under some weights."""
        if (known := self.kept.get(id(weights))) is not None:
            return known[1]
        sums = self.whole if weights is self.design.weights else self._sums(weights)
        total = weights.sum()
        gram = Gram(
            sums[:-1, :-1] / total, sums[-1, :-1] / total, sums[-1, -1] / total, self.y_centre
        )
        if len(self.kept) >= min(32, KEPT // sums.size):
            self.kept = {}
        self.kept[id(weights)] = weights, gram  # holding the weights keeps their id their own
        return gram

    def _sums(self, weights: Floats) -> Floats:
        removed = self.design.weights - weights
        rows = removed.nonzero()[0]
        if 2 * len(rows) < len(weights) and removed.min() >= 0:
            sums = self._products(rows, removed)
            np.subtract(self.whole, sums, out=sums)
            # A difference is no good if the rows taken out dwarf the rest.
            if (sums.diagonal() >= 1e-3 * self.whole.diagonal()).all():
                return sums
        return self._products(weights.nonzero()[0], weights)

    def _products(self, rows: Indices | None, weights: Floats) -> Floats:
        n, p = self.design.X.shape
        count = n if rows is None else len(rows)
        height = max(min(count, max(PANEL // p, 512)), 1)
        spans = [slice(first, first + height) for first in range(0, count, height)]
        panels = spans if rows is None else [rows[span] for span in spans]
        # The parts depend on the shape alone, so that threads cannot change the order of the sums.
        parts = min(8, 1 << (len(panels) // 8).bit_length(), 1 + count // (4 * p))
        sums, *others = share(lambda k: self._sum(panels[k::parts], height, weights), range(parts))
        for other in others:
            sums += other
        factors = np.concatenate([self.design.inverse_scale, [1.0, 1.0]])
        sums *= factors
        sums *= factors[:, None]
        return sums

    def _sum(self, panels: Sequence[slice | Indices], height: int, weights: Floats) -> Floats:
        X, p = self.design.X, self.design.X.shape[1]
        buffer = np.empty((height, p + 2), order="F" if X.flags.f_contiguous else "C")
        sums, product = np.zeros((p + 2, p + 2)), np.empty((p + 2, p + 2))
        for rows in panels:
            own = weights[rows]
            panel = buffer[: len(own)]
            np.subtract(X[rows], self.design.centre, out=panel[:, :p])
            panel[:, p], panel[:, p + 1] = 1.0, self.response[rows]
            if (own != 1).any():
                panel *= np.sqrt(own)[:, None]
            sums += np.matmul(panel.T, panel, out=product)
        return sums
