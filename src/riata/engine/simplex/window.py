"""A head start for the simplex on tall data, from the few rows that are near the kink.

Between two λs the fit moves little, so most rows stay on their side and add only a constant to the
gradient (Portnoy and Koenker 1997). Pivots on the others are several times cheaper. The simplex on
all rows has the last word.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Indices
from riata.compiled.blas import aligned, padded
from riata.compiled.records import record
from riata.engine.design.columns import NO_SKETCH, DenseColumns
from riata.engine.simplex.crossings import Crossings
from riata.engine.simplex.simplex import Simplex
from riata.engine.state import WORK_BETWEEN_PAUSES, LossTerm, PenaltyTerm, Point

#: Data with fewer rows does without a window.
TALL = 1500
ROUNDS = 4


@record
class Window(NamedTuple):
    """The simplex on all rows, and one on copies of some rows that shares its vertex."""

    whole: Simplex
    part: Simplex
    columns: DenseColumns
    loss: LossTerm
    point: Point
    rows: Indices
    place: Indices  # each copied row's position in the window

    @classmethod
    def onto(cls, whole: Simplex, loss: LossTerm, point: Point, usable: int) -> Window:
        """Room for an eighth of the rows."""
        n, size = len(loss.y), padded(len(loss.y) // 8, 32)
        y, weights, eta, score, change, status = aligned(6, size)
        pool, slot = aligned(min(usable, size // 2), size), np.zeros(len(point.coef), np.intp)
        part = whole._replace(
            held=np.empty_like(whole.held),
            status=status,
            perturbed=y,
            outside=np.zeros(len(slot)),
            crossings=Crossings.empty(size),
            # An edge that no row in the window ends would run on to one that only rounding moves.
            horizon=1e3 * float(point.tally["eta_scale"]),
        )
        return cls(
            whole,
            part,
            DenseColumns(pool, slot, *NO_SKETCH, False, float(size)),
            loss._replace(y=y, weights=weights),
            point._replace(eta=eta, score=score, change=change),
            np.empty(size, np.intp),
            np.empty(n, np.intp),
        )

    def minimise(
        self,
        columns: DenseColumns,
        loss: LossTerm,
        penalty: PenaltyTerm,
        point: Point,
        level: float,
    ) -> int:
        """Solve at one λ, over the candidates."""
        tally, whole = point.tally, self.whole
        fits = tally.candidates <= len(self.columns.pool) and not tally.restarted
        for _ in range(ROUNDS if fits and tally.work < WORK_BETWEEN_PAUSES else 0):
            whole.audit(columns, penalty, point, level)
            if whole.choose(columns, loss, penalty, point)[2] == 0:
                break
            whole.settle(columns, point, whole.perturbed)
            count, steps = self.fill(columns, loss, point), tally.steps
            self.part.run(self.columns, self.loss, penalty, self.point, level, len(self.rows))
            tally.steps, tally.moved = steps, True  # a dead end in the window is no failure
            if self.hand_back(columns, loss, point, count) == 0:
                break
        return whole.minimise(columns, loss, penalty, point, level)

    def choose_rows(self, loss: LossTerm, point: Point) -> int:
        """List the held rows, and nearly as many of the closest others as there is room for."""
        distance, status, room = point.change, self.whole.status, len(self.rows)
        for i in range(len(distance)):
            gap = abs(point.eta[i] - self.whole.perturbed[i])
            distance[i] = (gap if status[i] else 0.0) if loss.weights[i] > 0 else np.inf
        low, high, radius = 0.0, np.inf, point.tally.eta_scale / 16
        for _ in range(40):
            within = 0
            for i in range(len(distance)):
                within += distance[i] <= radius
            low, high = (radius, high) if within <= room else (low, radius)
            if 0.85 * room <= within <= room:
                break
            radius = 4 * low if high == np.inf else (np.sqrt(low * high) if low else high / 4)
        count = 0
        for i in range(len(distance)):
            if not status[i] or (distance[i] <= low and 0 < distance[i] < np.inf):
                self.rows[count], self.place[i] = i, count
                count += 1
        return count

    def fill(self, columns: DenseColumns, loss: LossTerm, point: Point) -> int:
        """Copy the chosen rows, and sum up the others' gradient. Returns how many were chosen."""
        whole, part, count = self.whole, self.part, self.choose_rows(loss, point)
        for at in range(len(self.rows)):  # spare places get a copy that has no weight
            i = self.rows[at] = self.rows[at if at < count else 0]
            real = 1.0 if at < count else 0.0
            self.loss.weights[at], self.point.score[at] = (
                real * loss.weights[i],
                real * point.score[i],
            )
            part.status[at], part.perturbed[at] = real * whole.status[i], whole.perturbed[i]
            self.point.eta[at] = point.eta[i]
        for c in range(point.tally.free):
            part.held[c] = self.place[whole.held[c]]
        candidates = point.candidates[: point.tally.candidates]
        for a in range(len(candidates)):
            source, copy = columns.pool[columns.slot[candidates[a]]], self.columns.pool[a]
            self.columns.slot[candidates[a]] = a
            for at in range(len(copy)):
                copy[at] = source[self.rows[at]]
        self.columns.correlate(candidates, self.point.score, part.outside)
        for j in candidates:
            part.outside[j] = point.gradient[j] - part.outside[j]
        return count

    def hand_back(self, columns: DenseColumns, loss: LossTerm, point: Point, count: int) -> int:
        """Take the window's vertex for all rows. Returns how many outside it have changed sides."""
        whole, part, turned = self.whole, self.part, 0
        for at in range(count):
            whole.status[self.rows[at]] = part.status[at]
            point.score[self.rows[at]] = self.point.score[at]
        for c in range(point.tally.free):
            whole.held[c] = self.rows[part.held[c]]
            point.eta[whole.held[c]] = self.point.eta[part.held[c]]
        whole.settle(columns, point, whole.perturbed)
        for i in range(len(loss.y)):
            if whole.status[i] * (point.eta[i] - whole.perturbed[i]) < 0:
                whole.status[i] = -whole.status[i]
                point.score[i] = loss.side_score(i, whole.status[i])
                turned += 1
        whole.settle(columns, point, loss.y)
        return turned
