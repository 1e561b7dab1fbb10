"""Awkward problems for the proximal solver. `python -m tests.proximal.hostile COUNT` runs many."""

import sys

import numpy as np

import riata
from riata.kit.optimality import optimality
from riata.support.parallel import using_threads
from tests.engine import hostile

LOSSES = [*hostile.LOSSES, "rank"]
PENALTIES = ["group_lasso", "group_elastic_net", "sparse_group_lasso", "slope", "group_mcp"]


def problem(loss, seed):
    """One of the engine's awkward problems, with groups of its columns and a penalty on them."""
    base = hostile.problem("quantile" if loss == "rank" else loss, seed)
    rng, p = np.random.default_rng(abs(seed)), len(base.scales)
    groups = np.unique(rng.integers(1 + p // rng.choice([1, 3, 10]), size=p), return_inverse=True)
    name = rng.choice(PENALTIES + ["lasso"] * 3 * (loss == "rank"))
    penalty, data = riata.penalty(name), base.data.replace(groups=groups[1])
    if name != "lasso":  # a block takes only bounds of 0, and a whitened one none
        kept = name in ("slope", "sparse_group_lasso")
        lower, upper = (np.where(kept & (end == 0), 0, np.inf) for end in (data.lower, data.upper))
        data = data.replace(lower=-lower, upper=upper)
    if name == "slope":  # factors multiply the coefficients that it sorts
        data = data.replace(
            factors=np.where(
                (data.factors > 0) & (data.factors < np.inf), rng.uniform(0.1, 3, p), data.factors
            )
        )
    if name in ("group_elastic_net", "group_mcp"):
        penalty = penalty.replace(y_scale=base.penalty.y_scale)
    if name == "group_mcp" and (loss == "rank" or base.loss.degree == 1):
        penalty = penalty.replace(knot_scale=base.penalty.y_scale)
    own = riata.loss("rank") if loss == "rank" else base.loss
    posed = riata.Problem.of(data, own, penalty, base.standardize)
    return penalty.variants(posed, riata.Context())[0]


class Linear(riata.Loss):
    """A loss with a fixed score, for which the conditions of a smooth loss apply."""

    name, residual, coupled = "linear", False, True
    score: np.ndarray
    curvature: np.ndarray

    def derivatives(self, y, eta, weights):
        return self.score, self.curvature


def violation(loss, seed):
    """The worst optimality violation along a short path.

    At a corner the solver's multipliers are the certificate, if they are a subgradient.
    """
    posed = problem(loss, seed)
    with using_threads():
        lambdas = posed.grid(6, [1e-2, 1e-4][seed % 3 == 0])
        if loss not in ("quantile", "rank"):
            return optimality(posed, posed.path(lambdas)).max()
        solver = posed.solver()
        return max(_certified(posed, solver.solve(level), solver.duals) for level in lambdas)


def _certified(posed, path, duals):
    data, loss = posed.data, posed.loss
    shares, eta = data.weights / data.weights.sum(), path.fitted(data)[0]
    errors, score = eta - data.y, duals * shares
    rounding = 1e-14 * (np.abs(data.y) + np.abs(data.X) @ np.abs(path.coef_at(0))) @ shares
    spread = shares @ np.abs(data.response - np.median(data.response) * data.intercept)
    # A subgradient of a loss of degree 1 is one at 0, whose product with the errors is the loss.
    if loss.kink:
        outside = max(duals.max() - loss.kink[0], -duals.min() - loss.kink[1])
    else:
        outside = np.abs(loss.bind(data.y, data.weights).map(duals, 1.0, shares)[0])[
            shares > 0
        ].max()
    gap = max(path.loss[0] - score @ errors - rounding, 0.0) / (spread + rounding or 1.0)
    fixed = Linear(score=score, curvature=shares / (spread or 1.0))
    linear = riata.Problem.of(data, fixed, posed.penalty, posed.standardize)
    size = np.abs(score).sum()
    return max(outside, gap, optimality(linear, path)[0] * (size or 1.0))


if __name__ == "__main__":
    faults = 0
    for loss in sys.argv[2:] or LOSSES:
        for seed in range(int(sys.argv[1])):
            try:
                worst = violation(loss, seed)
            except riata.ConvergenceError as error:
                worst = error
            if isinstance(worst, Exception) or not worst <= 1e-8:
                faults += not isinstance(worst, Exception)  # a refusal is listed, but is no fault
                print(loss, seed, worst, flush=True)
    sys.exit(f"{faults} faults" if faults else 0)
