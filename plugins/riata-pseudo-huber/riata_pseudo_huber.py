"""The pseudo-Huber loss, as a package of its own."""

import math

import riata
from riata_plugins.scales import residual_scale


@riata.loss_kernel
def pseudo_huber(y: float, eta: float, c: float, scale: float) -> tuple[float, float, float]:
    error = eta - y
    root = math.sqrt(1 + (error / (c * scale)) ** 2)
    return error**2 / (1 + root), error / root, 1 / root**3


class PseudoHuber(riata.Loss):
    """d²·(√(1 + (r/d)²) − 1) with d = c·scale: Huber's loss with its knee rounded off."""

    name = "pseudo_huber"
    kernel = pseudo_huber
    c: float = 1.345
    #: In the units of y. Left out, it is a robust residual scale.
    scale: float | None = None

    def __post_init__(self) -> None:
        self.require(self.c > 0, "c", "positive")
        self.require(self.scale is None or self.scale > 0, "scale", "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        return [problem.replace(loss=self.replace(scale=self.scale or residual_scale(problem)))]


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [PseudoHuber()]


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    return [
        riata.Method(
            name="pseudo_huber_lasso",
            loss="pseudo_huber",
            standardize="robust",
            summary="The lasso with a smooth Huber loss",
        )
    ]
