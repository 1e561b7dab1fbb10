"""The lasso and the best subset, each with its predictions of rows that it did not see.

Each takes a lasso problem under least squares or a likelihood, whose weights count rows.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats, Indices
from riata_plugins.subsets import likelihood
from riata_plugins.subsets.clusters import pruned
from riata_plugins.subsets.least_squares import Subset, best_subset, loosened

LAMBDAS = 36
#: The folds go this many λs beyond the last model that promises well.
MARGIN = 2


@dataclass(frozen=True, eq=False)
class TunedLasso:
    """The lasso with the least held-out loss."""

    problem: riata.Problem
    folds: tuning.Folds
    curve: riata.Curve
    #: Each fold's path, from the null model on, and the position of the chosen λ in those.
    paths: list[riata.Path]
    point: int
    #: Each row's η from the chosen model, and from the null model, of the other folds.
    eta: Floats
    null_eta: Floats

    @classmethod
    def of(cls, problem: riata.Problem, folds: tuning.Folds, context: riata.Context) -> Self:
        tall = problem.data.weights.sum() > len(problem.scales)
        ratio = (1e-4 if problem.loss.residual else 1e-3) if tall else 1e-2
        lambdas = problem.grid(LAMBDAS, ratio)
        length = tuning.promising_length(problem, lambdas) + MARGIN
        lasso = cls.along(problem, lambdas[:length], folds, context)
        cut_short = length < LAMBDAS and lasso.point == length
        return cls.along(problem, lambdas, folds, context) if cut_short else lasso

    @classmethod
    def along(
        cls, problem: riata.Problem, lambdas: Floats, folds: tuning.Folds, context: riata.Context
    ) -> Self:
        grid = np.append(np.inf, lambdas)
        (fits,) = tuning.solve_folds(
            [loosened(problem)], [grid], folds, context, score=problem.loss, paths=True
        )
        sizes = folds.held_weights(problem.data.weights)
        score, error = tuning.mean_and_error(fits.losses[1:, sizes > 0], sizes[sizes > 0])
        chosen, label = tuning.first_minimum(score), f"cross-validated {problem.loss.name} loss"
        eta = np.zeros((2, len(problem.data.y)))
        for rows, path in zip(folds.held_out, fits.paths, strict=True):
            eta[:, rows] = path.take(np.array([chosen + 1, 0])).fitted(problem.data, rows)
        curve = riata.Curve(label, lambdas, score, error, chosen)
        return cls(problem, folds, curve, fits.paths, chosen + 1, *eta)

    @cached_property
    def estimate(self) -> riata.Estimate:
        path = self.problem.path(self.curve.lambdas[: self.curve.chosen + 1])
        return self.problem.estimate(path, self.curve.chosen, curve=self.curve)


@dataclass(frozen=True, eq=False)
class BestSubset:
    """The best subset on the lasso's folds. ``problem`` may give some of its rows no weight."""

    problem: riata.Problem
    lasso: TunedLasso
    context: riata.Context

    @cached_property
    def noise(self) -> float | None:
        """A likelihood's dispersion, or None for least squares."""
        residual = self.problem.loss.residual
        return None if residual else likelihood.dispersion(self.problem, self.lasso.estimate)

    @cached_property
    def estimate(self) -> riata.Estimate:
        if self.noise is None:
            subset = best_subset(self.problem)
        else:
            subset = likelihood.best_subset(self.problem, None, self.lasso.estimate, self.noise)
        return self._refitted(self.problem, subset)

    @cached_property
    def eta(self) -> Floats:
        """Each row's η from the subset that was chosen without it."""
        data, folds = self.problem.data, self.lasso.folds
        size = math.prod(data.X.shape) / 20  # a search is mostly Python
        eta = np.zeros(len(data.y))
        eta[folds.rows] = np.hstack(
            self.context.map(self._fold, range(len(folds)), "Subsets", size)
        )
        return eta

    def _fold(self, k: int) -> Floats:
        lasso, data = self.lasso, self.problem.data
        weights, path = lasso.folds.weights[k], lasso.paths[k]
        training = self.problem.with_data(weights=weights * (data.weights > 0))
        if self.noise is not None:
            start = training.estimate(path, lasso.point)
            subset = likelihood.best_subset(training, path, start, self.noise)
        else:
            subset = best_subset(training, path if self.problem is lasso.problem else None)
        fit = subset if data.clusters is None else self._refitted(training, subset)
        eta = data.linear_predictor(fit.intercept, fit.coef)
        if self.problem is not lasso.problem and data.intercept:  # aim at the mean of all the rows
            eta += np.average((data.y - eta)[weights > 0], weights=weights[weights > 0])
        return eta[lasso.folds.held_out[k]]

    def _refitted(self, problem: riata.Problem, subset: Subset) -> riata.Estimate:
        refit = unpenalised if self.noise is None else likelihood.refit
        return pruned(problem, subset.columns, partial(refit, problem))


def unpenalised(problem: riata.Problem, columns: Indices) -> riata.Estimate:
    """The problem's loss on some columns, with no penalty."""
    factors = np.full(len(problem.scales), np.inf)
    factors[columns] = 0.0
    return problem.estimate(problem.with_data(factors=factors).solver().solve(np.zeros(1)), 0)
