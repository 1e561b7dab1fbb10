"""SLOPE, the sorted L1 penalty (Bogdan et al. 2015)."""

import math
from collections.abc import Sequence

import numpy as np

import riata
from riata.arrays import Floats, Indices
from riata_plugins._isotonic import pool_adjacent_violators
from riata_plugins._ordering import ascending


@riata.proximal_penalty_kernel
def sorted_l1(coef: Floats, level: float, step: float, weights: Floats) -> float:
    # Only a size above the smallest threshold can stay, which spares sorting the others.
    least, places, count = step * level * weights[len(coef) - 1], np.empty(len(coef), np.intp), 0
    for j in range(len(coef)):
        places[count] = j
        count += abs(coef[j]) > least
    for j in range(len(coef)):
        coef[j] = coef[j] if abs(coef[j]) > least else 0.0
    negated = np.empty(count)
    for k in range(count):
        negated[k] = -abs(coef[places[k]])
    order, shrunk, total = ascending(negated), np.empty(count), 0.0
    for k in range(count):
        shrunk[k] = negated[order[k]] + step * level * weights[k]
    if step:
        pool_adjacent_violators(shrunk, np.ones(count))
    for k in range(count):
        j, size = places[order[k]], max(-shrunk[k], 0.0)
        coef[j], total = math.copysign(size, coef[j]), total + weights[k] * size
    return level * total


class Slope(riata.Penalty):
    """λ·Σ weights_k·(the k-th largest |β|), which ties together coefficients of like size.

    ``weights`` has one number for each penalised coefficient, and never rises. Left out, they are
    the Benjamini-Hochberg thresholds Φ⁻¹(1 − k·q/2p). With orthogonal columns, normal errors and
    λ = σ/√n, those control the false discovery rate at ``q``. A tuned λ does not.
    """

    name = "slope"
    kernel = sorted_l1
    acts_on = "all"
    sign_invariant = averages_ties = True
    weights: Sequence[float] | Floats | None = None
    q: float = 0.1

    def __post_init__(self) -> None:
        self.require(0 < self.q < 1, "q", "between 0 and 1")
        if self.weights is not None:
            weights = np.asarray(self.weights, float)
            listed = weights.ndim == 1 and len(weights) and 0 < weights[0] < np.inf
            ordered = listed and np.all(np.diff(weights, append=0.0) <= 0)
            self.require(ordered, "weights", "numbers that never rise, are not all 0, nor below 0")

    def variants(self, problem: riata.Problem, context: riata.Context) -> list[riata.Problem]:
        from scipy.special import ndtri

        factors = problem.data.factors
        count = max(int(((factors > 0) & (factors < np.inf)).sum()), 1) * problem.outputs
        if self.weights is None:
            weights = -ndtri(np.arange(1, count + 1) * self.q / (2 * count))
        else:
            weights = np.asarray(self.weights, float)
        if not count <= len(weights) <= len(factors) * problem.outputs:
            raise riata.InputError(
                f"The penalty slope has {len(weights)} weights for {count} penalised coefficients."
            )
        return [problem.replace(penalty=self.replace(weights=weights))]

    def degrees_of_freedom(self, problem: riata.Problem, path: riata.Path) -> Indices:
        """Coefficients of one size count as one (Minami 2020)."""
        factors = problem.data.factors[path.support]
        sizes = np.abs(np.moveaxis(path.values, 1, -1)) * problem.scales[path.support] * factors
        sizes = np.sort(sizes.reshape(len(path.lambdas), -1), axis=1)
        clusters = np.count_nonzero(np.diff(sizes, axis=1, prepend=0.0) > 1e-12 * sizes, axis=1)
        return clusters + np.count_nonzero(factors == 0) * problem.outputs


@riata.hookimpl
def riata_penalties() -> list[riata.Penalty]:
    return [Slope()]
