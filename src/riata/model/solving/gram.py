"""Gram matrices, which stand in for the rows of tall data under the squared loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices
from riata.engine.design.design import Design
from riata.model.data import Data
from riata.model.folds import Folds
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
        self.factors = np.concatenate([design.inverse_scale, [1.0, 1.0]])
        self.whole = self._products(None, design.weights)
        self.kept: dict[int, tuple[Floats, Gram]] = {}

    @classmethod
    def of(cls, design: Design, data: Data) -> Gram:
        """The Gram matrix under the data's weights."""
        return cls.shared(design, data).under(data.weights)

    @classmethod
    def shared(cls, design: Design, data: Data) -> Grams:
        """The one instance for the data's response, which the design keeps."""
        with design.lock:
            grams = design.shared.get("grams")
            if grams is None or grams.y is not data.y or grams.offset is not data.offset:
                grams = design.shared["grams"] = cls(design, data)
        return grams

    def of_folds(self, weights: Floats, folds: Folds) -> tuple[Floats, Floats]:
        """Sums of products of the columns, ones and y, for each training set and each held-out set.

        Both are (folds, p + 2, p + 2). ``weights`` are those of the held-out rows.
        """
        held = np.empty((len(folds), *self.whole.shape))
        if self.design.X.size <= PANEL:  # one copy of the rows serves all folds
            panel = self._panel(folds.rows, weights, np.empty((len(folds.rows), len(self.whole))))
            for product, span in zip(held, folds.spans, strict=True):
                np.matmul(panel[span].T, panel[span], out=product)
            self._standardise(held)
        else:
            held[:] = [self._products(rows, weights) for rows in folds.held_out]
        whole = self._sums(weights)
        training = whole - held
        afresh = np.flatnonzero(~(folds.complementary(weights) & _keeps_digits(training, whole)))
        if len(afresh) and self.design.X.size <= PANEL:
            n = len(weights)
            panel = self._panel(slice(None), np.ones(n), np.empty((n, len(whole))))
            sums = [(panel.T * each) @ panel for each in folds.weights[afresh]]
            training[afresh] = self._standardise(np.array(sums))
        else:
            for k in afresh:
                training[k] = self._sums(folds.weights[k])
        return training, held

    def under(self, weights: Floats) -> Gram:
        """The Gram matrix under some weights."""
        if (known := self.kept.get(id(weights))) is not None:
            return known[1]
        sums = self._sums(weights)
        total = weights.sum()
        gram = Gram(
            sums[:-1, :-1] / total, sums[-1, :-1] / total, sums[-1, -1] / total, self.y_centre
        )
        if len(self.kept) >= min(32, KEPT // sums.size):
            self.kept = {}
        self.kept[id(weights)] = weights, gram  # holding the weights keeps their id their own
        return gram

    def _sums(self, weights: Floats) -> Floats:
        if weights is self.design.weights:
            return self.whole
        removed = self.design.weights - weights
        rows = removed.nonzero()[0]
        if 2 * len(rows) < len(weights) and removed.min() >= 0:
            sums = self._products(rows, removed)
            np.subtract(self.whole, sums, out=sums)
            if _keeps_digits(sums, self.whole):
                return sums
        return self._products(weights.nonzero()[0], weights)

    def _products(self, rows: Indices | None, weights: Floats) -> Floats:
        n, p = self.design.X.shape
        count = n if rows is None else len(rows)
        height = max(min(count, max(PANEL // p, 512)), 1)
        if 0 < count <= height:
            panel = self._panel(slice(None) if rows is None else rows, weights, self._buffer(count))
            return self._standardise(panel.T @ panel)
        spans = [slice(first, first + height) for first in range(0, count, height)]
        panels = spans if rows is None else [rows[span] for span in spans]
        # The parts depend on the shape alone, so that threads cannot change the order of the sums.
        parts = min(8, 1 << (len(panels) // 8).bit_length(), 1 + count // (4 * p))
        sums, *others = share(lambda k: self._sum(panels[k::parts], height, weights), range(parts))
        for other in others:
            sums += other
        return self._standardise(sums)

    def _standardise(self, sums: Floats) -> Floats:
        sums *= self.factors
        sums *= self.factors[:, None]
        return sums

    def _sum(self, panels: Sequence[slice | Indices], height: int, weights: Floats) -> Floats:
        buffer, p = self._buffer(height), self.design.X.shape[1]
        sums, product = np.zeros((p + 2, p + 2)), np.empty((p + 2, p + 2))
        for rows in panels:
            panel = self._panel(rows, weights, buffer)
            sums += np.matmul(panel.T, panel, out=product)
        return sums

    def _buffer(self, height: int) -> Floats:
        X = self.design.X
        return np.empty((height, X.shape[1] + 2), order="F" if X.flags.f_contiguous else "C")

    def _panel(self, rows: slice | Indices, weights: Floats, buffer: Floats) -> Floats:
        """Some rows of the centred columns, ones and y, times the roots of their weights."""
        own = weights[rows]
        panel = buffer[: len(own)]
        np.subtract(self.design.X[rows], self.design.centre, out=panel[:, :-2])
        panel[:, -2], panel[:, -1] = 1.0, self.response[rows]
        if (own != 1).any():
            panel *= np.sqrt(own)[:, None]
        return panel


def _keeps_digits(rest: Floats, whole: Floats) -> Any:
    """Whether a difference is accurate, as it is unless the rows taken out dwarf the rest."""
    return (rest.diagonal(0, -2, -1) >= 1e-3 * whole.diagonal()).all(axis=-1)
