"""Huber's loss (Huber 1964)."""

import riata
from riata_plugins.scales import residual_scale


@riata.loss_kernel
def huber(y: float, eta: float, delta: float) -> tuple[float, float, float]:
    error = eta - y
    clipped = min(max(error, -delta), delta)
    return clipped * (error - clipped / 2), clipped, 1.0 if clipped == error else 0.0


class Huber(riata.Loss):
    """r²/2 up to |r| = delta, and delta·(|r| − delta/2) beyond.

    ``delta`` is in the units of y. Left out, it is ``knee`` times a robust residual scale.
    """

    name = "huber"
    kernel = huber
    delta: float | None = None
    knee: float = 1.345

    def __post_init__(self) -> None:
        self.require(self.delta is None or self.delta > 0, "delta", "positive")
        self.require(self.knee > 0, "knee", "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        if self.delta is not None:
            return [problem]
        delta = self.knee * residual_scale(problem)
        return [problem.replace(loss=self.replace(delta=delta)).tuned(delta=delta)]


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Huber()]
