"""Dropping the columns that only seem to matter because the rows of a cluster are alike."""

from collections.abc import Callable

import numpy as np

import riata
from riata import stats
from riata.arrays import Indices
from riata_plugins.subsets.exchange import JITTER
from riata_plugins.subsets.likelihood import Working
from riata_plugins.subsets.moments import Moments
from riata_plugins.subsets.prices import price_list


def pruned(
    problem: riata.Problem, columns: Indices, refit: Callable[[Indices], riata.Estimate]
) -> riata.Estimate:
    """Backward elimination, with each column's Wald statistic over its design effect.

    ``refit`` fits the problem on some columns.
    """
    rows = stats.effective_rows(problem.data.weights)
    while True:
        fit, free = refit(columns), np.flatnonzero(problem.data.factors[columns] > 0)
        if problem.data.clusters is None or not len(free):
            return fit
        working = Working.at(problem, fit.intercept, fit.coef)
        moments = Moments.under(problem, columns, working.response, working.weights)
        precision = np.linalg.inv(moments.correlations[:-1, :-1] + JITTER * np.eye(len(columns)))
        slopes = (fit.coef * problem.design.scale)[columns] * moments.norms[:-1]
        variance = np.average(working.scores**2, weights=problem.data.weights) * rows
        variance /= max(1 - (len(columns) + 1) / rows, 0.1) * working.weights.sum() ** 2
        dependence = riata.tuning.Dependence.of(problem, working.scores, columns)
        variances = variance * precision.diagonal() * dependence.design_effects(problem, columns)
        gains = (slopes**2 / np.maximum(variances, 1e-300))[free]
        if gains.min() >= np.diff(price_list(problem, len(free)))[-1]:
            return fit
        columns = np.delete(columns, free[gains.argmin()])
