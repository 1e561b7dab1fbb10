"""The Wilcoxon rank loss (Jaeckel 1972)."""

from typing import Any

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins._isotonic import pool_adjacent_violators
from riata_plugins._ordering import ascending


@riata.proximal_loss_kernel
def rank(errors: Floats, weights: Floats, step: float, score: Floats, pairs: float) -> float:
    # The map keeps the order of the errors, and within one order the loss is linear.
    rows = np.flatnonzero(weights)
    rows = rows[ascending(errors[rows])]
    slopes, moved, below = np.empty(len(rows)), np.empty(len(rows)), 0.0
    for k, i in enumerate(rows):
        slopes[k] = (2 * below + weights[i] - 1) / pairs  # the weight below, less that above
        moved[k], below = errors[i] - step * slopes[k], below + weights[i]
    nearest = moved.copy()
    pool_adjacent_violators(nearest, weights[rows])
    score[:], total, middle = 0.0, 0.0, nearest[len(rows) // 2]
    for k, i in enumerate(rows):
        score[i] = weights[i] * (slopes[k] + (moved[k] - nearest[k]) / step)
        errors[i], total = nearest[k], total + weights[i] * slopes[k] * (nearest[k] - middle)
    return total


class Rank(riata.Loss):
    """The mean over pairs of rows of |rᵢ − rⱼ|. The intercept is the median residual.

    It resists outliers in y, needs no scale, and is 95% efficient under normal errors.
    """

    name = "rank"
    kernel = rank
    degree = 1
    shift_invariant = averages_ties = True

    def prepare(self, y: Floats, weights: Floats) -> dict[str, Any]:
        rows = max(stats.effective_rows(weights), 2.0)
        return {"pairs": (1 - 1 / rows) / 2}  # the number of pairs, over the square of the rows

    def dispersion(self, y: Floats, eta: Floats, weights: Floats) -> float:
        """E ψ² / E ψ′ = (4/3) / (4∫f²), with ∫f² as under normal errors of this robust scale."""
        residuals = y - eta
        scale = stats.mad(residuals, weights) or stats.spread(residuals, weights)
        return float(2 * np.sqrt(np.pi) * scale / 3)


@riata.hookimpl
def riata_losses() -> list[riata.Loss]:
    return [Rank()]
