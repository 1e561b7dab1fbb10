"""Knockoffs X̃ of columns X with the correlations Σ.

For S = diag(s), X̃ = X(I − Σ⁻¹S) + NC with CᵀC = 2S − SΣ⁻¹S has the correlations Σ within itself and
Σ − S with X. Fixed-X knockoffs take Σ = XᵀX and an orthonormal N that is orthogonal to X. Gaussian
model-X knockoffs take the population's Σ and a normal N. Here each column is a row of its array.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, eigvalsh
from scipy.optimize import brentq

from riata.arrays import Floats, Indices

#: A column of which the others explain all but this share cannot be told from its knockoff.
EXPLAINED = 1e-6


class Recipe(NamedTuple):
    """How to make the knockoffs of the ``tested`` columns."""

    tested: Indices
    s: Floats
    #: Σ⁻¹S, of all columns × those tested, and the upper triangular C.
    pull: Floats
    root: Floats

    def knockoffs(self, values: Floats, noise: Floats) -> Floats:
        """X̃, from X and N."""
        return values[self.tested] - self.pull.T @ values + self.root.T @ noise


def invert(correlations: Floats) -> Floats:
    """Σ⁻¹. A column that is a combination of others gets a diagonal entry above 1/EXPLAINED."""
    values, vectors = np.linalg.eigh(correlations)
    return vectors / np.maximum(values, EXPLAINED**2) @ vectors.T


def recipe(precision: Floats, separation: str) -> Recipe:
    """The recipe for Σ⁻¹, with s by maximum ``"entropy"``, or the largest ``"equal"`` s."""
    tested = np.flatnonzero(np.diag(precision) < 1 / EXPLAINED)
    inner = precision[np.ix_(tested, tested)]
    if not len(tested):
        return Recipe(tested, np.empty(0), precision[:, :0], inner)
    if separation == "equal":
        # Just inside the limit 2·λmin(Σ), at which C would be singular.
        s = np.full(len(tested), min(2 * (1 - 1e-9) / eigvalsh(inner)[-1], 1.0))
    else:
        s = _most_entropy(inner)
    root = cholesky(np.diag(2 * s) - inner * np.outer(s, s))
    return Recipe(tested, s, precision[:, tested] * s, root)


def _most_entropy(precision: Floats) -> Floats:
    """The multiple of each column's conditional variance that maximises det cov(X, X̃).

    That keeps a lasso from rebuilding a signal out of knockoffs (Spector and Janson 2022).
    """
    variances = 1 / np.diag(precision)
    values = eigvalsh(precision * np.sqrt(np.outer(variances, variances)))

    def slope(multiple: float) -> float:
        return float(np.mean(1 / multiple - values / (2 - multiple * values)))

    return variances * brentq(slope, 1e-9, 2 * (1 - 1e-9) / values[-1])
