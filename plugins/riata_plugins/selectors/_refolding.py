"""Cross-validation as glmnet and hqreg do it, for the protocols of Multach (2018, 2021)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import riata
from riata import tuning
from riata.arrays import Floats
from riata_plugins.losses.squared import Squared
from riata_plugins.scales import response_scale
from riata_plugins.selectors._grid import GridSelector

#: Every method of the two studies is tuned on its squared errors.
SQUARED = Squared()
#: Errors this close are equal, and the first problem wins.
TIE = 1e-11


def refolded(problem: riata.Problem, folds: Any, rng: np.random.Generator) -> tuning.Folds:
    """Folds with their own column scales and, if the ridge term has y's, their own scale of y."""
    dealt = tuning.make_folds(problem, folds, rng)
    scales, y_scales = np.tile(problem.scales, (len(dealt), 1)), np.ones(len(dealt))
    if problem.standardize == "classical":
        deviations = problem.design.deviations(dealt.weights)
        scales = np.where(deviations > 0, deviations, scales)
    if "y_scale" in problem.tuning and problem.tuning["y_scale"] == response_scale(problem):
        own = [response_scale(problem.with_data(weights=weights)) for weights in dealt.weights]
        y_scales = np.array(own) / problem.tuning["y_scale"]
    return dealt.in_units(scales, y_scales)


def estimate_at_minimum(problem: riata.Problem, lambdas: Floats, errors: Floats) -> riata.Estimate:
    """The fit to all rows at the first λ of least error."""
    return problem.estimate(problem.path(lambdas[: tuning.first_minimum(errors) + 1]), -1)


class RefoldedCV(GridSelector):
    """Minimises the squared cross-validation error, with each fold standardised anew.

    The problems are convex and differ only in their penalty factors. They share one set of
    ``folds``: a number, or a label for each row.
    """

    name = "refolded_cv"
    folds: Any = 10

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        folds = refolded(problems[0], self.folds, context.rng)
        gradient = steepest(problems[0], folds)
        grids = [below_null(problem, self.grid(problem), gradient) for problem in problems]
        # An exponent near 1 tends to do well, and so lets the others be given up early.
        exponents = [problem.tuning.get("exponent", 1.0) for problem in problems]
        order = np.argsort(np.abs(np.log(exponents)))
        entrants = [problems[at] for at in order], [grids[at] for at in order]
        raced = tuning.race(*entrants, folds, SQUARED)
        errors = [raced[place] for place in np.argsort(order)]
        least = np.array([each.min() for each in errors])
        best = int(np.argmax(least <= (1 + TIE) * least.min()))
        return estimate_at_minimum(problems[best], grids[best], errors[best])


def steepest(problem: riata.Problem, folds: tuning.Folds) -> float:
    """A bound on the null model's gradient in any fold: the root mean square of its scores."""
    data, loss = problem.data, problem.loss
    if problem.standardize != "classical" or not data.intercept:
        return np.inf
    if loss.quadratic:
        share = folds.weights.sum(axis=1).min() / data.weights.sum()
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
