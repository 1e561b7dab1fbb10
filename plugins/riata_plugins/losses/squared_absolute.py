"""The loss of the RA-lasso (Zheng et al. 2016)."""

import numpy as np

import riata
from riata import stats
from riata_plugins.scales import residual_scale


@riata.loss_kernel
def squared_part(y: float, eta: float, omega: float, scale: float) -> tuple[float, float, float]:
    bend = 2 * omega / scale
    return bend * (eta - y) ** 2 / 2, bend * (eta - y), bend


class SquaredAbsolute(riata.Loss):
    """omega·r²/scale + (1 − omega)·|r|. Any omega above 0 gives a wild y unbounded influence.

    ``scale`` is in the units of y; left out, it is a robust residual scale. Left out, ``omega``
    minimises the asymptotic variance under the errors of a ``pilot``, so heavy tails take it to 0.
    That rule is riata's reading.
    """

    name = "squared_absolute"
    kernel = squared_part
    degree = 1
    omega: float | None = None
    scale: float | None = None
    pilot: str | riata.Method = "adaptive_lad_lasso"

    def __post_init__(self) -> None:
        self.require(self.omega is None or 0 <= self.omega <= 1, "omega", "from 0 to 1")
        self.require(self.scale is None or self.scale > 0, "scale", "positive")

    @property
    def kink(self) -> tuple[float, float] | None:
        slope = 1 - (self.omega or 0.0)
        return (slope, slope) if slope else None

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        scale, omega = self.scale or residual_scale(problem), self.omega
        if omega is None:
            omega = _most_efficient(context.pilot(self.pilot, problem.data), scale)
        return [problem.replace(loss=self.replace(omega=omega, scale=scale)).tuned(omega=omega)]


def _most_efficient(pilot: riata.Estimate, scale: float) -> float:
    """The omega of least E ψ² / (E ψ′)², with a kernel estimate of the errors' density at 0."""
    sizes = np.abs(pilot.residuals()) / scale
    weights = pilot.problem.data.weights * (sizes > 1e-6)  # a LAD fit puts some residuals at 0
    if not weights.any():
        return 0.0
    shares = weights / weights.sum()
    width = 0.9 * stats.NORMAL_MAD * stats.median(sizes, weights)
    width *= stats.effective_rows(weights) ** -0.2
    density = shares @ np.exp(-((sizes / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    omega = np.linspace(0, 1, 21)
    score = (2 * np.outer(omega, sizes) + 1 - omega[:, None]) ** 2 @ shares
    return float(omega[np.argmin(score / (2 * omega + 2 * (1 - omega) * density) ** 2)])


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [SquaredAbsolute()]
