"""The loss of S-estimators (Rousseeuw and Yohai 1984)."""

import riata
from riata.arrays import Floats
from riata_plugins.nonconvex import Searched
from riata_plugins.scales.estimators import consistent_cutoff, m_scale

ROUNDING_OFF = 1e-3


@riata.joint_loss_kernel
def squared_m_scale(
    y: Floats,
    eta: Floats,
    shares: Floats,
    score: Floats,
    curvature: Floats,
    breakdown: float,
    c: float,
) -> float:
    for i in range(len(y)):
        score[i] = eta[i] - y[i]
    scale, total = m_scale(score, shares, breakdown, c), 0.0
    t = 1 / max((c * scale) ** 2, 1e-300)
    for i in range(len(y)):
        u = min(score[i] ** 2 * t, 1.0)
        curvature[i] = shares[i] * (1 - u) ** 2
        total += curvature[i] * u
    factor = 1 / (c**2 * total) if total > 0 else 1.0
    for i in range(len(y)):
        curvature[i] *= factor
        score[i] *= curvature[i]
    return scale**2 / 2


class S(Searched):
    """s²/2, where the M-scale s solves mean ρ(r/cs) = ``breakdown`` for Tukey's bisquare ρ.

    Left out, ``c`` makes s consistent at the normal: 2.937 for a breakdown point of 0.25.

    Where all but exactly that share of the rows can be fitted without error, as for p > n, s has
    a cusp and no gradient. A path that runs into one is solved with a breakdown point smaller by
    one part in 1000, which rounds the cusp off.
    """

    name = "s"
    kernel = squared_m_scale
    trials: int = 160  # it has far fewer local minima than trimmed squares
    breakdown: float = 0.25
    c: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(0 < self.breakdown <= 0.5, "breakdown", "above 0 and at most 0.5")
        self.require(self.c is None or self.c > 0, "c", "positive")

    @property
    def exact_share(self) -> float:
        return 1 - self.breakdown

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        loss = self.replace(c=self.c or consistent_cutoff(self.breakdown))
        return super().variants(problem.replace(loss=loss), context)

    def lambda_max(self, problem: riata.Problem) -> float:
        try:
            return super().lambda_max(problem)
        except riata.ConvergenceError:
            return super().lambda_max(self._rounded_off(problem))

    def path(self, problem: riata.Problem, lambdas: Floats) -> riata.Path:
        try:
            return super().path(problem, lambdas)
        except riata.ConvergenceError:
            return super().path(self._rounded_off(problem), lambdas)

    def _rounded_off(self, problem: riata.Problem) -> riata.Problem:
        return problem.replace(loss=self.replace(breakdown=self.breakdown * (1 - ROUNDING_OFF)))


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [S()]
