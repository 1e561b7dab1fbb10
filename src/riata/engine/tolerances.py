"""How closely a smooth loss must meet the optimality condition, and can, given rounding."""

import numpy as np

from riata.compiled.native import inner
from riata.engine.state import LAST_RESORT, ROUNDING, TOLERANCE, LossTerm, Point

#: Steps at one λ after which rounding is suspected of hiding the solution.
MANY_STEPS = 500
#: No gradient is off by more than this share of λ or, at an accuracy as loose as that, the second.
LOOSE, LOOSEST = 0.02, 0.05


@inner
def set_tolerance(loss: LossTerm, point: Point, gram: bool, level: float) -> None:
    """The tolerance, and the noise that rounding η and the score puts in a gradient.

    A loose accuracy counts from the second step on, so that every λ gets a model of its own.
    """
    tally, score, noise = point.tally, 0.0, 0.0
    for i in range(len(point.eta)):
        score += abs(point.score[i])
        noise += point.curvature[i] * abs(point.eta[i])
    if tally.steps > MANY_STEPS:
        noise = max(noise, worst_rounding(loss, point))
    slack = 1.0 if 2 * tally.steps < tally.step_limit else LAST_RESORT / TOLERANCE
    scale = tally.score_scale if gram else max(tally.score_scale, score)
    accuracy = np.inf if tally.provisional else tally.accuracy
    most = (LOOSE if accuracy < LOOSE else LOOSEST) * level
    tally.allowance = most if tally.provisional else min(scale * accuracy, most)
    tally.tolerance = max(scale * slack * TOLERANCE, tally.allowance if tally.steps else 0.0)
    tally.noise = (1.0 if tally.convex else slack) * ROUNDING * (score + noise)


@inner
def worst_rounding(loss: LossTerm, point: Point) -> float:
    """A bound on what rounds in a gradient, even if terms cancel in η or a few rows make it up."""
    size, squares = 0.0, 0.0
    for j in point.free[: point.tally.free]:
        size += point.coef[j] * point.coef[j]
    for i in range(len(point.eta)):
        term = abs(point.score[i]) + point.curvature[i] * (abs(point.eta[i]) + np.sqrt(size))
        squares += term * term / loss.weights[i] if loss.weights[i] else 0.0
    return np.sqrt(squares)
