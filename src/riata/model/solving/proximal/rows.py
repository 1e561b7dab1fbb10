"""A problem's loss as the proximal solver sees it, and the scales that tolerances go by."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from riata import stats
from riata.arrays import Floats
from riata.compiled.blas import aligned, padded
from riata.engine.design.columns import NO_SKETCH, DenseColumns
from riata.engine.proximal.state import RowLoss
from riata.model.data import by_output

if TYPE_CHECKING:
    from riata.model.problem import Problem


class Rows(NamedTuple):
    """The loss, with η measured from a first guess at each output's intercept."""

    loss: RowLoss
    guess: Floats
    #: The size of a change in η that matters, and of the score at the guess.
    eta_scale: float
    score_scale: float
    #: The columns, if fewer rows stand in for the data's.
    compressed: DenseColumns | None = None

    @property
    def curvature(self) -> float:
        """A curvature that is usual for the loss."""
        return self.score_scale / self.eta_scale

    @property
    def smooth(self) -> bool:
        """Whether the loss has no corner."""
        return not (self.loss.proximal or self.loss.over + self.loss.under)


def rows_of(problem: Problem, compress: bool = True) -> Rows:
    """The loss on the data's rows or, for tall least squares, on as many as there are columns."""
    data, loss, outputs = problem.data, problem.loss, problem.outputs
    shares, y = data.weights / data.weights.sum(), data.response if loss.residual else data.y
    guess = np.zeros(outputs) + (loss.start(y, shares) if data.intercept else 0.0)
    origin = np.zeros((len(y), outputs))
    if loss.residual:
        y = y - guess
    else:
        origin += guess if data.offset is None else guess + by_output(data.offset, True)
    score, curvature = loss.derivatives(y, origin if outputs > 1 else origin[:, 0], data.weights)
    score_scale = float(np.abs(score).sum() / outputs + min(loss.kink or [0.0])) or 1.0
    if loss.residual:
        typical = 0.0 if loss.quadratic else stats.spread(y, shares)
        eta_scale = typical or float(shares @ np.abs(y)) or 1.0
        if loss.kernel and loss.kernel.proximal:  # at a corner, as for a constant y, it may vanish
            nearby = loss.derivatives(y, eta_scale * np.sin(np.arange(len(y))), data.weights)[0]
            score_scale = max(float(np.abs(score).sum()), float(np.abs(nearby).sum())) or 1.0
    else:
        eta_scale = score_scale / (float(np.abs(curvature).sum()) / outputs or score_scale)
    address, parameters = loss.bind(y, data.weights, outputs) if loss.kernel else (0, np.empty(0))
    over, under = map(float, loss.kink or (0.0, 0.0))
    proximal = bool(loss.kernel and loss.kernel.proximal)
    y = np.array(y, float, order="C").ravel()
    term = RowLoss(y, shares, origin.T.flatten(), address, parameters, proximal, over, under)
    rows = Rows(term, guess, eta_scale, score_scale)
    tall = isinstance(data.X, np.ndarray) and 2 * data.X.shape[1] < len(shares)
    return _compressed(problem, rows) if compress and tall and loss.quadratic else rows


def _compressed(problem: Problem, rows: Rows) -> Rows:
    """Least squares depends on the rows only through [X y]ᵀV[X y], or its Cholesky factor."""
    from scipy.linalg.lapack import dpstrf

    whole, guess = _products(problem)
    scale = np.sqrt(np.where(whole.diagonal() > 0, whole.diagonal(), 1.0))
    factor, pivots, rank, _ = dpstrf(whole / scale / scale[:, None], lower=True)
    count, size = max(rank, 1), len(whole) - len(guess)
    pool = aligned(len(whole), padded(count))
    pool[:] = 0.0
    pool[pivots - 1, :rank] = np.tril(factor)[:, :rank]
    pool *= scale[:, None] * count**0.5  # the weights are to sum to 1
    y, even = pool[size:, :count].T, np.full(count, 1 / count)
    call = problem.loss.bind(y if problem.loss.structured else y[:, 0], even, len(guess))
    loss = RowLoss(y.flatten(), even, np.zeros(y.size), *call, False, 0.0, 0.0)
    columns = DenseColumns(pool[:size], np.arange(size), *NO_SKETCH, False, float(count))
    return rows._replace(loss=loss, guess=guess, compressed=columns)


def _products(problem: Problem) -> tuple[Floats, Floats]:
    """Mean products of the standardised columns, ones and the responses less a centre; and that."""
    data, design = problem.data, problem.design
    if not problem.loss.structured:
        gram = problem.gram()
        cross, squares = gram.target[None], np.array([[gram.mean_square]])
        centre = np.array([gram.y_centre])
    else:
        blank = design.shared.setdefault("no response", np.zeros(len(data.y)))  # folds share it
        gram = problem.with_data(y=blank, offset=None).gram()
        shares = data.weights / data.weights.sum()
        y = data.y if data.offset is None else data.y - by_output(data.offset, True)
        centre = shares @ y * data.intercept
        y = y - centre
        weighted = y.T * shares
        cross, squares = np.empty((len(centre), len(gram.target))), weighted @ y
        for span, block in design.blocks():
            cross[:, :-1][:, span] = weighted @ (block - design.centre[span, None]).T
        cross[:, :-1] *= design.inverse_scale
        cross[:, -1] = weighted.sum(axis=1)
    return np.vstack([np.hstack([gram.matrix, cross.T]), np.hstack([cross, squares])]), centre
