"""A problem in the solvers' terms: standardised columns, and y measured from a first guess."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats
from riata.engine.state import LossTerm, PenaltyTerm
from riata.model.protocols import Loss, Penalty

if TYPE_CHECKING:
    from riata.model.problem import Problem


def loss_term(loss: Loss, y: Floats, shares: Floats, origin: Floats) -> LossTerm:
    """The loss of a response, under weights that sum to 1."""
    over, under = loss.kink or (0.0, 0.0)
    return LossTerm(
        y,
        shares,
        origin,
        loss.kernel.address if loss.kernel else 0,
        loss.kernel.parameters(loss) if loss.kernel else np.empty(0),
        float(over),
        float(under),
        np.zeros(len(y) if loss.kink else 0),
    )


def unit_derivatives(penalty: Penalty) -> tuple[float, float]:
    """The penalty's slope and curvature at zero, at level 1."""
    return _unit_derivatives(penalty, penalty.kernel.address)


@lru_cache(maxsize=256)
def _unit_derivatives(penalty: Penalty, address: int) -> tuple[float, float]:
    """The address changes when the kernel is compiled again."""
    _, slope, bend = penalty.kernel.evaluate(penalty, np.zeros(1), np.ones((1, 1)), np.ones(1))
    return float(slope[0, 0]), float(bend[0, 0])


def penalty_term(problem: Problem) -> PenaltyTerm:
    """The penalty of each standardised column, and the intercept's lack of one."""
    data, design, penalty = problem.data, problem.design, problem.penalty
    slope = unit_derivatives(penalty)[0]
    factor, unit, entry = penalty_table(problem, data.factors, problem.scales, slope)
    lower, upper = bounds = np.zeros((2, len(entry)))
    np.multiply((data.lower, data.upper), design.scale, out=bounds[:, :-1], where=design.scale > 0)
    if data.intercept:
        lower[-1], upper[-1] = -np.inf, np.inf
    parameters = penalty.kernel.parameters(penalty)
    return PenaltyTerm(
        penalty.kernel.address, parameters, factor, unit, entry, lower, upper, design.magnification
    )


def penalty_table(problem: Problem, factors: Floats, scales: Floats, slope: Any) -> Floats:
    """The rows ``factor``, ``unit`` and ``entry`` of a ``PenaltyTerm``, as (..., 3, p + 1).

    Leading axes of the factors, the scales and the penalty's slope at zero are broadcast.
    """
    units = scales * problem.design.inverse_scale
    usable = (units > 0) & (factors < np.inf)
    table = np.zeros((*usable.shape[:-1], 3, usable.shape[-1] + 1))
    np.copyto(table[..., 0, :-1], factors, where=usable)
    table[..., 1, :-1] = units
    table[..., 2, :-1] = np.where(usable, table[..., 0, :-1] * units * slope, np.inf)
    table[..., 2, -1] = 0.0 if problem.data.intercept else np.inf
    return table
