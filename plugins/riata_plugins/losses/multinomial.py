"""Multinomial logistic regression."""

from typing import Any

import numpy as np

import riata
from riata.arrays import Floats
from riata_plugins.losses._elementary import exp, log


@riata.joint_loss_kernel
def multinomial(
    y: Floats,
    eta: Floats,
    weights: Floats,
    score: Floats,
    curvature: Floats,
    observed: Floats,
    entropy: float,
) -> float:
    n, classes = eta.shape
    top, total, value = np.full(n, -np.inf), np.zeros(n), -entropy
    for k in range(classes):
        for i in range(n):
            top[i] = max(top[i], eta[i, k])
    for k in range(classes):
        for i in range(n):
            score[i, k] = exp(eta[i, k] - top[i])
            total[i] += score[i, k]
            value += observed[k, i] * (top[i] - eta[i, k])
    for i in range(n):
        value += weights[i] * log(total[i])
        total[i] = 1 / total[i]
    for k in range(classes):
        for i in range(n):
            chance = score[i, k] * total[i]
            score[i, k] = weights[i] * chance - observed[k, i]
            curvature[i, k] = weights[i] * chance * (1 - chance)
    return value


class Multinomial(riata.Loss):
    """Half the multinomial deviance, with one η for each class: log Σₖ exp(ηₖ) − Σₖ yₖηₖ.

    y has a column for each class, and each row holds an indicator or shares that sum to 1.
    """

    name = family = "multinomial"
    kernel = multinomial
    residual = False
    structured = shift_invariant = True

    def check_response(self, y: Floats) -> None:
        if y.shape[1] < 2:
            raise riata.InputError("y has only one class, so there is nothing to fit.")
        if (bad := (y.min(axis=1) < 0) | (np.abs(y.sum(axis=1) - 1) > 1e-12)).any():
            raise riata.InputError(
                "The multinomial loss needs shares of the classes that sum to 1, but row "
                f"{bad.argmax()} of y is {y[bad.argmax()]}."
            )
        if (rows := np.count_nonzero(y, axis=0)).min() < 2:
            raise riata.InputError(f"Class {rows.argmin()} of y has fewer than 2 rows.")

    def outputs(self, y: Floats) -> int:
        return y.shape[1]

    def prepare(self, y: Floats, weights: Floats) -> dict[str, Any]:
        observed = y.T * weights / weights.sum()
        return {"observed": observed, "entropy": -np.sum(observed * np.log(y.T + (y.T == 0)))}

    def start(self, y: Floats, weights: Floats) -> Floats:
        logs = np.log(np.maximum(weights @ y / weights.sum(), 1e-6))
        return logs - logs.mean()

    def mean(self, eta: Floats) -> Floats:
        """The probabilities of the classes, which are on the last axis."""
        odds = np.exp(eta - eta.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def dispersion(self, y: Floats, eta: Floats, weights: Floats) -> float:
        return 1.0

    def strata(self, y: Floats) -> Floats:
        return y.argmax(axis=1) * 1.0


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Multinomial()]
