"""The best subset, unless the signal is spread over many columns."""

from collections.abc import Sequence

import numpy as np

import riata
from riata import stats, tuning
from riata.arrays import Floats
from riata_plugins.losses.bisquare import Bisquare
from riata_plugins.subsets.contest import Contest, unpenalised
from riata_plugins.subsets.heavy_tails import bisquare_is_better
from riata_plugins.subsets.least_squares import least_squares

#: With fewer rows than this, the two procedures cannot be told apart.
FEWEST_ROWS = 10
DENSE_NOTE = (
    "The lasso predicts better here than any small subset, so the signal seems spread over many "
    "weak or correlated columns. Some of the selected columns are likely to be noise."
)
TAILS_NOTE = (
    "The errors have heavy tails, so the slopes are a bisquare fit's, which is more precise."
)


class SubsetOrLasso(riata.Selector):
    """The best subset of columns, unpenalised; or the lasso, where the signal is spread out.

    A few strong signals are best found by subset selection, and many weak ones are best kept by
    shrinkage. Both are cross-validated on the same folds. The lasso wins if that, together with the
    marginal likelihood of a dense model, rejects the subset at the 5% level. ``model`` may also
    insist on "subset" or "lasso".

    Under a robust loss they are compared by least squares on the rows that its pilot keeps, and the
    winner is refitted under that loss. A screened loss gets the same, under the bisquare, if its
    errors have heavy tails that do not depend on X.
    """

    name = "subset_or_lasso"
    folds: int = 10
    model: str | None = None

    def __post_init__(self) -> None:
        self.require_count("folds", 2)
        self.require(self.model in (None, "subset", "lasso"), "model", "None, 'subset' or 'lasso'")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem, pilot = problems[0], problems[0].start
        insisted = self.insisted(problems)
        weights, loss = problem.data.weights, problem.loss
        counts = weights * (stats.effective_rows(weights) / weights.sum())
        plain = problem.with_data(weights=counts).replace(start=None)
        folds = tuning.make_folds(plain, self.folds, context.rng)
        own_loss = loss.residual and not loss.quadratic
        if own_loss:
            contest = on_kept_rows(plain, pilot, folds, context)
        else:
            contest = Contest.of(plain, folds, context)
            if pilot and loss.quadratic and bisquare_is_better(plain, pilot, contest.lasso_eta):
                contest = on_kept_rows(plain, pilot, folds, context)
                loss = Bisquare(scale=pilot.scale)
        enough = contest.problem.data.weights.sum() >= FEWEST_ROWS
        dense = insisted == "lasso" or (not insisted and enough and contest.lasso_wins())
        estimate = contest.lasso if dense else contest.subset
        eta, notes = contest.lasso_eta if dense else contest.subset_eta, [*problem.notes]
        if dense and not insisted and np.count_nonzero(estimate.coef[contest.subset.coef == 0]):
            notes.append(DENSE_NOTE)
        if contest.problem is not plain:
            estimate = refit(problem.replace(loss=loss), estimate, dense)
        if loss is not problem.loss:
            shift = np.average(estimate.residuals(), weights=counts) * problem.data.intercept
            estimate, eta = estimate.replace(intercept=estimate.intercept + shift), eta + shift
            notes.append(TAILS_NOTE)
        level = {"lambda": estimate.tuning["lambda"]} if dense else {}
        return riata.Estimate(
            intercept=estimate.intercept,
            coef=estimate.coef,
            problem=problem.replace(loss=loss),
            tuning=problem.tuning | {"model": "lasso" if dense else "subset"} | level,
            scale=pilot.scale if pilot and own_loss else residual_scale(estimate, counts),
            held_out=None if own_loss else contest.held_out(eta, counts),
            curve=estimate.curve,
            notes=tuple(notes),
        )

    def insisted(self, problems: Sequence[riata.Problem]) -> str | None:
        """The model that must be used, if any. Raises ``InputError`` if neither can be."""
        problem, factors = problems[0], problems[0].data.factors
        known = problem.loss.residual or problem.loss.name in ("binomial", "poisson")
        if len(problems) > 1 or not known or problem.proximal:
            raise riata.InputError(
                f"The selector {self.name} needs a loss of each row's residual, or the binomial or "
                "poisson loss, and one value of each parameter. Use the selector cv."
            )
        if problem.penalty.name != "lasso":
            raise riata.InputError(
                f"The selector {self.name} has no use for the penalty {problem.penalty.name}. "
                "Give a selector too, such as cv."
            )
        # A subset has one price for every column, so only the lasso can honour unequal factors.
        unequal = len(np.unique(factors[(factors > 0) & (factors < np.inf)])) > 1
        if unequal and self.model == "subset":
            raise riata.InputError("With model='subset', penalty_factor must be 0, 1 or infinite.")
        return "lasso" if unequal else self.model


def on_kept_rows(
    problem: riata.Problem,
    pilot: riata.Estimate | None,
    folds: tuning.Folds,
    context: riata.Context,
) -> Contest:
    """The contest by least squares, trained on the rows that the pilot does not reject."""
    kept = problem.data.weights > 0
    if pilot and pilot.outliers is not None and (folds.weights @ ~pilot.outliers).all():
        kept &= ~pilot.outliers
    plain = least_squares(problem, problem.data.weights * kept)
    return Contest.of(plain, tuning.Folds(folds.weights * kept, folds.held_out), context)


def refit(problem: riata.Problem, fit: riata.Estimate, dense: bool) -> riata.Estimate:
    """A least-squares subset or lasso under the problem's loss, with as much shrinkage."""
    problem = problem.replace(start=fit)
    if not dense:
        return unpenalised(problem, np.flatnonzero(fit.coef))
    problem, weights = problem.replace(scales=fit.problem.scales), problem.data.weights
    residuals = fit.residuals()
    # The loss's mean curvature, by a second difference so that a kink counts too.
    step = (stats.spread(residuals, weights) or 1.0) / 4
    values = problem.loss.value(residuals, np.outer([-step, 0, step], weights >= 0), weights)
    curvature = max((values[0] - 2 * values[1] + values[2]) / step**2, 0.1)
    path = problem.solver().solve(np.array([fit.tuning["lambda"] * curvature]))
    return problem.estimate(path, 0, curve=fit.curve)


def residual_scale(fit: riata.Estimate, counts: Floats) -> float | None:
    """The root mean square of the residuals, on their degrees of freedom."""
    if not fit.problem.loss.residual:
        return None
    used, left = counts > 0, counts.sum() - np.count_nonzero(fit.coef) - fit.problem.data.intercept
    return float(np.sqrt(counts[used] @ fit.residuals()[used] ** 2 / max(left, 1.0)))


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [SubsetOrLasso()]
