"""Solving problems on every training set: the one loop under all tuning and resampling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, require_room
from riata.model.folds import Folds
from riata.model.method import Context
from riata.model.protocols import Loss
from riata.model.solving.request import Request
from riata.model.solving.stopping import NO_STOP, Stop
from riata.tuning.fits import FoldFits
from riata.tuning.single import solve_one

if TYPE_CHECKING:
    from riata.model.data import Data
    from riata.model.path import Path
    from riata.model.problem import Problem

#: One compiled call takes paths whose X have about this many cells in all. That bounds its memory,
#: and the time between two reports of progress.
CELLS_PER_CALL = 1 << 21


def solve_folds(
    problems: Sequence[Problem],
    grids: Sequence[Floats],
    folds: Folds,
    context: Context | None = None,
    *,
    relative: bool = False,
    stop: Stop = NO_STOP,
    score: Loss | None = None,
    predictions: bool = False,
    paths: bool = False,
    label: str = "Cross-validation",
) -> list[FoldFits]:
    """Solve each problem along its grid on each training set. Returns one result per problem.

    A grid descends, and may start at infinity for the null model. If it is ``relative``, each
    training set multiplies it by its own λ_max. ``stop`` may end paths early. The results hold the
    held-out rows' mean ``score``, their ``predictions`` and the ``paths``, as far as asked for.

    Neighbouring problems that differ only in their penalty's factors and parameters share compiled
    calls. Those that the engine does not solve by itself go through ``Problem.path``. No result
    depends on the number of threads. Raises ``ConvergenceError`` if a path does.

    >>> (fits,) = solve_folds([problem], [problem.grid(20)], folds, score=problem.loss)
    >>> fits.losses.shape
    (20, 5)
    """
    if predictions:
        cells = sum(map(len, grids)) * len(folds.rows)
        require_room("The held-out predictions", cells, "Use a shorter grid of lambdas.")
    bars = np.full(len(problems), np.inf)
    request = Request(problems, grids, folds, relative, stop, score, predictions, paths, bars, None)
    return answer(request, context or Context(threads=1), label)


def predict_folds(
    solve: Callable[[int], Path],
    count: int,
    data: Data,
    folds: Folds,
    context: Context | None = None,
) -> FoldFits:
    """The predictions and paths of a procedure that is no single problem.

    ``solve(k)`` gives fold k's path along a grid of ``count`` λs, and may end it early.

    >>> solve = lambda k: folds.training(problem, k).path(np.ones(1))
    >>> predict_folds(solve, 1, problem.data, folds).eta.shape
    (1, 100)
    """

    def predict(k: int) -> FoldFits:
        return FoldFits.of_path(solve(k), count, data, folds.held_out[k])

    context, cells = context or Context(threads=1), math.prod(data.X.shape)
    return FoldFits.join(context.map(predict, range(len(folds)), "Cross-validation", cells))


def answer(request: Request, context: Context, label: str) -> list[FoldFits]:
    """``solve_folds``, for a request."""
    from riata.model.solving.batch import batch_key  # imports numba

    if len(request.problems) == len(request.folds) == 1 and not len(request.folds.rows):
        return [solve_one(request, 0, 0)]  # a batch of one would cost more to pose than it saves
    keys, found = [batch_key(problem, request) for problem in request.problems], []
    for key, members in groupby(range(len(keys)), keys.__getitem__):
        part = request.take(np.array(list(members)))
        compiled = None if key is None else _in_compiled_calls(part, context, label)
        found += compiled or _path_by_path(part, context, label)
    return found


def _in_compiled_calls(request: Request, context: Context, label: str) -> list[FoldFits] | None:
    """None if any path needs the care that it would get by itself."""
    from riata.model.solving.batch import solve_batch

    problems, folds, X = request.problems, request.folds, request.problems[0].data.X
    usable = 1 + max(int(np.count_nonzero(each.data.factors < np.inf)) for each in problems)
    cells = len(problems) * len(folds) * (X.size + sum(X.shape) + 5 * len(request.grids[0]))
    calls = math.ceil(cells / CELLS_PER_CALL)
    if request.best is not None:
        return _in_turn(request, lambda part: solve_batch(part, usable), calls)
    threads = context.threads_for(cells / 16)
    calls = math.ceil(calls / threads) * threads
    by_fold = _pieces(len(folds), calls)
    by_problem = _pieces(len(problems), math.ceil(calls / len(by_fold)))
    parts = [request.take(some, fold) for some in by_problem for fold in by_fold]
    answers = context.map(lambda part: solve_batch(part, usable), parts, label, cells / 16)
    if any(each is None for each in answers):
        return None
    return [
        FoldFits.join([FoldFits(*each) for each in of_problem])
        for first in range(0, len(parts), len(by_fold))
        for of_problem in zip(*answers[first : first + len(by_fold)], strict=True)
    ]


def _in_turn(
    request: Request, solve: Callable[[Request], Any], calls: int
) -> list[FoldFits] | None:
    """A race, in which each call starts from the best total of those before it."""
    assert request.best is not None
    found, best = [], request.best
    held = request.folds.held_weights(request.problems[0].data.weights)
    for some in _pieces(len(request.problems), calls):
        answers = solve(request.take(some)._replace(best=best))
        if answers is None:
            return None
        found += [FoldFits(*each) for each in answers]
        best = min(best, *((each.losses @ held).min() / held.sum() for each in answers))
    return found


def _pieces(count: int, most: int) -> list[Any]:
    """The numbers below ``count`` in at most so many runs. One run of all of them is None."""
    return [None] if min(count, most) == 1 else np.array_split(np.arange(count), min(count, most))


def _path_by_path(request: Request, context: Context, label: str) -> list[FoldFits]:
    count, cells = len(request.folds), math.prod(request.problems[0].data.X.shape)
    jobs = list(np.ndindex(len(request.problems), count))
    fits = context.map(lambda job: solve_one(request, *job), jobs, label, cells)
    return [FoldFits.join(fits[first : first + count]) for first in range(0, len(jobs), count)]
