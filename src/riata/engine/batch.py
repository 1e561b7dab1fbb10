"""Many paths in one workspace: each training set under each penalty, scored on held-out rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.compiled import blas
from riata.compiled.native import call_kernel, inner
from riata.compiled.records import record
from riata.engine.design.columns import Columns
from riata.engine.screening import Screen
from riata.engine.state import LossTerm, PenaltyTerm, Point

#: In a race, a total must exceed the best by this factor to be given up, so that ties survive.
NEAR_TIE = 1 + 1e-5


@record
class HeldOut(NamedTuple):
    """The held-out rows of the folds, end to end, and the loss that scores them."""

    starts: Indices
    rows: Indices
    #: Five rows: y, shares that sum to 1 in each fold, what the solver's η lacks, and scratch.
    table: Floats
    #: Their η by setting and λ or, if that is not wanted, room for one model's.
    eta: Floats
    #: In Gram form, each fold's mean products of the held-out columns, ones and y.
    grams: Floats
    address: int
    parameters: Floats
    over: float
    under: float

    def by_rows(self, point: Point, job: Any) -> float:
        """The mean loss of the current model on one fold. Its η is kept."""
        first, end = self.starts[job.fold], self.starts[job.fold + 1]
        eta = self.eta[job.setting % len(self.eta), point.tally.index % self.eta.shape[1]]
        y, shares, shift, value = self.table[0], self.table[1], self.table[2], 0.0
        for a in range(first, end):
            eta[a] = point.eta[self.rows[a]] + shift[a]
            value += shares[a] * max(self.over * (eta[a] - y[a]), self.under * (y[a] - eta[a]))
        if self.address:
            value += call_kernel(
                self.address, end - first, y[first:], eta[first:], shares[first:],
                self.parameters, self.table[3], self.table[4],
            )  # fmt: skip
        return value

    def by_gram(self, point: Point, job: Any) -> float:
        """Half the mean squared error of the current model on one fold."""
        gram, y = self.grams[job.fold], len(point.coef)
        value = gram[y, y] / 2
        for j in range(y):
            if point.coef[j]:
                value += point.coef[j] * (blas.dot(point.coef, gram[j]) / 2 - gram[j, y])
        return value


class Batch(NamedTuple):
    """What differs among the paths. Jobs go setting by setting, and within that fold by fold."""

    #: By fold: its rows' weights or, in Gram form, its Xᵀy.
    training: Floats
    #: By fold: its share of the held-out weight and, in Gram form, the scale of its score.
    by_fold: Floats
    #: By job: the penalty's factor, unit and entry.
    penalties: Floats
    #: By setting: the penalty's parameters, and the held-out loss so far at each λ.
    parameters: Floats
    totals: Floats
    held_out: HeldOut
    #: Whether the log keeps the slopes, and whether the best setting so far is a bar to the rest.
    logged: bool
    racing: bool


_VECTOR, _MATRIX, _CUBE = np.empty(0), np.empty((0, 0)), np.empty((0, 0, 0))
_NO_ROWS = np.empty(0, np.intp)
#: For one path, which goes on from the workspace as it is and holds no rows out.
NO_BATCH = Batch(
    _MATRIX, _MATRIX, _CUBE, _MATRIX, _MATRIX,
    HeldOut(_NO_ROWS, _NO_ROWS, _MATRIX, _CUBE, _CUBE, 0, _VECTOR, 0.0, 0.0), True, False,
)  # fmt: skip


@inner
def load(
    batch: Batch, job: Any, columns: Columns, loss: LossTerm, penalty: PenaltyTerm, point: Point
) -> None:
    """Put a job's training set and penalty in the workspace, and skip the λs that are beaten."""
    tally, table, totals = point.tally, batch.penalties[point.tally.job], batch.totals[job.setting]
    blas.assign(loss.y if columns.gram else loss.weights, 1.0, batch.training[job.fold])
    columns.use_gram(job.fold)
    blas.assign(penalty.factor, 1.0, table[0])
    blas.assign(penalty.unit, 1.0, table[1])
    blas.assign(penalty.entry, 1.0, table[2])
    blas.assign(penalty.parameters, 1.0, batch.parameters[job.setting])
    tally.score_scale, tally.index = batch.by_fold[job.fold, 1], 0
    tally.recorded *= batch.logged
    bar = min(job.bar, tally.best)
    while tally.index < job.end and totals[tally.index] > bar:
        tally.index += 1
    while tally.index < job.end and totals[job.end - 1] > bar:
        job.end -= 1


@inner
def start_at_null(loss: LossTerm, penalty: PenaltyTerm, point: Point, screen: Screen) -> None:
    """Forget the last path, so that no result depends on which jobs share a workspace."""
    tally = point.tally
    tally.free = tally.candidates = tally.measured = tally.steps = tally.shortlisted = 0
    tally.provisional, tally.damping = False, 0.0
    tally.previous_lambda = tally.previous_fall = tally.screened = 0.0
    tally.restarted = tally.at_null = True
    for j in range(len(point.coef)):
        point.coef[j] = point.side[j] = point.direction[j] = 0.0
        screened = len(screen.bound) > 0 and penalty.factor[j] > 0
        point.listed[j] = penalty.entry[j] < np.inf and not screened
        point.candidates[tally.candidates] = j
        tally.candidates += point.listed[j]
    blas.clear(point.eta)
    blas.clear(point.score)
    blas.clear(loss.multipliers)
    for i in range(len(screen.unit)):
        screen.unit[i] = 0


@inner
def add_up(batch: Batch, job: Any, models: Any, point: Point) -> None:
    """Add a finished job's held-out losses to its setting's."""
    totals, last = batch.totals[job.setting], job.fold == len(batch.by_fold) - 1
    for k in range(len(totals)):
        totals[k] += batch.by_fold[job.fold, 0] * models[k].held_out
        if batch.racing and last:
            point.tally.best = min(point.tally.best, NEAR_TIE * totals[k])
