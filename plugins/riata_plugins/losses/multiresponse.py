"""Least squares for several responses at once."""

from typing import Any

import riata
from riata.arrays import Floats


@riata.joint_loss_kernel
def mgaussian(y: Floats, eta: Floats, weights: Floats, score: Floats, curvature: Floats) -> float:
    total = 0.0
    for k in range(eta.shape[1]):
        for i in range(len(weights)):
            error = eta[i, k] - y[i, k]
            score[i, k], curvature[i, k] = weights[i] * error, weights[i]
            total += weights[i] * error**2
    return total / 2


class MultiResponse(riata.Loss):
    """Σₖ (yₖ − ηₖ)²/2, where y has a column for each response."""

    name = family = "mgaussian"
    kernel = mgaussian
    residual = False
    structured = quadratic = True

    def check_response(self, y: Floats) -> None:
        if y.shape[1] < 2:
            raise riata.InputError("The mgaussian loss needs y with at least 2 columns.")

    def outputs(self, y: Floats) -> int:
        return y.shape[1]

    def start(self, y: Floats, weights: Floats) -> Any:
        return weights @ y / weights.sum()


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [MultiResponse()]
