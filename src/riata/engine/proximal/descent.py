"""Block coordinate descent on the working set, for a smooth loss.

A sweep takes one proximal gradient step in each block, on a model of the loss with its true score
and a diagonal curvature. Its fixed points are the solutions, whatever that curvature is, so coupled
rows and outputs only cost sweeps. The length of a step is the optimality condition: it is the
violation of the KKT conditions over the block's Lipschitz constant.
"""

from __future__ import annotations

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.blas import assign, clear, dot
from riata.compiled.native import inner
from riata.engine.design.columns import Columns
from riata.engine.proximal.blocks import Blocks, block_end, shrink
from riata.engine.proximal.history import MEMORY, History
from riata.engine.proximal.objective import (
    backtrack,
    ceiling_of,
    evaluate_loss,
    objective,
    recompute_eta,
    restore,
    save,
    try_proposal,
)
from riata.engine.proximal.products import accumulate, correlate
from riata.engine.proximal.state import (
    NEEDS_NEWTON,
    PAUSED,
    ROW_WORK,
    SOLVED,
    STALLED,
    Iterate,
    RowLoss,
)

#: Every so many sweeps visit the coordinates at zero too.
FULL_EVERY = 6
MOST_SWEEPS = 100_000
#: The most sweeps that are spent within the noise of rounding.
MOST_NEAR = 100
#: The model's curvature is renewed when the loss's differs from it by this share.
DRIFT = 0.1
#: Beyond this η few rows keep any curvature, so descent crawls and yields sooner to Newton's steps.
WIDE = 10.0
#: Multiply-adds between returns to Python, where Ctrl-C is noticed.
WORK_BETWEEN_PAUSES = 3e9


@inner
def descend(
    columns: Columns, loss: RowLoss, blocks: Blocks, point: Iterate, history: History, level: float
) -> int:
    """Minimise over the working set, until that is done or Newton's method would be quicker."""
    tally, count = point.tally, point.tally.count
    caution, near, earlier = 1.0, 0, 0
    coef, eta = history.mixture[:count], history.mixture[count : count + len(point.eta)]
    # Only a full sweep from a freshly computed η can show convergence: extrapolation makes η drift.
    full = fresh = True
    recompute_eta(columns, loss, blocks, point, history.start)
    value = objective(loss, blocks, point, level)
    allowance = tally.patience * tally.leniency * newton_work(point)
    if tally.proposed:
        value, whole = try_proposal(columns, loss, blocks, point, history, level, value)
        # After a whole step, one sweep shows whether another is needed.
        tally.proposed, allowance = False, 0.0 if whole else newton_work(point) / 2
    renew_metric(loss, point, caution, DRIFT)
    while True:
        save(point, history.start)
        moves = history.sweeps.moves[earlier % MEMORY]
        error = sweep(columns, loss, blocks, point, moves, level, full)
        allowed = tally.tolerance + tally.noise
        # Steps as long as the noise add up over similar columns, so try a while for shorter ones.
        near += error <= allowed
        share = 0.1 if near < MOST_NEAR and not tally.proposals else 1.0
        if fresh and error <= tally.tolerance + share * tally.noise and not np.isnan(value):
            evaluate_loss(loss, point)
            return SOLVED
        tally.sweeps, tally.moved = tally.sweeps + 1, True
        fresh = error <= 4 * allowed
        full = fresh or tally.sweeps % FULL_EVERY == 0 or not tally.screened
        save(point, history.mixture)
        assign(history.image[: count + len(eta)], 1.0, history.mixture)
        mixed = history.sweeps.remember(earlier, coef, eta)
        if mixed:
            history.sweeps.mix(earlier, coef, eta)
            restore(point, history.mixture)
        if fresh:
            recompute_eta(columns, loss, blocks, point, history.mixture)
        ceiling, earlier = ceiling_of(point, value), earlier + 1
        value = objective(loss, blocks, point, level)
        if mixed and not value <= ceiling:
            restore(point, history.image)
            if fresh:
                recompute_eta(columns, loss, blocks, point, history.mixture)
            earlier, value = 0, objective(loss, blocks, point, level)
        if not value <= ceiling:  # the model promised too much
            value = backtrack(loss, blocks, point, history, level, ceiling)
            earlier, caution, fresh = 0, min(2 * caution, 1e3), False
            renew_metric(loss, point, caution, 0.0)
        elif tally.sweeps % (2 * FULL_EVERY) == 0 and renew_metric(loss, point, caution, 3 * DRIFT):
            earlier = 0
        if count <= tally.most_newton and tally.work * max(1.0, tally.reach / WIDE) > allowance:
            return NEEDS_NEWTON
        if tally.sweeps > MOST_SWEEPS:
            return STALLED
        if tally.unpaused > WORK_BETWEEN_PAUSES:
            return PAUSED


@inner
def newton_work(point: Iterate) -> float:
    """What a Newton step costs, in a sweep's multiply-adds, which are four times slower."""
    count, rows = 0.0, len(point.eta)
    for c in point.working[: point.tally.count]:
        count += point.coef[c] != 0
    return 4e6 + 20 * count * rows + count**2 * (rows + count) / 8


@inner
def sweep(
    columns: Columns,
    loss: RowLoss,
    blocks: Blocks,
    point: Iterate,
    residual: Floats,
    level: float,
    full: bool,
) -> float:
    """Step in each block, and return the largest violation met. ``residual`` gets the steps."""
    tally, working, coef = point.tally, point.working[: point.tally.count], point.coef
    assign(point.model_score, 1.0, point.score)
    first, error, visits, n = 0, 0.0, 0, len(loss.weights)
    total = 0.0
    while first < len(working):
        end, size, block = block_end(blocks, working, first), 0, blocks.owner[working[first]]
        for a in range(first, end):
            point.visited[size], residual[a] = working[a], coef[working[a]]
            size += full or coef[working[a]] != 0
        if size:
            if point.lipschitz[block] == 0:
                measure_block(columns, blocks, point, working[first:end], n)
            own = step_block(columns, blocks, point, point.visited[:size], level, n)
            error, total = max(error, own), total + own
        scale = np.sqrt(point.lipschitz[block])
        for a in range(first, end):
            residual[a] = scale * (coef[working[a]] - residual[a])
        first, visits = end, visits + size
    for i in range(len(point.eta)):  # the model's score moved by its curvature times η's move
        point.eta[i] += (point.model_score[i] - point.score[i]) / point.metric[i]
    work = visits * (2 * columns.entries + (100 if blocks.radial else 500))
    work += ROW_WORK * len(point.eta)
    tally.work, tally.unpaused = tally.work + work, tally.unpaused + work
    # From the last λ, many short steps may all go one way, and add up in each gradient.
    return error if tally.sweeps else max(error, total / 10)


@inner
def step_block(
    columns: Columns, blocks: Blocks, point: Iterate, members: Indices, level: float, n: int
) -> float:
    """One proximal gradient step. Returns the violation, for columns of unit mean square."""
    coef, values = point.coef, point.values[: len(members)]
    lipschitz = point.lipschitz[blocks.owner[members[0]]]
    step, squares, error = 1 / lipschitz, 0.0, 0.0
    correlate(columns, blocks, point, members, point.model_score, n)
    for a in range(len(members)):
        c = members[a]
        point.gradient[c], squares = values[a], squares + coef[c] ** 2
        values[a] = coef[c] - step * values[a]
    shrink(blocks, members, values, level, step, np.sqrt(squares))
    for a in range(len(members)):
        c = members[a]
        # Rounding the coefficient could hide a short step.
        error = max(error, (abs(values[a] - coef[c]) + 1e-16 * abs(coef[c])) / blocks.spread[c])
    error *= lipschitz
    has_threshold = blocks.entry > 0 or not blocks.radial
    if has_threshold and squares == 0 and error <= point.tally.noise:  # at it, a block stays out
        beyond = beyond_threshold(blocks, point, members, level) if error and blocks.radial else 0.0
        if beyond <= point.tally.noise:
            return error
    for a in range(len(members)):
        c = members[a]
        coef[c], values[a] = values[a], values[a] - coef[c]
    accumulate(columns, blocks, point, members, point.metric, point.model_score, n)
    return error


@inner
def beyond_threshold(blocks: Blocks, point: Iterate, members: Indices, level: float) -> float:
    """The violation of a radial block at zero, which a stiff ridge hides from its step."""
    squares, spread = 0.0, 0.0
    for c in members:
        squares, spread = squares + point.gradient[c] ** 2, max(spread, blocks.spread[c])
    threshold = level * blocks.factor[blocks.owner[members[0]]] * blocks.entry
    return (np.sqrt(squares) - threshold) / spread


@inner
def measure_block(
    columns: Columns, blocks: Blocks, point: Iterate, members: Indices, n: int
) -> None:
    """The model's largest curvature in a block, by the power method from its last direction.

    Descent converges as long as the estimate is above half the truth.
    """
    values, probe, scratch = point.values[: len(members)], point.probe, point.zeros
    known, least, largest = 0, 0.0, 0.0
    for c in members:
        known, least = known + (probe[c] != 0), max(least, blocks.spread[c] ** 2)
    for c in members:
        probe[c] = probe[c] or (1.5 + np.sin(1.0 + c)) / len(members)
    for _ in range(1 if len(members) == 1 or 2 * known > len(members) else 3):
        for a in range(len(members)):
            values[a] = probe[members[a]]
        length = np.sqrt(dot(values, values))
        accumulate(columns, blocks, point, members, point.metric, scratch, n)
        correlate(columns, blocks, point, members, scratch, n)
        largest = np.sqrt(dot(values, values)) / length
        if columns.entries >= n:
            clear(scratch)
        for a in range(len(members)):
            c = members[a]
            probe[c], values[a] = values[a] / (largest * length) if largest else 0.0, -probe[c]
        if columns.entries < n:  # quicker than clearing it
            accumulate(columns, blocks, point, members, point.metric, scratch, n)
        if not largest:
            break
    # A column may be all zeros in the rows with weight.
    point.lipschitz[blocks.owner[members[0]]] = largest or least * point.tally.least_curvature


@inner
def renew_metric(loss: RowLoss, point: Iterate, caution: float, drift: float) -> bool:
    """Give the model the loss's curvature, unless it is within a share of it already."""
    n, total, change = len(loss.weights), 0.0, 0.0
    curvature, wanted = point.curvature, point.model_score
    for i in range(len(curvature)):
        total += max(curvature[i], 0.0)
    floor = max(0.02 * total * n / len(curvature), point.tally.least_curvature)
    for first in range(0, len(curvature), n):
        for i in range(n):
            least = floor * loss.weights[i] + 1e-200  # it is divided by
            wanted[first + i] = caution * max(curvature[first + i], least)
            change += abs(wanted[first + i] - point.metric[first + i])
    if change <= drift * caution * total:
        return False
    assign(point.metric, 1.0, wanted)
    clear(point.lipschitz)
    return True
