"""How much more a useless column seems to explain when the rows of a cluster are alike.

Let the scores ψ of the rows have variance σ² within clusters and τ² between them. The gradient
Σ xᵢψᵢ of a useless, centred column then has variance σ²·Σx² + τ²·Σ_clusters (Σx)², in place of
(σ² + τ²)·Σx². The ratio is the column's design effect (Kish 1965; Moulton 1986). What the column
gains in any loss is proportional to its squared gradient, so it grows by the same ratio, and so
must its price (Rao and Scott 1981).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from riata import stats
from riata.arrays import BLOCK_CELLS, Floats, Indices

if TYPE_CHECKING:
    from riata.model.problem import Problem


class Dependence(NamedTuple):
    """σ² and τ², as multiples of the variance that the scores seem to have if clusters are ignored.

    The default is that of independent rows.
    """

    within: float = 1.0
    between: float = 0.0

    @classmethod
    def of(cls, problem: Problem, scores: Floats, fitted: Indices) -> Dependence:
        """By one-way analysis of variance of the scores, or residuals, of a model of some columns.

        Each fitted column has used up a degree of freedom between the clusters, in the proportion
        in which it varies between them.
        """
        if problem.data.clusters is None:
            return cls()
        counts, sizes = _counts(problem)
        rows, clusters = counts.sum(), np.count_nonzero(sizes)
        ((sums, total),) = _sums(problem, [scores[None]])
        if clusters < 2 or rows - clusters < 1 or not total[0]:
            return cls()
        per_row = 1 / np.where(sizes > 0, sizes, np.inf)
        used = sum((x**2 @ per_row / squares).sum() for x, squares in _columns(problem, fitted))
        explained = float(sums[0] ** 2 @ per_row)
        within = max(total[0] - explained, 0.0) / max(rows - clusters - len(fitted) + used, 1.0)
        mean_square = explained / max(clusters - 1 - used, 1.0)
        typical_size = (rows - sizes @ sizes / rows) / (clusters - 1)
        between = max(mean_square - within, 0.0) / typical_size
        seeming = total[0] / max(rows - 1 - len(fitted), 1.0)
        return cls(within / seeming, between / seeming)

    def design_effects(self, problem: Problem, columns: Indices) -> Floats:
        """The design effect of each of some columns."""
        if not (self.between and len(columns)):
            return np.full(len(columns), self.within)
        alike = [(sums**2).sum(axis=1) / squares for sums, squares in _columns(problem, columns)]
        return self.within + self.between * np.concatenate(alike)


def _counts(problem: Problem) -> tuple[Floats, Floats]:
    """How many rows each row stands for, and how many each cluster has."""
    data = problem.data
    assert data.clusters is not None
    counts = data.weights * (stats.effective_rows(data.weights) / data.weights.sum())
    return counts, np.bincount(data.clusters, counts).astype(float)


def _columns(problem: Problem, columns: Indices) -> Iterator[tuple[Floats, Floats]]:
    """``_sums`` of some columns of X, a few at a time. A constant one has sums of 0."""
    width = 1 + BLOCK_CELLS // len(problem.data.weights)
    spans = range(0, len(columns), width)
    blocks = (problem.design.standardised(columns[first : first + width]) for first in spans)
    for sums, squares in _sums(problem, blocks):
        yield sums, np.where(squares > 0, squares, 1.0)


def _sums(problem: Problem, blocks: Iterable[Floats]) -> Iterator[tuple[Floats, Floats]]:
    """For each block of vectors, once centred: their sums by cluster, and their sums of squares."""
    counts, clusters = _counts(problem)[0], problem.data.clusters
    assert clusters is not None
    for block in blocks:
        centred = block - (block @ counts / counts.sum())[:, None] * problem.data.intercept
        sums = np.array([np.bincount(clusters, counts * vector) for vector in centred], float)
        yield sums, centred**2 @ counts
