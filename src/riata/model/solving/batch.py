"""Posing many paths to the engine at once: some problems, each on some training sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.engine.batch import NEAR_TIE, NO_BATCH, Batch, HeldOut
from riata.engine.log import Log
from riata.model.folds import Folds
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.model.solving.formulation import Formulation, by_gram, by_rows, suits_gram
from riata.model.solving.gram import Gram, Grams
from riata.model.solving.pairing import check_pairing
from riata.model.solving.request import Request
from riata.model.solving.terms import loss_term, penalty_table, unit_derivatives
from riata.model.solving.threshold import LEAST_SLOPE
from riata.model.solving.workspace import Workspace

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: A Gram matrix gives a held-out loss as a difference. Below this share of y's, it is too inexact.
LEAST_GRAM_LOSS = 1e-7


class Answer(NamedTuple):
    """One problem's results on the training sets of a request."""

    lengths: Indices
    multiples: Floats
    losses: Floats
    eta: Floats | None
    paths: list[Path]


def batch_key(problem: Problem, request: Request) -> tuple[Any, ...] | None:
    """What problems must share to be solved in one call, or None if this one cannot be."""
    data, loss, penalty = problem.data, problem.loss, problem.penalty
    if problem.proximal or problem.start is not None or type(loss).path is not Loss.path:
        return None
    check_pairing(loss, penalty)
    if loss.quadratic and penalty.quadratic:  # it has a closed form
        return None
    if request.relative and not _has_plain_lambda_max(problem):
        return None
    if request.score is not None and not _can_score(problem, request.score):
        return None
    shared = problem.design, data.y, data.weights, data.offset, data.lower, data.upper
    flags = penalty.curved, penalty.convex, problem.tolerance
    return *map(id, shared), loss, penalty.kernel, flags


def _can_score(problem: Problem, score: Loss) -> bool:
    """Whether the score is a sum over rows and, if the engine will see no rows, quadratic."""
    by_row = score.kernel is None or not score.kernel.joint
    return score.quadratic or (by_row and not suits_gram(problem))


def _has_plain_lambda_max(problem: Problem) -> bool:
    """Whether λ_max is the null model's largest gradient per unit of penalty, and nothing more."""
    loss, slope = problem.loss, unit_derivatives(problem.penalty)[0]
    own = type(loss).lambda_max is not Loss.lambda_max
    return loss.kernel is not None and slope >= LEAST_SLOPE and not own


def solve_batch(request: Request, usable: int) -> list[Answer] | None:
    """The answers, or None if a path stalled or could not be scored accurately.

    ``usable`` bounds the size of any model. Given the same bound, a path's result does not depend
    on the others in its request.
    """
    problems, folds = request.problems, request.folds
    pose = _pose_by_gram if suits_gram(problems[0]) else _pose_by_rows
    form, training, score_scales, constants, held_out = pose(request)
    space = Workspace(problems[0], form)
    space.usable = usable
    space.restart()
    grids, jobs = _grids_and_jobs(request, constants)
    held = folds.held_weights(problems[0].data.weights)
    batch = Batch(
        training,
        np.column_stack([held / (held.sum() or 1.0), score_scales]),
        _penalties(problems, folds),
        np.array([each.penalty.kernel.parameters(each.penalty) for each in problems]),
        np.zeros_like(grids),
        held_out,
        request.paths or (space.gram and request.predictions),
        request.best is not None,
    )
    log = space.run(
        jobs.ravel(), grids, batch, np.inf if request.best is None else NEAR_TIE * request.best
    )
    if log is None:
        return None
    models = log.models.reshape(*jobs.shape, -1)
    if len(held_out.grams):
        least = LEAST_GRAM_LOSS * held_out.grams[:, -1, -1]
        if (models["held_out"] < least[:, None]).any():
            return None
    return _answers(request, space, batch, log, jobs)


Posed = tuple[Formulation, Floats, Floats, Any, HeldOut]


def _pose_by_rows(request: Request) -> Posed:
    problem, folds = request.problems[0], request.folds
    data, rows, form = problem.data, folds.rows, by_rows(problem, for_folds=True)
    held_out = NO_BATCH.held_out
    if request.score is not None or request.predictions:
        table = np.zeros((5, len(rows)))
        table[0], table[2] = data.y[rows], data.y[rows] - form.loss.y[rows]
        totals = folds.held_weights(data.weights)
        table[1] = data.weights[rows] / np.where(totals > 0, totals, 1.0)[folds.owners]
        kept = len(request.problems), max(map(len, request.grids))
        eta = np.zeros((*(kept if request.predictions else (1, 1)), len(rows)))
        held_out = held_out._replace(starts=folds.starts, rows=rows, table=table, eta=eta)
    if request.score is not None:
        term = loss_term(request.score, *held_out.table[:3])
        held_out = held_out._replace(
            address=term.address, parameters=term.parameters, over=term.over, under=term.under
        )
    shares = np.ascontiguousarray(folds.weights / folds.weights.sum(axis=1, keepdims=True))
    return form, shares, np.full(len(folds), form.score_scale), 0.0, held_out


def _pose_by_gram(request: Request) -> Posed:
    problem, folds = request.problems[0], request.folds
    grams, weights = Grams.shared(problem.design, problem.data), problem.data.weights
    training, held = grams.of_folds(weights, folds)
    totals = folds.weights.sum(axis=1)
    matrices = training[:, :-1, :-1] / totals[:, None, None]
    targets, squares = training[:, -1, :-1] / totals[:, None], training[:, -1, -1] / totals
    stacked = matrices.reshape(-1, targets.shape[1])
    mean_square = grams.whole[-1, -1] / grams.whole[-2, -2]
    form = by_gram(problem, Gram(stacked, targets[0].copy(), mean_square, grams.y_centre))
    held_out = NO_BATCH.held_out
    if request.score is not None:
        held_weights = folds.held_weights(weights)
        held /= np.where(held_weights > 0, held_weights, 1.0)[:, None, None]
        held_out = held_out._replace(grams=held)
    return form, targets, np.where(squares > 0, np.sqrt(squares), 1.0), squares / 2, held_out


def _grids_and_jobs(request: Request, constants: Any) -> tuple[Floats, Any]:
    """The grids as the rows of a matrix, and the jobs as (problems, folds)."""
    folds, lengths = request.folds, np.array([len(grid) for grid in request.grids])
    grids = np.zeros((len(lengths), lengths.max()))
    for row, grid in zip(grids, request.grids, strict=True):
        row[: len(grid)] = grid
    jobs = request.stop.jobs((len(grids), len(folds)))
    units = 1.0 if folds.lambda_units is None else folds.lambda_units
    jobs["floor"] *= units
    jobs["multiple"], jobs["constant"] = 0.0 if request.relative else units, constants
    jobs["setting"], jobs["fold"] = np.indices(jobs.shape, sparse=True)
    jobs["end"], jobs["bar"] = lengths[:, None], request.bars[:, None]
    return grids, jobs


def _penalties(problems: Sequence[Problem], folds: Folds) -> Floats:
    factors = np.array([each.data.factors for each in problems])[:, None]
    slopes = np.array([unit_derivatives(each.penalty)[0] for each in problems])[:, None, None]
    scales = folds.scales
    if scales is None:
        scales = np.array([each.scales for each in problems])[:, None].repeat(len(folds), axis=1)
    table = penalty_table(problems[0], factors, scales, slopes)
    return table.reshape(-1, *table.shape[2:])


def _answers(request: Request, space: Workspace, batch: Batch, log: Log, jobs: Any) -> list[Answer]:
    folds, models = request.folds, log.models.reshape(*jobs.shape, -1)
    multiples = jobs["multiple"] / (1.0 if folds.lambda_units is None else folds.lambda_units)
    sizes = models["size"].sum(axis=2)
    firsts, lengths = (sizes.cumsum().reshape(sizes.shape) - sizes).tolist(), jobs["end"]
    answers = []
    for s, grid in enumerate(request.grids):
        paths, eta = [], None
        for f, end in enumerate(lengths[s].tolist() if request.paths else ()):
            lambdas = multiples[s, f] * grid[:end]
            paths.append(space.path(log, models[s, f, :end], firsts[s][f], lambdas))
        if request.predictions and space.gram:
            eta = _predictions(space, folds, log, models[s, :, : len(grid)], firsts[s][0])
        elif request.predictions:
            eta = batch.held_out.eta[s, : len(grid)]
        losses = models["held_out"][s, :, : len(grid)].T
        answers.append(Answer(lengths[s], multiples[s], losses, eta, paths))
    return answers


def _predictions(space: Workspace, folds: Folds, log: Log, models: Any, first: int) -> Floats:
    """The held-out η of one problem in Gram form, where the engine has seen no rows."""
    data, design = space.problem.data, space.problem.design
    p = len(design.scale)
    support, values = log.table(models["size"].ravel(), first, p)
    table = np.zeros((*models.shape, p + 1))  # of one shape, so that its sums have one order
    table[..., support] = values.reshape(*models.shape, -1) * design.inverse_scale[support]
    table[..., p] = models["intercept"] + space.form.guess
    block = np.ones((len(folds.rows), p + 1))
    np.subtract(data.X[folds.rows], design.centre, out=block[:, :p])
    eta = np.empty((models.shape[1], len(block)))
    for coef, span in zip(table, folds.spans, strict=True):
        np.matmul(coef, block[span].T, out=eta[:, span])
    return eta if data.offset is None else eta + data.offset[folds.rows]
