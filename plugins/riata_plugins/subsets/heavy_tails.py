"""Whether a bounded loss estimates the slopes of least squares, and more precisely."""

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.losses.bisquare import Bisquare
from riata_plugins.subsets.exchange import JITTER

#: The bisquare must be this many times as efficient. It is 0.95 at the normal, and 1.9 at t₃.
EFFICIENCY = 1.1
#: The level of the test that both estimate the same.
LEVEL = 0.05


def bisquare_is_better(problem: riata.Problem, pilot: riata.Estimate, held_out: Floats) -> bool:
    """Whether the errors have heavy tails that do not depend on X.

    ``held_out`` is the lasso's prediction of each row from the other folds.
    """
    counts = problem.data.weights
    errors = np.where(counts > 0, problem.data.y - held_out, 0.0)
    errors -= stats.median(errors, counts)
    spread = stats.mad(errors, counts)
    if not spread or not pilot.scale:
        return False
    influence = _influence(errors, counts, spread)
    efficient = _variance(errors, counts) > EFFICIENCY * _variance(influence, counts)
    return efficient and _hausman(problem, pilot, held_out) > LEVEL


def _hausman(problem: riata.Problem, pilot: riata.Estimate, held_out: Floats) -> float:
    """The p-value of Hausman's (1978) test, with a variance that lets the spread depend on X.

    The two estimates differ by the regression on X of the difference of their influences. That is
    tested on the pilot's columns, and on the lasso's prediction, which stands for all the others.
    """
    from scipy.special import chdtrc

    counts, rows = problem.data.weights, problem.data.weights > 0
    assert pilot.scale is not None
    residuals = np.where(rows, pilot.residuals(), 0.0)
    difference = residuals - _influence(residuals, counts, pilot.scale)
    columns = problem.design.standardised(np.flatnonzero(pilot.coef))
    block = np.vstack([columns, held_out, difference])[:, rows]
    block -= np.average(block, 1, counts[rows])[:, None]
    products = block[:-1] * block[-1]  # each row's share of the regression's score
    products /= np.maximum(np.sqrt(products**2 @ counts[rows]), 1e-300)[:, None]
    score, variance = products @ counts[rows], (products * counts[rows]) @ products.T
    statistic = score @ np.linalg.solve(variance + JITTER * np.eye(len(score)), score)
    return float(chdtrc(len(score), statistic))


def _influence(errors: Floats, counts: Floats, scale: float) -> Floats:
    """ψ(r)/E ψ′ of the bisquare, which for least squares is r itself."""
    loss, ones = Bisquare(scale=scale), np.ones(len(errors))
    _, (scores,), (curvatures,) = loss.kernel.evaluate(loss, 0 * ones, errors[None], ones)
    return scores / max(np.average(curvatures, weights=counts), 1e-3)


def _variance(values: Floats, counts: Floats) -> float:
    return float(np.average((values - np.average(values, weights=counts)) ** 2, weights=counts))
