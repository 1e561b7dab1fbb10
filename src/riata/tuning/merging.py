"""Cross-validating a loss that is only a kink on tall data, from the few rows near the kink.

A fold's fit stays close to that of all rows, so most rows keep their side. The loss is linear in
those, and all on one side can be merged into their mean (Portnoy and Koenker 1997). The merged
problem is a lower bound on the true one. So its solution is exact if no merged row changes sides.
The inequality |xᵀδ| ≤ ‖x‖·‖δ‖ leaves few rows at which that has to be checked.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from riata import stats
from riata.arrays import Floats, Indices, Mask
from riata.model.data import Data
from riata.model.folds import Folds
from riata.model.method import Context
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.support.parallel import stop_if_cancelled
from riata.tuning.fits import FoldFits
from riata.tuning.scores import Validation
from riata.tuning.validation import fold_paths

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: The fewest rows, and rows for each column, for which few enough are near the kink.
ROWS, ROWS_PER_COLUMN = 20_000, 400
#: The folds are expected within this multiple of their distance at the λ before.
GROWTH = 1.4
#: Rows stay unmerged within so many standard deviations of such a move, if its direction is random.
DEVIATIONS = 3.5
#: λs share their rows while the path of all rows moves by less than this many such distances.
SEGMENT = 3.0
#: Rows that are worked on at a time.
PANEL = 8192


def suits(problem: Problem, folds: Folds) -> bool:
    """Whether this is a convex problem with only a kink, on tall data and on disjoint folds."""
    data, loss = problem.data, problem.loss
    (n, p), plain = data.X.shape, type(loss).path is Loss.path and not problem.proximal
    if not (plain and loss.kernel is None and problem.penalty.convex):
        return False
    if not isinstance(data.X, np.ndarray) or n < max(ROWS, ROWS_PER_COLUMN * p):
        return False
    return folds.split(data.weights)


def cross_validate(
    problem: Problem, whole: Path, folds: Folds, context: Context | None, criterion: str
) -> Validation:
    """``riata.tuning.cross_validate`` at the λs of the path of all rows."""
    data, count = problem.data, len(whole.lambdas)
    merger, parts, first = _Merger(problem, folds), [], 0
    centres = merger.whitened(whole)
    radius = stats.spread(data.response, data.weights) / np.sqrt(len(data.y))
    while first < count:
        moved = np.linalg.norm(centres[first:] - centres[first], axis=1)
        span = slice(first, first + int(np.argmax(np.append(moved > SEGMENT * radius, True))))
        while True:
            stop_if_cancelled()
            paths, gaps, exact = merger.solve(whole.take(span), radius, context)
            if exact:
                break
            radius = max(1.5 * radius, gaps.max()) if radius else np.inf
        parts.append(paths)
        first, radius = span.stop, max(GROWTH * float(gaps[-1]), radius / 2)
    fits = FoldFits.join(
        [
            FoldFits.of_path(Path.join(pieces), count, data, rows, problem.loss)
            for pieces, rows in zip(zip(*parts, strict=True), folds.held_out, strict=True)
        ]
    )
    return Validation(problem, folds, whole.lambdas, criterion, fits.losses, fits.eta)


class _Merger:
    """Keeps the sums of the merged rows, by fold and side, as rows come and go."""

    def __init__(self, problem: Problem, folds: Folds) -> None:
        self.problem, self.folds, data = problem, folds, problem.data
        n, p = data.X.shape
        self.y, self.owners = data.response, np.full(n, len(folds))
        self.owners[folds.rows] = folds.owners
        #: Each row's sum: two for each fold and for the rows in none, and a last for the unmerged.
        self.unmerged = 2 * len(folds) + 2
        self.places, self.sums = np.full(n, self.unmerged), np.zeros((self.unmerged + 1, p + 2))
        panels = np.array_split(np.arange(n), 1 + n // PANEL)
        # Any norm gives a true bound. Mahalanobis's gives a tight one.
        scales = np.append(np.where(problem.design.scale > 0, problem.design.scale, 1.0), 1.0)
        gram = problem.gram().matrix
        ridge = np.diag(1e-4 * np.maximum(gram.diagonal(), 1.0))
        self.root = scales[:, None] * np.linalg.cholesky(gram + ridge)
        whitening = np.linalg.inv(self.root).T
        norms = (np.linalg.norm(self._rows(rows)[:, :-1] @ whitening, axis=1) for rows in panels)
        self.norms = np.concatenate(list(norms))

    def whitened(self, path: Path) -> Floats:
        """Each model as a point. Two models' η differ by at most a row's norm times their gap."""
        intercepts = path.intercept + self.problem.design.centre @ path.coef
        return np.vstack([path.coef, intercepts]).T @ self.root

    def solve(
        self, whole: Path, radius: float, context: Context | None
    ) -> tuple[list[Path], Floats, bool]:
        """The paths of folds that are expected within a radius of ``whole``.

        Also returns their greatest distance from it at each λ, and whether they are exact.
        """
        data, centres = self.problem.data, self.whitened(whole)
        residuals = data.y - whole.fitted(data)
        least, most = residuals.min(axis=0), residuals.max(axis=0)
        margins = radius * self.norms * min(DEVIATIONS / len(self.root) ** 0.5, 1.0)
        above, below = least > margins, most < -margins
        paths, merged = self._paths(whole.lambdas, above, below, context)
        gaps = np.max([np.linalg.norm(self.whitened(each) - centres, axis=1) for each in paths], 0)
        near = (np.maximum(least, -most) <= gaps.max() * self.norms) & (above | below)
        rows = np.flatnonzero(near & merged)
        sides = np.where(above[rows], 1.0, -1.0) * (
            data.y[rows] - Path.join(paths).fitted(data, rows)
        )
        return paths, gaps, bool((sides > 0).all())

    def _paths(
        self, lambdas: Floats, above: Mask, below: Mask, context: Context | None
    ) -> tuple[list[Path], bool]:
        """The folds' paths with the rows on each side merged, unless too few are. Says which."""
        problem, data = self.problem, self.problem.data
        kept = np.flatnonzero(~(above | below) & (data.weights > 0))
        if 3 * len(kept) > np.count_nonzero(data.weights):
            return fold_paths(problem, lambdas, self.folds, context), False
        self._move(np.where(above | below, 2 * self.owners + above, self.unmerged))
        used = np.flatnonzero(np.bincount(self.places, data.weights)[: self.unmerged])
        totals = self.sums[used, -2]
        table = np.vstack([self._rows(kept), self.sums[used] / totals[:, None]])
        weights = np.append(data.weights[kept], totals)
        limits = {"factors": data.factors, "lower": data.lower, "upper": data.upper}
        X, y = table[:, :-2] + problem.design.centre, table[:, -1].copy()
        small = Data.of(X, y, weights=weights, intercept=data.intercept, **limits)
        merged = problem.replace(data=small, design=small.design("classical"))
        held = np.append(self.owners[kept], used // 2) == np.arange(len(self.folds))[:, None]
        folds = replace(self.folds, weights=np.where(held, 0.0, weights))
        folds = replace(folds, held_out=[rows.nonzero()[0] for rows in held])
        return fold_paths(merged, lambdas, folds, context), True

    def _move(self, places: Indices) -> None:
        """Take the rows whose place has changed out of one sum, and into another."""
        changed, sums = np.flatnonzero(places != self.places), np.arange(len(self.sums))[:, None]
        for rows in np.array_split(changed, 1 + len(changed) // PANEL):
            signs = 1.0 * (places[rows] == sums) - (self.places[rows] == sums)
            self.sums += (signs * self.problem.data.weights[rows]) @ self._rows(rows)
        self.places = places

    def _rows(self, rows: Indices) -> Floats:
        """Some rows of the centred columns, ones and y."""
        centred = self.problem.data.X[rows] - self.problem.design.centre
        return np.column_stack([centred, np.ones(len(rows)), self.y[rows]])
