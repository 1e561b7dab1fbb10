"""A quick fit of the clear signals, whose residual stands in for the noise in every check."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from riata import stats
from riata.arrays import Floats, Indices
from riata_plugins.protection.columns import Columns, unit_response

#: How often a null column may enter, if the noise is normal.
FALSE_ALARMS = 0.01
#: A residual this short, beside a response of length 1, is rounding.
EXACT = 1e-7


class Pilot(NamedTuple):
    """Forward selection on some columns. Its vectors have length 1, or 0 if nothing is left."""

    columns: Columns
    terms: Indices
    response: Floats
    residual: Floats
    #: The share of the columns' own variance that the terms explain.
    absorbed: float
    #: −2 log likelihood of y under the rows' multipliers, plus 2·log p for each term.
    criterion: float
    #: Whether most values of y are the same, as those of classes and of rare counts are.
    is_tied: bool

    @property
    def is_tall(self) -> bool:
        """Whether the columns are too few to fit, and so hide, a pattern in the noise."""
        return self.columns.n >= 10 * self.columns.varying

    @property
    def noise(self) -> Floats:
        """The vectors in which to look for such a pattern, one in each row."""
        return np.array([self.residual] if self.is_tall else [self.residual, self.response])


def fit_pilot(columns: Columns, y: Floats) -> Pilot:
    """Add the column nearest the residual, while that is nearer than any null would be."""
    response = unit_response(columns.rows, y)
    residual, scores = response, columns.products(response[None])[0]
    terms: list[int] = []
    basis, absorbed = np.empty((0, columns.n)), 0.0
    while (free := columns.n - len(terms) - 2) > 0.75 * columns.n:
        chance = np.sqrt(1 - betaincinv(free / 2, 0.5, FALSE_ALARMS / columns.varying))
        best, length = np.abs(scores).argmax(keepdims=True), float(np.linalg.norm(residual))
        if length < EXACT or abs(scores[best[0]]) <= chance * length:
            break
        direction = columns.take(best)
        direction -= direction @ basis.T @ basis
        direction /= np.linalg.norm(direction)
        loadings, effect = columns.products(direction)[0], direction[0] @ residual
        residual, scores = residual - effect * direction[0], scores - effect * loadings
        basis, absorbed = np.vstack([basis, direction]), absorbed + loadings @ loadings
        terms.append(int(best[0]))
    length = float(np.linalg.norm(residual))
    residual = residual / length if length >= EXACT else 0 * residual
    size = np.linalg.norm(columns.rows.prepare(y / (np.abs(y).max() or 1))) if response.any() else 1
    fit = columns.n * np.log(size * max(length, EXACT)) - np.log(columns.rows.weights).sum()
    criterion = 2 * (fit + len(terms) * np.log(columns.varying))
    chosen, tied = np.array(terms, np.intp), not stats.mad(y[columns.rows.kept])
    return Pilot(columns, chosen, response, residual, absorbed / columns.varying, criterion, tied)
