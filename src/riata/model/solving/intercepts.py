"""Digits that an intercept loses on its way back from centred columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from riata.model.path import Path

if TYPE_CHECKING:
    from riata.model.problem import Problem

#: A mean η so many times the intercept costs it digits that the optimality condition needs.
CANCELS = 1e5
#: The most that rounding moves the intercept, as a share of that mean.
ROUNDING = 1e-13


def restore_intercepts(problem: Problem, path: Path) -> Path:
    """Take a Newton step in a likelihood's intercept, where separated rows dwarf it."""
    data, loss = problem.data, problem.loss
    if loss.residual or not data.intercept:
        return path
    means = np.abs(path.values @ problem.design.centre[path.support])
    for k in np.flatnonzero(means > CANCELS * (1 + np.abs(path.intercept))).tolist():
        eta = data.linear_predictor(path.intercept[k], path.coef_at(k))
        score, curvature = (each.sum() for each in loss.derivatives(data.y, eta, data.weights))
        if abs(score) < ROUNDING * means[k] * curvature:
            path.intercept[k] -= score / curvature
    return path
