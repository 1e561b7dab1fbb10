"""Huber's criterion with a concomitant scale (Lambert-Lacroix and Zwald 2011)."""

import riata
from riata.arrays import Floats
from riata_plugins.scales import residual_scale


@riata.joint_loss_kernel
def concomitant(
    y: Floats, eta: Floats, weights: Floats, score: Floats, bend: Floats, knee: float, least: float
) -> float:
    # The best s solves mean min(r²/s², knee²) = 1. The left side is concave and piecewise linear
    # in 1/s², so Newton's steps from 0 rise to the root and end there.
    precision = 0.0
    while True:
        inside, outside = 0.0, 0.0
        for i in range(len(y)):
            square = (eta[i] - y[i]) ** 2 if weights[i] > 0 else 0.0
            within = square * precision <= knee**2
            inside += weights[i] * square if within else 0.0
            outside += 0.0 if within else weights[i] * knee**2
        wanted = (1 - outside) / inside if 1 - outside < inside / least**2 else 1 / least**2
        if not wanted > precision:
            break
        precision = wanted
    scale = total = (precision or 1 / least**2) ** -0.5
    for i in range(len(y)):
        error = (eta[i] - y[i]) / scale if weights[i] > 0 else 0.0
        clipped = min(max(error, -knee), knee)
        total += weights[i] * scale * clipped * (2 * error - clipped)
        score[i] = 2 * weights[i] * clipped
        bend[i] = 2 * weights[i] / scale if clipped == error else 0.0
    return total


class ConcomitantHuber(riata.Loss):
    """The minimum over s of mean[s + s·H(r/s)], with H(z) = z² to the knee and linear beyond.

    It is jointly convex, and the knee follows the fit along the path. On normal errors s is about
    0.68σ. As s falls to 0 the loss becomes 2·knee·|r|, so s is kept above ``least``, which is in
    the units of y: by default a twentieth of a robust residual scale. The formula and its
    floor are riata's reading.
    """

    name = "concomitant_huber"
    kernel = concomitant
    degree = 1
    knee: float = 1.345
    least: float | None = None

    def __post_init__(self) -> None:
        self.require(self.knee > 1, "knee", "above 1")
        self.require(self.least is None or self.least > 0, "least", "positive")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        least = self.least or 0.05 * residual_scale(problem)
        return [problem.replace(loss=self.replace(least=least))]


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [ConcomitantHuber()]
