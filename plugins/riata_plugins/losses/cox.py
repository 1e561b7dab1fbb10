"""Cox's partial likelihood (1972), with Efron's or Breslow's ties, late entry and strata."""

from typing import Any

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins.losses._elementary import exp, log
from riata_plugins.losses._risk_sets import DEATH, RiskSets, columns_of, over_rows, over_times

#: One pass takes the rows whose η is within this of the largest, and the risk sets that hold one.
BAND = 200.0
LEAST_RISK = 1e-120
ROUNDING = 1e-14


@riata.joint_loss_kernel
def cox(
    y: Floats,
    eta: Floats,
    weights: Floats,
    score: Floats,
    curvature: Floats,
    spans: Indices,
    strata: Indices,
    time: Indices,
    left: Floats,
    mass: Floats,
    deaths: Floats,
    saturated: float,
) -> float:
    total, pending, ceiling = -saturated, mass.copy(), np.inf
    for i in range(len(eta)):
        score[i], curvature[i] = -deaths[i], 0.0
        total -= deaths[i] * eta[i] if deaths[i] else 0.0
    # exp(η) can span more than a double does. Risk sets that underflow wait for another pass.
    while pending.any():
        top = largest_below(eta, weights, ceiling)
        if top == -np.inf:
            return np.inf
        risk = np.empty(len(eta))
        for i in range(len(eta)):
            risk[i] = weights[i] * exp(eta[i] - top) if eta[i] <= top else 0.0
        value, steps = hazards(over_rows(risk, spans, strata), top, time, left, pending)
        hazard, squares = over_times(steps[0], spans, strata), over_times(steps[1], spans, strata)
        for i in range(len(eta)):
            expected = risk[i] * (hazard[i] + steps[2, spans[DEATH, i]])
            score[i] += expected
            curvature[i] += expected - risk[i] ** 2 * (squares[i] + steps[3, spans[DEATH, i]])
        total, ceiling = total + value, top - BAND
    for i in range(len(eta)):  # a lone event's score is 0, and its rounding must not pass for one
        score[i] = score[i] if abs(score[i]) > ROUNDING * deaths[i] else 0.0
    return total


def largest_below(eta: Floats, weights: Floats, ceiling: float) -> float:
    top = -np.inf
    for i in range(len(eta)):
        if top < eta[i] < ceiling and weights[i] > 0:
            top = eta[i]
    return top


def hazards(
    at_risk: Floats, top: float, time: Indices, left: Floats, mass: Floats
) -> tuple[float, Floats]:
    """Σ mass·log(risk), and by time Σ mass/risk and Σ mass/risk², for survivors and for the dying.

    The terms that are taken lose their mass.
    """
    risk, total = np.empty(len(time)), 0.0
    for t in range(len(time)):
        risk[t] = at_risk[0, time[t]] + left[t] * at_risk[1, time[t]]
    for t in range(len(time)):
        total += mass[t] * (log(risk[t]) + top) if risk[t] > LEAST_RISK else 0.0
    steps = np.zeros((4, at_risk.shape[1]))
    for t in range(len(time)):
        if risk[t] > LEAST_RISK:
            k, inverse = time[t], 1 / risk[t]
            step, mass[t] = mass[t] * inverse, 0.0
            steps[0, k] += step
            steps[1, k] += step * inverse
            steps[2, k] += step * left[t]
            steps[3, k] += step * inverse * left[t] ** 2
    return total, steps


class Cox(riata.Loss):
    """Half the deviance of the partial likelihood: Σ over events of log Σ_at risk exp(η) − η.

    The columns of y are the time, the event (0 or 1) and, optionally, the start and the stratum.
    A row is at risk in its own stratum, after its start and up to its time. Under Efron's rule
    tied events count as rows, whatever their weights, as in R's survival.
    """

    name = family = "cox"
    kernel = cox
    residual = False
    structured = shift_invariant = coupled = True
    #: Whether tied events leave the risk set one by one (Efron), or all stay in it (Breslow).
    efron: bool = True

    def check_response(self, y: Floats) -> None:
        if not 2 <= y.shape[1] <= 4:
            raise riata.InputError("The cox loss needs y from riata.survival(time, event).")
        time, event, start, _ = columns_of(y)
        for bad, fault in [
            (time < 0, "a negative time"),
            ((event != 0) & (event != 1), "an event that is neither 0 nor 1"),
            (start >= time, "a start that is not before its time"),
        ]:
            if bad.any():
                raise riata.InputError(f"y has {fault} in row {bad.argmax()}.")
        if not event.any():
            raise riata.InputError("y has no events: every time is censored.")

    def prepare(self, y: Floats, weights: Floats) -> dict[str, Any]:
        return RiskSets.of(y, weights / weights.sum(), self.efron)._asdict()

    def mean(self, eta: Floats) -> Floats:
        """The relative risk, which is infinite if it is beyond a double."""
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def dispersion(self, y: Floats, eta: Floats, weights: Floats) -> float:
        return 1.0

    def strata(self, y: Floats) -> Floats:
        return y[:, 1]

    def hazard(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The stratum, the time and the step in the hazard of η = 0, at each time with an event."""
        labels, times, steps = self.log_hazard(y, eta, weights)
        with np.errstate(over="ignore"):
            return labels, times, np.exp(steps)

    def log_hazard(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The same with the logs of the steps, which a double holds however far η spreads."""
        sets, ceiling = RiskSets.of(y, weights, self.efron), np.inf
        terms, steps = np.full(len(sets.time), np.nan), np.full(len(sets.times), -np.inf)
        while np.isnan(terms).any() and (top := largest_below(eta, weights, ceiling)) > -np.inf:
            risk = weights / weights.sum() * np.exp(np.where(eta <= top, eta - top, -np.inf))
            survivors, dying = over_rows(risk, sets.spans, sets.strata)[:, sets.time]
            at_risk, ceiling = survivors + sets.left * dying, top - BAND
            taken = np.isnan(terms) & (at_risk > LEAST_RISK)
            terms[taken] = np.log(sets.mass[taken] / weights.sum() / at_risk[taken]) - top
        np.logaddexp.at(steps, sets.time, terms)
        return sets.labels, sets.times, steps


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Cox()]
