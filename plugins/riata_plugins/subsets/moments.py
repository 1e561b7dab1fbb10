"""The means and cross-products of some columns and a response, from which subsets are fitted."""

from typing import NamedTuple

import numpy as np

import riata
from riata import stats
from riata.arrays import Floats, Indices

#: The most cells of a sparse X that are filled in merely to save time.
MOST_FILLED = 1 << 24


def is_tall(problem: riata.Problem) -> bool:
    """Whether passes over the rows are the cost, and a dense copy of X would fit."""
    X = problem.data.X
    copyable = isinstance(X, np.ndarray) or X.shape[0] * X.shape[1] <= MOST_FILLED
    return copyable and stats.effective_rows(problem.data.weights) > 20 * len(problem.scales)


class Moments(NamedTuple):
    """The weighted means of some standardised columns and, last, of y; and their covariances."""

    columns: Indices
    means: Floats
    products: Floats

    @classmethod
    def of(cls, problem: riata.Problem, columns: Indices) -> "Moments":
        """Those of a problem's own y and weights, from its Gram matrix where that pays."""
        data = problem.data
        if isinstance(data.X, np.ndarray) and len(data.X) > max(1000, 4 * data.X.shape[1]):
            gram = problem.gram()
            raw = np.empty((len(columns) + 1,) * 2)
            raw[:-1, :-1], raw[-1, -1] = gram.matrix[np.ix_(columns, columns)], gram.mean_square
            raw[-1, :-1] = raw[:-1, -1] = gram.target[columns]
            means = np.append(gram.matrix[-1, columns], gram.target[-1]) * data.intercept
            products = raw - np.outer(means, means)
            if (products.diagonal() > 1e-3 * raw.diagonal()).all():  # or digits have cancelled
                means[-1] += gram.y_centre
                return cls(columns, means, products)
        return cls.under(problem, columns, data.response, data.weights)

    @classmethod
    def under(
        cls, problem: riata.Problem, columns: Indices, y: Floats, weights: Floats
    ) -> "Moments":
        """Those of any y and weights."""
        shares, centred = weights / weights.sum(), problem.data.intercept
        if not isinstance(problem.data.X, np.ndarray) and not problem.design.centre[columns].any():
            return cls._of_sparse(problem, columns, y, shares)
        block = np.vstack([problem.design.standardised(columns), y])
        origin = block[:, shares.argmax()] * centred  # makes a constant exactly zero
        block -= origin[:, None]
        means = block @ shares * centred
        block -= means[:, None]
        block *= np.sqrt(shares)
        return cls(columns, means + origin, block @ block.T)

    @classmethod
    def _of_sparse(
        cls, problem: riata.Problem, columns: Indices, y: Floats, shares: Floats
    ) -> "Moments":
        """Columns that hold zeros have means too small to cancel digits, so they stay sparse."""
        Z = problem.data.X[:, columns].multiply(problem.design.inverse_scale[columns]).tocsc()
        weighted, origin = Z.multiply(shares[:, None]).T, y[shares.argmax()]
        means = np.append(shares @ Z, origin + shares @ (y - origin)) * problem.data.intercept
        products, y = np.empty((len(means), len(means))), y - means[-1]
        products[:-1, :-1] = (weighted @ Z).toarray() - np.outer(means[:-1], means[:-1])
        products[-1] = products[:, -1] = np.append(weighted @ y, shares @ y**2)
        # A column that is constant in the weighted rows is left with rounding error alone.
        constant = np.flatnonzero(products.diagonal()[:-1] <= 1e-10 * means[:-1] ** 2)
        products[constant] = products[:, constant] = 0.0
        return cls(columns, means, products)

    @property
    def norms(self) -> Floats:
        """The standard deviations, or 1 for a constant."""
        norms = np.sqrt(self.products.diagonal())
        return np.where(norms > 0, norms, 1.0)

    @property
    def correlations(self) -> Floats:
        return self.products / np.outer(self.norms, self.norms)
