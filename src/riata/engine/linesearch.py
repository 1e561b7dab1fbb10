"""How far to go along a direction."""

import numpy as np

from riata.arrays import Floats
from riata.compiled.native import inner
from riata.engine.state import LossTerm, PenaltyTerm, Point, evaluate_loss, evaluate_penalty

#: A step will do once the slope has fallen to this share of its first value: among local
#: minima, where the Hessian is a poor guide, and otherwise.
FLATS = 0.02, 0.1


@inner
def line_search(
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    trial: Floats,
    gram: bool,
    level: float,
    start: tuple[float, float],
    longest: float,
) -> tuple[float, float]:
    """A step in (0, longest] near a minimum, and the objective there, from its (value, slope) at 0.

    The loss and the penalty are left evaluated at that step, and ``trial`` holds its η.
    """
    (start_value, start_slope), tally = start, point.tally
    highest, flat = ceiling(point, start_value), FLATS[1] if tally.convex else FLATS[0]
    low, low_slope, high, high_slope = 0.0, start_slope, np.inf, 0.0
    step, value = min(1.0, longest), start_value
    for attempt in range(100):
        value, slope, curvature = probe(loss, penalty, point, trial, gram, level, step)
        descended = value <= highest or (tally.convex and slope < 0)
        if descended and (abs(slope) <= -flat * start_slope or (slope < 0 and step == longest)):
            break
        if descended and slope < 0:
            low, low_slope = step, slope
        else:
            high, high_slope = step, slope
        if high - low <= 1e-14 * low or attempt == 99:
            break
        secant = low - low_slope * (high - low) / (high_slope - low_slope)
        guess = secant if attempt % 3 == 1 else step - slope / curvature
        if high == np.inf:
            step = min(guess if step < guess < 4 * step else 4 * step, longest)
        elif low < guess < high and attempt % 3 != 2:
            step = guess
        else:
            step = np.sqrt(low * high) if low else high / 64
    return step, value


@inner
def ceiling(point: Point, value: float) -> float:
    """The highest objective that rounding cannot tell from this one."""
    return value + 1e-12 * (abs(value) + point.tally.eta_scale * point.tally.score_scale)


@inner
def probe(
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    trial: Floats,
    gram: bool,
    level: float,
    step: float,
) -> tuple[float, float, float]:
    """The objective and its two derivatives along the direction."""
    change, slope, curvature = point.change, 0.0, 0.0
    for i in range(len(trial)):
        trial[i] = point.eta[i] + step * change[i]
    value = evaluate_loss(loss, point, trial, step, gram)
    partner = point.direction if gram else change  # in Gram form, Xᵀ is already applied
    for i in range(len(trial)):
        slope += partner[i] * point.score[i]
        curvature += partner[i] * point.curvature[i] * change[i]
    value += evaluate_penalty(penalty, point, level, step)
    for j in point.free[: point.tally.free]:
        speed = point.direction[j]
        side = point.side[j] if penalty.entry[j] > 0 else np.sign(point.coef[j] + step * speed)
        slope += speed * side * point.slope[j]
        curvature += speed**2 * point.bend[j]
    return value, slope, curvature
