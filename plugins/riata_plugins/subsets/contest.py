"""The best subset and the lasso, cross-validated side by side."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats, Indices
from riata_plugins.screening.predictions import deviance_residuals
from riata_plugins.subsets import likelihood
from riata_plugins.subsets.clusters import pruned
from riata_plugins.subsets.evidence import dense_evidence
from riata_plugins.subsets.least_squares import best_subset

LAMBDAS = 36
#: The folds only choose, so they need not be solved exactly.
TOLERANCE = 1e-6
#: Without a dense signal, each of the two statistics is 0 or χ² on one degree of freedom, with
#: equal chances. The sum of two such passes this in 5% of samples.
CRITICAL = 4.23
MEASURES = {"binomial": ("log loss", 0.5), "poisson": ("deviance", 1.0)}


@dataclass(frozen=True, eq=False)
class Contest:
    """``problem`` is a lasso under least squares or a likelihood, whose weights count rows."""

    problem: riata.Problem
    folds: tuning.Folds
    context: riata.Context
    #: The grid, after an infinite λ for the null model, and each fold's path on it.
    lambdas: Floats
    paths: list[riata.Path]

    @classmethod
    def of(cls, problem: riata.Problem, folds: tuning.Folds, context: riata.Context) -> Self:
        """The contest on the problem's rows. The folds may hold out other rows too."""
        tall = problem.data.weights.sum() > len(problem.scales)
        ratio = (1e-4 if problem.loss.residual else 1e-3) if tall else 1e-2
        lambdas = np.append(np.inf, problem.grid(LAMBDAS, ratio))
        paths = tuning.fold_paths(problem.replace(tolerance=TOLERANCE), lambdas, folds, context)
        return cls(problem, folds, context, lambdas, paths)

    @cached_property
    def curve(self) -> riata.Curve:
        """The lasso's held-out loss."""
        data, loss = self.problem.data, self.problem.loss
        counted = [rows[data.weights[rows] > 0] for rows in self.folds.held_out]
        table = [
            loss.value(data.y[rows], path.fitted(data, rows), data.weights[rows])
            for path, rows in zip(self.paths, counted, strict=True)
            if len(rows)
        ]
        sizes = np.array([data.weights[rows].sum() for rows in counted if len(rows)])
        score, error = tuning.mean_and_error(np.transpose(table)[1:], sizes)
        label = f"cross-validated {loss.name} loss"
        return riata.Curve(label, self.lambdas[1:], score, error, tuning.first_minimum(score))

    @cached_property
    def lasso(self) -> riata.Estimate:
        """The lasso with the least held-out loss."""
        path = self.problem.path(self.curve.lambdas[: self.curve.chosen + 1])
        return self.problem.estimate(path, self.curve.chosen, curve=self.curve)

    @cached_property
    def subset(self) -> riata.Estimate:
        """The best subset."""
        path = None if self.problem.loss.residual else self._longer_path()
        return subset_estimate(self.problem, path, self._lasso_if_needed, self.noise)

    @cached_property
    def noise(self) -> float | None:
        """A likelihood's dispersion."""
        residual = self.problem.loss.residual
        return None if residual else likelihood.dispersion(self.problem, self.lasso)

    @cached_property
    def lasso_eta(self) -> Floats:
        """Each row's η from the lasso that did not see it."""
        return self._held_out_path(self.curve.chosen + 1)

    @cached_property
    def subset_eta(self) -> Floats:
        """Each row's η from the subset that was chosen without it."""
        point, noise = self.curve.chosen + 1, self.noise

        def solve(k: int) -> riata.Estimate:
            training, path = self.folds.training(self.problem, k), self.paths[k]
            return subset_estimate(training, path, training.estimate(path, point), noise, False)

        size = math.prod(self.problem.data.X.shape) / 20  # a search is mostly Python
        fits = self.context.map(solve, range(len(self.folds)), "Subsets", size)
        return self._held_out([(fit.intercept, fit.coef) for fit in fits])

    def lasso_wins(self) -> bool:
        """Whether the lasso predicts better, and is either as small or shown to be needed."""
        gain = self.gain_in_errors()
        if gain <= 0:
            return False
        if gain**2 > CRITICAL or _size(self.lasso) <= _size(self.subset):
            return True
        if (
            self.problem.data.clusters is not None
        ):  # the marginal likelihood takes rows as unrelated
            return False
        return gain**2 + dense_evidence(self.problem, self.subset, self.noise) > CRITICAL

    def gain_in_errors(self) -> float:
        """The lasso's gain in held-out deviance, over its standard error."""
        data, subset_costs = self.problem.data, self._costs(self.subset_eta)
        gains = np.where(data.weights > 0, subset_costs - self._costs(self.lasso_eta), 0.0)
        gain = np.average(gains, weights=data.weights)
        if data.clusters is None:
            variance = data.weights @ (gains - gain) ** 2
        else:
            variance = np.sum(np.bincount(data.clusters, data.weights * (gains - gain)) ** 2)
        null = self._mean(self._costs(self._held_out_path(0)), data.weights)
        rounding = max(1e-10 * null, 1e-26 * self._mean(data.y**2, data.weights))
        error = np.sqrt(variance) / data.weights.sum()
        return float(gain / max(error, rounding)) if gain > rounding else 0.0

    def held_out(self, eta: Floats, counts: Floats) -> riata.HeldOut:
        """The score of some held-out predictions, and the null model's, on the counted rows."""
        measure, factor = MEASURES.get(self.problem.loss.family, ("mean squared error", 1.0))
        scores = (self._mean(self._costs(each), counts) for each in (eta, self._held_out_path(0)))
        return riata.HeldOut(measure, *(factor * score for score in scores))

    @property
    def _lasso_if_needed(self) -> riata.Estimate | None:
        return None if self.problem.loss.residual else self.lasso

    def _longer_path(self) -> riata.Path:
        return self.problem.replace(tolerance=TOLERANCE).path(self.curve.lambdas)

    def _held_out_path(self, point: int) -> Floats:
        return self._held_out([(path.intercept[point], path.coef_at(point)) for path in self.paths])

    def _held_out(self, models: list[tuple[float, Floats]]) -> Floats:
        data = self.problem.data
        eta = np.zeros(len(data.y)) if data.offset is None else data.offset.copy()
        for rows, (intercept, coef) in zip(self.folds.held_out, models, strict=True):
            support = np.flatnonzero(coef)
            eta[rows] += intercept + data.X[rows[:, None], support] @ coef[support]
        return eta

    def _costs(self, eta: Floats) -> Floats:
        return deviance_residuals(self.problem.loss, self.problem.data.y, eta) ** 2

    @staticmethod
    def _mean(values: Floats, counts: Floats) -> float:
        return float(np.average(values[counts > 0], weights=counts[counts > 0]))


def subset_estimate(
    problem: riata.Problem,
    path: riata.Path | None,
    lasso: riata.Estimate | None,
    noise: float | None,
    bounded: bool = True,
) -> riata.Estimate:
    """The best subset's fit. Least squares keep to the bounds only if ``bounded``."""

    def refit(columns: Indices) -> riata.Estimate:
        if noise is None:
            return unpenalised(problem, columns)
        return likelihood.refit(problem, columns)

    if noise is None:
        subset = best_subset(problem, path)
    else:
        assert path is not None
        assert lasso is not None
        subset = likelihood.best_likelihood_subset(problem, path, lasso, noise)
    if problem.data.clusters is None and not bounded:
        return riata.Estimate(intercept=subset.intercept, coef=subset.coef, problem=problem)
    return pruned(problem, subset, refit)


def unpenalised(problem: riata.Problem, columns: Indices) -> riata.Estimate:
    """The problem's loss on some columns, with no penalty."""
    factors = np.full(len(problem.scales), np.inf)
    factors[columns] = 0.0
    return problem.estimate(problem.with_data(factors=factors).solver().solve(np.zeros(1)), 0)


def _size(estimate: riata.Estimate) -> int:
    return int(np.count_nonzero(estimate.coef))
