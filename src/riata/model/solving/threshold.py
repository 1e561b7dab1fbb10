"""λ_max, from the gradient of the null model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats, Indices
from riata.engine.design.design import Design
from riata.engine.state import TOLERANCE, LossTerm, PenaltyTerm, Point
from riata.model.solving.formulation import suits_gram
from riata.model.solving.pairing import check_pairing
from riata.model.solving.terms import penalty_table, unit_derivatives

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: The penalty's slope at zero is taken to be at least this, so that a ridge path has a start.
LEAST_SLOPE = 1e-3


def lambda_max(
    problem: Problem, loss: LossTerm, penalty: PenaltyTerm, null: Point, bound: Floats, gram: bool
) -> float:
    """The largest gradient per unit of penalty. ``bound`` is the screen's, or else empty."""
    usable = penalty.entry < np.inf
    penalised = (usable & (penalty.factor > 0)).nonzero()[0]
    slope = max(unit_derivatives(problem.penalty)[0], LEAST_SLOPE)
    entry, score = slope * penalty.factor[penalised] * penalty.unit[penalised], null.score
    if problem.loss.kernel is None:
        free = (usable & (penalty.factor == 0))[:-1].nonzero()[0]
        score, bound = _even_duals(problem, loss, null, free), bound[:0]
    gradient = (
        score[penalised] if gram else _leading(problem.design, score, penalised, entry, bound)
    )
    gradient = np.abs(gradient)
    return float((gradient / entry)[gradient > null.tally["tolerance"]].max(initial=0.0))


def least_squares_lambda_max(problem: Problem) -> float | None:
    """λ_max without a solver, if there is a Gram matrix and the null model has no slope."""
    if problem.proximal or not suits_gram(problem) or not problem.data.factors.all():
        return None
    check_pairing(problem.loss, problem.penalty)
    gram, slope = problem.gram(), max(unit_derivatives(problem.penalty)[0], LEAST_SLOPE)
    gradient = np.abs(gram.target - gram.matrix[-1] * gram.target[-1] * problem.data.intercept)
    entry = penalty_table(problem, problem.data.factors, problem.scales, slope)[2]
    counts = gradient[:-1] > TOLERANCE * gram.mean_square**0.5
    return float((gradient[:-1] / entry[:-1]).max(initial=0.0, where=counts))


def _leading(design: Design, score: Floats, which: Indices, entry: Floats, bound: Floats) -> Floats:
    """The gradient of each column that could be the first to enter, and 0 for the others."""
    gradient, most = np.zeros(len(which)), 0.0
    ratio = bound[which] / entry if len(bound) else np.full(len(entry), np.inf)
    order, width = np.argsort(-ratio), max(1, min(64, (1 << 18) // len(score)))
    for first in range(0, len(order), width):
        some = order[first : first + width]
        if ratio[some[0]] <= most:
            break
        gradient[some] = design.standardised(which[some]) @ score
        most = max(most, np.max(np.abs(gradient[some]) / entry[some]))
    return gradient


def _even_duals(problem: Problem, loss: LossTerm, null: Point, free: Indices) -> Floats:
    """A kink's score, shared evenly among tied rows so that their order does not matter."""
    tied = np.flatnonzero(np.abs(null.eta - loss.y) <= 1e-9 * null.tally["eta_scale"])
    basis = problem.design.standardised(free)[:, tied]
    if problem.data.intercept:
        basis = np.vstack([basis, np.ones(len(tied))])
    weighted = basis * loss.weights[tied]
    duals = np.linalg.lstsq(weighted @ basis.T, basis @ null.score[tied])[0] @ basis
    score = null.score.copy()
    if np.all((-loss.under - 1e-12 <= duals) & (duals <= loss.over + 1e-12)):
        score[tied] = duals * loss.weights[tied]
    return score
