"""Second derivatives of the envelopes, from nothing but kernels and proximal maps.

An envelope with step t has the Hessian (I − J)/t, where J is the Jacobian of the proximal map. A
map that declares ``averages_ties`` has a J that averages within each tie. Any other J is found by
differences.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.compiled.kernels import Call
from riata.engine.proximal.blocks import Blocks, shrink_rows
from riata.engine.proximal.lagrangian import LossEnvelope, PenaltyEnvelope
from riata.model.solving.proximal.rows import Rows

if TYPE_CHECKING:
    from riata.model.protocols import Loss, Penalty

#: The step of a difference quotient, as a share of the scale of its variable.
DIFFERENCE = 1e-6


def loss_hessian(loss: Loss, rows: Rows, part: LossEnvelope, matrix: Floats) -> Floats:
    """A·H·Aᵀ, where H is the Hessian in η of the loss's envelope, and A is ``matrix``."""
    term, step = rows.loss, part.step[0]
    if term.proximal and loss.averages_ties:
        return _within_ties(part.nearest, term.weights, matrix) / step
    joint = loss.kernel is not None and loss.kernel.joint
    curvature = np.maximum(part.curvature, 0.0) * (not joint)
    if term.over + term.under:
        on_kink = (-term.under < part.next_duals) & (part.next_duals < term.over)
        curvature += on_kink * term.weights / step
    curved = np.flatnonzero(curvature)
    root = matrix[:, curved] * np.sqrt(curvature[curved])
    return root @ root.T + (_by_differences(rows, part, matrix) if joint else 0.0)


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
    root = (block - means[:, np.cumsum(first) - 1]) * np.sqrt(weights)
    return root @ root.T


def _by_differences(rows: Rows, part: LossEnvelope, matrix: Floats) -> Floats:
    term, call = rows.loss, Call(rows.loss.address, rows.loss.parameters)
    steps = 0.1 * DIFFERENCE * rows.eta_scale / np.abs(matrix).max(axis=1, initial=1e-300)
    steps[~matrix.any(axis=1)] = 1.0
    etas = part.eta + np.vstack([steps[:, None] * matrix, 0 * part.eta])
    if term.proximal:
        etas += part.step[0] * part.duals - term.y
        scores = np.array([call.map(errors, part.step[0], term.weights)[1] for errors in etas])
    else:
        scores = call.evaluate(term.y, etas, term.weights, len(etas))[1]
    hessian = matrix @ (scores[:-1] - scores[-1]).T / steps
    return (hessian + hessian.T) / 2


def add_penalty_hessian(
    penalty: Penalty, blocks: Blocks, part: PenaltyEnvelope, hessian: Floats
) -> None:
    """Add (I − J)/t. A coordinate that the map sets to zero, or to a bound, has no part in J."""
    working, nearest = part.working, part.nearest
    owner, penalised = blocks.owner[working], blocks.factor[blocks.owner[working]] * part.level > 0
    held = (nearest == blocks.lower[working]) | (nearest == blocks.upper[working])
    held |= penalised & (nearest == 0) & (part.subgradient != 0)
    hessian[np.diag_indices(len(held))] += (held | penalised) / part.steps
    free = np.flatnonzero(penalised & ~held)
    if penalty.averages_ties:
        free = free[np.lexsort((np.abs(nearest[free]), owner[free]))]
    new = np.diff(owner[free], prepend=-1) != 0
    if penalty.averages_ties:
        new |= np.diff(np.abs(nearest[free]), prepend=-1.0) != 0
    starts, run = np.flatnonzero(new), np.cumsum(new) - 1
    sizes, place = np.diff(starts, append=len(free))[run], np.arange(len(free)) - starts[run]
    # Every pair of coordinates within a run, by their positions in ``free``.
    one = np.repeat(np.arange(len(free)), sizes)
    other = starts[run][one] + np.arange(len(one)) - (np.cumsum(sizes) - sizes)[one]
    if penalty.averages_ties:
        jacobian = np.sign(nearest[free[one]] * nearest[free[other]]) / sizes[one]
    else:  # blocks are independent, so one difference serves a coordinate of each
        centre = part.coef + part.steps * part.multipliers
        norms = np.sqrt(np.bincount(run, centre[free] ** 2))[run]
        steps = np.copysign(DIFFERENCE * np.where(norms > 0, norms, 1e-100), nearest[free])
        moved = np.tile(centre, (1 + sizes.max(initial=0), 1))
        moved[place, free] += steps
        shrink_rows(blocks, working, moved, part.level, part.steps)
        changes = moved[:-1] - moved[-1]
        jacobian = changes[place[one], free[other]] / steps[one] / 2
        jacobian += changes[place[other], free[one]] / steps[other] / 2
    hessian[free[one], free[other]] -= jacobian / part.steps[free[one]]
