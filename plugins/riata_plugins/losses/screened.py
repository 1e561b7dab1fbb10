"""Least squares and the likelihoods, on the rows that are no gross errors."""

from typing import ClassVar

import numpy as np

import riata
from riata.arrays import Mask
from riata_plugins.losses.binomial import Binomial
from riata_plugins.losses.poisson import Poisson
from riata_plugins.losses.squared import Squared
from riata_plugins.screening import gross_errors


class Screened(riata.Loss):
    """The loss ``plain``, with no weight on the rows that ``gross_errors`` sets aside."""

    plain: ClassVar[riata.Loss]

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        data = problem.data
        found = gross_errors(data, context, self.plain)
        if found.aside.any():  # standardised afresh, so that a wild row costs no precision
            data = data.reweighted(data.weights * ~found.aside)
        staying = riata.Problem.of(data, self.plain, problem.penalty, problem.standardize)
        if found.remote is not None and problem.standardize == "classical":
            staying = _scaled_without(staying, found.remote)
        kept = {name: getattr(problem, name) for name in ("tuning", "notes", "tolerance")}
        return [staying.replace(aside=found.reasons, start=found.pilot, **kept)]


def _scaled_without(problem: riata.Problem, remote: Mask) -> riata.Problem:
    """A wild cell that stays would make its column look wide, and so its slope look costly."""
    weights = problem.data.weights
    if not (weights @ remote and weights @ ~remote):
        return problem
    usual = problem.design.deviations(weights * ~remote)
    inflated = (usual > 0) & (problem.scales > 2 * usual)
    return problem.replace(scales=np.where(inflated, usual, problem.scales))


class ScreenedSquared(Screened, Squared):
    """r²/2, without the rows whose y, or whose X and y, stand apart from the others' tails."""

    name = "screened_squared"
    plain = Squared()


class ScreenedBinomial(Screened, Binomial):
    """Half the binomial deviance, without the rows far out in X whose label does not follow."""

    name = "screened_binomial"
    plain = Binomial()


class ScreenedPoisson(Screened, Poisson):
    """Half the Poisson deviance, without the rows that stand apart from the others' tails."""

    name = "screened_poisson"
    plain = Poisson()


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [ScreenedSquared(), ScreenedBinomial(), ScreenedPoisson()]
