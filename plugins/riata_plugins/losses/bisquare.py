"""Tukey's bisquare loss at a fixed scale, the M-step of MM-estimation (Yohai 1987)."""

import riata
from riata_plugins.nonconvex import FromPilot
from riata_plugins.scales.pilots import RULES, pilot_scale


@riata.loss_kernel
def bisquare(y: float, eta: float, c: float, scale: float) -> tuple[float, float, float]:
    cutoff = c * scale
    error = min(max(eta - y, -cutoff), cutoff)
    u = (error / cutoff) ** 2
    return error**2 * (3 - 3 * u + u**2) / 6, error * (1 - u) ** 2, (1 - u) * (1 - 5 * u)


class Bisquare(FromPilot):
    """(cs)²/6 · (1 − (1 − (r/cs)²)³) up to |r| = cs, and constant beyond. Near 0 it is r²/2.

    The descent starts from ``pilot``, which is any method. The scale s is in the units of y. Left
    out, it is drawn from the pilot's residuals by ``rule``: "pilot" for the pilot's own scale or
    else the MAD, "mad", "s" for the M-scale with breakdown point 0.25, or "corrected" for
    Maronna's (2011) M-scale, which allows for the pilot's degrees of freedom. At the normal,
    c = 3.44, 3.88 and 4.685 give 85%, 90% and 95% efficiency.
    """

    name = "bisquare"
    kernel = bisquare
    c: float = 4.685
    scale: float | None = None
    rule: str = "pilot"

    def __post_init__(self) -> None:
        self.require(self.c > 0, "c", "positive")
        self.require(self.scale is None or self.scale > 0, "scale", "positive")
        self.require(self.rule in RULES, "rule", f"one of {list(RULES)}")

    @property
    def width(self) -> float:
        assert self.scale is not None
        return self.scale

    def widened(self, factor: float) -> "Bisquare":
        return self.replace(scale=self.width * factor)

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        pilot = context.pilot(self.pilot, problem.data)
        scale = self.scale or pilot_scale(pilot, self.rule)
        return [problem.replace(loss=self.replace(scale=scale), start=pilot).tuned(scale=scale)]


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Bisquare()]
