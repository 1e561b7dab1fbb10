"""The loop over λ: shortlist columns, solve on them, check all the others, write the model down."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled.jit import announced, jit
from riata.compiled.native import inner
from riata.compiled.records import by_reference
from riata.engine.design.columns import Columns
from riata.engine.screening import Screen, delist, enlist, follow_score, suspects
from riata.engine.state import NEEDS_COLUMNS, PAUSED, SOLVED, LossTerm, PenaltyTerm, Point


class Log(NamedTuple):
    """The models found so far: the non-zero slopes end to end, and per λ where they end."""

    columns: Indices
    values: Floats
    ends: Indices
    intercept: Floats
    loss: Floats

    def table(self, count: int, recorded: int, p: int) -> tuple[Indices, Floats]:
        """The columns that are in any of the first models, and those models' slopes by row."""
        place = np.zeros(p, np.intp)
        place[self.columns[:recorded]] = 1
        support = place.nonzero()[0]
        place[support] = np.arange(len(support))
        table = np.zeros((count, len(support)))
        _spread(self.columns, self.values, self.ends, place, table)
        return support, table


@jit(_nrt=False)
def _spread(columns: Indices, values: Floats, ends: Indices, place: Indices, table: Floats) -> None:
    for k in range(len(table)):
        for at in range(ends[k - 1] if k else 0, ends[k]):
            table[k, place[columns[at]]] = values[at]


@announced
@jit(_nrt=False)
def walk(
    solver: Any,
    columns: Columns,
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    screen: Screen,
    lambdas: Floats,
    max_size: int,
    log: Log,
) -> int:
    """Go on from ``tally.index``. Any status but SOLVED or STALLED asks to be called again."""
    return advance(
        by_reference(solver), by_reference(columns), by_reference(loss), by_reference(penalty),
        by_reference(point), by_reference(screen), lambdas, max_size, by_reference(log),
    )  # fmt: skip


@inner
def advance(
    solver: Any,
    columns: Columns,
    loss: LossTerm,
    penalty: PenaltyTerm,
    point: Point,
    screen: Screen,
    lambdas: Floats,
    max_size: int,
    log: Log,
) -> int:
    """``walk``, on references."""
    tally, screening = point.tally, len(screen.bound) > 0
    while tally.index < len(lambdas):
        level = 0.0 if tally.barred else lambdas[tally.index]
        if not (tally.shortlisted or tally.barred):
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
        if tally.recorded + tally.candidates > len(log.values):
            return PAUSED
        columns.correlate(new, point.score, point.gradient)
        tally.measured = tally.candidates
        for j in new:
            point.earlier[j], point.trend[j] = point.gradient[j], 0.0
        status = solver.minimise(columns, loss, penalty, point, level)
        if status != SOLVED:
            return status
        if screening and tally.moved:
            follow_score(columns, point, screen)
        tally.moved = False
        if tally.barred and lambdas[tally.index] < np.inf:  # the null model was only the start
            tally.barred, tally.steps = False, 0
            continue
        if screening:  # at the null model, this leaves tight bounds from which λ_max is found
            missed = suspects(columns, penalty, point, screen, level)
            if missed and not tally.barred:
                enlist(missed, penalty, point, screen, level)
                continue
        size = write_down(loss, penalty, point, log)
        tally.index, tally.previous_lambda = tally.index + 1, level
        tally.steps, tally.shortlisted, tally.barred = 0, False, False
        if size > max_size:
            break
    return SOLVED


@inner
def extrapolate(point: Point, level: float) -> None:
    """Expect each gradient to go on changing with λ as it last did, if the steps are alike."""
    tally, earlier = point.tally, point.earlier
    fall = tally.previous_lambda - level
    ratio = fall / tally.previous_fall if 0 < fall < 2 * tally.previous_fall else 0.0
    for j in point.candidates[: tally.measured]:
        point.trend[j], earlier[j] = ratio * (point.gradient[j] - earlier[j]), point.gradient[j]
    tally.previous_fall = fall


@inner
def write_down(loss: LossTerm, penalty: PenaltyTerm, point: Point, log: Log) -> int:
    """Append the model to the log. Returns its number of non-zero slopes."""
    tally, last, first = point.tally, len(point.coef) - 1, point.tally.recorded
    largest = 0.0
    for j in point.candidates[: tally.candidates]:
        largest = max(largest, abs(point.coef[j]))
    # At a degenerate solution, a coefficient that is zero can come out as rounding error.
    dust = max(1e-15 * largest, 1e-10 * tally.eta_scale if loss.kinked() else 0.0)
    for j in point.candidates[: tally.candidates]:
        coef = min(max(point.coef[j], penalty.lower[j]), penalty.upper[j])
        shrunk = penalty.entry[j] == 0 and penalty.factor[j] > 0  # a ridge term may make it tiny
        if j < last and abs(coef) * penalty.reach[j] > (0.0 if shrunk else dust):
            log.columns[tally.recorded], log.values[tally.recorded] = j, coef
            tally.recorded += 1
    at = tally.index
    log.ends[at], log.intercept[at], log.loss[at] = tally.recorded, point.coef[last], tally.loss
    return tally.recorded - first
