"""Whether a bounded loss estimates the slopes of least squares, and more precisely."""

from collections.abc import Iterator

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats
from riata_plugins.losses.bisquare import Bisquare
from riata_plugins.subsets.exchange import JITTER
from riata_plugins.subsets.procedures import TunedLasso

#: The bisquare must be this many times as efficient. It is 0.95 at the normal, and 1.9 at t₃.
EFFICIENCY = 1.1
#: The joint level of the two tests that both estimate the same.
LEVEL = 0.05


def bisquare_is_better(lasso: TunedLasso, pilot: riata.Estimate | None) -> bool:
    """Whether the lasso's held-out errors have heavy tails, and those do not depend on X."""
    problem, held_out = lasso.problem, lasso.eta
    if pilot is None or not problem.loss.quadratic:
        return False
    counts = problem.data.weights
    errors = np.where(counts > 0, problem.data.y - held_out, 0.0)
    errors -= stats.median(errors, counts)
    spread = stats.mad(errors, counts)
    if not spread or not pilot.scale:
        return False
    influence = _influence(errors, counts, spread)
    efficient = _variance(errors, counts) > EFFICIENCY * _variance(influence, counts)
    return efficient and min(_p_values(problem, pilot, held_out)) > LEVEL / 2


def _p_values(problem: riata.Problem, pilot: riata.Estimate, held_out: Floats) -> Iterator[float]:
    """Two tests that the pilot estimates what least squares do.

    Hausman's (1978): they differ by the regression on X of the difference of their influences. And
    Davidson and MacKinnon's (1981): the lasso must not foresee the pilot's residuals.
    """
    from scipy.special import chdtrc, ndtr

    counts = problem.data.weights
    assert pilot.scale is not None
    residuals = np.where(counts > 0, pilot.residuals(), 0.0)
    if len(columns := problem.design.standardised(np.flatnonzero(pilot.coef))):
        difference = residuals - _influence(residuals, counts, pilot.scale)
        score = _standard_score(columns, difference, counts)
        yield chdtrc(len(score), score @ score)
    disagreement = residuals - (problem.data.y - held_out)
    yield ndtr(-_standard_score(disagreement[None], residuals, counts)[0])


def _standard_score(columns: Floats, values: Floats, counts: Floats) -> Floats:
    """The covariances of some columns with some values, standard normal if those are unrelated.

    Their variance is the sandwich's, which lets the spread of the values depend on the columns.
    """
    block, counts = np.vstack([columns, values])[:, counts > 0], counts[counts > 0]
    block -= np.average(block, 1, counts)[:, None]
    products = block[:-1] * block[-1]
    products /= np.maximum(np.sqrt(products**2 @ counts), 1e-300)[:, None]
    variance = (products * counts) @ products.T + JITTER * np.eye(len(products))
    return np.linalg.solve(np.linalg.cholesky(variance), products @ counts)


def _influence(errors: Floats, counts: Floats, scale: float) -> Floats:
    """ψ(r)/E ψ′ of the bisquare, which for least squares is r itself."""
    loss, ones = Bisquare(scale=scale), np.ones(len(errors))
    _, (scores,), (curvatures,) = loss.kernel.evaluate(loss, 0 * ones, errors[None], ones)
    return scores / max(np.average(curvatures, weights=counts), 1e-3)


def _variance(values: Floats, counts: Floats) -> float:
    return float(np.average((values - np.average(values, weights=counts)) ** 2, weights=counts))
