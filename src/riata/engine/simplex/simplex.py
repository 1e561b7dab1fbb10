"""The simplex method with long steps, for a pure kink and a penalty without convex curvature.

At a vertex, k free coefficients hold k rows at zero residual. A pivot releases one such row or one
resting coefficient, and follows the edge past as many rows as keep the objective falling
(Barrodale and Roberts). It pivots on a slightly perturbed y, so that ties cannot make it cycle,
and reports the final vertex of the true y.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled import blas
from riata.compiled.records import record
from riata.engine.design.columns import Columns
from riata.engine.simplex.crossings import Crossings
from riata.engine.state import (
    LISTED,
    NEEDS_ROOM,
    PAUSED,
    ROUNDING,
    SOLVED,
    STALLED,
    TOLERANCE,
    WORK_BETWEEN_PAUSES,
    LossTerm,
    PenaltyTerm,
    Point,
    evaluate_penalty,
    first_stop,
    tolerance,
    worst_violator,
)

PERTURBATION = 1e-9
#: The most that an ill-conditioned vertex may blur the gradients, as a share of the score.
WORST_ROUNDING = 1e-8
#: Pivots between checks of the updated quantities against their definitions.
AUDIT_INTERVAL = 100


@record
class Simplex(NamedTuple):
    """A vertex. Vectors over the free coefficients go by position in ``point.free``."""

    edges: Floats  # row c moves held row c by 1 and no other held row: the basis inverse
    lengths: Floats  # squared, of the edges
    held: Indices
    status: Floats  # by row: the sign of η − y, or 0 for a held row
    perturbed: Floats
    imbalance: Floats  # the gradient that the held rows' duals have yet to cancel
    outside: Floats  # by column: the gradient of any rows that this simplex does not see
    normal: Floats  # scratch
    crossings: Crossings
    pivots: Any
    listing: Indices
    horizon: float = np.inf  # the farthest that one pivot may move a coefficient

    @classmethod
    def at_null(cls, y: Floats, scale: float, columns: int, capacity: int) -> Simplex:
        """The vertex with no free coefficient."""
        jitter = np.sin(np.arange(1.0, len(y) + 1) ** 1.5)  # no linear relation among these
        perturbed = y + PERTURBATION * (scale + np.abs(y)) * jitter
        lengths, imbalance, normal = np.zeros((3, capacity))
        return cls(
            blas.square(capacity), lengths,
            np.empty(capacity, np.intp), np.empty(len(y)), perturbed,
            imbalance, np.zeros(columns), normal, Crossings.empty(len(y)),
            np.empty(capacity, np.int32), np.empty(columns, LISTED),
        )  # fmt: skip

    def resuming(self, smaller: Simplex, k: int) -> Simplex:
        """This simplex, put at the vertex of one that has run out of room."""
        self.edges[:k, :k], self.status[:] = smaller.edges[:k, :k], smaller.status
        self.lengths[:k], self.held[:k] = smaller.lengths[:k], smaller.held[:k]
        return self

    def minimise(
        self, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point, level: float
    ) -> int:
        """Solve at one λ, over the candidates."""
        tally = point.tally
        if tally.restarted:
            for i in range(len(loss.y)):  # the null vertex, where η is 0
                self.status[i] = -1.0 if self.perturbed[i] > 0 else 1.0
                point.score[i] = loss.side_score(i, self.status[i])
            tally.tolerance, tally.noise = TOLERANCE * tally.score_scale, 4 * ROUNDING
            tally.restarted, tally.moved = False, True
        while True:
            balanced = self.audit(columns, penalty, point, level)
            if self.choose(columns, loss, penalty, point)[2] == 0 and balanced:
                return SOLVED if self.certify(loss, point) else STALLED
            if tally.steps > tally.step_limit:
                return STALLED
            if tally.work > WORK_BETWEEN_PAUSES:
                return PAUSED
            if tally.free == len(self.edges):
                return NEEDS_ROOM
            self.settle(columns, point, self.perturbed)
            self.run(columns, loss, penalty, point, level, AUDIT_INTERVAL)
            self.settle(columns, point, loss.y)
            tally.moved = True

    def run(
        self,
        columns: Columns,
        loss: LossTerm,
        penalty: PenaltyTerm,
        point: Point,
        level: float,
        pivots: int,
    ) -> None:
        """Pivot while there is room and a way down, at most so many times."""
        for _ in range(pivots):
            point.tally.steps += 1
            if point.tally.free == len(self.edges) or not self.pivot(columns, loss, penalty, point):
                break
            evaluate_penalty(penalty, point, level, 0.0)
            self.balance(point)

    def audit(self, columns: Columns, penalty: PenaltyTerm, point: Point, level: float) -> bool:
        """Recompute the duals. True if they cancel the free coefficients' gradient."""
        k = point.tally.free
        evaluate_penalty(penalty, point, level, 0.0)
        for attempt in range(4):
            columns.correlate(point.free[:k], point.score, point.gradient)
            balanced = True
            for a in range(k):
                j = point.free[a]
                self.imbalance[a] = point.gradient[j] + point.side[j] * point.slope[j]
                balanced &= abs(self.imbalance[a]) <= tolerance(penalty, point, j) / 4
            if balanced:
                return True
            if attempt == 2:
                self.reinvert(columns, point)
            self.balance(point)
            point.tally.moved = True
        return False

    def list_candidates(self, point: Point, nonzero: bool) -> int:
        """List and count the candidates that are not zero, or else those that are resting."""
        count = 0
        for j in point.candidates[: point.tally.candidates]:
            self.listing[count] = j
            count += int(point.coef[j] != 0 if nonzero else point.side[j] == 0)
        return count

    def balance(self, point: Point) -> None:
        """Move the imbalance into the duals of the held rows."""
        imbalance = self.imbalance[: point.tally.free]
        for c in range(len(imbalance)):
            point.score[self.held[c]] -= blas.dot(imbalance, self.edges[c])
        blas.clear(imbalance)

    def choose(
        self, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point
    ) -> tuple[int, int, float, float]:
        """The steepest way down: a held position or a resting column (else -1), gain and sense."""
        tally, resting = point.tally, self.listing[: self.list_candidates(point, False)]
        columns.correlate(resting, point.score, point.gradient)
        for j in resting:
            point.gradient[j] += self.outside[j]
        column, sense, gain = worst_violator(penalty, point, 0.0)
        # An entering column's edge is unknown. Taking it to be as long as all others together
        # is right for a column unrelated to the free ones.
        typical = 1.0
        for c in range(tally.free):
            typical += self.lengths[c]
        position, steepness = -1, gain**2 / typical
        for c in range(tally.free):
            dual, weight = point.score[self.held[c]], loss.weights[self.held[c]]
            excess = max(dual - weight * loss.over, -dual - weight * loss.under)
            if excess > tally.tolerance * weight and excess**2 > steepness * self.lengths[c]:
                position, column, gain, sense = c, -1, excess, np.sign(dual)
                steepness = excess**2 / self.lengths[c]
        tally.work += (len(resting) + tally.free) * (columns.entries + tally.free)
        return position, column, gain, sense

    def pivot(self, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point) -> bool:
        """Move to the next vertex. False if there is no way down."""
        position, column, gain, sense = self.choose(columns, loss, penalty, point)
        if gain == 0:
            return False
        if column >= 0:
            position = self.widen(columns, point, column, sense)
            sense = sense if point.coef[column] == 0 else -sense
        k = point.tally.free
        free = point.free[:k]
        fastest = 0.0
        for a in range(k):
            point.direction[free[a]] = sense * self.edges[position, a]
            fastest = max(fastest, abs(self.edges[position, a]))
        columns.combine(free, point.direction, point.change)
        longest, stopped, stop = first_stop(penalty, point)
        step, row, crossed = self.crossings.search(
            loss, point, self.status, self.perturbed, gain, longest
        )
        if not step * fastest < self.horizon:  # on all rows, only rounding lets it fall for ever
            self.retreat(point, column, gain)
            return False
        blas.add_scaled(point.eta, step, point.change)
        for j in free:
            point.coef[j] += step * point.direction[j]
        if column < 0:
            self.turn(columns, loss, point, self.held[position], sense)
        for i in self.crossings.rows[:crossed]:
            self.turn(columns, loss, point, i, -self.status[i])
        if row >= 0:
            columns.read_row(row, free, 1.0, self.normal)
            self.held[position], self.status[row] = row, 0.0
        else:
            blas.clear(self.normal[:k])
            self.normal[stopped], point.coef[free[stopped]] = 1.0, stop
        self.exchange(k, position)
        if row < 0:
            self.narrow(point, position, stopped)
        return True

    def retreat(self, point: Point, column: int, gain: float) -> None:
        """Give up a pivot whose gain was rounding error. A small one widens the tolerance."""
        tally = point.tally
        if column >= 0:  # no row holds it
            point.side[column] = point.direction[column] = 0.0
            tally.free -= 1
        if column >= 0 and gain < WORST_ROUNDING * tally.score_scale:
            tally.tolerance = max(tally.tolerance, 2 * gain)
        else:
            tally.steps = tally.step_limit + 1

    def turn(self, columns: Columns, loss: LossTerm, point: Point, i: int, status: float) -> None:
        """Put a row on one side of the kink."""
        k, score = point.tally.free, loss.side_score(i, status)
        columns.read_row(i, point.free[:k], score - point.score[i], self.normal)
        blas.add_scaled(self.imbalance[:k], 1.0, self.normal)
        point.score[i], self.status[i] = score, status

    def widen(self, columns: Columns, point: Point, j: int, side: float) -> int:
        """Free a column, with an edge that moves it by 1 and no held row. Returns its position."""
        k = point.tally.free
        point.free[k], point.side[j], point.tally.free = j, side, k + 1
        self.imbalance[k] = point.gradient[j] + side * point.slope[j]
        blas.clear(self.edges[k, :k])
        for c in range(k):
            columns.read_row(self.held[c], point.free[k : k + 1], -1.0, self.normal)
            blas.add_scaled(self.edges[k, :k], self.normal[0], self.edges[c])
            self.edges[c, k] = 0.0
        self.edges[k, k] = 1.0
        return k

    def exchange(self, k: int, position: int) -> None:
        """Replace the constraint at a position by the one with gradient ``normal``."""
        normal, entering = self.normal[:k], self.edges[position, :k]
        blas.assign(entering, 1 / blas.dot(normal, entering), entering)
        self.lengths[position] = blas.dot(entering, entering)
        for c in range(k):
            if c != position:
                edge, length = self.edges[c, :k], 0.0
                overlap = blas.dot(normal, edge)
                for a in range(k):
                    edge[a] -= overlap * entering[a]
                    length += edge[a] ** 2
                self.lengths[c] = length

    def narrow(self, point: Point, position: int, stopped: int) -> None:
        """Drop a stopped coefficient, and the constraint that pins it, by moving the last in."""
        last, j = point.tally.free - 1, point.free[stopped]
        point.side[j] = point.direction[j] = 0.0
        blas.assign(self.edges[position, : last + 1], 1.0, self.edges[last])
        self.held[position], self.lengths[position] = self.held[last], self.lengths[last]
        for c in range(last):
            self.edges[c, stopped] = self.edges[c, last]
        point.free[stopped], self.imbalance[stopped] = point.free[last], self.imbalance[last]
        point.tally.free = last

    def reinvert(self, columns: Columns, point: Point) -> None:
        """Compute the edges afresh."""
        k = point.tally.free
        for c in range(k):
            columns.read_row(self.held[c], point.free[:k], 1.0, self.normal)
            for a in range(k):
                self.edges[a, c] = self.normal[a]
        if not blas.invert(self.edges, k, self.pivots, self.normal):
            point.tally.steps = point.tally.step_limit + 1

    def settle(self, columns: Columns, point: Point, y: Floats) -> None:
        """Move to the vertex at which the held rows fit this y exactly."""
        k, correction = point.tally.free, self.normal[: point.tally.free]
        blas.clear(correction)
        for c in range(k):
            blas.add_scaled(correction, y[self.held[c]] - point.eta[self.held[c]], self.edges[c])
        for a in range(k):
            point.coef[point.free[a]] += correction[a]
        columns.combine(self.listing[: self.list_candidates(point, True)], point.coef, point.eta)

    def certify(self, loss: LossTerm, point: Point) -> bool:
        """Compute the loss. True if the duality gap is no more than the perturbation explains."""
        value, gap, size = 0.0, 0.0, point.tally.eta_scale
        for i in range(len(loss.y)):
            error = point.eta[i] - loss.y[i]
            cost = loss.weights[i] * max(loss.over * error, -loss.under * error)
            value += cost
            gap += cost - point.score[i] * error
            size += loss.weights[i] * abs(loss.y[i])
        point.tally.loss = value
        return gap <= 5 * PERTURBATION * size
