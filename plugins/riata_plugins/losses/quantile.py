"""The check loss of quantile regression (Koenker and Bassett 1978), exact and smoothed."""

import riata
from riata_plugins.scales import residual_scale


class Quantile(riata.Loss):
    """r·(tau − 1[r < 0]), solved exactly. At tau = 0.5 it is |r|/2: least absolute deviations."""

    name = "quantile"
    degree = 1
    tau: float = 0.5

    def __post_init__(self) -> None:
        self.require(0 < self.tau < 1, "tau", "between 0 and 1")

    @property
    def kink(self) -> tuple[float, float]:
        return 1 - self.tau, self.tau


@riata.loss_kernel
def smoothed(y: float, eta: float, tau: float, delta: float) -> tuple[float, float, float]:
    error, tilt = eta - y, 1 - 2 * tau
    sign = min(max(error * (1 / delta), -1.0), 1.0)
    value = sign * (error - delta * sign / 2) + tilt * error
    return value / 2, (sign + tilt) / 2, 0.5 / delta if abs(sign) < 1 else 0.0


class SmoothedQuantile(riata.Loss):
    """The check loss with its kink rounded off for |r| < delta (Yi and Huang 2017).

    The loss lies within delta/4 below the exact one. ``delta`` is in the units of y; left out, it
    is a tenth of a robust residual scale.
    """

    name = "smoothed_quantile"
    kernel = smoothed
    degree = 1
    tau: float = 0.5
    delta: float | None = None

    def __post_init__(self) -> None:
        self.require(0 < self.tau < 1, "tau", "between 0 and 1")
        self.require(self.delta is None or self.delta > 0, "delta", "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        delta = self.delta or 0.1 * residual_scale(problem)
        return [problem.replace(loss=self.replace(delta=delta))]


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Quantile(), SmoothedQuantile()]
