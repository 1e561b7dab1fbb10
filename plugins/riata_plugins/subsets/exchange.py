"""Least squares on the best subset of columns: the lasso shortlists, and exchanges decide."""

from typing import NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices

#: Added to the diagonal of the correlation matrix, so that collinear columns can be factored.
JITTER = 1e-11
#: A fit that leaves less than this share of the variance of y is exact.
EXACT = 1e-9
FIRST_SHORTLIST = 24
#: The most cells of a sparse X that are filled in merely to save time.
MOST_FILLED = 1 << 24


def price_list(problem: riata.Problem, count: int) -> Floats:
    """What n·log(RSS) must fall by to pay for 0, 1, ..., ``count`` penalised columns.

    The k-th costs about log n, as in BIC, and more while many candidates compete for each place.
    """
    factors, rows = problem.data.factors, stats.effective_rows(problem.data.weights)
    candidates = np.sum((factors > 0) & (factors < np.inf) & (problem.design.scale > 0))
    k = np.arange(1.0, count + 1)
    rivals = np.log(np.maximum((candidates + 1 - k) / k, 1.0))
    each = np.maximum(np.log(rows) + rivals, 2 + 2 * rivals)
    return np.append(0.0, np.cumsum(each * rows / np.maximum(rows - k - 1, 1e-9)))


def least_squares(problem: riata.Problem, weights: Floats) -> riata.Problem:
    """The ordinary lasso of the same columns and constraints, on the rows that have weight.

    It is standardised afresh, so that a wild row that is left out costs no precision.
    """
    data = problem.data.replace(X=problem.data.X, weights=weights)
    standardize = "none" if problem.standardize == "none" else "classical"
    return riata.Problem.of(data, riata.loss("squared"), riata.penalty("lasso"), standardize)


class Subset(NamedTuple):
    """A least-squares fit, with the means of the standardised columns that it uses."""

    intercept: float
    coef: Floats
    columns: Indices
    means: Floats
    #: The inverse of their centred, weighted mean cross-products.
    precision: Floats


class Exchange:
    """Local search over subsets, given the correlations of some columns and, last, of y."""

    def __init__(self, correlations: Floats, forced: int, rows: float, cost: Floats) -> None:
        self.matrix = correlations + JITTER * np.eye(len(correlations))
        self.forced, self.rows, self.cost = forced, rows, cost

    def criterion(self, rss: Floats, size: int | Indices) -> Floats:
        return self.rows * np.log(np.maximum(rss, EXACT)) + self.cost[size - self.forced]

    def search(self) -> list[int]:
        """Prune and mend a generous run of leading columns, and a frugal one. Keep the better."""
        sizes = np.arange(self.forced, self.forced + len(self.cost))
        explained = np.append(0.0, np.cumsum(np.linalg.cholesky(self.matrix)[-1, :-1] ** 2))
        score = self.criterion(1 - explained[sizes], sizes)
        runs = {int(sizes[np.argmin(score - rebate * self.cost)]) for rebate in (0.0, 0.7)}
        return min((self.descend(list(range(run))) for run in sorted(runs)), key=lambda x: x[0])[1]

    def descend(self, chosen: list[int]) -> tuple[float, list[int]]:
        """Take the best move for as long as it helps."""
        value, moved = self.best_move(chosen)
        while moved is not None:
            after, following = self.best_move(moved)
            if after >= value:  # rounding promised a gain
                break
            chosen, value, moved = moved, after, following
        return round(value, 4), sorted(chosen)

    def best_move(self, chosen: list[int]) -> tuple[float, list[int] | None]:
        """A subset's criterion, and a better subset one drop, addition or swap away."""
        size, forced, cross = len(chosen), self.forced, self.matrix[chosen]
        inverse = np.linalg.inv(cross[:, chosen])
        slopes = inverse @ cross  # of every column, and of y, on the chosen ones
        left = self.matrix.diagonal() - np.einsum("ij,ij->j", cross, slopes)
        shared = self.matrix[-1] - cross[:, -1] @ slopes
        # Row 0 keeps every chosen column, and each further row gives one up.
        freed = np.zeros((1 + size - forced, len(left)))
        freed[1:] = slopes[forced:] / np.sqrt(inverse.diagonal()[forced:, None])
        left, shared = left + freed**2, shared + freed * freed[:, -1:]
        rss, left = left[:, -1], left[:, :-1]
        value = float(self.criterion(rss[0], size))
        if size > forced and self.criterion(rss[1:].min(), size - 1) < value:
            out = forced + int(rss[1:].argmin())
            return value, chosen[:out] + chosen[out + 1 :]
        after = rss[:, None] - shared[:, :-1] ** 2 / np.where(left > 1e3 * JITTER, left, np.inf)
        after[:, chosen] = np.inf
        if not after.size:
            return value, None
        if size - forced + 1 < len(self.cost) and self.criterion(after[0].min(), size + 1) < value:
            return value, [*chosen, _first_least(after[0])]
        if size > forced and self.criterion(after[1:].min(), size) < value - 1e-4:
            out, new = divmod(_first_least(after[1:].ravel()), after.shape[1])
            return value, [*chosen[: forced + out], *chosen[forced + out + 1 :], new]
        return value, None


def _first_least(values: Floats) -> int:
    return int(np.argmax(values <= values.min() + 1e-10))


def best_subset(problem: riata.Problem, path: riata.Path | None = None) -> Subset:
    """The subset with the least n·log(RSS) + price, among the first columns of a lasso path.

    The shortlist doubles until it is twice the size of the subset. ``problem`` is an ordinary
    lasso, and ``path`` its path if that is at hand.
    """
    forced = np.flatnonzero((problem.data.factors == 0) & (problem.design.scale > 0))
    length, rows = FIRST_SHORTLIST, stats.effective_rows(problem.data.weights)
    if _is_tall(problem):  # then one pass is cheaper than several short ones
        length = len(problem.scales) + 1
    lambdas = problem.grid(40, 1e-5) if path is None else path.lambdas
    while True:
        walked = path or problem.solver().solve(lambdas, length + len(forced))
        entered = _in_order_of_entry(problem, walked)
        subset = _search(problem, np.append(forced, entered[: 2 * length]), len(forced))
        size = np.count_nonzero(subset.coef) - len(forced)
        if 3 * size <= length or len(entered) < length or length >= rows:
            return subset
        length *= 2


def _in_order_of_entry(problem: riata.Problem, path: riata.Path) -> Indices:
    first = np.argmax(path.values != 0, axis=0)
    size = np.abs(path.values[first, np.arange(len(first))]) * problem.design.scale[path.support]
    entered = path.support[np.lexsort((-size, first))]
    return entered[problem.data.factors[entered] > 0]


def _is_tall(problem: riata.Problem) -> bool:
    """Whether passes over the rows are the cost, and a dense copy of X would fit."""
    X = problem.data.X
    copyable = isinstance(X, np.ndarray) or X.shape[0] * X.shape[1] <= MOST_FILLED
    return copyable and stats.effective_rows(problem.data.weights) > 20 * len(problem.scales)


def _moments(problem: riata.Problem, columns: Indices) -> tuple[Floats, Floats]:
    """The means of some standardised columns and of y, and their centred mean products."""
    data = problem.data
    if _is_tall(problem) and isinstance(data.X, np.ndarray) and len(data.X) > 1000:
        gram = problem.gram()
        raw = np.empty((len(columns) + 1,) * 2)
        raw[:-1, :-1], raw[-1, -1] = gram.matrix[np.ix_(columns, columns)], gram.mean_square
        raw[-1, :-1] = raw[:-1, -1] = gram.target[columns]
        means = np.append(gram.matrix[-1, columns], gram.target[-1]) * data.intercept
        products = raw - np.outer(means, means)
        if (products.diagonal() > 1e-3 * raw.diagonal()).all():  # or else digits have cancelled
            means[-1] += gram.y_centre
            return means, products
    shares = data.weights / data.weights.sum()
    block = np.vstack([problem.design.standardised(columns), data.response])
    origin = block[:, shares.argmax()] * data.intercept  # makes a constant exactly zero
    block -= origin[:, None]
    means = block @ shares * data.intercept
    block -= means[:, None]
    block *= np.sqrt(shares)
    return means + origin, block @ block.T


def _search(problem: riata.Problem, columns: Indices, forced: int) -> Subset:
    data, design = problem.data, problem.design
    rows, (means, products) = stats.effective_rows(data.weights), _moments(problem, columns)
    norms = np.sqrt(products.diagonal())
    norms = np.where(norms > 0, norms, 1.0)
    most = max(min(len(columns) - forced, int((rows - forced) * 0.6)), 0)
    cost = price_list(problem, most)
    exchange = Exchange(products / np.outer(norms, norms), forced, rows, cost)
    chosen = exchange.search() if products[-1, -1] > 0 else list(range(forced))
    precision = np.linalg.inv(exchange.matrix[chosen][:, chosen]).astype(float)
    precision /= np.outer(norms[chosen], norms[chosen])
    slopes = precision @ products[chosen, -1]
    slopes += precision @ (products[chosen, -1] - products[chosen][:, chosen] @ slopes)  # unjitter
    coef = np.zeros(len(data.factors))
    coef[columns[chosen]] = slopes * design.inverse_scale[columns[chosen]]
    intercept = means[-1] - means[chosen] @ slopes - design.centre @ coef
    return Subset(float(intercept), coef, columns[chosen], means[chosen], precision)
