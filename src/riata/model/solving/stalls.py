"""What to tell the user when a solver cannot meet the optimality condition."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.engine.state import LossTerm, Point
from riata.errors import ConvergenceError

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: Ratios from which double precision is the likely cause.
WILD, UNEQUAL = 1e8, 1e5
#: A likelihood's mean is within a millionth of its limit beyond this η.
RUNAWAY = 14.0
#: The most columns that a message names.
NAMED = 5


def stall_error(problem: Problem, loss: LossTerm, point: Point, level: float) -> ConvergenceError:
    """The error for a solver that is stuck at this point, with any cause that the data shows."""
    return not_converged(problem, level, point.eta, *_narrow_loss(problem, loss, point))


def not_converged(problem: Problem, level: float, eta: Floats, *causes: str) -> ConvergenceError:
    """The same for any solver. ``eta`` has the rows on its last axis."""
    stalled = (
        f"The {problem.loss.name} loss with the {problem.penalty.name} penalty did not converge "
        f"at lambda = {level:.6g}."
    )
    return ConvergenceError(" ".join([stalled, *_causes(problem, eta), *causes]))


def _causes(problem: Problem, eta: Floats) -> Iterator[str]:
    data = problem.data
    used = data.weights > 0
    likelihood = not (problem.loss.residual or problem.loss.quadratic)
    if likelihood and not np.abs(eta[..., used]).max() < RUNAWAY:
        yield (
            "The coefficients grow without limit, as they do when unpenalised columns predict some "
            "rows perfectly. Penalise those columns, or use a larger lambda."
        )
    if wild := _wild_columns(problem):
        named = "; ".join(f"column {name}, {ratio:.0e} times" for name, ratio in wild[:NAMED])
        others = f"; and {len(wild) - NAMED} more" if len(wild) > NAMED else ""
        yield (
            f"Some values of X are too far beyond their column's usual spread for double precision "
            f"({named}{others}). Correct or remove them."
        )
    if (ratio := data.weights.max() / data.weights[used].min()) > UNEQUAL:
        yield f"One row weighs {ratio:.0e} times as much as another. Use more even weights."


def _wild_columns(problem: Problem) -> list[tuple[Hashable, float]]:
    """Each usable column whose fitted rows reach far beyond its scale, and how far."""
    data, design, found = problem.data, problem.design, []
    for j in np.flatnonzero((design.magnification[:-1] > WILD) & np.isfinite(data.factors)):
        ratio = np.abs(design.standardised(np.array([j]))[0, data.weights > 0]).max()
        if ratio > WILD:
            found.append((int(j) if data.columns is None else data.columns[int(j)], float(ratio)))
    return found


def _narrow_loss(problem: Problem, loss: LossTerm, point: Point) -> Iterator[str]:
    if problem.loss.residual and not problem.loss.quadratic:
        used = problem.data.weights > 0
        knee = np.abs(point.score[used] / loss.weights[used]).max() or np.inf
        if problem.loss.degree == 1 and loss.address:  # its score has no units, but its width has
            knee /= (point.curvature[used] / loss.weights[used]).max() or 1.0
        if not loss.kinked() and (ratio := np.abs(loss.y[used]).max() / knee) > WILD:
            yield (
                f"y has values {ratio:.0e} times the scale of the loss, which is beyond double "
                "precision. Correct any gross errors, rescale y or widen the loss."
            )
