"""Proximal Newton steps that are found by coordinate descent, so that no Hessian is ever formed.

Each step fixes the signs of the coefficients that may move, which makes the objective smooth within
a box. Accelerated sweeps minimise its quadratic model there, and a line search follows. The first
step at a new λ starts from where the last two solutions point.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.compiled import blas
from riata.compiled.native import inner
from riata.compiled.records import record
from riata.engine.coordinate.copies import Copies
from riata.engine.coordinate.quadratic import (
    BEND,
    GRADIENT,
    HIGH,
    INVERSE,
    LOW,
    MEAN,
    ROOT,
    STEP,
    Quadratic,
)
from riata.engine.design.columns import Columns
from riata.engine.linesearch import ceiling, line_search, probe
from riata.engine.measuring import has_drifted, measure
from riata.engine.state import (
    NEEDS_ROOM,
    PAUSED,
    SOLVED,
    STALLED,
    WORK_BETWEEN_PAUSES,
    LossTerm,
    PenaltyTerm,
    Point,
    evaluate_penalty,
    tolerance,
)
from riata.engine.tolerances import set_tolerance

#: A step's sweeps reduce the gradient by a factor in this range. Single precision sets its start.
REDUCTIONS = 1e-5, 0.1
#: What posing and checking a step costs, in sweeps.
STEP_COST = 3
#: A resting coefficient is swept if its gradient is within this share of entering.
NEAR = 0.05
#: Keeps the move of a column without curvature finite.
LEAST_DIAGONAL = 1e-6


@record
class Coordinate(NamedTuple):
    """The solver. It stalls if a λ takes more sweeps than Newton's method would cost."""

    model: Quadratic
    trial: Floats
    #: The sweeps that one λ may take, and the further ones for each free coefficient.
    budget: float
    budget_per_column: float

    @classmethod
    def around(cls, copies: Copies, n: int, capacity: int, *budget: float) -> Coordinate:
        """A solver that uses these copies."""
        return cls(Quadratic.around(copies, n, capacity), np.empty(n), *budget)

    def minimise(
        self, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point, level: float
    ) -> int:
        """Solve at one λ, over the candidates."""
        tally, last_violation, whole_step = point.tally, 0.0, True
        if tally.steps == 0:
            tally.sweeps = 0
        while True:
            if tally.restarted:
                measure(columns, loss, point)
            value = tally.loss + evaluate_penalty(penalty, point, level, 0.0)
            set_tolerance(loss, point, False, level)
            if not np.isfinite(value):
                return STALLED
            violation = largest_violation(penalty, point)
            if violation == 0 and not has_drifted(point):
                return SOLVED
            if violation == 0:
                tally.restarted = True
                continue
            if tally.candidates > self.model.table.shape[1]:
                return NEEDS_ROOM
            budget = self.budget + self.budget_per_column * tally.free
            if tally.sweeps > budget:
                return STALLED
            if tally.work > WORK_BETWEEN_PAUSES:
                return PAUSED
            # Newton's method squares the error, so the sweeps aim for the square of its last gain.
            gain = violation / last_violation if last_violation else 0.2
            reduction = min(max(gain * gain, REDUCTIONS[0]), REDUCTIONS[1])
            enough = max(reduction * violation, tally.tolerance, tally.allowance)
            sweeps = self.find_step(columns, loss, penalty, point, violation, enough, whole_step)
            whole_step = self.take_step(columns, loss, penalty, point, level, value)
            columns.correlate(point.candidates[: tally.candidates], point.score, point.gradient)
            tally.steps, tally.sweeps = tally.steps + 1, tally.sweeps + sweeps + STEP_COST
            tally.work += (sweeps * tally.free + STEP_COST * tally.candidates) * columns.entries
            last_violation, tally.moved = violation, True

    def find_step(
        self,
        columns: Any,  # of the same storage as the copies
        loss: LossTerm,
        penalty: PenaltyTerm,
        point: Point,
        violation: float,
        enough: float,
        trusting: bool,
    ) -> int:
        """Set the direction of the coefficients that may move. Returns the number of sweeps.

        Unless ``trusting``, the model ignores a concave penalty's bend, and so leads downhill.
        """
        tally, model, intercept = point.tally, self.model, len(point.coef) - 1
        total = weigh_rows(loss, point, model.roots)
        count, centred = choose_columns(penalty, point), penalty.entry[intercept] < np.inf
        pull, unit = point.gradient[intercept] * centred, violation / total
        blas.clear(model.image)
        for a in range(count):
            j, own = point.free[a], model.table[:, a]
            mean, square = model.copies.copy_column(columns, point.free[:count], a, model.roots)
            mean *= centred
            variance = max(square - mean * mean, LEAST_DIAGONAL * max(square, 1.0))
            gradient = point.gradient[j] + point.side[j] * point.slope[j] - mean * pull
            low, high = box(penalty, point, j)
            bend = point.bend[j] / total
            room = point.slope[j] / -point.bend[j] if bend < 0 else 0.0  # until its slope is 0
            if trusting and bend > -0.9 * variance and abs(gradient) < room * variance * total:
                low, high = (low, min(high, room)) if point.side[j] > 0 else (max(low, -room), high)
            else:
                bend = max(bend, 0.0)
            ahead = point.drift[j] if tally.steps == 0 and tally.convex else 0.0
            own[GRADIENT], own[BEND], own[MEAN] = gradient / violation, bend, mean
            own[ROOT], own[INVERSE] = np.sqrt(variance + bend), 1 / (variance + bend)
            own[LOW], own[HIGH] = low / unit, high / unit
            own[STEP] = min(max(ahead, low), high) / unit
            if own[STEP]:
                model.copies.add_copy(a, own[STEP], model.image)
        sweeps = model.relax(count, enough / violation)
        if not np.isfinite(model.height(model.table[STEP, :count])):  # it has no minimum
            blas.clear(model.table[STEP, :count])
        self.read_step(penalty, point, count, unit)
        point.direction[intercept] = -pull / total - unit * model.shift(model.table[STEP, :count])
        point.free[count], tally.free = intercept, count + centred
        return sweeps

    def read_step(self, penalty: PenaltyTerm, point: Point, count: int, unit: float) -> None:
        """Set the slopes' direction. A step within rounding of the end of its box goes there."""
        for a in range(count):
            j, step = point.free[a], unit * self.model.table[STEP, a]
            low, high = box(penalty, point, j)
            longer = step * (1 + 3e-7)
            point.direction[j] = low if longer <= low else high if longer >= high else step

    def take_step(
        self,
        columns: Columns,
        loss: LossTerm,
        penalty: PenaltyTerm,
        point: Point,
        level: float,
        start_value: float,
    ) -> bool:
        """Go along the direction, and rest what has come to a stop. True if all the way."""
        tally, free, start_slope = point.tally, point.free[: point.tally.free], 0.0
        for j in free:
            start_slope += point.direction[j] * (point.gradient[j] + point.side[j] * point.slope[j])
        columns.combine(free, point.direction, point.change)
        step = 1.0
        value, slope, _ = probe(loss, penalty, point, self.trial, False, level, step)
        if not (value <= ceiling(point, start_value) and slope <= 0.5 * abs(start_slope)):
            if start_slope < 0:
                start = start_value, start_slope
                step, _ = line_search(loss, penalty, point, self.trial, False, level, start, 1.0)
            else:
                step = 0.0
                probe(loss, penalty, point, self.trial, False, level, step)
        tally.damping = tally.damping / 4 if step == 1 else min(max(4 * tally.damping, 0.01), 1.0)
        blas.assign(point.eta, 1.0, self.trial)
        tally.updates, tally.free = tally.updates + 1, 0
        for j in free:
            move, lower, upper = step * point.direction[j], penalty.lower[j], penalty.upper[j]
            old, point.direction[j] = point.coef[j], 0.0
            coef = upper if move >= upper - old else lower if move <= lower - old else old + move
            point.coef[j], tally.longest_move = coef, max(tally.longest_move, abs(move))
            point.side[j] = np.sign(coef) if lower < coef < upper else 0.0
            point.free[tally.free] = j
            tally.free += point.side[j] != 0
        return step == 1


@inner
def largest_violation(penalty: PenaltyTerm, point: Point) -> float:
    """The largest gradient that a candidate is free to follow, or 0 if all are within tolerance."""
    largest = 0.0
    for j in point.candidates[: point.tally.candidates]:
        coef, gradient = point.coef[j], point.gradient[j]
        side = np.copysign(1.0, coef if coef else -gradient)
        outward = side * gradient + point.slope[j]
        violation = max(-outward * may_grow(penalty, point, j, side), outward * (coef != 0))
        largest = max(largest, violation if violation > tolerance(penalty, point, j) else 0.0)
    return largest


@inner
def may_grow(penalty: PenaltyTerm, point: Point, j: int, side: float) -> bool:
    """Whether a coefficient may move away from zero on one side."""
    bound = min(max(side * np.inf, penalty.lower[j]), penalty.upper[j])
    return (point.coef[j] != bound) & ((penalty.factor[j] == 0) | (point.tally.at_null == 0))


@inner
def choose_columns(penalty: PenaltyTerm, point: Point) -> int:
    """List the slopes that are not zero or may enter in ``free``, give each a side, count them."""
    tally, count = point.tally, 0
    lookahead = 1.0 if tally.steps == 0 else 0.0
    for j in point.candidates[: tally.candidates]:
        coef, gradient = point.coef[j], point.gradient[j] + lookahead * point.trend[j]
        side = np.copysign(1.0, coef if coef else -gradient)
        near = (abs(gradient) >= (1 - NEAR) * point.slope[j]) & may_grow(penalty, point, j, side)
        chosen = (coef != 0) | near
        point.free[count], point.side[j] = j, side * chosen
        count += chosen & (j != len(point.coef) - 1)
    return count


@inner
def box(penalty: PenaltyTerm, point: Point, j: int) -> tuple[float, float]:
    """How far down and up a coefficient can move: to its bounds, or to a corner at zero."""
    lower, upper = penalty.lower[j], penalty.upper[j]
    if penalty.entry[j] > 0:  # a branch on the sign would be guessed wrongly half the time
        far = np.copysign(np.inf, point.side[j])
        lower, upper = max(lower, min(far, 0.0)), min(upper, max(far, 0.0))
    return lower - point.coef[j], upper - point.coef[j]


@inner
def weigh_rows(loss: LossTerm, point: Point, roots: Floats) -> float:
    """Set the roots of the curvatures' shares. Returns their total.

    After a step that went too far, each row has at least a share ``damping`` of the mean curvature.
    """
    tally, total = point.tally, 0.0
    for i in range(len(roots)):
        total += point.curvature[i]
    least = tally.damping * total if total else tally.score_scale / tally.eta_scale or 1.0
    total = 0.0
    for i in range(len(roots)):
        roots[i] = max(point.curvature[i], least * loss.weights[i])
        total += roots[i]
    for i in range(len(roots)):
        roots[i] = np.sqrt(roots[i] * (1 / total))
    return total
