"""The best subset, unless the signal is spread over many columns."""

from collections.abc import Sequence

import numpy as np

import riata
from riata import stats, tuning
from riata_plugins.losses.bisquare import Bisquare
from riata_plugins.subsets.contest import held_out, lasso_wins
from riata_plugins.subsets.heavy_tails import bisquare_is_better
from riata_plugins.subsets.notes import DENSE, HEAVY_TAILS, cautions
from riata_plugins.subsets.procedures import BestSubset, TunedLasso
from riata_plugins.subsets.refits import at_the_mean, on_kept_rows, refit, residual_scale


class SubsetOrLasso(riata.Selector):
    """The best subset of columns, unpenalised; or the lasso, where the signal is spread out.

    A few strong signals are best found by subset selection, and many weak ones are best kept by
    shrinkage. Both are cross-validated on the same folds. The lasso wins if that, together with the
    marginal likelihood of a dense model, rejects the subset. ``model`` may also
    insist on "subset" or "lasso".

    Under a robust loss they are compared by least squares on the rows that its pilot keeps, and the
    winner is refitted under that loss. Under ``screened_squared`` the subset gets the same, with
    the bisquare, if the errors have heavy tails that do not depend on X.
    """

    name = "subset_or_lasso"
    folds: int = 10
    model: str | None = None

    def __post_init__(self) -> None:
        self.require_count("folds", 2)
        self.require(self.model in (None, "subset", "lasso"), "model", "None, 'subset' or 'lasso'")

    def select(self, problems: Sequence[riata.Problem], context: riata.Context) -> riata.Estimate:
        problem, insisted = problems[0], self.insisted(problems)
        weights, pilot = problem.data.weights, problem.start
        counts = weights * (stats.effective_rows(weights) / weights.sum())
        plain = problem.with_data(weights=counts).replace(start=None)
        own_loss = problem.loss.residual and not problem.loss.quadratic
        if own_loss:
            plain = on_kept_rows(plain, pilot)
        lasso = TunedLasso.of(plain, tuning.make_folds(plain, self.folds, context.rng), context)
        heavy = not own_loss and insisted != "lasso" and bisquare_is_better(lasso, pilot)
        subset = BestSubset(on_kept_rows(plain, pilot) if heavy else plain, lasso, context)
        dense = insisted == "lasso" or (not insisted and lasso_wins(lasso, subset))
        winner, notes = lasso if dense else subset, [*problem.notes]
        fit = winner.estimate
        if dense and not insisted and fit.coef[subset.estimate.coef == 0].any():
            notes.append(DENSE)
        if own_loss:
            fit = refit(problem, fit, dense)
        elif heavy and pilot and not dense:
            problem = problem.replace(loss=Bisquare(scale=pilot.scale))
            fit = at_the_mean(refit(problem, fit, dense))
            notes.append(HEAVY_TAILS)
        level = {"lambda": fit.tuning["lambda"]} if dense else {}
        return riata.Estimate(
            intercept=fit.intercept,
            coef=fit.coef,
            problem=problem,
            tuning=problem.tuning | {"model": "lasso" if dense else "subset"} | level,
            scale=pilot.scale if pilot and own_loss else residual_scale(fit, counts),
            held_out=None if own_loss else held_out(lasso, winner.eta),
            curve=fit.curve,
            notes=(*notes, *cautions(lasso, fit, winner.eta)),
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


@riata.hookimpl
def riata_selectors() -> list[riata.Selector]:
    return [SubsetOrLasso()]
