"""Data with known signals, on which false discovery rates are hard to hold.

Each design takes a seed and returns X, y, the positions of the signals, and options for the fit.
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from parity import rsession
from parity.benchmarks.trex import simulate


def simulated(seed, **design):
    """A design of ``simulate``."""
    return *simulate(seed, **design), {}


def rare(seed, response="binary", signals=0, n=300, p=300, share=0.02):
    """Rare 0/1 columns, and a y of 0 and 1, or of counts, that is rarely above 0."""
    rng = np.random.default_rng([seed, 1])
    X = (rng.random((n, p)) < share).astype(float)
    actives = rng.choice(p, signals, replace=False)
    carried = X[:, actives].sum(1)
    if response == "binary":
        y = rng.random(n) < expit(-3 + 4 * carried)
    else:
        y = rng.poisson(0.05 + 2 * carried)
    return X, y.astype(float), actives, {}


def repeated(seed, signals=0, declared=False, shuffled=False, p=300, serial=0.0, sizes=(10,) * 30):
    """Subjects with several rows. Half the variance of X and of the noise is the subject's.

    The rest is AR(1) over a subject's rows, with the correlation ``serial``.
    """
    rng = np.random.default_rng([seed, 2])
    subject = np.repeat(np.arange(len(sizes)), sizes)
    own = rng.standard_normal((len(subject), p + 1))
    for i in np.flatnonzero(np.diff(subject) == 0) + 1:
        own[i] = serial * own[i - 1] + np.sqrt(1 - serial**2) * own[i]
    values = rng.standard_normal((len(sizes), p + 1))[subject] + own
    order = rng.permutation(len(subject)) if shuffled else slice(None)
    X, noise, actives = values[order, 1:], values[order, 0], rng.choice(p, signals, replace=False)
    options = {"clusters": subject[order]} if declared else {}
    return X, 0.4 * X[:, actives].sum(1) + noise, actives, options


def subpopulation(seed, n=400, p=30):
    """A fifth of the rows differ in ten columns, and the noise is skewed."""
    rng = np.random.default_rng([seed, 3])
    X, apart = rng.standard_normal((n, p)), rng.random(n) < 0.2
    X[apart, :10] = 6 + 3 * X[apart, :10]
    actives = np.append(rng.choice(10, 2, replace=False), 10 + rng.choice(p - 10, 3, replace=False))
    return X, 0.5 * X[:, actives].sum(1) + rng.lognormal(0, 0.8, n), actives, {}


@cache
def genotype_matrix():
    """The distinct columns of susieR's N3finemapping, or None without R."""
    if not rsession.version("susieR"):
        return None
    code = 'data(N3finemapping, package = "susieR"); list(X = N3finemapping$X)'
    X = rsession.evaluate(code, {})["X"]
    return X[:, np.sort(np.unique(X, axis=1, return_index=True)[1])]


def genotypes(seed, rows="clean", signals=5):
    """Equal signals on standardised real genotypes, at a signal-to-noise ratio of 1."""
    rng, X = np.random.default_rng([seed, 4]), genotype_matrix().copy()
    actives = rng.choice(X.shape[1], signals, replace=False)
    signal = X[:, actives] @ (1 / X[:, actives].std(0))
    y = signal + signal.std() * rng.standard_normal(len(X))
    bad = rng.choice(len(y), len(y) // 10, replace=False)
    if rows != "clean":
        y[bad] += 10 * y.std() * rng.choice([-1, 1], len(bad))
    if rows == "leverage":
        X[bad] = 5 * X.std(0) * rng.standard_normal((len(bad), X.shape[1]))
    return X, y, actives, {}


@cache
def table(file: Path):
    """The standardised indicator and numeric columns of a CSV file, and its first column, y."""
    frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
    X, y = pd.get_dummies(frame.iloc[:, 1:]).to_numpy(float), frame.iloc[:, 0]
    y = (y == y.max() if y.nunique() == 2 else y).to_numpy(float)
    X = X[:, X.std(0) > 0]
    X = (X - X.mean(0)) / X.std(0)
    return X, y, y - y.mean() - X @ np.linalg.lstsq(X, y - y.mean())[0]


def planted(seed, file, logistic=False):
    """A table's X, with 1 to 12 signals whose t would be about 4 to 8 if they were independent.

    The noise is the table's own least-squares residuals, permuted. With ``logistic``, y is 0 or 1
    instead, and about as rare as the table's.
    """
    rng, (X, y, residuals) = np.random.default_rng([seed, 5]), table(file)
    n, p = X.shape
    actives = rng.choice(p, rng.integers(1, max(min(p // 2, 12), 1) + 1), replace=False)
    effects = rng.uniform(4, 8, len(actives)) * rng.choice([-1, 1], len(actives)) / np.sqrt(n)
    signal = X[:, actives] @ effects
    if not logistic:
        return X, signal * residuals.std() + rng.permutation(residuals), actives, {}
    chances = expit(np.log(y.mean() / (1 - y.mean())) + signal / y.std())
    return X, (rng.random(n) < chances).astype(float), actives, {}


HARD = {
    "Rare columns, rare 0/1 y, no signal": rare,
    "Rare columns, rare 0/1 y, 5 signals": partial(rare, signals=5, n=600),
    "Rare columns, rare counts, no signal": partial(rare, response="count"),
    "Rare columns, rare counts, 5 signals": partial(rare, response="count", signals=5),
    "Repeated measures, no signal": repeated,
    "Repeated measures, 10 signals": partial(repeated, signals=10),
    "Repeated measures, shuffled, 10 signals": partial(repeated, signals=10, shuffled=True),
    "Repeated measures, `clusters`, no signal": partial(repeated, declared=True),
    "Repeated measures, `clusters`, 10 signals": partial(repeated, signals=10, declared=True),
    "Serial repeated measures, `clusters`, 10 signals": partial(
        repeated, signals=10, declared=True, serial=0.7
    ),
    "Repeated measures, 20 columns, 3 signals": partial(repeated, signals=3, p=20),
    "A subpopulation and skewed noise, 5 signals": subpopulation,
}
CORRELATED = {"Genotypes": genotypes, "AR(1) 0.9": partial(simulated, columns="ar1", rho=0.9)}
MANY = {
    "40 signals, SNR 5": partial(simulated, signals=40, snr=5),
    "40 signals, SNR 5, AR(1) 0.5": partial(simulated, signals=40, snr=5, columns="ar1", rho=0.5),
    "40 signals, SNR 5, 10% leverage outliers": partial(
        simulated, signals=40, snr=5, rows="leverage"
    ),
    "n = 1000, p = 200, 40 signals, SNR 0.7": partial(
        simulated, n=1000, p=200, signals=40, snr=0.7
    ),
}
