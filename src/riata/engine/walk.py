"""The loop over λ: shortlist columns, solve on them, check all the others, write the model down."""

from __future__ import annotations

from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.compiled.jit import announced, jit
from riata.compiled.native import inner
from riata.compiled.records import by_reference
from riata.engine.batch import Batch, add_up, load, start_at_null
from riata.engine.design.columns import Columns
from riata.engine.log import Log, ends_path, explained, write_down
from riata.engine.screening import Screen, delist, enlist, follow_score, suspects
from riata.engine.state import (
    NEEDS_COLUMNS,
    NEW_PATH,
    PAUSED,
    SOLVED,
    WORK_BETWEEN_PAUSES,
    LossTerm,
    PenaltyTerm,
    Point,
)


@announced
@jit(_nrt=False)
def walk(
    solver: Any,
    columns: Columns,
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    screen: Screen,
    batch: Batch,
    log: Log,
    jobs: Any,
    grids: Floats,
) -> int:
    """Go on from ``tally.job``. Any status but SOLVED or STALLED asks to be called again."""
    return run_jobs(
        by_reference(solver), by_reference(columns), by_reference(loss), by_reference(penalty),
        by_reference(point), by_reference(screen), by_reference(batch), by_reference(log),
        jobs, grids,
    )  # fmt: skip


@inner
def run_jobs(
    solver: Any,
    columns: Columns,
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    screen: Screen,
    batch: Batch,
    log: Log,
    jobs: Any,
    grids: Floats,
) -> int:
    """``walk``, on references."""
    tally, held_out, work = point.tally, batch.held_out, 0.0
    while tally.job < len(jobs):
        job, models = jobs[tally.job], log.models[tally.job]
        if not tally.loaded:
            work, tally.work = work + tally.work, 0.0
            if work > WORK_BETWEEN_PAUSES:
                return PAUSED
            load(batch, job, columns, loss, penalty, point)
            start_at_null(loss, penalty, point, screen)
            tally.loaded = True
            if tally.grown:  # each path starts with the same algorithm
                return NEW_PATH
        while tally.index < job.end:
            k, level = tally.index, grids[job.setting, tally.index]
            if tally.recorded + len(point.coef) > len(log.values):
                return PAUSED
            status = advance(solver, columns, loss, penalty, point, screen, job, level)
            if status == PAUSED:
                tally.work = 0.0
            if status != SOLVED:
                return status
            write_down(loss, penalty, point, log, job)
            model, earlier = models[k], models[max(k - job.lag, 0)]
            if len(held_out.rows):
                model.held_out = held_out.by_rows(point, job)
            elif len(held_out.grams):
                model.held_out = held_out.by_gram(point, job)
            now = explained(job, model.loss, model.size)
            before = explained(job, earlier.loss, earlier.size)
            tally.index += 1
            if ends_path(job, k, job.multiple * level, model.size, now, before):
                job.end = tally.index
        if len(batch.totals):
            add_up(batch, job, models, point)
        tally.job, tally.loaded = tally.job + 1, False
    return SOLVED


@inner
def advance(
    solver: Any,
    columns: Columns,
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    screen: Screen,
    job: Any,
    wanted: float,
) -> int:
    """Solve at one λ of the grid, over all columns. A path's first is reached by the null model."""
    tally, screening = point.tally, len(screen.bound) > 0
    while True:
        level = 0.0 if tally.at_null else job.multiple * wanted
        if not (tally.shortlisted or tally.at_null):
            extrapolate(point, level)
            if screening:
                # The strong rule of Tibshirani et al.: a gradient seldom changes faster than λ.
                strong = min(level, max(2 * level - tally.previous_lambda, 0.8 * level))
                delist(penalty, point, strong)
                likely = suspects(columns, penalty, point, screen, strong)
                enlist(likely, penalty, point, screen, strong)
            tally.shortlisted = True
        new = point.candidates[tally.measured : tally.candidates]
        for j in new:
            if not columns.holds(j):
                return NEEDS_COLUMNS
        columns.correlate(new, point.score, point.gradient)
        tally.measured = tally.candidates
        for j in new:
            point.earlier[j], point.trend[j] = point.gradient[j], 0.0
            point.earlier_coef[j], point.drift[j] = point.coef[j], 0.0
        status = solver.minimise(columns, loss, penalty, point, level)
        if status != SOLVED:
            return status
        if screening and tally.moved:
            follow_score(columns, point, screen)
        tally.moved = False
        if tally.at_null:
            job.null_loss = job.null_loss or tally.loss + job.constant
        if job.multiple == 0:
            level = candidates_lambda_max(penalty, point)
        elif tally.at_null and wanted < np.inf:
            tally.at_null, tally.steps = False, 0
            continue
        # At the null model, this leaves the tight bounds from which ``Solver`` finds λ_max.
        missed = suspects(columns, penalty, point, screen, level) if screening else 0
        if missed and not (tally.at_null and job.multiple):
            enlist(missed, penalty, point, screen, level)
        elif tally.provisional and not tally.at_null:
            tally.provisional = False
        elif job.multiple == 0:
            job.multiple = level or 1.0
        else:
            tally.previous_lambda, tally.steps = level, 0
            tally.shortlisted = tally.at_null = tally.provisional = False
            return SOLVED


@inner
def candidates_lambda_max(penalty: PenaltyTerm, point: Point) -> float:
    """The λ below which one of the candidates leaves the null model, bounds aside."""
    level = 0.0
    for j in point.candidates[: point.tally.candidates]:
        if penalty.entry[j] and abs(point.gradient[j]) > point.tally.tolerance:
            level = max(level, abs(point.gradient[j]) / penalty.entry[j])
    return level


@inner
def extrapolate(point: Point, level: float) -> None:
    """Expect gradients and coefficients to go on as they last did, if the steps in λ are alike."""
    tally = point.tally
    fall = tally.previous_lambda - level
    ratio = fall / tally.previous_fall if 0 < fall < 2 * tally.previous_fall else 0.0
    for j in point.candidates[: tally.measured]:
        point.trend[j] = ratio * (point.gradient[j] - point.earlier[j])
        point.drift[j] = ratio * (point.coef[j] - point.earlier_coef[j])
        point.earlier[j], point.earlier_coef[j] = point.gradient[j], point.coef[j]
    tally.previous_fall = fall
