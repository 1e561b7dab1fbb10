"""A problem's loss as the proximal solver sees it, and the scales that tolerances go by."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from riata import stats
from riata.arrays import Floats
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

    gram = problem.gram()
    size = len(gram.target)
    whole = np.empty((size + 1, size + 1))
    whole[:-1, :-1], whole[-1] = gram.matrix, np.append(gram.target, gram.mean_square)
    whole[:-1, -1] = gram.target
    scale = np.sqrt(np.where(whole.diagonal() > 0, whole.diagonal(), 1.0))
    factor, pivots, rank, _ = dpstrf(whole / scale / scale[:, None], lower=True)
    pool = np.zeros((size + 1, max(rank, 1)))
    pool[pivots - 1, :rank] = np.tril(factor)[:, :rank]
    pool *= scale[:, None] * pool.shape[1] ** 0.5  # the weights are to sum to 1
    even = np.full(pool.shape[1], 1 / pool.shape[1])
    return rows._replace(
        loss=rows.loss._replace(y=pool[-1], weights=even, origin=0 * even),
        guess=np.array([gram.y_centre]),
        compressed=DenseColumns(pool[:-1], np.arange(size), *NO_SKETCH, False, float(len(even))),
    )
