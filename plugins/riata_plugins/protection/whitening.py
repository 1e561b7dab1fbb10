"""Generalised least squares for noise with covariance σ²(I + γK), where K is known.

K is given by its eigenvalues and the change to its eigenvectors. γ is fitted by restricted maximum
likelihood, and multiplying X and y by (I + γK)^(−½) then leaves independent noise and the same
coefficients. At that γ the mean squared score of K's own columns is exactly that of normal dummies.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from riata.arrays import Floats, Indices, Matrix
from riata_plugins.protection.columns import Columns, Rows, Whitening
from riata_plugins.protection.pilot import Pilot, fit_pilot
from riata_plugins.protection.scores import indicators

#: The range of γ times the mean eigenvalue: the shared variance over that of each row's own noise.
RATIOS = 1e-4, 1e8
#: The autocorrelations that are tried for serial noise.
AUTOCORRELATIONS = 0.5, 0.8, 0.95, 0.99
ROUNDS = 5


class Spectrum(NamedTuple):
    """K: its eigenvalues other than 0, and the maps of vectors to and from their coordinates."""

    values: Floats
    coordinates: Callable[[Floats], Floats]
    vectors: Callable[[Floats], Floats]

    @classmethod
    def of(cls, values: Floats, basis: Matrix) -> "Spectrum":
        """With one eigenvector in each row of ``basis``."""
        return cls(values, lambda vectors: vectors @ basis.T, lambda parts: parts @ basis)

    def whitening(self, gamma: float) -> Whitening:
        """(I + γK)^(−½)."""
        removed = 1 - 1 / np.sqrt(1 + gamma * self.values)
        return lambda vectors: vectors - self.vectors(removed * self.coordinates(vectors))


def of_clusters(clusters: Indices) -> Spectrum:
    """A random intercept for each cluster."""
    summing = indicators(clusters)
    sizes = summing.sum(1)
    return Spectrum.of(sizes, (summing / np.sqrt(sizes)[:, None]).tocsr())


def of_similarity(columns: Columns) -> Spectrum:
    """K = XXᵀ, as in the mixed models of genetics."""
    if columns.n <= columns.p:
        similarity = np.zeros((columns.n, columns.n))
        for block in columns.blocks:
            values = columns.take(block)
            similarity += values.T @ values
        eigenvalues, basis = np.linalg.eigh(similarity)
        return Spectrum.of(np.maximum(eigenvalues, 0), basis.T)
    eigenvalues, loadings = np.linalg.eigh(columns.gram())
    kept = eigenvalues > 1e-8 * eigenvalues[-1]
    weights = (loadings[:, kept] / np.sqrt(eigenvalues[kept])).T
    return Spectrum.of(eigenvalues[kept], weights @ columns.take(slice(None)))


def of_order(n: int) -> list[Spectrum]:
    """AR(1) processes, whose eigenvectors are cosines but for the two end rows."""
    from scipy.fft import dct, idct

    cosines = np.cos(np.pi * np.arange(n) / n)
    to, back = partial(dct, norm="ortho"), partial(idct, norm="ortho")
    return [Spectrum(1 / (1 - 2 * a * cosines + a * a), to, back) for a in AUTOCORRELATIONS]


def whitened(pilot: Pilot, y: Floats, spectra: Sequence[Spectrum], terms: Indices) -> Pilot:
    """The pilot after whitening by the likeliest spectrum.

    Signals would pass for shared noise, so γ and the pilot are fitted in turn, starting with γ for
    the fixed effects ``terms``.
    """
    plain, found = pilot.columns, []
    weights = plain.rows.scattered(plain.rows.weights, len(y))
    for _ in range(ROUNDS):
        model = np.vstack([plain.rows.axes, plain.take(terms), pilot.response])
        fits = [_restricted_likelihood(spectrum, model) for spectrum in spectra]
        best = int(np.argmax([likelihood for likelihood, _ in fits]))
        if not (gamma := fits[best][1]):
            found.append(pilot)
            break
        rows = Rows.weighted(weights, len(plain.rows.axes) > 0, spectra[best].whitening(gamma))
        fit = fit_pilot(plain.on(rows), y)
        determinant = np.log1p(gamma * spectra[best].values).sum()
        found.append(fit._replace(criterion=fit.criterion + determinant))
        if set(fit.terms) == set(terms):
            break
        terms = fit.terms
    return min(found, key=lambda fit: fit.criterion)


def _restricted_likelihood(spectrum: Spectrum, model: Floats) -> tuple[float, float]:
    """Its maximum and γ, for fixed effects above a response, one in each row."""
    from scipy.optimize import minimize_scalar

    (count, n), parts = model.shape, spectrum.coordinates(model)
    gram, unit = model @ model.T + 1e-12 * np.eye(count), n / spectrum.values.sum()

    def deviance(log_ratio: float) -> float:
        variances = 1 + unit * np.exp(log_ratio) * spectrum.values
        pivots = np.diag(np.linalg.cholesky(gram - parts * (1 - 1 / variances) @ parts.T)) ** 2
        return np.log(variances).sum() + np.log(pivots).sum() + (n - count) * np.log(pivots[-1])

    low, high = np.log(RATIOS)
    best = minimize_scalar(deviance, bounds=(low, high), options={"xatol": 0.01})
    return -best.fun / 2, float(unit * np.exp(best.x)) if best.x > low + 1 else 0.0
