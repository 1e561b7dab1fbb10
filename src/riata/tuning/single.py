"""One path of a request, for a problem that the compiled batch does not take."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import Floats
from riata.model.path import Path
from riata.model.protocols import Loss
from riata.model.solving.request import Request
from riata.model.solving.stopping import NO_STOP, Stop
from riata.tuning.fits import FoldFits

if TYPE_CHECKING:
    from riata.model.problem import Problem


def solve_one(request: Request, setting: int, fold: int) -> FoldFits:
    """The results of one problem on one training set."""
    whole, folds, grid = request.problems[setting], request.folds, request.grids[setting]
    problem, stop = folds.training(whole, fold), request.stop_of(setting, fold)
    unit = folds.unit(fold)
    multiple = (problem.lambda_max() or 1.0) if request.relative else unit
    if stop is not NO_STOP:
        stop = stop._replace(floor=stop.floor * unit)
    path = solve_until(problem, multiple * grid, stop)
    length, multiples = len(path.lambdas), np.array([multiple / unit])
    path = replace(path, lambdas=multiples * grid[:length])
    if not request.predictions and request.score is None:
        losses = np.full((len(grid), 1), np.inf)
        return FoldFits(np.array([length]), multiples, losses, None, [path] * request.paths)
    rows = folds.held_out[fold]
    fits = FoldFits.of_path(path, len(grid), whole.data, rows, request.score, folds.weights[fold])
    eta, paths = fits.eta if request.predictions else None, [path] if request.paths else []
    return replace(fits, multiples=multiples, eta=eta, paths=paths)


def solve_until(problem: Problem, lambdas: Floats, stop: Stop) -> Path:
    """Any problem's path along descending λs, as far as a stopping rule lets it go.

    A first λ of infinity is the null model. If the loss overrides ``path``, that is the constant
    that its ``start`` gives. Raises ``ConvergenceError`` if ``Problem.path`` would.

    >>> solve_until(problem, np.array([4.0, 1.0, 0.1]), Stop(max_size=0)).lambdas
    array([4., 1.])
    """
    if type(problem.loss).path is not Loss.path:
        if lambdas[0] < np.inf:
            return stop.cut(problem.path(lambdas))
        rest = [problem.path(lambdas[1:])] if len(lambdas) > 1 else []
        return stop.cut(Path.join([_constant(problem), *rest]))
    solver = problem.solver()
    if stop is NO_STOP:
        return solver.solve(lambdas)
    if lambdas[0] < np.inf:
        return solver.solve_until(lambdas, stop)
    null = solver.solve(lambdas[:1])
    if len(lambdas) == 1:
        return null
    # Without the null model to count, the rule ends the rest no earlier than it should.
    tail = solver.solve_until(lambdas[1:], stop._replace(null_loss=stop.null_loss or null.loss[0]))
    return stop.cut(Path.join([null, tail]))


def _constant(problem: Problem) -> Path:
    data, loss = problem.data, problem.loss
    level = loss.start(data.response if loss.residual else data.y, data.weights) * data.intercept
    eta = data.linear_predictor(level, np.zeros(len(data.factors)))
    value, slopes = loss.value(data.y, eta[None], data.weights), np.empty((1, 0))
    return Path(
        np.array([np.inf]), np.array([level]), np.empty(0, np.intp), slopes, value,
        len(data.factors), data.columns,
    )  # fmt: skip
