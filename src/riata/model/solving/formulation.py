"""A problem's loss in the solvers' terms: by rows, or for tall least squares by a Gram matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from riata import stats
from riata.engine.design.columns import NO_SKETCH, DenseColumns
from riata.engine.state import LossTerm
from riata.model.solving.gram import Gram
from riata.model.solving.terms import loss_term

if TYPE_CHECKING:
    from riata.model.problem import Problem


class Formulation(NamedTuple):
    """The loss, with y measured from a first guess at the intercept."""

    loss: LossTerm
    guess: float
    #: The size of a change in η that matters.
    eta_scale: float
    #: The size of the null model's score, or 0 if the solver is to measure it where it starts.
    score_scale: float
    #: The Gram matrix, if it stands in for the rows, and what it leaves out of the loss.
    gram: DenseColumns | None = None
    constant: float = 0.0


def formulate(problem: Problem, careful: bool = False) -> Formulation:
    """The fastest formulation or, if ``careful``, one for a model as wild as the wildest y."""
    if suits_gram(problem) and not careful:
        return by_gram(problem, problem.gram())
    return by_rows(problem, careful)


def suits_gram(problem: Problem) -> bool:
    """Whether this is least squares on a dense X with more rows than columns."""
    X = problem.data.X
    return problem.loss.quadratic and isinstance(X, np.ndarray) and X.shape[1] < len(X)


def by_gram(problem: Problem, gram: Gram) -> Formulation:
    """The formulation by a Gram matrix, or by several that are stacked."""
    size, scale = len(gram.target), float(gram.mean_square) ** 0.5 or 1.0
    return Formulation(
        loss_term(problem.loss, gram.target, np.ones(size), np.zeros(size)),
        gram.y_centre,
        scale,
        scale,
        DenseColumns(gram.matrix, np.arange(size), *NO_SKETCH, True, float(size)),
        gram.mean_square / 2,
    )


def by_rows(problem: Problem, careful: bool = False, for_folds: bool = False) -> Formulation:
    """The formulation by rows. One ``for_folds`` stays accurate when a wild row is left out."""
    data, loss = problem.data, problem.loss
    shares, origin = data.weights / data.weights.sum(), np.zeros(len(data.y))
    if not loss.residual:
        guess = loss.start(data.y, shares) if data.intercept else 0.0
        origin += guess if data.offset is None else guess + data.offset
        return Formulation(loss_term(loss, np.array(data.y), shares, origin), guess, 1.0, 0.0)
    y, start = data.response, stats.median if for_folds else loss.start
    guess = start(y, shares) if data.intercept else 0.0
    y = y - guess
    robust = (loss.kink or not loss.convex) and not careful
    typical = stats.spread(y, shares) if robust else 0.0
    scale = typical or float(shares @ np.abs(y)) or 1.0
    score = 0.0
    if loss.kernel is None:
        score = min(loss.kink or [0.0])
    elif careful:  # a start that nearly interpolates has a score too small to go by
        score = float(np.abs(loss.kernel.evaluate(loss, y, origin[None], shares)[1]).sum())
    return Formulation(loss_term(loss, y, shares, origin), guess, scale, score)
