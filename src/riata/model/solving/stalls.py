"""What to tell the user when a solver cannot meet the optimality condition."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from riata.engine.state import LossTerm, Point
from riata.errors import ConvergenceError

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: Ratios from which double precision is the likely cause.
WILD, UNEQUAL = 1e8, 1e5
#: A likelihood's mean is within the tolerance of its limit beyond this η.
RUNAWAY = 20.0


def stall_error(problem: Problem, loss: LossTerm, point: Point, level: float) -> ConvergenceError:
    """The error for a solver that is stuck at this point, with any cause that the data shows."""
    stalled = (
        f"The {problem.loss.name} loss with the {problem.penalty.name} penalty did not converge "
        f"at lambda = {level:.6g}."
    )
    return ConvergenceError(" ".join([stalled, *_causes(problem, loss, point)]))


def _causes(problem: Problem, loss: LossTerm, point: Point) -> Iterator[str]:
    data, reach = problem.data, problem.design.reach
    used = data.weights > 0
    if not problem.loss.residual and not np.abs(point.eta[used]).max() < RUNAWAY:
        yield (
            "The coefficients grow without limit, as they do when unpenalised columns predict some "
            "rows perfectly. Penalise those columns, or use a larger lambda."
        )
    if reach.max() > WILD:
        column = int(reach.argmax()) if data.columns is None else data.columns[int(reach.argmax())]
        yield (
            f"Column {column} has values {reach.max():.0e} times its usual spread, which is beyond "
            "double precision. Correct or remove them."
        )
    if problem.loss.residual and not problem.loss.quadratic:
        knee = np.abs(point.score[used] / loss.weights[used]).max() or np.inf
        if problem.loss.degree == 1 and loss.address:  # its score has no units, but its width has
            knee /= (point.curvature[used] / loss.weights[used]).max() or 1.0
        if not loss.kinked() and (ratio := np.abs(loss.y[used]).max() / knee) > WILD:
            yield (
                f"y has values {ratio:.0e} times the scale of the loss, which is beyond double "
                "precision. Correct any gross errors, rescale y or widen the loss."
            )
    if (ratio := data.weights.max() / data.weights[used].min()) > UNEQUAL:
        yield f"One row weighs {ratio:.0e} times as much as another. Use more even weights."
