"""From least squares on the rows that a pilot keeps, to a robust loss on all the rows."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.subsets.least_squares import least_squares
from riata_plugins.subsets.procedures import unpenalised


def on_kept_rows(problem: riata.Problem, pilot: riata.Estimate | None) -> riata.Problem:
    """The ordinary lasso on the rows that the pilot does not reject, unless they are too few."""
    weights = problem.data.weights
    if pilot and pilot.outliers is not None and np.count_nonzero(weights * ~pilot.outliers) > 2:
        weights = weights * ~pilot.outliers
    return least_squares(problem, weights)


def refit(problem: riata.Problem, fit: riata.Estimate, dense: bool) -> riata.Estimate:
    """A least-squares subset or lasso under the problem's loss, with as much shrinkage."""
    problem = problem.replace(start=fit)
    if not dense:
        return unpenalised(problem, np.flatnonzero(fit.coef))
    problem, weights = problem.replace(scales=fit.problem.scales), problem.data.weights
    residuals = fit.residuals()
    # The loss's mean curvature, by a second difference so that a kink counts too.
    step = (stats.spread(residuals, weights) or 1.0) / 4
    shifts = np.outer([-step, 0, step], np.ones(len(weights)))
    values = problem.loss.value(residuals, shifts, weights)
    curvature = max((values[0] - 2 * values[1] + values[2]) / step**2, 0.1)
    path = problem.solver().solve(np.array([fit.tuning["lambda"] * curvature]))
    return problem.estimate(path, 0, curve=fit.curve)


def at_the_mean(fit: riata.Estimate) -> riata.Estimate:
    """The fit with its intercept moved so that the residuals have mean zero."""
    data = fit.problem.data
    shift = np.average(fit.residuals()[data.weights > 0], weights=data.weights[data.weights > 0])
    return fit.replace(intercept=fit.intercept + shift) if data.intercept else fit


def residual_scale(fit: riata.Estimate, counts: Floats) -> float | None:
    """The root mean square of the residuals, on their degrees of freedom."""
    if not fit.problem.loss.residual:
        return None
    used, left = counts > 0, counts.sum() - np.count_nonzero(fit.coef) - fit.problem.data.intercept
    return float(np.sqrt(counts[used] @ fit.residuals()[used] ** 2 / max(left, 1.0)))
