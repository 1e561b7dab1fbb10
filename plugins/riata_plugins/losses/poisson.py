"""Poisson regression."""

import math

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.losses._elementary import exp, log


@riata.loss_kernel
def poisson(y: float, eta: float) -> tuple[float, float, float]:
    mean = exp(eta)
    return mean - y + y * (log(y) - eta), mean - y, mean


class Poisson(riata.Loss):
    """Half the Poisson deviance with the log link. y is not negative."""

    name = family = "poisson"
    kernel = poisson
    residual = False

    def check_response(self, y: Floats) -> None:
        if len(negative := np.flatnonzero(y < 0)):
            raise riata.InputError(
                f"The poisson loss needs y >= 0, but y[{negative[0]}] is {y[negative[0]]}."
            )

    def start(self, y: Floats, weights: Floats) -> float:
        return math.log(np.average(y, weights=weights) or 1e-6)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(eta)


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Poisson()]
