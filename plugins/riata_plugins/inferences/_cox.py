"""The derivatives of Cox's partial likelihood, in which risk sets tie the rows together."""

from dataclasses import dataclass

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.inferences._scores import Score
from riata_plugins.losses._risk_sets import DEATH, RiskSets, over_rows, over_times

_over_rows, _over_times = riata.jit(over_rows), riata.jit(over_times)


@dataclass(frozen=True)
class Hazard:
    """Sums over the terms of the partial likelihood, with each row's risk vᵢ·exp(ηᵢ)."""

    sets: RiskSets
    risk: Floats

    def at_risk(self, values: Floats) -> Floats:
        """For each term, Σ risk·values over its risk set."""
        sets = self.sets
        survivors, dying = _over_rows(self.risk * values, sets.spans, sets.strata)[:, sets.time]
        return survivors + sets.left * dying

    def by_time(self, values: Floats) -> Floats:
        return np.bincount(self.sets.time, values, len(self.sets.times) + 1).astype(float)

    def exposure(self, steps: Floats) -> Floats:
        """For each row, its risk times Σ steps over the terms at which it is at risk."""
        sets = self.sets
        survived = _over_times(self.by_time(steps), sets.spans, sets.strata)
        return self.risk * (survived + self.by_time(steps * sets.left)[sets.spans[DEATH]])


@dataclass(frozen=True)
class CoxScore(Score):
    """``curvature`` is the number of events that each row was expected to have."""

    hazard: Hazard
    #: The total risk of each term.
    totals: Floats

    def times_hessian(self, block: Floats) -> Floats:
        product = self.curvature[:, None] * block
        steps = self.hazard.sets.mass / self.totals
        for j, column in enumerate(block.T):
            product[:, j] -= self.hazard.exposure(steps * self.hazard.at_risk(column) / self.totals)
        return product

    def contributions(self, block: Floats, gradient: Floats) -> Floats:
        """Minus the score residuals ∫ (xᵢ − x̄(t)) dMᵢ(t) of Lin and Wei (1989)."""
        parts, hazard, sets = self.times_hessian(block), self.hazard, self.hazard.sets
        terms = np.maximum(hazard.by_time(np.ones(len(sets.time))), 1)
        for j, column in enumerate(block.T):
            means = hazard.by_time(hazard.at_risk(column) / self.totals) / terms
            parts[:, j] -= sets.deaths * (column - means[sets.spans[DEATH]])
        return parts


def cox_score(loss: riata.Loss, data: riata.Data, eta: Floats) -> CoxScore:
    """The score at η."""
    sets = RiskSets.of(data.y, data.weights, loss.parameters["efron"])
    hazard = Hazard(sets, data.weights * np.exp(np.maximum(eta - eta.max(), -300)))
    totals = hazard.at_risk(np.ones(len(eta)))
    expected = hazard.exposure(sets.mass / totals)
    usual = sets.deaths.sum() / data.weights.sum()
    # The events seen and expected have one mean, and their average is never near zero at an event.
    weights = np.maximum((expected + sets.deaths) / 2, data.weights * usual / 100)
    informative = expected + sets.deaths > 1e-6 * usual * data.weights
    hazard = Hazard(sets, hazard.risk * informative)
    expected = expected * informative
    return CoxScore(expected - sets.deaths, expected, weights, hazard, totals)
