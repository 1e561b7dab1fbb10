"""Least trimmed squares (Rousseeuw 1984)."""

import math

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.nonconvex import Searched


@riata.jit
def quantile(values: Floats, shares: Floats, level: float) -> float:
    """The least value with at least ``level`` of the weight at or below it. Spoils both arrays."""
    count = len(values)
    while True:
        pivot, below, tied = values[count // 2], 0.0, 0.0
        for i in range(count):
            below += shares[i] if values[i] < pivot else 0.0
            tied += shares[i] if values[i] == pivot else 0.0
        side, kept = -1.0 if below >= level else 1.0, 0
        if side > 0:
            level -= below + tied
        for i in range(count if level > 0 else 0):
            value = values[i]
            values[kept], shares[kept] = value, shares[i]
            kept += side * (value - pivot) > 0
        if kept == 0:
            return pivot
        count = kept


@riata.joint_loss_kernel
def trimmed_squares(
    y: Floats, eta: Floats, shares: Floats, score: Floats, curvature: Floats, keep: float
) -> float:
    for i in range(len(y)):
        score[i], curvature[i] = abs(eta[i] - y[i]), shares[i]
    edge, inside, tied = quantile(score, curvature, keep - 1e-12), 0.0, 0.0
    for i in range(len(y)):
        size = abs(eta[i] - y[i])
        inside += shares[i] if size < edge else 0.0
        tied += shares[i] if size == edge else 0.0
    part, total = (keep - inside) / tied if tied else 0.0, 0.0  # rows on the edge share its room
    for i in range(len(y)):
        error = eta[i] - y[i]
        counts = 1.0 if abs(error) < edge else part if abs(error) == edge else 0.0
        curvature[i] = counts * shares[i] / keep
        score[i] = curvature[i] * error
        total += score[i] * error
    return total / 2


class Trimmed(Searched):
    """Half the mean of the h = ⌈keep·n⌉ smallest squared residuals."""

    name = "trimmed"
    kernel = trimmed_squares
    keep: float = 0.75

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(0.5 <= self.keep <= 1, "keep", "from 0.5 to 1")

    @property
    def exact_share(self) -> float:
        return self.keep

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        rows = stats.effective_rows(problem.data.weights)
        loss = self.replace(keep=min(math.ceil(self.keep * rows - 1e-9) / rows, 1.0))
        return super().variants(problem.replace(loss=loss), context)


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Trimmed()]
