"""The augmented Lagrangian of a problem on its working set, and a line search on it.

It replaces the penalty, and any corners of the loss, by their Moreau envelopes, shifted by
multipliers (Rockafellar 1976). The envelope of f with step t has the gradient (v − prox(v))/t, so
the result is smooth enough for Newton's method, and needs nothing but proximal maps.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import assign, clear, dot
from riata.compiled.jit import announced, jit
from riata.compiled.native import call_kernel, inner
from riata.compiled.records import by_reference
from riata.engine.proximal.blocks import Blocks, shrink_each
from riata.engine.proximal.state import RowLoss


class LossEnvelope(NamedTuple):
    """The loss's part. The last four are results, for the η at which it was last evaluated."""

    eta: Floats
    duals: Floats  # multipliers: the corners' score, for each unit of a row's weight
    step: Floats  # one number
    trial: Floats  # scratch
    nearest: Floats  # the proximal map's errors
    next_duals: Floats
    score: Floats
    curvature: Floats  # of a smooth kernel


class PenaltyEnvelope(NamedTuple):
    """The penalty's part, by position in the working set. The last two are results."""

    working: Indices
    level: float
    coef: Floats
    multipliers: Floats
    steps: Floats
    anchor: Floats  # the Lagrangian also has Σ damping·(coef − anchor)²/2, so that it has a minimum
    damping: Floats
    nearest: Floats  # the proximal map's coefficients
    subgradient: Floats  # of the penalty there


@inner
def evaluate_loss(loss: RowLoss, part: LossEnvelope, eta: Floats) -> None:
    """The envelope's score at some η."""
    y, weights, score, step, n = loss.y, loss.weights, part.score, part.step[0], len(loss.weights)
    if loss.proximal:
        for i in range(n):
            part.nearest[i] = eta[i] - y[i] + step * part.duals[i]
        call_kernel(
            loss.address, n, part.nearest, part.step, weights, loss.parameters, score, score
        )
        for i in range(n):
            part.next_duals[i] = score[i] / weights[i] if weights[i] else 0.0
    elif loss.address:
        call_kernel(loss.address, n, y, eta, weights, loss.parameters, score, part.curvature)
    else:
        clear(score)
    if loss.over + loss.under > 0:
        for i in range(n):
            dual = min(max(part.duals[i] + (eta[i] - y[i]) / step, -loss.under), loss.over)
            part.next_duals[i] = dual if weights[i] else 0.0
            score[i] += weights[i] * dual


@inner
def slope_at(
    loss: RowLoss,
    blocks: Blocks,
    rows: LossEnvelope,
    part: PenaltyEnvelope,
    direction: Floats,
    change: Floats,
    length: float,
) -> float:
    """The derivative along a direction, which moves η by ``change``, some length along it."""
    for i in range(len(change)):
        rows.trial[i] = rows.eta[i] + length * change[i]
    evaluate_loss(loss, rows, rows.trial)
    for a in range(len(direction)):
        part.nearest[a] = part.coef[a] + length * direction[a] + part.steps[a] * part.multipliers[a]
    assign(part.subgradient, 1.0, part.nearest)
    shrink_each(blocks, part.working, part.nearest, part.level, part.steps)
    slope = dot(change, rows.score)
    for a in range(len(direction)):
        part.subgradient[a] = (part.subgradient[a] - part.nearest[a]) / part.steps[a]
        pull = part.damping[a] * (part.coef[a] - part.anchor[a] + length * direction[a])
        slope += direction[a] * (part.subgradient[a] + pull)
    return slope


@announced
@jit(_nrt=False)
def line_search(
    loss: RowLoss,
    blocks: Blocks,
    rows: LossEnvelope,
    part: PenaltyEnvelope,
    direction: Floats,
    change: Floats,
    initial: float,
) -> float:
    """Move along a direction to where the derivative, ``initial`` at first, has nearly vanished.

    Returns the length, at most 1, and leaves the results there. With ``initial`` at 0 it only
    evaluates. Derivatives stay exact where differences of values would be rounding.
    """
    terms = by_reference(loss), by_reference(blocks), by_reference(rows), by_reference(part)
    low, high, at_low, at_high, length = 0.0, 1.0, initial, np.inf, 1.0 if initial else 0.0
    for attempt in range(100):
        slope = slope_at(terms[0], terms[1], terms[2], terms[3], direction, change, length)
        if not initial or abs(slope) <= -0.05 * initial or (slope < 0 and attempt == 0):
            break
        if slope < 0:
            low, at_low = length, slope
        else:
            high, at_high = length, slope
        if high - low <= 1e-9 * high or attempt == 99:
            break
        if attempt % 2 == 0 and at_high < np.inf:  # false position, and bisection in between
            length = low + (high - low) * at_low / (at_low - at_high)
        else:
            length = np.sqrt(low * high) if low else high / 8
    for a in range(len(direction)):
        part.coef[a] += length * direction[a]
    assign(rows.eta, 1.0, rows.trial)
    return length
