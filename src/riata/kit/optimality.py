"""How far a path is from its optimality conditions, computed without the engine's solvers."""

import numpy as np
from scipy.optimize import lsq_linear

from riata import stats
from riata.arrays import Floats, dense
from riata.kit.blocks import BlockPenalty
from riata.model.data import by_output
from riata.model.path import Path
from riata.model.problem import Problem

EPSILON = np.finfo(float).eps


def optimality(problem: Problem, path: Path) -> Floats:
    """The largest violation of the KKT conditions at each λ.

    It is measured on standardised columns, as a share of the null model's mean absolute score, so
    that it has no units. What rounding the coefficients to float64 explains is not counted.
    A ``proximal`` problem must have a loss without corners.
    """
    if problem.proximal:
        return _block_optimality(problem, path)
    data, loss = problem.data, problem.loss
    X = dense(data.X)
    used = data.weights > 0
    X, y, shares = X[used], data.y[used], data.weights[used] / data.weights.sum()
    offset = np.zeros(len(y)) if data.offset is None else data.offset[used]
    centred = X - (X[0] + shares @ (X - X[0])) * data.intercept
    norms = np.sqrt(shares @ centred**2)
    usable = (norms > 0) & (problem.scales > 0) & np.isfinite(data.factors)
    Z = np.column_stack([centred[:, usable] / norms[usable], np.full(len(y), data.intercept)])

    def smooth_part(eta: Floats) -> tuple[Floats, Floats]:
        if loss.kernel is None:
            return np.zeros(len(y)), np.zeros(len(y))
        _, score, curvature = loss.kernel.evaluate(loss, y, eta[None], shares)
        return score[0], curvature[0]

    over, under = loss.kink or (0.0, 0.0)
    null = offset + data.intercept * loss.start(y - offset if loss.residual else y, shares)
    scale = np.abs(smooth_part(null)[0]).sum() + min(over, under) or 1.0
    violations = []
    for level, intercept, coef in zip(path.lambdas, path.intercept, path.coef.T, strict=True):
        eta = offset + intercept + X @ coef
        rounding = 32 * EPSILON * (np.abs(offset) + abs(intercept) + np.abs(X) @ np.abs(coef))
        score, curvature = smooth_part(eta)
        near = 1e-8 * (stats.spread(y - offset, shares) or 1.0) + 1e-8 * np.abs(y - null) + rounding
        at_kink = (np.abs(eta - y) <= near) & (over + under > 0)
        score = score + shares * np.where(eta > y, over, -under) * ~at_kink
        low, high = (
            np.append(end[usable] / norms[usable], 0) for end in _range(problem, coef, level)
        )
        gradient = score @ Z
        if at_kink.any():
            kinks = (Z[at_kink] * shares[at_kink, None]).T
            gradient += kinks @ _best_duals(kinks, gradient, low, high, over, under)
        excess = np.maximum(gradient + low, -gradient - high) - (
            np.abs(curvature) * rounding
        ) @ abs(Z)
        violations.append(max(excess.max(), 0.0) / scale)
    return np.array(violations)


def _block_optimality(problem: Problem, path: Path) -> Floats:
    data, loss, penalty = problem.data, problem.loss, BlockPenalty(problem)
    X, shares, n = dense(data.X), data.weights / data.weights.sum(), len(data.y)
    centred = X - (X[shares.argmax()] + shares @ (X - X[shares.argmax()])) * data.intercept
    norms, shape = np.sqrt(shares @ centred**2), (n, problem.outputs)

    def derivatives(eta: Floats) -> list[Floats]:
        found = loss.derivatives(data.y, eta if shape[1] > 1 else eta[:, 0], data.weights)
        return [each.reshape(shape) for each in found]

    offset = np.zeros(shape) + (0.0 if data.offset is None else by_output(data.offset, True))
    start = loss.start(data.response if loss.residual else data.y, shares)
    score, curvature = derivatives(offset + data.intercept * np.asarray(start))
    scale = np.abs(score).sum() / shape[1] or 1.0
    stiffness = np.abs(curvature).sum() or scale / (np.ptp(data.y) or 1.0)
    lower, upper = data.lower[:, None] * (1 - 1e-12), data.upper[:, None] * (1 - 1e-12)
    violations = []
    for k, level in enumerate(path.lambdas):
        intercept, coef = path.intercept[k], path.coef_at(k).reshape(len(norms), -1)
        score, curvature = derivatives(offset + intercept + X @ coef)
        rounding = 32 * EPSILON * (np.abs(offset) + np.abs(intercept) + np.abs(X) @ np.abs(coef))
        excess = centred.T @ score
        excess[(coef == 0) & (np.where(excess > 0, lower, upper) == 0)] = 0.0
        for block in penalty.blocks:
            place, seen = (block.columns, block.outputs), block.seen(coef)
            sizes = np.where(norms[block.columns] > 0, norms[block.columns], 1.0)
            inverse = np.linalg.pinv((block.transform / sizes).T, 0.0) / sizes
            step = 1 / (stiffness * np.mean((inverse * sizes) ** 2) * len(inverse))
            rest = penalty.excess(
                seen, (inverse @ excess[place]).T.ravel(), level * block.factor, step
            )
            excess[place] = block.transform.T @ rest.reshape(-1, len(inverse)).T
        excess[((coef <= lower) & (excess > 0)) | ((coef >= upper) & (excess < 0))] = 0.0
        usable = (norms > 0) & (problem.scales > 0) & (data.factors < np.inf)
        worst = np.abs(excess[usable] / norms[usable, None]).max(initial=0.0)
        worst = max(worst, np.abs(score.sum(axis=0)).max() * data.intercept)
        violations.append(max(worst - np.sum(np.abs(curvature) * rounding), 0.0) / scale)
    return np.array(violations)


def _range(problem: Problem, coef: Floats, level: float) -> tuple[Floats, Floats]:
    """The ends of the subdifferential of the penalty and the bounds, by column."""
    data, penalty = problem.data, problem.penalty
    kept = np.isfinite(data.factors)
    sizes, factors = np.abs(coef * problem.scales)[kept], data.factors[kept]
    slope = np.full(len(coef), np.inf)
    slope[kept] = penalty.kernel.evaluate(penalty, sizes, level * factors[None], factors)[1][0]
    slope[kept] *= problem.scales[kept]
    low, high = np.where(coef > 0, slope, -slope), np.where(coef < 0, -slope, slope)
    low[coef <= data.lower * (1 - 1e-12)] = -np.inf
    high[coef >= data.upper * (1 - 1e-12)] = np.inf
    outside = (coef < data.lower * (1 + 1e-12)) | (coef > data.upper * (1 + 1e-12))
    low[outside] = np.inf
    return low, high


def _best_duals(
    kinks: Floats, gradient: Floats, low: Floats, high: Floats, over: float, under: float
) -> Floats:
    """The subgradients at the rows on the kink that come closest to meeting the conditions."""
    count = kinks.shape[1]
    duals, binding = np.zeros(count), low == high
    while True:  # few conditions bind, so take them in as they are violated
        if binding.any():
            loose = (low < high)[binding]
            duals = lsq_linear(
                np.column_stack([kinks[binding], np.eye(len(loose))[:, loose]]),
                -gradient[binding] - np.where(loose, 0.0, low[binding]),
                (
                    np.append(np.full(count, -under), low[binding][loose]),
                    np.append(np.full(count, over), high[binding][loose]),
                ),
                method="bvls",
                tol=1e-15,
                max_iter=50 * (count + len(loose)),
            ).x[:count]
        total = gradient + kinks @ duals
        excess = np.where(binding, 0.0, np.maximum(total + low, -total - high))
        if not (excess > 1e-14).any():
            return duals
        worst = np.argsort(-excess)[:20]
        binding[worst[excess[worst] > 0]] = True
