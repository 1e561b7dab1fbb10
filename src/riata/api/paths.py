"""``path``: one loss and penalty at each λ."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.api.methods import standardization
from riata.api.preparation import prepared, warn_of_separation
from riata.arrays import Floats
from riata.errors import InputError
from riata.model.contexts import as_context
from riata.model.protocols import Loss, Penalty
from riata.registry.discovery import resolve
from riata.support.checks import as_floats, refuse
from riata.support.parallel import using_threads
from riata.tables.intake import take_in

if TYPE_CHECKING:
    from riata.model.path import Path


def path(
    X: Any,
    y: Any,
    *,
    loss: str | Loss = "squared",
    penalty: str | Penalty = "lasso",
    lambdas: Any = None,
    tol: float | None = None,
    standardize: str | bool = True,
    sample_weight: Any = None,
    offset: Any = None,
    penalty_factor: Any = None,
    column_groups: Any = None,
    lower: Any = None,
    upper: Any = None,
    intercept: bool = True,
    random_state: Any = None,
    threads: int | None = None,
) -> Path:
    """Minimise Σᵢ vᵢ·loss(yᵢ, ηᵢ) / Σᵢ vᵢ + Σⱼ penalty(sⱼ|βⱼ|, λ·wⱼ) at each λ, with no tuning.

    v is ``sample_weight``, w ``penalty_factor`` as given, and s the column scale: the standard
    deviation if ``standardize`` is True. The elastic net's ``y_scale`` is 1 unless the penalty sets
    it, so give it a fit's ``tuning["y_scale"]`` to get that fit's coefficients at its λ.

    Args:
        lambdas: The λs, which are solved in the order given. Left out, 100 values fall from the
            smallest that selects nothing.
        tol: How far a solution may miss its optimality condition, as a share of the null model's
            mean absolute score. Left out, solutions are exact to rounding error. The other
            arguments are those of ``fit``.

    Returns:
        The models in the units of the data, with ``coef`` of shape (columns, λs) or, under a
        loss with several outputs, (columns, outputs, λs).

    Raises:
        InputError: If an argument cannot be used. The message names its row or column.
        ConvergenceError: If a solution misses its optimality condition.

    Warns:
        RuntimeWarning: If the likelihood has no maximum at the smallest λ.

    Examples:
        >>> path([[-1], [0], [1]], [-3, 0, 3], lambdas=[2, 1, 0], standardize=False).coef.round(6)
        array([[0. , 1.5, 3. ]])
    """
    from riata.model.problem import Problem  # imports numba

    if tol is not None and not (isinstance(tol, Real) and 0 < tol < 1):
        raise InputError(f"tol must be a number between 0 and 1, not {tol!r}.")
    parts = resolve("loss", loss), resolve("penalty", penalty).textbook()
    grid = None if lambdas is None else _as_lambdas(lambdas)
    context = as_context(random_state, threads, progress=False)
    intake = take_in(
        X,
        y,
        sample_weight=sample_weight,
        offset=offset,
        penalty_factor=penalty_factor,
        column_groups=column_groups,
        lower=lower,
        upper=upper,
        intercept=intercept,
    )
    data = prepared(intake, parts[0], sample_weight).data
    with using_threads(context.threads):
        problem = Problem.of(data, *parts, standardization(standardize, "classical"))
        for part in parts:
            problem, *others = part.variants(problem, context)
            if others:
                raise InputError(
                    f"A path needs one value of each parameter, but {part!r} has several."
                )
        solved = (problem.replace(tolerance=float(tol)) if tol else problem).path(grid)
    if not problem.loss.residual:
        warn_of_separation(problem.estimate(solved, int(solved.lambdas.argmin())))
    return solved


def _as_lambdas(lambdas: Any) -> Floats:
    grid = np.array(as_floats(lambdas, "lambdas"), dtype=float, ndmin=1)
    if grid.ndim != 1 or not len(grid):
        raise InputError(f"lambdas must be a list of numbers, not the shape {grid.shape}.")
    if not 0 <= grid.min() <= grid.max() < np.inf:
        refuse(~np.isfinite(grid) | (grid < 0), "lambdas is negative, NaN or infinite", "position")
    return grid
