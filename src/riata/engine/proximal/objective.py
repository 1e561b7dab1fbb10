"""The objective at the current point, and moves that do not let it rise."""

from __future__ import annotations

import numpy as np

from riata.arrays import Floats
from riata.compiled.blas import assign
from riata.compiled.native import call_kernel, inner
from riata.engine.design.columns import Columns
from riata.engine.proximal.blocks import Blocks, total_cost
from riata.engine.proximal.history import History
from riata.engine.proximal.products import accumulate
from riata.engine.proximal.state import (
    ROUNDING,
    ROW_WORK,
    Iterate,
    RowLoss,
)


@inner
def try_proposal(
    columns: Columns,
    loss: RowLoss,
    blocks: Blocks,
    point: Iterate,
    history: History,
    level: float,
    value: float,
) -> tuple[float, bool]:
    """Go towards the proposal as far as the objective falls. Also says if that was all the way."""
    ceiling = ceiling_of(point, value)
    save(point, history.start)
    for a in range(point.tally.count):
        point.coef[point.working[a]] = point.proposal[a]
    recompute_eta(columns, loss, blocks, point, history.image)
    value = objective(loss, blocks, point, level)
    if value <= ceiling:
        return value, True
    save(point, history.image)
    return backtrack(loss, blocks, point, history, level, ceiling), False


@inner
def ceiling_of(point: Iterate, value: float) -> float:
    """The highest objective that is no rise from this one, rounding aside."""
    return value + 1e-13 * (abs(value) + abs(point.tally.loss)) + 10 * ROUNDING * point.tally.reach


@inner
def backtrack(
    loss: RowLoss, blocks: Blocks, point: Iterate, history: History, level: float, ceiling: float
) -> float:
    """Halve the move from ``start`` to ``image`` until the objective is within the ceiling."""
    state, value = history.image[: point.tally.count + len(point.eta)], np.inf
    for halvings in range(41):
        for i in range(len(state)):
            state[i] = (state[i] + history.start[i]) / 2 if halvings < 40 else history.start[i]
        restore(point, state)
        point.tally.work += ROW_WORK * len(point.eta)
        value = objective(loss, blocks, point, level)
        if value <= ceiling:
            break
    return value


@inner
def evaluate_loss(loss: RowLoss, point: Iterate) -> None:
    """The loss, its derivatives, and the noise that rounding puts in a gradient."""
    eta, score, curvature, noise = point.eta, point.score, point.curvature, 0.0
    point.tally.loss = call_kernel(
        loss.address,
        len(loss.weights),
        loss.y,
        eta,
        loss.weights,
        loss.parameters,
        score,
        curvature,
    )
    for i in range(len(eta)):
        noise += abs(score[i]) + abs(curvature[i] * eta[i])
    point.tally.noise = 10 * ROUNDING * noise
    if point.tally.cancels:
        n, reach = len(loss.weights), 0.0
        for first in range(0, len(eta), n):
            for i in range(n):
                reach = max(reach, abs(eta[first + i]) if loss.weights[i] > 0 else 0.0)
        point.tally.reach = reach if reach < np.inf else 0.0


@inner
def objective(loss: RowLoss, blocks: Blocks, point: Iterate, level: float) -> float:
    """The loss plus the penalty."""
    evaluate_loss(loss, point)
    working = point.working[: point.tally.count]
    return point.tally.loss + total_cost(blocks, working, point.coef, level, point.values)


@inner
def recompute_eta(
    columns: Columns, loss: RowLoss, blocks: Blocks, point: Iterate, scratch: Floats
) -> None:
    """η from the coefficients."""
    working, ones = point.working[: point.tally.count], scratch[: len(point.eta)]
    for i in range(len(ones)):
        point.eta[i], ones[i] = loss.origin[i], 1.0
    for a in range(len(working)):
        point.values[a] = point.coef[working[a]]
    accumulate(columns, blocks, point, working, ones, point.eta, len(loss.weights))


@inner
def save(point: Iterate, state: Floats) -> None:
    """Copy the working coefficients and η to a state."""
    count = point.tally.count
    for a in range(count):
        state[a] = point.coef[point.working[a]]
    assign(state[count : count + len(point.eta)], 1.0, point.eta)


@inner
def restore(point: Iterate, state: Floats) -> None:
    """The reverse of ``save``."""
    count = point.tally.count
    for a in range(count):
        point.coef[point.working[a]] = state[a]
    assign(point.eta, 1.0, state[count:])
