"""Logistic regression."""

import math

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.losses._elementary import exp, log


@riata.loss_kernel
def binomial(y: float, eta: float) -> tuple[float, float, float]:
    odds = exp(-abs(eta))  # of the less likely outcome, so that nothing overflows
    rare = odds / (1 + odds)
    value = max(eta, 0.0) - y * eta + log(1 + odds) + y * log(y) + (1 - y) * log(1 - y)
    return value, (1 - y) - rare if eta > 0 else rare - y, rare * (1 - rare)


class Binomial(riata.Loss):
    """Half the binomial deviance with the logit link. y is 0 or 1, or a proportion."""

    name = family = "binomial"
    kernel = binomial
    residual = False

    def check_response(self, y: Floats) -> None:
        if len(outside := np.flatnonzero((y < 0) | (y > 1))):
            raise riata.InputError(
                f"The binomial loss needs y from 0 to 1, but y[{outside[0]}] is {y[outside[0]]}."
            )

    def start(self, y: Floats, weights: Floats) -> float:
        share = np.clip(np.average(y, weights=weights), 1e-6, 1 - 1e-6)
        return math.log(share / (1 - share))

    def strata(self, y: Floats) -> Floats:
        return y

    def mean(self, eta: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -eta))

    def dispersion(self, y: Floats, eta: Floats, weights: Floats) -> float:
        return 1.0


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Binomial()]
