"""The best subset, unless the signal is spread over many columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.selectors._folds import Fold
from riata_plugins.selectors._grid import first_minimum
from riata_plugins.selectors.cross_validation import CrossValidation
from riata_plugins.subsets.evidence import dense_evidence
from riata_plugins.subsets.exchange import Subset, best_subset, least_squares

LAMBDAS = 30
#: With fewer rows than this, the two procedures cannot be told apart.
FEWEST_ROWS = 10
#: The lasso wins if the evidence, plus this much per standard error of its gain, is enough;
PER_ERROR, ENOUGH = 4.0, 25.0
#: or if its gain, less this many standard errors, is still this share of its error.
SURE, CLEAR_GAIN = 2.5, 0.05
#: A rejected row is taken back if the lasso fits it to within this many of its usual errors.
REACH = 5.0
#: The lasso gives up this share of its cross-validated error for a smaller model.
LEEWAY = 0.03
DENSE_NOTE = (
    "The signal seems spread over many weak or correlated columns, so the lasso was kept in place "
    "of the best subset. Some of the selected columns are likely to be noise."
)


class SubsetOrLasso(riata.Selector):
    """The best subset of columns, unpenalised; or the lasso, where the signal is spread out.

    A few strong signals are best found by subset selection, and many weak ones are best kept by
    shrinkage. Both procedures are cross-validated on the same folds, by least squares on the rows
    that the loss's pilot does not reject. In small samples that alone is too noisy to decide, so
    the marginal likelihood of a dense model counts too. The winner is then fitted to all rows
    under the method's own loss. ``model`` may also insist on "subset" or "lasso".
    """

    name = "subset_or_lasso"
    folds: int = 10
    model: str | None = None

    def __post_init__(self) -> None:
        self.require_count("folds", 2)
        self.require(self.model in (None, "subset", "lasso"), "model", "None, 'subset' or 'lasso'")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem, start = problems[0], problems[0].start
        if len(problems) > 1 or not problem.loss.residual:
            raise riata.InputError(
                f"The selector {self.name} needs a loss of the residuals, and one value of each "
                "parameter. Use the selector cv."
            )
        if problem.penalty.name != "lasso":
            raise riata.InputError(
                f"The selector {self.name} has no use for the penalty {problem.penalty.name}. "
                "Give a selector too, such as cv."
            )
        weights, factors = problem.data.weights, problem.data.factors
        # A subset has one price for every column, so only the lasso can honour unequal factors.
        unequal = len(np.unique(factors[(factors > 0) & (factors < np.inf)])) > 1
        if unequal and self.model == "subset":
            raise riata.InputError("With model='subset', penalty_factor must be 0, 1 or infinite.")
        counts = weights * (stats.effective_rows(weights) / weights.sum())
        rejected = start.outliers if start and start.outliers is not None else weights == 0
        plain = least_squares(problem, counts * ~rejected)
        subset = best_subset(plain)
        insisted = self.model == "lasso" or unequal
        if insisted or (self.model is None and self.is_dense(plain, subset, context)):
            lasso = sparsest(self.tuned_lasso(problem, plain, counts, context))
            estimate = refit_lasso(problem, lasso).replace(notes=() if insisted else (DENSE_NOTE,))
        else:
            estimate = refit_subset(problem, subset)
        return estimate.replace(scale=start.scale if start else None, path=None)

    def is_dense(self, plain: riata.Problem, subset: Subset, context: riata.Context) -> bool:
        """Whether the lasso is to be preferred."""
        data, rows = plain.data, plain.data.weights.sum()
        if rows < FEWEST_ROWS or np.count_nonzero(data.weights) < 3:
            return False
        lambdas = plain.grid(LAMBDAS, grid_ratio(plain))
        errors = np.zeros((len(lambdas) + 1, len(data.y)))

        def fill(fold: Fold) -> None:
            training, held = plain.with_data(weights=fold.training_weights), fold.held_out
            path = training.path(lambdas)
            rival = best_subset(training, path)
            errors[:-1, held] = path.fitted(data, held) - data.y[held]
            errors[-1, held] = (data.linear_predictor(rival.intercept, rival.coef) - data.y)[held]

        (folds,) = CrossValidation(folds=self.folds).partitions(plain, context.rng)
        tasks: list[Callable[[], Any]] = [partial(dense_evidence, plain, subset)]
        tasks += [partial(fill, fold) for fold in folds]
        evidence, *_ = context.map(call, tasks, "Cross-validation", np.prod(data.X.shape) / 20)
        shares, costs = data.weights / rows, errors**2
        score = costs @ shares
        best = first_minimum(score[:-1])
        gain = score[-1] - score[best]
        noise = np.sqrt(shares @ (costs[-1] - costs[best] - gain) ** 2 / rows)
        if noise <= 1e-10 * score[0] or score[0] <= 1e-26 * shares @ data.y**2:
            return False  # both are exact, or both select nothing
        if gain - SURE * noise > CLEAR_GAIN * score[best]:
            return True
        return bool(evidence + PER_ERROR * gain / noise > ENOUGH)

    def tuned_lasso(
        self, problem: riata.Problem, plain: riata.Problem, counts: Floats, context: riata.Context
    ) -> riata.Estimate:
        """The cross-validated lasso, with the rows that only a sparse pilot could not fit."""
        validation = CrossValidation(folds=self.folds, count=LAMBDAS, ratio=grid_ratio(plain))
        lasso = validation.select([plain], context)
        assert lasso.curve is not None
        near = np.abs(lasso.residuals()) <= REACH * np.sqrt(2 * lasso.curve.score.min())
        weights = np.where(near, counts, plain.data.weights)
        if np.array_equal(weights, plain.data.weights):
            return lasso
        return validation.select([least_squares(problem, weights)], context)


def grid_ratio(plain: riata.Problem) -> float:
    return 1e-3 if plain.data.weights.sum() > len(plain.scales) else 2e-2


def sparsest(lasso: riata.Estimate) -> riata.Estimate:
    """The model at the largest λ that predicts nearly as well as the best."""
    assert lasso.curve is not None
    assert lasso.path is not None
    chosen = int(np.argmax(lasso.curve.score <= (1 + LEEWAY) * lasso.curve.score.min()))
    return lasso.problem.estimate(lasso.path, chosen, curve=replace(lasso.curve, chosen=chosen))


def refit_subset(problem: riata.Problem, subset: Subset) -> riata.Estimate:
    """The method's loss on the subset's columns, with no penalty."""
    start = riata.Estimate(intercept=subset.intercept, coef=subset.coef, problem=problem)
    factors = np.full(len(subset.coef), np.inf)
    factors[subset.columns] = 0.0
    path = problem.replace(start=start).with_data(factors=factors).solver().solve(np.zeros(1))
    return problem.estimate(path, 0).replace(tuning=problem.tuning | {"model": "subset"})


def refit_lasso(problem: riata.Problem, lasso: riata.Estimate) -> riata.Estimate:
    """The method's loss and penalty, with as much shrinkage as the cross-validated lasso has."""
    assert lasso.curve is not None
    problem = problem.replace(scales=lasso.problem.scales).tuned(model="lasso")
    weights, residuals = problem.data.weights, lasso.residuals()
    # The loss's mean curvature, by a second difference so that a kink counts too.
    step = (stats.spread(residuals, weights) or 1.0) / 4
    values = problem.loss.value(residuals, np.outer([-step, 0, step], weights >= 0), weights)
    curvature = max((values[0] - 2 * values[1] + values[2]) / step**2, 0.1)
    path = (
        problem.replace(start=lasso).solver().solve(np.array([lasso.tuning["lambda"] * curvature]))
    )
    return problem.estimate(path, 0, curve=lasso.curve)


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [SubsetOrLasso()]
