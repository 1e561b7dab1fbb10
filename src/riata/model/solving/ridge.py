"""Ridge paths under the squared loss, from one reduction for all λ."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import BLOCK_CELLS, Floats, Indices
from riata.engine import shifted
from riata.engine.design.design import SparseDesign
from riata.engine.state import TOLERANCE, PenaltyTerm
from riata.model.path import Path
from riata.model.solving.terms import unit_derivatives

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: A sparse column whose mean is more scales than this from 0 loses too many digits to centring.
FARTHEST = 30.0


def solve(problem: Problem, penalty: PenaltyTerm, lambdas: Floats) -> Path | None:
    """The path, or None unless the closed form applies, is accurate and is worth its cost."""
    data, design = problem.data, problem.design
    if not (problem.loss.quadratic and problem.penalty.quadratic and len(lambdas) > 4):
        return None
    support = np.flatnonzero(penalty.entry[:-1] < np.inf)
    bend = unit_derivatives(problem.penalty)[1] * (penalty.factor * penalty.unit**2)[support]
    bounded = np.isfinite(penalty.lower[support]).any() or np.isfinite(penalty.upper[support]).any()
    if bounded or not (len(support) and bend.all()):
        return None
    stretch = 1 / np.sqrt(bend)  # columns so stretched all have the penalty λb²/2
    dense = _tall if data.X.shape[1] < len(data.y) else _wide
    reduce = dense if isinstance(data.X, np.ndarray) else _sparse
    solved = reduce(problem, support, stretch, lambdas)
    if solved is None:
        return None
    values, intercept, loss = solved
    values *= stretch * design.inverse_scale[support]
    intercept -= values @ design.centre[support]
    return Path(lambdas, intercept, support, values, loss, len(design.scale), data.columns)


def _tall(
    problem: Problem, support: Indices, stretch: Floats, lambdas: Floats
) -> tuple[Floats, Floats, Floats] | None:
    gram = problem.gram()
    means = gram.matrix[-1, support] * stretch * problem.data.intercept
    y_mean = gram.target[-1] * problem.data.intercept
    matrix = gram.matrix.take(support, 0).take(support, 1) * np.outer(stretch, stretch)
    target = gram.target[support] * stretch - y_mean * means
    matrix -= np.outer(means, means)
    values = shifted.by_reflections(matrix, target, lambdas)
    if values is None:
        return None
    # Undoing the stretch magnifies the rounding in heavily penalised columns.
    gradient = (values @ matrix + lambdas[:, None] * values - target) / stretch
    if not np.abs(gradient).max() <= 100 * TOLERANCE * np.sqrt(gram.mean_square):
        return None
    explained = values @ target + lambdas * (values**2).sum(axis=1)
    loss = np.maximum(gram.mean_square - y_mean**2 - explained, 0.0) / 2
    return values, gram.y_centre + y_mean - values @ means, loss


def _response_mean(problem: Problem) -> float:
    """The intercept of the null model."""
    data = problem.data
    anchor = data.response[data.weights.argmax()]  # so that a constant's mean is exact
    return float(anchor + np.average(data.response - anchor, weights=data.weights)) * data.intercept


def _wide(
    problem: Problem, support: Indices, stretch: Floats, lambdas: Floats
) -> tuple[Floats, Floats, Floats] | None:
    data = problem.data
    rows = np.flatnonzero(data.weights)
    shares = data.weights[rows] / data.weights.sum()
    roots, y = np.sqrt(shares), data.response[rows]
    y_mean = _response_mean(problem)
    width = max(BLOCK_CELLS // len(rows), 256)
    spans = [slice(first, first + width) for first in range(0, len(support), width)]
    means = np.zeros(len(support))

    def panel(span: slice) -> Floats:
        block = problem.design.standardised(support[span])
        block = block if len(rows) == len(data.y) else block.take(rows, axis=1)
        block *= stretch[span, None]
        means[span] = block @ shares * data.intercept
        block -= means[span, None]
        block *= roots
        return block

    outer, only = np.zeros((len(rows), len(rows))), [panel(spans[0])] if len(spans) == 1 else []
    for block in only or map(panel, spans):
        outer += block.T @ block
    if data.intercept:  # centring leaves a zero eigenvalue that y has no part in, so lift it
        outer += outer.trace() / len(rows) * np.outer(roots, roots)
    duals = shifted.by_reflections(outer, roots * (y - y_mean), lambdas)
    if duals is None:
        return None
    values = np.empty((len(lambdas), len(support)))
    for span, block in zip(spans, only or map(panel, spans), strict=True):
        values[:, span] = duals @ block.T
    return values, y_mean - values @ means, lambdas**2 * (duals**2).sum(axis=1) / 2


def _sparse(
    problem: Problem, support: Indices, stretch: Floats, lambdas: Floats
) -> tuple[Floats, Floats, Floats] | None:
    assert isinstance(problem.design, SparseDesign)
    data, Z = problem.data, problem.design.matrix()[:, support].multiply(stretch).tocsc()
    shares, transposed = data.weights / data.weights.sum(), Z.T
    y_mean = _response_mean(problem)
    means, y = transposed @ shares * data.intercept, data.response - y_mean
    if (np.abs(means) > FARTHEST * stretch).any():
        return None

    def correlate(vector: Floats) -> Floats:
        return transposed @ (shares * vector) - means * (shares @ vector)

    target, tolerance = correlate(y), TOLERANCE * np.sqrt(shares @ y**2) * stretch.min()
    values = shifted.by_lanczos(lambda b: correlate(Z @ b - means @ b), target, lambdas, tolerance)
    if values is None:
        return None
    explained = values @ target + lambdas * np.einsum("ij,ij->i", values, values)
    return values, y_mean - values @ means, np.maximum(shares @ y**2 - explained, 0.0) / 2
