"""Second derivatives, from nothing but kernels and proximal maps.

A Moreau envelope with step t has the Hessian (I − J)/t, where J is the Jacobian of the proximal
map. If the map declares ``averages_ties``, J averages within each tie. Any other J is found by
differences, and so is the Hessian of a joint kernel.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf

from riata.arrays import Floats, Indices, Mask
from riata.compiled.kernels import Call
from riata.engine.proximal.active_set import NOTHING, ZERO
from riata.engine.proximal.blocks import Blocks, shrink_rows
from riata.engine.proximal.lagrangian import LossEnvelope
from riata.model.solving.proximal.rows import Rows

if TYPE_CHECKING:
    from collections.abc import Callable

    from riata.model.protocols import Loss, Penalty

#: The step of a difference quotient, as a share of the scale of its variable.
DIFFERENCE = 1e-7


def smooth_hessian(
    loss: Loss, rows: Rows, eta: Floats, curvature: Floats, matrix: Floats
) -> Floats:
    """A·H·Aᵀ, where H is the Hessian in η of the loss's kernel, and A is ``matrix``."""
    if loss.quadratic or not (loss.kernel and loss.kernel.joint):
        return _weighted_products(matrix, curvature)
    term, call = rows.loss, Call(rows.loss.address, rows.loss.parameters)
    return _by_differences(
        lambda etas: call.evaluate(term.y, etas, term.weights, len(etas))[1],
        eta,
        rows.eta_scale,
        matrix,
    )


def envelope_hessian(loss: Loss, rows: Rows, part: LossEnvelope, matrix: Floats) -> Floats:
    """The same for a loss whose corners are replaced by their envelope."""
    term, step = rows.loss, part.step[0]
    if term.proximal and loss.averages_ties:
        return _within_ties(part.nearest, term.weights, matrix) / step
    if term.proximal:
        call, errors = Call(term.address, term.parameters), part.eta - term.y + step * part.duals
        return _by_differences(
            lambda many: np.array([call.map(each, step, term.weights)[1] for each in many]),
            errors, 1e3 * step * rows.score_scale, matrix,  # the envelope curves within one step
        )  # fmt: skip
    hessian = smooth_hessian(loss, rows, part.eta, part.curvature, matrix)
    if not rows.smooth:
        on_kink = (-term.under < part.next_duals) & (part.next_duals < term.over)
        hessian += _weighted_products(matrix, on_kink * term.weights / step)
    return hessian


def cholesky(hessian: Floats, damping: Floats) -> Floats:
    """The lower factor, with as many times ``damping`` added to the diagonal as it takes."""
    for power in range(30):
        factor, failed = dpotrf(hessian.T, lower=True)
        if not failed:
            break
        hessian[np.diag_indices(len(hessian))] += damping * 10.0**power
    return factor


def _weighted_products(matrix: Floats, weights: Floats) -> Floats:
    used = weights > 0
    root = (matrix if used.all() else matrix[:, used]) * np.sqrt(weights[used])
    return root @ root.T


def _within_ties(errors: Floats, weights: Floats, matrix: Floats) -> Floats:
    """The weighted products of the rows' deviations from the means of their ties."""
    order = np.flatnonzero(weights)
    order = order[np.argsort(errors[order])]
    same = np.diff(errors[order]) == 0
    order = order[np.append(same, False) | np.append(False, same)]
    if not len(order):
        return np.zeros((len(matrix), len(matrix)))
    first = np.diff(errors[order], prepend=-np.inf) != 0
    starts, block, weights = np.flatnonzero(first), matrix[:, order], weights[order]
    means = np.add.reduceat(block * weights, starts, axis=1) / np.add.reduceat(weights, starts)
    return _weighted_products(block - means[:, np.cumsum(first) - 1], weights)


def _by_differences(
    scores_at: Callable[[Floats], Floats], eta: Floats, scale: float, matrix: Floats
) -> Floats:
    largest = np.abs(matrix).max(axis=1, initial=0.0)
    steps = DIFFERENCE * scale / np.where(largest > 0, largest, 1.0)
    scores = scores_at(eta + np.vstack([steps[:, None] * matrix, 0 * eta]))
    hessian = matrix @ (scores[:-1] - scores[-1]).T / steps
    return (hessian + hessian.T) / 2


@dataclass(frozen=True)
class Linearised:
    """The penalty's proximal map near ``centre``, by position in the working set."""

    blocks: Blocks
    working: Indices
    centre: Floats
    level: float
    steps: Floats
    nearest: Floats
    #: Whether the map averages ties. Each tie is then one unknown, and else each free coordinate.
    tied: bool
    #: The coordinates that the map does not hold at zero or at a bound, in runs that move together.
    free: Indices
    starts: Indices

    @classmethod
    def at(
        cls,
        penalty: Penalty,
        blocks: Blocks,
        working: Indices,
        centre: Floats,
        level: float,
        steps: Floats,
    ) -> Linearised:
        """The map with these steps at the λ ``level``."""
        nearest, owner = centre.copy(), blocks.owner[working]
        shrink_rows(blocks, working, nearest[None], level, steps)
        held = (nearest == blocks.lower[working]) | (nearest == blocks.upper[working])
        free = np.flatnonzero(~held & ((nearest != 0) | (centre == 0)))
        tied = penalty.averages_ties and level > 0
        sizes = np.abs(nearest) * tied
        free = free[np.lexsort((sizes[free], owner[free]))] if tied else free
        new = np.ones(len(free), bool)
        new[1:] = (owner[free[1:]] != owner[free[:-1]]) | (sizes[free[1:]] != sizes[free[:-1]])
        return cls(blocks, working, centre, level, steps, nearest, tied, free, np.flatnonzero(new))

    @cached_property
    def _lengths(self) -> Indices:
        return np.diff(np.append(self.starts, len(self.free)))

    @cached_property
    def _signs(self) -> Floats:
        return np.copysign(1.0, self.nearest[self.free])

    @cached_property
    def _basis(self) -> Floats:
        """Each free coordinate's entry in the unit vector of its tie."""
        return self._signs / np.sqrt(np.repeat(self._lengths, self._lengths))

    @property
    def pattern(self) -> bytes:
        """What tells one arrangement of zeros, signs and ties from another."""
        return b"".join(each.tobytes() for each in (self.free, self.starts, self._signs))

    @property
    def unknowns(self) -> Indices:
        """A coordinate of each unknown."""
        return self.free[self.starts] if self.tied else self.free

    @property
    def held(self) -> Mask:
        """The coordinates that are not free."""
        return np.bincount(self.free, minlength=len(self.working)) == 0

    def constraints(self) -> tuple[Floats, Indices]:
        """The ``scale`` and ``below`` of ``constrained_step``, if each run is one unknown."""
        blocks = self.blocks
        owner = blocks.owner[self.working[self.free[self.starts]]]
        cornered = self.tied or (blocks.radial and blocks.entry > 0)
        below = np.where(cornered & (self.level * blocks.factor[owner] > 0), ZERO, NOTHING)
        above = np.flatnonzero(owner[1:] == owner[:-1])
        below[above + 1] = above
        return np.abs(self._basis[self.starts]) if self.tied else self._signs, below

    def reduce(self, values: Floats) -> Floats:
        """A vector's components along the unknowns, or those of each column of a matrix."""
        if not (self.tied and len(self.free)):
            return values[self.free]
        if values.ndim == 1:
            return np.add.reduceat(values[self.free] * self._basis, self.starts)
        ends = np.append(self.starts, len(self.free))
        return (
            sparse.csr_array((self._basis, self.free, ends), (len(ends) - 1, len(values))) @ values
        )

    def expand(self, components: Floats) -> Floats:
        """The vector that has these components."""
        values = np.zeros(len(self.working))
        values[self.free] = (
            np.repeat(components, self._lengths) * self._basis if self.tied else components
        )
        return values

    def jacobian(self) -> tuple[Indices, Indices, Floats]:
        """The rows and columns, as positions in ``free``, and the entries of J."""
        free, run = self.free, np.repeat(np.arange(len(self.starts)), self._lengths)
        sizes, place = self._lengths[run], np.arange(len(free)) - self.starts[run]
        one = np.repeat(np.arange(len(free)), sizes)
        other = self.starts[run][one] + np.arange(len(one)) - (np.cumsum(sizes) - sizes)[one]
        if self.tied:
            return one, other, self._basis[one] * self._basis[other]
        # Blocks are independent, so one difference serves a coordinate of each.
        norms = np.sqrt(np.bincount(run, self.centre[free] ** 2))[run]
        moved = np.tile(self.centre, (sizes.max(initial=0), 1))
        moved[place, free] += 10 * DIFFERENCE * np.where(norms > 0, norms, 1e-100) * self._signs
        steps = moved[place, free] - self.centre[free]
        shrink_rows(self.blocks, self.working, moved, self.level, self.steps)
        moved -= self.nearest
        quotients = moved[place[one], free[other]] / steps[one]
        return one, other, (quotients + moved[place[other], free[one]] / steps[other]) / 2
