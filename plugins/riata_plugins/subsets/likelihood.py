"""The best subset under a likelihood, by exchanges on its quadratic approximations."""

from typing import NamedTuple, Self

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices
from riata_plugins.subsets.least_squares import Subset, on_shortlists, searched
from riata_plugins.subsets.moments import Moments
from riata_plugins.subsets.prices import price_list

#: The prior of a standardised slope is normal with this deviation (Gelman et al. 2008). Beyond it,
#: the deviation is widened to the slope, which gives a tail like 1/|β|. That barely moves an
#: ordinary fit, and keeps the slopes finite where a column separates the classes.
PRIOR, WIDENINGS = 2.5, 8
APPROXIMATIONS = 3


class Working(NamedTuple):
    """The weighted least squares that match a loss at some η, to second order."""

    response: Floats
    weights: Floats
    #: The score of each row, whose variance is the dispersion times its curvature.
    scores: Floats
    deviance: float

    @classmethod
    def at(cls, problem: riata.Problem, intercept: float, coef: Floats) -> Self:
        data, kernel = problem.data, problem.loss.kernel
        assert kernel is not None
        counts = data.weights * (stats.effective_rows(data.weights) / data.weights.sum())
        eta = np.where(counts > 0, data.linear_predictor(intercept, coef), 0.0)
        (value,), (scores,), (weights,) = kernel.evaluate(problem.loss, data.y, eta[None], counts)
        # A row that is fitted with near certainty would otherwise have a boundless response.
        weights = np.maximum(weights, 1e-6 * counts * weights.sum() / counts.sum())
        response = eta - np.divide(scores, weights, out=np.zeros(len(eta)), where=weights > 0)
        response -= 0.0 if data.offset is None else data.offset
        return cls(response, weights, scores / np.where(counts > 0, counts, 1.0), 2 * value)


def dispersion(problem: riata.Problem, estimate: riata.Estimate) -> float:
    """How many times as much as the likelihood expects the rows vary about a fit; at least 1."""
    data, rows = problem.data, stats.effective_rows(problem.data.weights)
    eta = np.where(data.weights > 0, data.linear_predictor(estimate.intercept, estimate.coef), 0.0)
    if problem.loss.family == "binomial":
        return 1.0
    left = max(1 - (np.count_nonzero(estimate.coef) + 1) / rows, 0.1)
    return max(problem.loss.dispersion(data.y, eta, data.weights) / left, 1.0)


def best_subset(
    problem: riata.Problem, path: riata.Path | None, lasso: riata.Estimate, noise: float
) -> Subset:
    """The subset with the least deviance/``noise`` + price, among the first columns of a path.

    The first approximation is made at ``lasso``, and each other at the best subset so far.
    """

    def search(columns: Indices) -> Subset:
        working, best, least = Working.at(problem, lasso.intercept, lasso.coef), None, np.inf
        for _ in range(APPROXIMATIONS):
            subset = _searched(problem, columns, working, noise)
            if best is not None and set(subset.columns) == set(best.columns):
                break
            fit = refit(problem, subset.columns)
            working = Working.at(problem, fit.intercept, fit.coef)
            penalised = int(np.sum(problem.data.factors[subset.columns] > 0))
            value = working.deviance / noise + price_list(problem, penalised)[-1]
            if best is not None and value >= least:
                break
            best, least = subset._replace(intercept=fit.intercept, coef=fit.coef), value
        assert best is not None
        return best

    return on_shortlists(problem, path, search)


def _searched(problem: riata.Problem, columns: Indices, working: Working, noise: float) -> Subset:
    moments = Moments.under(problem, columns, working.response, working.weights)
    total = moments.products[-1, -1] * working.weights.sum() / noise
    return searched(problem, moments, total)


def refit(problem: riata.Problem, columns: Indices) -> riata.Estimate:
    """The likelihood on some columns, with a weak prior on those that are penalised."""
    data, factors = problem.data, np.full(len(problem.scales), np.inf)
    scales = problem.design.scale if problem.standardize == "none" else problem.scales
    ridge = problem.replace(penalty=riata.penalty("ridge").textbook(), scales=scales, start=None)
    level, deviations = 1 / stats.effective_rows(data.weights), np.full(len(columns), PRIOR)
    for _ in range(WIDENINGS):
        factors[columns] = (data.factors[columns] > 0) / deviations**2
        posed = ridge.with_data(factors=factors.copy())
        fit = posed.estimate(posed.solver().solve(np.array([level])), 0)
        sizes = np.abs(fit.coef * scales)[columns]
        if np.all(sizes <= 1.05 * deviations):
            break
        deviations = np.maximum(sizes, PRIOR)
    return fit
