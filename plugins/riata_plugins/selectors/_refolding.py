"""Cross-validation as glmnet and hqreg do it, for the protocols of Multach (2018, 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins.scales import response_scale
from riata_plugins.selectors._grid import GridSelector, first_minimum
from riata_plugins.selectors.cross_validation import CrossValidation

#: Errors this close are equal, and the first problem wins.
TIE = 1e-11


class Choice(NamedTuple):
    """The weighted sum of squared held-out errors at the best λ of one problem."""

    error: float
    problem: riata.Problem
    lambdas: Floats
    position: int

    def estimate(self) -> riata.Estimate:
        """The fit to all rows."""
        return self.problem.estimate(self.problem.path(self.lambdas[: self.position + 1]), -1)


@dataclass
class Training:
    """A problem on the rows outside one fold, standardised by themselves."""

    held_out: Indices
    problem: riata.Problem
    #: The least error in the last search of this fold.
    hardness: float = 0.0
    _solver: riata.Solver | None = None

    def path(self, factors: Floats, lambdas: Floats) -> riata.Path:
        """The solutions under some penalty factors."""
        if self._solver is None:
            self._solver = self.problem.with_data(factors=factors).solver()
        else:
            self._solver.set_factors(factors)
        return self._solver.solve(lambdas)

    def errors(self, path: riata.Path, data: riata.Data) -> Floats:
        """Each model's weighted sum of squared errors on the held-out rows."""
        rows = self.held_out
        return (data.y[rows] - path.fitted(data, rows)) ** 2 @ data.weights[rows]


def training_sets(problem: riata.Problem, folds: Any, rng: np.random.Generator) -> list[Training]:
    """Folds with their own column scales and, if the ridge term has y's, their own scale of y."""
    sets = []
    for rows, weights in CrossValidation(folds=folds).partitions(problem, rng)[0]:
        fold = problem.with_data(weights=weights)
        if problem.standardize == "classical":
            deviations = problem.design.deviations(weights)
            fold = fold.replace(scales=np.where(deviations > 0, deviations, problem.scales))
        if "y_scale" in problem.tuning:
            fold = fold.replace(penalty=problem.penalty.replace(y_scale=response_scale(fold)))
        sets.append(Training(rows, fold))
    return sets


def search(
    problem: riata.Problem, lambdas: Floats, sets: Sequence[Training], bar: float = np.inf
) -> Choice | None:
    """The first λ of least error, or None if no error is below the bar.

    Errors only add up, so the λs at either end are given up as soon as they reach the bar. That is
    soonest if the hardest folds come first.
    """
    errors, first, end = np.zeros(len(lambdas)), 0, len(lambdas)
    for training in sorted(sets, key=lambda each: -each.hardness):
        path = training.path(problem.data.factors, lambdas[first:end])
        added = training.errors(path, problem.data)
        errors[first:end] += added
        training.hardness = added.min()
        (hopeful,) = np.nonzero(errors < bar)
        if not len(hopeful):
            return None
        first, end = hopeful[0], hopeful[-1] + 1
    return Choice(float(errors.min()), problem, lambdas, first_minimum(errors))


class RefoldedCV(GridSelector):
    """Minimises the squared cross-validation error, with each fold standardised anew.

    The problems are convex and differ only in their penalty factors. They share one set of
    ``folds``: a number, or a label for each row.
    """

    name = "refolded_cv"
    folds: Any = 10

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        sets = training_sets(problems[0], self.folds, context.rng)
        reach = steepest(problems[0], sets)
        best, best_at = None, 0
        # An exponent near 1 tends to do well, and so sets a low bar for the others.
        exponents = [problem.tuning.get("exponent", 1.0) for problem in problems]
        for at in np.argsort(np.abs(np.log(exponents))):
            bar = best.error * (1 + TIE if at < best_at else 1 - TIE) if best else np.inf
            lambdas = below_null(problems[at], self.grid(problems[at]), reach)
            if choice := search(problems[at], lambdas, sets, bar):
                best, best_at = choice, at
        assert best is not None
        return best.estimate()


def steepest(problem: riata.Problem, sets: Sequence[Training]) -> float:
    """A bound on the null model's gradient in any fold: the root mean square of its scores."""
    data, loss = problem.data, problem.loss
    if problem.standardize != "classical" or not data.intercept:
        return np.inf
    if loss.quadratic:
        share = min(training.problem.data.weights.sum() for training in sets) / data.weights.sum()
        return response_scale(problem) / np.sqrt(share)
    if loss.name == "huber":
        return float(loss.parameters["delta"])
    if loss.name in ("quantile", "smoothed_quantile"):
        return float(max(loss.parameters["tau"], 1 - loss.parameters["tau"]))
    return np.inf


def below_null(problem: riata.Problem, lambdas: Floats, steepest: float) -> Floats:
    """Descending λs, with only the last of those that give every fold its null model."""
    slope = getattr(problem.penalty, "alpha", 0.0) * min(problem.data.factors.min(), 1e100)
    return lambdas[max(np.count_nonzero(lambdas * slope > steepest) - 1, 0) :]
