"""The exponential squared loss (Wang, Jiang, Huang and Zhang 2013), also known as Welsch's."""

import math

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.nonconvex import FromPilot
from riata_plugins.scales import pilot_scale

#: γ is tuned over these multiples of the squared scale. On normal data, more is always better.
MULTIPLES = np.geomspace(1, 100, 41)
#: The γ, in squared scales, that is 95% efficient at the normal.
EFFICIENT = 8.91


@riata.loss_kernel
def exponential_squared(y: float, eta: float, gamma: float) -> tuple[float, float, float]:
    error = eta - y
    u = min(error**2 / gamma, 800.0)
    weight = math.exp(-u)
    return -gamma / 2 * math.expm1(-u), error * weight, (1 - 2 * u) * weight


class ExponentialSquared(FromPilot):
    """γ/2 · (1 − exp(−r²/γ)), descended from ``pilot``. Near 0 it is r²/2.

    Left out, γ minimises the asymptotic variance E ψ² / (E ψ′)² at the pilot's residuals, among
    the values that keep the breakdown point at 1/2. That is riata's reading: the paper minimises
    the determinant of the whole covariance matrix, which does not exist for p ≥ n.
    """

    name = "exponential_squared"
    kernel = exponential_squared
    gamma: float | None = None

    def __post_init__(self) -> None:
        self.require(self.gamma is None or self.gamma > 0, "gamma", "positive")

    @property
    def width(self) -> float:
        assert self.gamma is not None
        return math.sqrt(self.gamma / EFFICIENT)

    def widened(self, factor: float) -> "ExponentialSquared":
        return self.replace(gamma=EFFICIENT * (self.width * factor) ** 2)

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        pilot, gamma = context.pilot(self.pilot, problem.data), self.gamma
        if gamma is None:
            scale = pilot_scale(pilot, "mad")
            gamma = best_multiple(pilot.residuals() / scale, problem.data.weights) * scale**2
        return [problem.replace(loss=self.replace(gamma=gamma), start=pilot).tuned(gamma=gamma)]


def best_multiple(residuals: Floats, weights: Floats) -> float:
    """The most efficient admissible γ for residuals of unit scale."""
    shares, u = weights / weights.sum(), np.minimum(residuals**2 / MULTIPLES[:, None], 800.0)
    weight, outlying = np.exp(-u), np.abs(residuals) >= 2.5
    slope = ((1 - 2 * u) * weight) @ shares
    admissible = (np.where(outlying, 1.0, 1 - weight) @ shares <= 0.5) & (slope > 0)
    if not admissible.any() or stats.median(np.abs(residuals), weights) < 1e-3:
        return EFFICIENT  # too many outliers to tune on, or an exact fit
    variance = ((residuals * weight) ** 2 @ shares)[admissible] / slope[admissible] ** 2
    return float(MULTIPLES[admissible][variance.argmin()])


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [ExponentialSquared()]
