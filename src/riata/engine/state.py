"""What the solvers share: the objective, the current point, and how a solve can end.

Coefficients are those of the standardised columns, and entry p is the intercept.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices, Mask
from riata.compiled.blas import aligned, padded
from riata.compiled.native import call_kernel, inner
from riata.compiled.records import record

SOLVED, NEEDS_COLUMNS, NEEDS_ROOM, PAUSED, STALLED, NEW_PATH = range(6)

#: The optimality condition holds to this share of the mean absolute score of the null model, or to
#: the second where rounding has stalled a solver for half its steps.
TOLERANCE, LAST_RESORT = 2e-12, 2e-9
ROUNDING = 1e-15
#: The type of lists of columns. A signed index costs a test for counting from the end.
LISTED: Any = np.uint32
#: Multiply-adds between returns to Python, where Ctrl-C is noticed.
WORK_BETWEEN_PAUSES = 3e9

TALLY = np.dtype(
    [
        ("free", np.intp),  # the lengths of the two lists in Point
        ("candidates", np.intp),
        ("measured", np.intp),  # candidates whose gradient is known
        ("job", np.intp),  # the path at hand
        ("loaded", np.intp),  # whether its weights and penalty are in the workspace
        ("grown", np.intp),  # whether it has outgrown its first algorithm
        ("index", np.intp),  # of the λ at hand
        ("recorded", np.intp),  # slopes in the log
        ("steps", np.intp),  # at this λ
        ("step_limit", np.intp),
        ("sweeps", np.intp),  # of coordinate descent, at this λ
        ("provisional", np.intp),  # more columns are waiting, so this solve may be a rough one
        ("next_projection", np.intp),  # the step from which Newton's method may project one again
        ("moved", np.intp),  # since all columns were last screened
        ("restarted", np.intp),  # η and the score are yet to be computed
        ("shortlisted", np.intp),  # for this λ
        ("convex", np.intp),
        ("smooth", np.intp),  # the loss has no kink
        ("at_null", np.intp),  # no penalised column may enter: this is the null model
        ("previous_lambda", float),
        ("previous_fall", float),  # of λ
        ("score_scale", float),
        ("eta_scale", float),
        ("accuracy", float),  # the tolerance, as a share of the score's scale
        ("allowance", float),  # the gradient that this accuracy allows at this λ
        ("tolerance", float),
        ("damping", float),  # the least curvature of a row, as a share of the mean
        ("noise", float),  # of a gradient, from rounding
        ("screened", float),  # the length of the score that the screen's bounds are for
        ("loss", float),
        ("work", float),  # multiply-adds since the last pause
        ("width", float),  # over which a kink is rounded off
        ("updates", np.intp),  # of η, since it was computed from the coefficients
        ("longest_move", float),  # of a coefficient, in those updates
        ("best", float),  # the least held-out loss so far, in a race
    ]
)


@record
class LossTerm(NamedTuple):
    """The loss: a kernel (address 0 for none) plus a kink with slopes ``over`` and ``under``."""

    y: Floats
    weights: Floats
    origin: Floats  # η when all coefficients are 0
    address: int
    parameters: Floats
    over: float
    under: float
    multipliers: Floats  # the kink's dual variables, one per row

    def kinked(self) -> bool:
        """Whether the loss has a kink."""
        return self.over + self.under > 0

    def side_score(self, i: int, side: float) -> float:
        """The kink's score for a row where η − y has this sign."""
        return self.weights[i] * (self.over if side > 0 else -self.under)

    def evaluate(self, eta: Floats, width: float, score: Floats, curvature: Floats) -> float:
        """The loss and its derivatives, with the kink rounded off over a width."""
        y, weights, value = self.y, self.weights, 0.0
        if self.address:
            value = call_kernel(
                self.address, len(y), y, eta, weights, self.parameters, score, curvature
            )
        if self.kinked():  # the augmented Lagrangian of the kink
            smooth, stiffness = (1.0 if self.address else 0.0), 1 / width
            for i in range(len(y)):
                error = eta[i] - y[i]
                wanted = self.multipliers[i] + error * stiffness
                dual = min(max(wanted, -self.under), self.over)
                value += weights[i] * (dual * error - width * (dual - self.multipliers[i]) ** 2 / 2)
                score[i] = smooth * score[i] + weights[i] * dual
                curvature[i] = smooth * curvature[i] + weights[i] * stiffness * (dual == wanted)
        return value


class PenaltyTerm(NamedTuple):
    """The penalty, by column."""

    address: int
    parameters: Floats
    factor: Floats
    unit: Floats  # the size that the penalty sees in a coefficient of 1
    entry: Floats  # the slope at zero when λ = 1; infinite for a column that is left out
    lower: Floats
    upper: Floats
    magnification: Floats  # how much the column magnifies rounding error, at least 1


class Point(NamedTuple):
    """The current solution. A candidate is free to move, or rests at 0 or at a bound."""

    tally: Any  # one TALLY record
    coef: Floats
    side: Floats  # the sign of a free coefficient, 0 for a resting one
    free: Indices
    candidates: Indices
    listed: Mask  # whether each column is a candidate
    gradient: Floats  # of the loss, for the candidates
    slope: Floats  # of the penalty in |coef|, for the candidates
    bend: Floats  # its second derivative
    direction: Floats
    earlier: Floats  # the candidates' gradient at the λ before the last
    trend: Floats  # the change in a resting candidate's gradient that is expected at the next λ
    earlier_coef: Floats  # likewise for the coefficients
    drift: Floats
    eta: Floats
    score: Floats  # the gradient of the loss in η
    curvature: Floats
    change: Floats  # of η along the direction
    packed: Floats  # five rows of scratch, for the penalty's kernel

    @classmethod
    def null(cls, n: int, columns: int) -> Point:
        """All coefficients at zero."""
        by_column, by_row = np.zeros((15, columns)), aligned(4, padded(n))
        by_row[:] = 0.0
        coef, side, gradient, slope, bend, direction = by_column[:6]
        earlier, trend, earlier_coef, drift = by_column[6:10]
        free, candidates = np.empty((2, columns), LISTED)
        listed, tally = np.zeros(columns, bool), np.zeros(1, TALLY)[0]
        eta, score, curvature, change = by_row[:, :n]
        return cls(
            tally, coef, side, free, candidates, listed, gradient, slope, bend, direction,
            earlier, trend, earlier_coef, drift, eta, score, curvature, change, by_column[10:],
        )  # fmt: skip

    def cleared(self) -> Point:
        """``null``, in this point's memory."""
        for vector in self[1:]:
            vector.fill(0)
        return self._replace(tally=np.zeros(1, TALLY)[0])


@inner
def evaluate_penalty(penalty: PenaltyTerm, point: Point, level: float, step: float) -> float:
    """The penalty a step along the direction. Its derivatives go to ``slope`` and ``bend``."""
    count, packed = point.tally.candidates, point.packed
    sizes, levels, factors, slopes, bends = packed[0], packed[1], packed[2], packed[3], packed[4]
    for a in range(count):
        j = point.candidates[a]
        sizes[a] = penalty.unit[j] * abs(point.coef[j] + step * point.direction[j])
        factors[a] = penalty.factor[j]
        levels[a] = level * factors[a]
    value = call_kernel(
        penalty.address, count, sizes, levels, factors, penalty.parameters, slopes, bends
    )
    for a in range(count):
        j = point.candidates[a]
        point.slope[j] = penalty.unit[j] * slopes[a]
        point.bend[j] = penalty.unit[j] ** 2 * bends[a]
    return value


@inner
def tolerance(penalty: PenaltyTerm, point: Point, j: int) -> float:
    """How far a column's gradient may be off: never less than rounding makes it."""
    return point.tally.tolerance + point.tally.noise * penalty.magnification[j]


@inner
def evaluate_loss(loss: LossTerm, point: Point, eta: Floats, step: float, gram: bool) -> float:
    """The loss a step along the direction, where η is as given. Sets the score and curvature."""
    value = loss.evaluate(eta, point.tally.width, point.score, point.curvature)
    for i in range(len(eta)):
        point.curvature[i] = max(point.curvature[i], 0.0)
    if gram:  # up to a constant
        value = 0.0
        for j in range(len(eta)):
            value += (point.coef[j] + step * point.direction[j]) * (eta[j] / 2 - loss.y[j])
    point.tally.loss = value
    return value


@inner
def worst_violator(
    penalty: PenaltyTerm, point: Point, lookahead: float
) -> tuple[int, float, float]:
    """The resting candidate that is furthest from optimal: its column (or -1), side and excess.

    With a lookahead of 1 rather than 0, that is judged by the gradient expected at the new λ.
    """
    best, best_side, best_gain = -1, 0.0, 0.0
    for j in point.candidates[: point.tally.candidates]:
        gradient = point.gradient[j] + lookahead * point.trend[j]
        optimal = (point.coef[j] == 0) & (abs(gradient) <= point.slope[j])
        if (point.side[j] != 0) | optimal:  # nearly all are, so this branch is predictable
            continue
        if point.tally.at_null and penalty.factor[j] > 0:
            continue
        if point.coef[j] == 0:
            side = -1.0 if gradient > 0 else 1.0
            allowed = (penalty.upper[j] if side > 0 else penalty.lower[j]) != 0
            gain = abs(gradient) - point.slope[j] if allowed else 0.0
        else:  # at a bound, the only way is back
            side = 1.0 if point.coef[j] > 0 else -1.0
            gain = side * gradient + point.slope[j]
        # The margin gives the first of two equal columns the win, whatever the rounding.
        if gain > tolerance(penalty, point, j) and gain > best_gain * (1 + 1e-9):
            best, best_side, best_gain = j, side, gain
    return best, best_side, best_gain


@inner
def stop_ahead(penalty: PenaltyTerm, point: Point, j: int) -> float:
    """The value, 0 or a bound, at which a free coefficient would have to stop."""
    speed, lower, upper = point.direction[j], penalty.lower[j], penalty.upper[j]
    shrinking = (penalty.entry[j] > 0) & (speed * point.side[j] < 0)
    return 0.0 if shrinking else upper if speed > 0 else lower


@inner
def first_stop(penalty: PenaltyTerm, point: Point) -> tuple[float, int, float]:
    """The step at which a free coefficient first meets 0 or a bound, its position, and which."""
    step, position, stop = np.inf, -1, 0.0
    for a in range(point.tally.free):
        j = point.free[a]
        speed, target = point.direction[j], stop_ahead(penalty, point, j)
        room = (target - point.coef[j]) * np.copysign(1.0, speed)
        if room < step * abs(speed) and speed and step:
            # Never −0, whose reciprocal is −∞.
            step, position, stop = room / abs(speed) if room > 0 else 0.0, a, target
    return step, position, stop
