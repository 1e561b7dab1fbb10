"""How far the scores xᵀr of null columns are from normal, with variance ‖x‖²‖r‖²/n."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from riata.arrays import Floats, Indices, Matrix
from riata_plugins.protection.columns import Columns, sampled
from riata_plugins.protection.pilot import Pilot

#: A departure counts once it is this large, as a share, and this many standard errors.
TOLERATED, SIGNIFICANT = 0.25, 3.0
#: Random vectors with which the spread of rᵀXXᵀr is measured.
PROBES = 16


def indicators(clusters: Indices) -> Matrix:
    """The sparse matrix, clusters × rows, that sums over each cluster."""
    labels = np.unique(clusters, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


class Departures(NamedTuple):
    """Two ratios for each column, which are 1 if its score is like a normal dummy's."""

    #: The sandwich variance of its score, over that of a dummy's.
    variances: Floats
    #: Its chance, with the rows permuted, of a score that one null in 5p reaches, over a dummy's.
    tails: Floats
    #: The mean variance ratio outside the pilot, or 1 if that is not clearly larger.
    inflation: float

    @property
    def has_long_tails(self) -> bool:
        """Whether null columns reach large scores clearly more often than normal dummies."""
        return bool(self.tails.mean() > 1 + TOLERATED)


def departures(
    pilot: Pilot, noise: Floats, clusters: Indices | None = None, whole: bool = False
) -> Departures:
    """The departures of a sample of the columns, or of the ``whole`` matrix, with some noise."""
    n, p = pilot.columns.n, pilot.columns.p
    which = slice(p) if whole else sampled(n, p)
    columns = pilot.columns.some(which)
    summing = None if clusters is None else indicators(clusters)

    def moments(block: slice) -> tuple[Floats, Floats]:
        values = columns.take(block)
        squares = values * values
        if summing is None:
            variances = squares @ noise**2
        else:
            variances = ((summing @ (values * noise).T) ** 2).sum(0)
        return np.array([n * variances, *_cumulants(values, squares)]), squares.sum(0)

    by_column, by_row = zip(*columns.map(moments, taken=True), strict=True)
    variances, skewness, kurtosis = np.hstack(by_column)
    # The two-sided Edgeworth series of a sum of products, far out in its tail.
    # If most of y is tied, rare columns can fit all the rest, and leave a residual with no tail.
    vectors = np.array([pilot.residual, *[pilot.response] * pilot.is_tied])
    their_skewness, their_kurtosis = _cumulants(vectors, vectors**2)
    z = ndtri(1 / (10 * pilot.columns.varying + 10))
    excess = np.outer(their_kurtosis, kurtosis) * z**4 / (24 * n)
    excess += np.outer(their_skewness, skewness) ** 2 * z**6 / (72 * n)
    tails = np.where(columns.constant, 1, 1 + excess.max(0, initial=0))

    nulls = ~columns.constant & ~np.isin(np.arange(p)[which], pilot.terms)
    nulls = nulls if nulls.any() else ~columns.constant
    inflation = float(variances[nulls].sum() / max(nulls.sum(), 1))
    # Its variance if the rows are permuted, and what pairs of rows in a cluster add.
    spread = np.var(n * sum(by_row) / columns.varying) * np.var(n * noise**2) / n
    spread += 0 if summing is None else 2 / (summing.shape[0] * max(nulls.sum(), 1))
    clear = inflation - 1 > max(TOLERATED, SIGNIFICANT * np.sqrt(spread))
    return Departures(variances, tails, inflation if clear else 1.0)


def _cumulants(vectors: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The skewness and excess kurtosis of centred vectors of length 1, and 0 for zero vectors."""
    n = vectors.shape[1]
    fourth = np.einsum("ij,ij->i", squares, squares)
    return np.sqrt(n) * np.einsum("ij,ij->i", squares, vectors), (n * fourth - 3) * (fourth > 0)


def background(columns: Columns, residual: Floats, fitted: Indices) -> tuple[float, float]:
    """The mean squared score of a residual over its null value, and that excess in standard errors.

    It is large if many columns have small effects, or if similar rows have similar noise. This is
    the score test of γ = 0 for noise with covariance I + γXXᵀ.
    """
    probes = columns.rows.centre(np.random.default_rng(0).standard_normal((PROBES, columns.n)))
    basis = np.linalg.qr(columns.take(fitted).T)[0]
    vectors = np.vstack([residual, probes])
    vectors -= vectors @ basis @ basis.T
    free = columns.n - len(columns.rows.axes) - len(fitted)
    if free < PROBES or (length := np.linalg.norm(vectors[0])) < 1e-7:
        return 1.0, 0.0
    vectors[0] *= np.sqrt(free) / length

    def sums(_: slice, products: Floats) -> tuple[Floats, float]:
        scores = products[: PROBES + 1]
        return scores @ scores.T, float((products[PROBES + 1 :] ** 2).sum())

    parts = columns.scan(np.vstack([vectors, basis.T]), sums)
    forms = np.sum([form for form, _ in parts], axis=0)
    trace = columns.varying - sum(explained for _, explained in parts)
    if trace < 1e-6:
        return 1.0, 0.0
    # For independent normal g and h, (gᵀKh)² has the mean tr K².
    squared_trace = np.mean(forms[1:, 1:][np.triu_indices(PROBES, 1)] ** 2)
    variance = 2 * max(squared_trace - trace**2 / free, squared_trace / 10) / trace**2
    ratio = float(forms[0, 0] / trace)
    # The cube root of a scaled χ² is nearly normal (Wilson and Hilferty).
    return ratio, float(3 * (np.cbrt(ratio) - 1 + variance / 9) / np.sqrt(variance))
