"""The residual scale that a second stage takes from its pilot."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.scales.estimators import consistent_cutoff, m_scale
from riata_plugins.scales.floors import least_scale


def _own(pilot: riata.Estimate, residuals: Floats, shares: Floats) -> float:
    return pilot.scale or stats.mad(residuals, shares)


def _mad(pilot: riata.Estimate, residuals: Floats, shares: Floats) -> float:
    return stats.mad(residuals, shares)


def _s(pilot: riata.Estimate, residuals: Floats, shares: Floats) -> float:
    return m_scale(residuals, shares, 0.25, consistent_cutoff(0.25))


def _corrected(pilot: riata.Estimate, residuals: Floats, shares: Floats) -> float:
    """Maronna (2011): fitted residuals are too small, the more so the more was fitted."""
    used = (degrees_of_freedom(pilot) + 1) / stats.effective_rows(pilot.problem.data.weights)
    breakdown = max(0.25, (1 - used) / 2)
    c = consistent_cutoff(breakdown)
    if not (scale := m_scale(residuals, shares, breakdown, c)):
        return 0.0
    u = np.clip(residuals / (c * scale), -1, 1)
    psi, slope = u * (1 - u**2) ** 2, (1 - u**2) * (1 - 5 * u**2)
    denominator = float((shares @ slope) * (shares @ (u * psi)))
    return (
        scale * (1 + used / 2 * float(shares @ psi**2) / denominator) if denominator > 0 else scale
    )


RULES = {"pilot": _own, "mad": _mad, "s": _s, "corrected": _corrected}


def pilot_scale(pilot: riata.Estimate, rule: str) -> float:
    """The scale of a pilot's residuals, which is positive even if it fits exactly.

    ``rule`` is "pilot", "mad", "s" or "corrected", as for the loss bisquare.

    >>> round(pilot_scale(problem.estimate(problem.path(np.zeros(1)), 0), "mad"))
    1
    """
    weights = pilot.problem.data.weights
    scale = RULES[rule](pilot, pilot.residuals(), weights / weights.sum())
    return max(float(scale), least_scale(pilot.problem.data.response, weights))


def degrees_of_freedom(pilot: riata.Estimate) -> float:
    """The number of slopes or, for ridge, the trace of the hat matrix of the winsorised columns."""
    problem, support = pilot.problem, np.flatnonzero(pilot.coef)
    if not (problem.penalty.quadratic and pilot.tuning.get("lambda") and len(support)):
        return len(support)
    weights = problem.data.weights
    block = np.clip(problem.design.standardised(support), -3, 3) * np.sqrt(weights / weights.sum())
    variances = np.linalg.svd(block, compute_uv=False) ** 2
    ridge = pilot.tuning["lambda"] * getattr(problem.penalty, "ridge", 1.0)
    return float(np.sum(variances / (variances + ridge)))
