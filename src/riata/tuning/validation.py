"""Cross-validation, and the paths of subsamples."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats
from riata.model.folds import Folds
from riata.model.method import Context
from riata.model.protocols import Loss
from riata.model.solving.request import Request
from riata.model.solving.stopping import NO_STOP
from riata.tuning.batch import answer, solve_folds
from riata.tuning.scores import Validation, needs_predictions

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem


def cross_validate(
    problem: Problem,
    lambdas: Floats,
    folds: Folds,
    context: Context | None = None,
    *,
    criterion: str = "loss",
    keep: bool = False,
) -> Validation:
    """Fit each training set at some descending λs, and score its held-out rows.

    A first λ of infinity is the null model. With ``keep``, the result has the held-out predictions
    too. Raises ``ConvergenceError`` if a fold does.

    >>> first_minimum(cross_validate(problem, np.array([4.0, 0.1]), folds).score)
    1
    """
    options: dict[str, Any] = {"criterion": criterion, "keep": keep}
    return cross_validate_each([problem], [lambdas], folds, context, **options)[0]


def cross_validate_each(
    problems: Sequence[Problem],
    grids: Sequence[Floats],
    folds: Folds,
    context: Context | None = None,
    *,
    criterion: str = "loss",
    keep: bool = False,
) -> list[Validation]:
    """``cross_validate`` for several problems, each with its own λs, on the same folds.

    >>> len(cross_validate_each([problem, problem], [np.array([4.0, 0.1])] * 2, folds))
    2
    """
    found = []
    for loss, members in groupby(zip(problems, grids, strict=True), lambda pair: pair[0].loss):
        some, lambdas = zip(*members, strict=True)
        kept, score = (
            keep or needs_predictions(loss, criterion),
            loss if criterion == "loss" else None,
        )
        fits = solve_folds(some, lambdas, folds, context, score=score, predictions=kept)
        found += [
            Validation(problem, folds, grid, criterion, fit.losses, fit.eta)
            for problem, grid, fit in zip(some, lambdas, fits, strict=True)
        ]
    return found


def race(
    problems: Sequence[Problem],
    grids: Sequence[Floats],
    folds: Folds,
    score: Loss,
    bars: Floats | None = None,
) -> list[Floats]:
    """Each problem's cross-validated ``score`` along its grid, or infinity where it cannot win.

    The score is never negative, so a λ at either end of a grid is given up as soon as the folds so
    far add up to more than the best total of the problems before it. Put the likely winner first:
    it also shows which folds are the hardest, and the others meet those first. Given ``bars``,
    each problem races against its own bar instead.

    >>> int(race([problem], [np.array([4.0, 0.1])], folds, problem.loss)[0].argmin())
    1
    """
    best = np.inf if bars is None else None
    bars = np.full(len(problems), np.inf) if bars is None else bars
    request = Request(problems, grids, folds, False, NO_STOP, score, False, False, bars, best)
    shares = folds.held_weights(problems[0].data.weights)
    shares, context = shares / shares.sum(), Context(threads=1)
    (first,) = answer(request.take(np.arange(1)), context, "")
    totals = [first.losses @ shares]
    if len(problems) > 1:
        order = np.argsort(-shares * first.losses.min(axis=0), kind="stable")
        rest = request.take(np.arange(1, len(problems)), order)
        rest = rest if best is None else rest._replace(best=float(totals[0].min()))
        totals += [fits.losses @ shares[order] for fits in answer(rest, context, "")]
    return totals


def fold_paths(
    problem: Problem, lambdas: Floats, folds: Folds, context: Context | None = None
) -> list[Path]:
    """The path of each training set at some descending λs.

    >>> len(fold_paths(problem, problem.grid(), folds))
    5
    """
    return solve_folds([problem], [lambdas], folds, context, paths=True)[0].paths
