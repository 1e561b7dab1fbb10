"""Active-set Newton: the solver for every objective that is not a linear programme.

On a fixed set of free coefficients with fixed signs the objective is smooth, and for quadratic
pieces one Newton step solves it. A step ends early where a coefficient meets 0 or a bound, unless
the whole step, projected onto the signs and bounds, gains more. Where the factored Hessian is out
of date, the last step corrects it. A kink is handled by the method of multipliers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.compiled import blas
from riata.compiled.records import record
from riata.engine.design.columns import Columns
from riata.engine.linesearch import line_search, probe
from riata.engine.measuring import has_drifted, measure
from riata.engine.newton.cholesky import Cholesky
from riata.engine.newton.matrix_free import MatrixFree
from riata.engine.newton.multipliers import NARROWEST, WIDEST, update_multipliers
from riata.engine.newton.woodbury import Woodbury
from riata.engine.state import (
    LAST_RESORT,
    NEEDS_ROOM,
    PAUSED,
    SOLVED,
    STALLED,
    TOLERANCE,
    WORK_BETWEEN_PAUSES,
    LossTerm,
    PenaltyTerm,
    Point,
    evaluate_penalty,
    first_stop,
    stop_ahead,
    tolerance,
    worst_violator,
)
from riata.engine.tolerances import set_tolerance

System = Cholesky | Woodbury | MatrixFree
#: A line search that ends below this has found no way down.
STUCK = 1e-40


@record
class Newton(NamedTuple):
    """The Hessian's factor and the solver's vectors, which go by position in ``point.free``."""

    system: System
    residual: Floats  # the gradient of the whole objective
    last_residual: Floats
    newton_step: Floats
    stops: Floats  # where a projected step has halted a coefficient, or NaN
    trial: Floats

    @classmethod
    def around(cls, system: System, n: int) -> Newton:
        """A solver that uses this factor."""
        residual, last_residual, newton_step, stops = np.empty((4, system.capacity()))
        return cls(system, residual, last_residual, newton_step, stops, np.empty(n))

    def minimise(
        self, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point, level: float
    ) -> int:
        """Solve at one λ, over the candidates."""
        tally, last_gap, stride = point.tally, np.inf, 1.0
        if tally.steps == 0:
            tally.width, tally.next_projection = WIDEST * tally.eta_scale, 0
        while True:
            if tally.restarted or loss.kinked():
                measure(columns, loss, point)
            status = self.descend(columns, loss, penalty, point, level)
            if status == SOLVED and has_drifted(point):
                tally.restarted = True
                continue
            if status != SOLVED or not loss.kinked():
                return status
            gap = update_multipliers(loss, point, stride)
            # The multipliers' rounding error goes as 1 / width, and must stay below the slopes.
            narrowest = min(NARROWEST / min(loss.over, loss.under), WIDEST) * tally.eta_scale
            if gap <= (LAST_RESORT if tally.width <= narrowest else TOLERANCE) * tally.eta_scale:
                return SOLVED
            if gap > 0.1 * last_gap:
                tally.width = max(tally.width / 8, narrowest)
            # An unchanged gap means that the multipliers drift along a line, so hurry them.
            stride = 2 * stride if abs(gap - last_gap) < 1e-3 * gap else 1.0
            last_gap, tally.moved = gap, True
            tally.steps += 1
            if tally.steps > tally.step_limit:
                return STALLED

    def descend(
        self, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point, level: float
    ) -> int:
        """Step until the free coefficients are stationary and no resting one wants to move."""
        tally, system = point.tally, self.system
        stiffness = usual = tally.score_scale / tally.eta_scale or 1.0
        value = tally.loss + evaluate_penalty(penalty, point, level, 0.0)
        unblocked, step = False, 0.0
        while True:
            set_tolerance(loss, point, columns.gram, level)
            stationary = self.find_residual(penalty, point)
            # The first step at a new λ takes along the columns that are about to enter.
            lookahead = 1.0 if tally.steps == 0 and tally.convex and not stationary else 0.0
            looking = stationary or unblocked or lookahead > 0
            entering = looking and worst_violator(penalty, point, lookahead)[0] >= 0
            if stationary and not (entering or np.isnan(value)):
                return SOLVED
            if entering and tally.free == system.capacity():
                return NEEDS_ROOM
            if tally.steps > tally.step_limit or not np.isfinite(value):
                return STALLED
            if tally.work > WORK_BETWEEN_PAUSES:
                return PAUSED
            settled = tally.free
            free = point.free[:settled]
            refreshed = system.refresh(columns, free, point.curvature, point.bend, stiffness)
            if entering:
                self.admit(columns, penalty, point, stiffness, lookahead)
            if unblocked and not entering and not refreshed:
                slope = self.aim_by_secant(columns, point, step)
            else:
                slope = self.aim(columns, point, settled)
            step, value, unblocked = self.move(columns, loss, penalty, point, level, (value, slope))
            if unblocked and step < STUCK:  # rounding along a null space has spoilt the direction
                stiffness, unblocked = min(1e4 * stiffness, 1e12 * usual), False
            columns.correlate(point.candidates[: tally.candidates], point.score, point.gradient)
            tally.steps, tally.moved = tally.steps + 1, True
            tally.work += tally.candidates * (2 * columns.entries + min(tally.free, len(point.eta)))

    def find_residual(self, penalty: PenaltyTerm, point: Point) -> bool:
        """Compute the free coefficients' gradient. True if it is zero to within the tolerance."""
        stationary = True
        for a in range(point.tally.free):
            j = point.free[a]
            if penalty.entry[j] == 0 and point.coef[j]:  # no kink stops it from changing sign
                point.side[j] = np.sign(point.coef[j])
            self.last_residual[a] = self.residual[a]
            self.residual[a] = point.gradient[j] + point.side[j] * point.slope[j]
            met = abs(self.residual[a]) <= tolerance(penalty, point, j)
            if met and not point.tally.convex and 2 * point.tally.steps > point.tally.step_limit:
                self.residual[a] = 0.0  # its rounding error may hide a far stiffer coefficient
            stationary &= met
        return stationary

    def admit(
        self,
        columns: Columns,
        penalty: PenaltyTerm,
        point: Point,
        stiffness: float,
        lookahead: float,
    ) -> None:
        """Free the worst violators, until one depends on the columns that are free."""
        tally = point.tally
        for admitted in range(min(8 + tally.free // 2, self.system.capacity() - tally.free)):
            j, side, _ = worst_violator(penalty, point, lookahead)
            if j < 0:
                return
            k = tally.free
            point.free[k] = j
            apart = self.system.append(columns, point.free[: k + 1], point.bend[j], stiffness)
            if apart or admitted == 0:
                point.side[j], tally.free = side, k + 1
                self.residual[k] = point.gradient[j] + side * point.slope[j]
            if not apart:
                return

    def aim(self, columns: Columns, point: Point, settled: int) -> float:
        """Set the direction to Newton's. Returns the slope along it.

        Coefficients from position ``settled`` on are newly free. Those that would set off the
        wrong way go back to rest.
        """
        tally, step, k = point.tally, self.newton_step, -1
        while k != tally.free:
            k = tally.free
            blas.assign(step[:k], -1.0, self.residual)
            self.system.solve(columns, point.free[:k], step[:k])
            for a in range(k - 1, settled - 1, -1):
                j = point.free[a]
                if step[a] * (-point.side[j] if point.coef[j] else point.side[j]) < 0:
                    self.rest(columns, point, a)
        for a in range(k):
            point.direction[point.free[a]] = step[a]
        return blas.dot(step[:k], self.residual)

    def aim_by_secant(self, columns: Columns, point: Point, last_step: float) -> float:
        """``aim``, with the Hessian corrected by BFGS to the last step's change in gradient."""
        k, step, change = point.tally.free, self.newton_step, self.last_residual
        along, bend, start = 0.0, 0.0, 0.0
        for a in range(k):
            speed = point.direction[point.free[a]]
            start += speed * change[a]
            change[a] = self.residual[a] - change[a]
            along, bend = along + speed * self.residual[a], bend + speed * change[a]
        if not bend > -0.1 * start:
            return self.aim(columns, point, k)
        for a in range(k):
            step[a] = along / bend * change[a] - self.residual[a]
        self.system.solve(columns, point.free[:k], step[:k])
        momentum = -(last_step * along + blas.dot(step[:k], change)) / bend
        for a in range(k):
            step[a] += momentum * point.direction[point.free[a]]
            point.direction[point.free[a]] = step[a]
        return blas.dot(step[:k], self.residual)

    def move(
        self,
        columns: Columns,
        loss: LossTerm,
        penalty: PenaltyTerm,
        point: Point,
        level: float,
        start: tuple[float, float],
    ) -> tuple[float, float, bool]:
        """Go along the direction, from this (value, slope), and rest what comes to a stop.

        Returns the step, the objective there, and whether nothing stopped.
        """
        tally, (longest, position, stop) = point.tally, first_stop(penalty, point)
        promised = start[0] + start[1] * longest * (1 - longest / 2)  # by a step to the first stop
        step, value = 1.0, np.inf
        if longest < 1 and tally.convex and tally.steps >= tally.next_projection:
            value = self.project(columns, loss, penalty, point, level, promised)
        projected = value < promised
        if not projected:
            columns.combine(point.free[: tally.free], point.direction, point.change)
            step, value = line_search(
                loss, penalty, point, self.trial, columns.gram, level, start, longest
            )
        blas.assign(point.eta, 1.0, self.trial)
        for j in point.free[: tally.free]:
            point.coef[j] += step * point.direction[j]
            tally.longest_move = max(tally.longest_move, abs(step * point.direction[j]))
        tally.updates += 1
        if projected:
            for a in range(tally.free - 1, -1, -1):
                if not np.isnan(self.stops[a]):
                    point.coef[point.free[a]] = self.stops[a]
                    self.rest(columns, point, a)
        elif step >= longest:
            point.coef[point.free[position]] = stop
            self.rest(columns, point, position)
        return step, value, step < longest

    def project(
        self,
        columns: Columns,
        loss: LossTerm,
        penalty: PenaltyTerm,
        point: Point,
        level: float,
        bar: float,
    ) -> float:
        """Try the whole step, with each coefficient halting at its stop. Returns the objective.

        Unless that is below the bar, the direction is left as it was.
        """
        tally, free, halted = point.tally, point.free[: point.tally.free], 0
        for a in range(len(free)):
            j = free[a]
            self.newton_step[a] = speed = point.direction[j]
            stop, self.stops[a] = stop_ahead(penalty, point, j), np.nan
            if abs(stop - point.coef[j]) <= abs(speed) and speed:
                point.direction[j], self.stops[a] = stop - point.coef[j], stop
                halted += 1
        value = np.inf
        if halted > 1:
            columns.combine(free, point.direction, point.change)
            value = probe(loss, penalty, point, self.trial, columns.gram, level, 1.0)[0]
        if not value < bar:
            tally.next_projection = tally.steps + 3 + tally.steps // 4
            for a in range(len(free)):
                point.direction[free[a]] = self.newton_step[a]
        return value

    def rest(self, columns: Columns, point: Point, position: int) -> None:
        """Take a coefficient out of the free set."""
        k, j = point.tally.free, point.free[position]
        self.system.remove(columns, point.free[:k], position)
        point.side[j] = point.direction[j] = 0.0
        for a in range(position, k - 1):
            point.free[a], self.residual[a] = point.free[a + 1], self.residual[a + 1]
        point.tally.free = k - 1
