"""Least squares on the best subset of columns: the lasso shortlists, and exchanges decide."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices
from riata_plugins.subsets.exchange import JITTER, exchanged
from riata_plugins.subsets.moments import Moments, is_tall
from riata_plugins.subsets.prices import price_list

#: The shortlist doubles from the first length to the last, unless X is tall enough to take whole.
FIRST_SHORTLIST, LAST_SHORTLIST = 24, 192
#: A subset may use up this share of the rows.
LARGEST = 0.6


def least_squares(problem: riata.Problem, weights: Floats) -> riata.Problem:
    """The ordinary lasso of the same columns and constraints, on the rows that have weight.

    It is standardised afresh, so that a wild row that is left out costs no precision.
    """
    standardize = "none" if problem.standardize == "none" else "classical"
    data = problem.data.reweighted(weights)
    return riata.Problem.of(data, riata.loss("squared"), riata.penalty("lasso"), standardize)


def loosened(problem: riata.Problem) -> riata.Problem:
    """For paths that only choose: solved roughly, unless one Newton step is exact anyway."""
    exact = problem.loss.quadratic and isinstance(problem.data.X, np.ndarray)
    return problem if exact else problem.replace(tolerance=1e-3)


class Subset(NamedTuple):
    """A least-squares fit, with the means of the standardised columns that it uses."""

    intercept: float
    coef: Floats
    columns: Indices
    means: Floats
    #: The inverse of their centred, weighted mean cross-products.
    precision: Floats


def best_subset(problem: riata.Problem, path: riata.Path | None = None) -> Subset:
    """The subset with the least n·log(RSS) + price, among the first columns of a lasso path.

    ``problem`` is an ordinary lasso, and ``path`` its path if that is at hand.
    """
    return on_shortlists(problem, path, lambda some: searched(problem, Moments.of(problem, some)))


def on_shortlists(
    problem: riata.Problem, path: riata.Path | None, search: Callable[[Indices], Subset]
) -> Subset:
    """Search the unpenalised columns and ever more of a path's, until few of them are chosen."""
    forced = np.flatnonzero((problem.data.factors == 0) & (problem.design.scale > 0))
    length = len(problem.scales) + 1 if is_tall(problem) else FIRST_SHORTLIST
    longest = min(LAST_SHORTLIST, stats.effective_rows(problem.data.weights))
    ratio = 1e-5 if problem.loss.residual else 1e-3
    lambdas = problem.grid(40, ratio) if path is None else path.lambdas
    while True:
        walked = path or loosened(problem).solver().solve(lambdas, length + len(forced))
        entered = _in_order_of_entry(problem, walked)
        subset = search(np.append(forced, entered[: 2 * length]))
        size = len(subset.columns) - len(forced)
        if 3 * size <= length or len(entered) < length or length >= longest:
            return subset
        length *= 2


def searched(problem: riata.Problem, moments: Moments, total: float = 0.0) -> Subset:
    """The best subset of the columns that the moments are of. The unpenalised ones come first.

    If the noise is known, ``total`` is the deviance of the null model in units of it.
    """
    forced = int(np.sum(problem.data.factors[moments.columns] == 0))
    rows = stats.effective_rows(problem.data.weights)
    most = max(min(len(moments.columns) - forced, int((rows - forced) * LARGEST)), 0)
    matrix = moments.correlations + JITTER * np.eye(len(moments.products))
    chosen = np.arange(forced)
    if moments.products[-1, -1] > 0:
        in_logs = 0.0 if total else rows  # an unknown noise makes the deviance n·log(RSS)
        chosen = exchanged(matrix, forced, price_list(problem, most), in_logs, total)
    norms, products, columns = moments.norms[chosen], moments.products, moments.columns[chosen]
    precision = np.linalg.inv(matrix[chosen][:, chosen]) / np.outer(norms, norms)
    slopes = precision @ products[chosen, -1]
    slopes += precision @ (products[chosen, -1] - products[chosen][:, chosen] @ slopes)  # unjitter
    coef, design, means = np.zeros(len(problem.scales)), problem.design, moments.means[chosen]
    coef[columns] = slopes * design.inverse_scale[columns]
    intercept = moments.means[-1] - means @ slopes - design.centre @ coef
    return Subset(float(intercept), coef, columns, means, precision)


def _in_order_of_entry(problem: riata.Problem, path: riata.Path) -> Indices:
    first = np.argmax(path.values != 0, axis=0)
    size = np.abs(path.values[first, np.arange(len(first))]) * problem.design.scale[path.support]
    entered = path.support[np.lexsort((-size, first))]
    return entered[problem.data.factors[entered] > 0]
