"""The loop over λ: predict the solution, minimise on a working set, check the rest, log it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.jit import announced, jit
from riata.compiled.native import inner
from riata.compiled.records import by_reference
from riata.engine.design.columns import Columns
from riata.engine.proximal.blocks import Blocks
from riata.engine.proximal.descent import descend
from riata.engine.proximal.history import History
from riata.engine.proximal.state import (
    CHECK,
    MINIMISE,
    NEEDS_COLUMNS,
    NEEDS_NEWTON,
    NEEDS_ROOM,
    PATIENCE,
    PREDICT,
    SHORT_PATIENCE,
    SOLVED,
    Iterate,
    RowLoss,
)
from riata.engine.proximal.working_set import Bounds, bound_gradients, enlist, keep_only_active


class Table(NamedTuple):
    """The models found so far."""

    row: Indices  # each coordinate's row of ``values``, or -1
    values: Floats  # with a column for each λ
    loss: Floats


@announced
@jit(_nrt=False)
def walk(
    columns: Columns,
    loss: RowLoss,
    blocks: Blocks,
    point: Iterate,
    history: History,
    bounds: Bounds,
    lambdas: Floats,
    table: Table,
) -> int:
    """Go on from ``tally.index``. An infinite λ is the null model, which must start there.

    Any status but SOLVED or STALLED asks to be called again.
    """
    return advance(
        by_reference(columns), by_reference(loss), by_reference(blocks), by_reference(point),
        by_reference(history), by_reference(bounds), lambdas, by_reference(table),
    )  # fmt: skip


@inner
def advance(
    columns: Columns,
    loss: RowLoss,
    blocks: Blocks,
    point: Iterate,
    history: History,
    bounds: Bounds,
    lambdas: Floats,
    table: Table,
) -> int:
    """``walk``, on references."""
    tally, smooth = point.tally, not (loss.proximal or loss.over + loss.under > 0)
    while tally.index < len(lambdas):
        null = lambdas[tally.index] == np.inf
        level, screened = 0.0 if null else lambdas[tally.index], tally.screened and not null
        if tally.stage == PREDICT:
            keep_only_active(blocks, point, not (null or screened))
            if screened:
                # The strong rule of Tibshirani et al.: a gradient seldom changes faster than λ.
                strong = min(level, max(2 * level - tally.last_lambda, 0.8 * level))
                enlist(blocks, point, bounds, strong)
            predict(blocks, point, level)
            tally.stage, tally.work, tally.moved = MINIMISE, 0.0, True
            tally.sweeps = tally.proposals = 0
        if tally.stage == MINIMISE:
            for c in point.working[: tally.count]:
                if not columns.holds(blocks.column[c]):
                    return NEEDS_COLUMNS
            if not smooth:
                return NEEDS_NEWTON
            status = descend(columns, loss, blocks, point, history, level)
            if status != SOLVED:
                return status
            tally.stage, tally.patience = CHECK, SHORT_PATIENCE if tally.proposals else PATIENCE
        if tally.screened and tally.moved:
            bound_gradients(columns, point, bounds)
        if screened and enlist(blocks, point, bounds, level):
            tally.stage = MINIMISE
            continue
        if tally.logged + tally.count > len(table.values):
            return NEEDS_ROOM
        write_down(point, table)
        tally.earlier_lambda, tally.last_lambda = tally.last_lambda, lambdas[tally.index]
        tally.index, tally.stage = tally.index + 1, PREDICT
    return SOLVED


@inner
def predict(blocks: Blocks, point: Iterate, level: float) -> None:
    """Continue the line through the last two solutions, if the steps in λ are alike."""
    tally = point.tally
    fall, last_fall = tally.last_lambda - level, tally.earlier_lambda - tally.last_lambda
    ratio = fall / last_fall if tally.convex and 0 < fall < 2 * last_fall else 0.0
    for c in range(len(point.coef)):
        last = point.coef[c]
        if last:
            ahead = last + ratio * (last - point.earlier[c])
            point.coef[c] = min(max(ahead, blocks.lower[c]), blocks.upper[c])
        point.earlier[c] = last


@inner
def write_down(point: Iterate, table: Table) -> None:
    """Enter the solution in the table."""
    tally = point.tally
    for c in point.working[: tally.count]:
        if point.coef[c]:
            if table.row[c] < 0:
                table.row[c], tally.logged = tally.logged, tally.logged + 1
            table.values[table.row[c], tally.index] = point.coef[c]
    table.loss[tally.index] = tally.loss
