"""What a likelihood's intercept and unpenalised slopes lose where separated rows make η vast."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.arrays import dense
from riata.engine.state import LAST_RESORT
from riata.model.path import Path
from riata.model.solving.stalls import not_converged

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: A mean η so many times the intercept costs it digits that the optimality condition needs.
CANCELS = 1e5
#: The most that rounding moves the intercept, as a share of that mean.
ROUNDING = 1e-13


def restore_intercepts(problem: Problem, path: Path) -> Path:
    """Take a Newton step in a likelihood's intercept, where separated rows dwarf it.

    Raises ``ConvergenceError`` if such rows have kept a model from its optimality condition.
    """
    data, loss = problem.data, problem.loss
    if loss.residual:
        return path
    means = np.abs(path.values @ problem.design.centre[path.support]) * data.intercept
    for k in np.flatnonzero(means > CANCELS * (1 + np.abs(path.intercept))).tolist():
        eta = data.linear_predictor(path.intercept[k], path.coef_at(k))
        score, curvature = (each.sum() for each in loss.derivatives(data.y, eta, data.weights))
        if abs(score) < ROUNDING * means[k] * curvature:
            path.intercept[k] -= score / curvature
    if not loss.convex:  # only there does a stalled solver widen its allowance for rounding
        sizes = np.abs(path.values) @ problem.design.scale[path.support]
        for k in np.flatnonzero(sizes > CANCELS).tolist():
            _check_unpenalised(problem, path, k)
    return path


def _check_unpenalised(problem: Problem, path: Path, k: int) -> None:
    """Measure the free columns' gradients afresh, less what rounding the coefficients explains."""
    data, loss, support = problem.data, problem.loss, path.support
    X, shares = dense(data.X[:, support]), data.weights / data.weights.sum()
    eta = data.linear_predictor(path.intercept[k], path.coef_at(k))
    score, curvature = loss.derivatives(data.y, eta, data.weights)
    rounding = 32 * np.finfo(float).eps * (abs(path.intercept[k]) + abs(X) @ abs(path.values[k]))
    free = ((data.factors == 0) & np.isinf(data.lower) & np.isinf(data.upper))[support]
    Z = X[:, free] - shares @ X[:, free] * data.intercept
    excess = abs(score @ Z) - (abs(curvature) * rounding) @ abs(Z)
    start = loss.start(data.y, shares) * data.intercept
    null = data.linear_predictor(start, np.zeros(len(data.factors)))
    scale = abs(loss.derivatives(data.y, null, data.weights)[0]).sum()
    if (excess > 2 * LAST_RESORT * scale * np.sqrt(shares @ Z**2)).any():
        raise not_converged(problem, path.lambdas[k], eta)
