"""Semismooth Newton steps for a smooth loss, where descent is slow.

The solution is the fixed point of x ↦ prox(x − t·∇loss(x)). With J the Jacobian of the map and H
the Hessian of the loss, Newton's step d solves (I − J + J·t·H)·d = prox(x − t·∇loss(x)) − x. Once
descent has found which coordinates are zero and which are tied, one step is nearly exact.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dgetrf, dgetrs, dpotri

from riata.arrays import Floats, Mask
from riata.compiled.kernels import Call
from riata.engine.proximal.active_set import constrained_step
from riata.engine.proximal.blocks import Blocks
from riata.engine.proximal.state import Iterate
from riata.model.solving.proximal.hessians import Linearised, cholesky, smooth_hessian
from riata.model.solving.proximal.rows import Rows

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: Added to the diagonal, since the columns in use may be collinear.
DAMPING = 1e-9
#: A factorisation is kept while each step leaves at most this share of the last one's residual.
CONTRACTION = 0.2


class Newton:
    """The steps at one λ on one working set. ``matrix`` has each coordinate's effect on η."""

    def __init__(
        self, problem: Problem, rows: Rows, blocks: Blocks, point: Iterate, matrix: Floats
    ) -> None:
        self.problem, self.rows, self.blocks, self.point = problem, rows, blocks, point
        self.matrix, self.working = matrix, point.working[: point.tally["count"]].copy()
        lipschitz = point.lipschitz[blocks.owner[self.working]]
        usual = rows.curvature * np.mean(blocks.spread[self.working] ** 2)
        self.steps = 1 / np.where(lipschitz > 0, lipschitz, usual)
        self._pattern, self._residual = b"", np.inf
        self._inverse: Floats | None = None

    def target(self, level: float) -> Floats:
        """The working coefficients after a full step."""
        point, matrix, steps = self.point, self.matrix, self.steps
        coef, gradient = point.coef[self.working], matrix @ point.score
        mapped = Linearised.at(
            self.problem.penalty, self.blocks, self.working, coef - steps * gradient, level, steps
        )
        # Zeros and ties are imposed at once. The rest is solved for, one unknown for each tie.
        rest = mapped.reduce(mapped.nearest - coef)
        start = mapped.nearest - mapped.expand(rest)
        if not len(rest):
            return start
        eta = point.eta + (start - coef) @ matrix
        term = self.rows.loss
        call = Call(term.address, term.parameters)
        _, (score,), (curvature,) = call.evaluate(term.y, eta[None], term.weights, 1)
        residual, pattern = np.abs(mapped.nearest - coef).max(), mapped.pattern
        if pattern != self._pattern or residual > CONTRACTION * self._residual:
            self._factorise(mapped, eta, curvature)
        self._pattern, self._residual = pattern, residual
        change = self._solve(rest, mapped.reduce(matrix @ score - gradient))
        if self._inverse is None:
            return start + mapped.expand(change)
        values, size = mapped.reduce(mapped.nearest), len(rest)
        scratch = np.zeros(size, np.intp), np.empty((size + 1, size))
        constrained_step(values, change - rest, self._inverse, *mapped.constraints(), *scratch)
        target = mapped.expand(values)
        return target + np.where(mapped.held, mapped.nearest, 0.0)

    def _factorise(self, mapped: Linearised, eta: Floats, curvature: Floats) -> None:
        """Prepare ``_solve``, which gives d from the right side and a change in the gradient."""
        columns, steps = mapped.reduce(self.matrix), self.steps[mapped.unknowns]
        hessian = smooth_hessian(self.problem.loss, self.rows, eta, curvature, columns)
        diagonal, self._inverse = np.diag_indices(len(steps)), None
        hessian[diagonal] += (DAMPING + self._redundant(mapped)) / steps
        if len(mapped.starts) < len(steps):
            one, other, entries = mapped.jacobian()
            jacobian = sparse.csr_array((entries * steps[other], (one, other)), hessian.shape)
            system = jacobian @ hessian
            system[one, other] += (one == other) - entries
            factors = dgetrf(system.T, overwrite_a=True)[:2]
            self._solve = lambda rest, drift: dgetrs(*factors, rest - jacobian @ drift, trans=1)[0]
            return
        # J is diagonal, so dividing by J·t makes the system symmetric.
        slopes = 1.0 if mapped.tied else mapped.jacobian()[2]
        hessian[diagonal] += (1 / slopes - 1) / steps
        inverse = self._inverse = _inverse(hessian, DAMPING / steps)
        self._solve = lambda rest, drift: inverse @ (rest / (slopes * steps) - drift)

    def _redundant(self, mapped: Linearised) -> Mask:
        """One unknown from each direction in which a shift-invariant loss is flat and unpenalised.

        Curvature there keeps that unknown still, and changes nothing else.
        """
        blocks, coordinates = self.blocks, self.working[mapped.unknowns]
        flat = blocks.column[coordinates] == len(self.problem.scales)
        if self.problem.outputs > 1:
            flat = mapped.level * blocks.factor[blocks.owner[coordinates]] == 0
        return flat & (blocks.output[coordinates] == 0) & self.problem.loss.shift_invariant


def _inverse(matrix: Floats, damping: Floats) -> Floats:
    lower = dpotri(cholesky(matrix, damping), lower=True, overwrite_c=True)[0]
    inverse = np.ascontiguousarray(lower + lower.T)
    inverse[np.diag_indices(len(inverse))] /= 2
    return inverse
