"""The proximal method of multipliers, with semismooth Newton steps (Li, Sun and Toh 2018).

It solves the losses with corners, and smooth ones on which descent makes no headway. Each round
minimises the augmented Lagrangian on the working set, and then moves the multipliers.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg.lapack import dpotrs

from riata.arrays import Floats
from riata.engine.proximal.blocks import Blocks
from riata.engine.proximal.lagrangian import LossEnvelope, PenaltyEnvelope, line_search
from riata.engine.proximal.state import ROUNDING, Iterate
from riata.model.solving.proximal.hessians import Linearised, cholesky, envelope_hessian
from riata.model.solving.proximal.rows import Rows
from riata.support.parallel import stop_if_cancelled

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: The range of the envelopes' steps, times the usual curvature. Shorter steps move the multipliers
#: faster, but make each round harder and magnify rounding.
LONGEST, SHORTEST = 1e-2, 1e-6
MOST_ROUNDS, MOST_STEPS = 300, 200
#: It has stalled after so many rounds that bring no lower error.
MOST_IDLE = 60
#: For a smooth loss, a round that uses up its steps counts as so many.
EXHAUSTED = 20


class Multipliers:
    """One λ's problem on the working set. ``matrix`` has each coordinate's effect on η as a row."""

    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        blocks: Blocks,
        point: Iterate,
        matrix: Floats,
        duals: Floats,
        level: float,
    ) -> None:
        self.problem, self.rows, self.blocks, self.point = problem, rows, blocks, point
        self.matrix, working = matrix, point.working[: point.tally["count"]]
        self.spread, owner = blocks.spread[working], blocks.owner[working]
        _, place, counts = np.unique(owner, return_inverse=True, return_counts=True)
        self.place = place
        #: The usual curvature in each coordinate's block.
        self.stiffness = rows.curvature * (np.bincount(place, self.spread**2) / counts)[place]
        coef, by_row = point.coef[working], np.zeros((6, len(point.eta)))
        self.loss = LossEnvelope(by_row[0], duals, np.ones(1), *by_row[1:])
        self.penalty = PenaltyEnvelope(working, level, coef, *np.zeros((6, len(working))))
        penalised = blocks.factor[owner] > 0
        self.penalty.multipliers[:] = -point.gradient[working] * penalised
        self.factor: Floats | None = None
        self.fixed_hessian: Floats | None = None

    def solve(self) -> bool:
        """Leave the solution, its score and its gradient in the point. False if it stalls."""
        loss, penalty, tolerance = self.loss, self.penalty, float(self.point.tally["tolerance"])
        step, last = LONGEST / (10 if self.rows.smooth else 1), np.inf
        least, idle = np.inf, 0
        for _ in range(MOST_ROUNDS):
            stop_if_cancelled()
            loss.step[0] = step / self.rows.curvature
            penalty.steps[:] = np.maximum(step / self.stiffness, self._shortest_steps(tolerance))
            penalty.anchor[:] = penalty.coef
            penalty.damping[:] = step * self.rows.curvature * self.spread**2
            exhausted = not self._minimise(tolerance / 4) and self.rows.smooth
            gap, violation = self._errors()
            loss.duals[:], penalty.multipliers[:] = loss.next_duals, penalty.subgradient
            error = max(gap, violation)
            if error <= tolerance:
                self._write_back()
                return True
            idle += EXHAUSTED if exhausted else 1
            if error < 0.999 * least:
                least, idle = error, 0
            if not np.isfinite(error) or idle > MOST_IDLE:
                break
            shortest = SHORTEST * (10 if self._noise() > 2 * tolerance else 1)  # rounding grows
            if error > 0.01 * last and step > 2 * shortest:
                step, self.factor = step / 10, None
            last = error
        self.point.eta[:] = loss.eta
        return False

    def _shortest_steps(self, tolerance: float) -> Floats:
        """The penalty's steps at which rounding would come to 10 tolerances, by block."""
        largest = np.zeros(len(self.place))
        np.maximum.at(largest, self.place, np.abs(self.penalty.coef) / self.spread)
        return np.minimum(ROUNDING * largest[self.place] / (10 * tolerance), 1 / self.stiffness)

    def _minimise(self, tolerance: float) -> bool:
        """Newton's method on the Lagrangian. True if it goes as far as the next round warrants."""
        loss, penalty, last = self.loss, self.penalty, np.inf
        loss.eta[:] = self.rows.loss.origin + penalty.coef @ self.matrix
        terms = self.rows.loss, self.blocks, loss, penalty
        line_search(*terms, 0 * penalty.coef, 0 * loss.eta, 0.0)
        for _ in range(MOST_STEPS):
            pull = penalty.damping * (penalty.coef - penalty.anchor)
            gradient = self.matrix @ loss.score + penalty.subgradient + pull
            size = self._largest(gradient)
            move = self._largest(penalty.subgradient - penalty.multipliers) * loss.step[0]
            wanted = 0.1 * max(self._largest(pull), move * self.rows.curvature)
            if not size > max(tolerance, wanted, self._noise()):
                return True
            if self.factor is None or size > 0.1 * last:  # or else the last factor still serves
                self.factor = self._factorise()
            direction = -dpotrs(self.factor, gradient, lower=True)[0]
            length = line_search(*terms, direction, direction @ self.matrix, gradient @ direction)
            self.factor, last = self.factor if length > 0.5 else None, size
        return False

    def _largest(self, gradient: Floats) -> float:
        return float(np.abs(gradient / self.spread).max(initial=0.0))

    def _noise(self) -> float:
        """What rounding η and the coefficients does to the Lagrangian's gradient."""
        loss, penalty = self.loss, self.penalty
        stiffness = np.abs(loss.curvature)
        if not self.rows.smooth:
            stiffness = stiffness + self.rows.loss.weights / loss.step[0]
        rows = np.abs(loss.score).sum() + stiffness @ np.abs(loss.eta)
        return ROUNDING * (rows + self._largest(penalty.coef / penalty.steps)) / 2

    def _factorise(self) -> Floats:
        hessian = self.fixed_hessian
        if hessian is None:
            hessian = envelope_hessian(self.problem.loss, self.rows, self.loss, self.matrix)
            self.fixed_hessian = hessian if self.problem.loss.quadratic else None
        hessian = hessian.copy()
        self._add_penalty_hessian(hessian)
        hessian[np.diag_indices(len(hessian))] += self.penalty.damping
        return cholesky(hessian, self.penalty.damping)

    def _add_penalty_hessian(self, hessian: Floats) -> None:
        """Add (I − J)/t."""
        part = self.penalty
        centre = part.coef + part.steps * part.multipliers
        mapped = Linearised.at(
            self.problem.penalty, self.blocks, part.working, centre, part.level, part.steps
        )
        one, other, entries = mapped.jacobian()
        diagonal = 1 / part.steps
        diagonal[mapped.free] = 0.0
        hessian[np.diag_indices(len(hessian))] += diagonal
        rows, columns = mapped.free[one], mapped.free[other]
        hessian[rows, columns] += ((one == other) - entries) / part.steps[rows]

    def _errors(self) -> tuple[float, float]:
        """How far the proximal points are from the iterate, and from being stationary.

        Both are in the units of a gradient, less what rounding explains.
        """
        loss, penalty, rows = self.loss, self.penalty, self.rows
        used = np.resize(rows.loss.weights > 0, len(loss.eta))
        gap = np.abs((penalty.nearest - penalty.coef) @ self.matrix)[used].max()
        gap = max(gap, np.abs((penalty.nearest - penalty.coef) * self.spread).max(initial=0.0))
        gap = max(gap, loss.step[0] * np.abs(loss.next_duals - loss.duals).max())
        gap -= 10 * ROUNDING * np.abs(loss.eta[used]).max()
        curvature = max(rows.curvature, np.abs(loss.curvature).sum())
        violation = self._largest(self.matrix @ loss.score + penalty.subgradient)
        return gap * curvature, violation - 2 * self._noise()

    def _write_back(self) -> None:
        point, penalty, working = self.point, self.penalty, self.penalty.working
        # At a degenerate solution, a coefficient that is zero can come out as rounding error.
        dust = np.abs(penalty.nearest) * self.spread < 1e-12 * self.rows.eta_scale
        vanishing = not self.rows.smooth and (self.blocks.entry > 0 or not self.blocks.radial)
        point.coef[working] = np.where(dust & vanishing, 0.0, penalty.nearest)
        point.eta[:] = self.rows.loss.origin + point.coef[working] @ self.matrix
        point.score[:], point.gradient[working] = self.loss.score, self.matrix @ self.loss.score
