"""Solving problems on every training set, and scoring the held-out rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, require_room
from riata.support.parallel import share
from riata.tuning.folds import Folds
from riata.tuning.scores import Validation, needs_predictions

if TYPE_CHECKING:
    from riata.model.method import Context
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
    """Fit each training set at the λs, and score its held-out rows.

    An infinite λ is the null model. With ``keep``, the result has the held-out predictions too.
    Raises ``ConvergenceError`` if a fold does.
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
    """``cross_validate`` for several problems, each with its own λs, on the same folds."""
    found = []
    for problem, lambdas in zip(problems, grids, strict=True):
        data, kept = problem.data, keep or needs_predictions(problem, criterion)
        require_room("The held-out predictions", len(lambdas) * len(data.y), "Use fewer λs.")

        def score(k: int, problem: Problem = problem, lambdas: Floats = lambdas) -> Any:
            data, rows = problem.data, folds.held_out[k]
            eta = folds.training(problem, k).path(lambdas).fitted(data, rows)
            return problem.loss.value(data.y[rows], eta, data.weights[rows]), eta

        losses, etas = zip(*_map(score, problem, folds, context), strict=True)
        table = np.column_stack(losses)
        found.append(Validation(problem, folds, lambdas, criterion, table, list(etas) * kept))
    return found


def fold_paths(
    problem: Problem, lambdas: Floats, folds: Folds, context: Context | None = None
) -> list[Path]:
    """The path of each training set at the λs."""
    return _map(lambda k: folds.training(problem, k).path(lambdas), problem, folds, context)


def _map(
    work: Callable[[int], Any], problem: Problem, folds: Folds, context: Context | None
) -> list[Any]:
    if context is None:
        return share(work, range(len(folds)))
    return context.map(work, range(len(folds)), "Cross-validation", math.prod(problem.data.X.shape))
