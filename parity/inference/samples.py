"""The simulations that the targets are stated for."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

SHAPES = {"100x30": (100, 30), "200x1000": (200, 1000), "2000x50": (2000, 50)}
KINDS = ["clean", "t3", "growing", "outliers", "leverage", "logistic", "clustered"]
#: Strong coefficients, and weak ones in units of 1/√n: from 1.2 to 3.1 standard errors.
STRONG, WEAK = [1.0, -1.0, 0.75, 0.5], [4.0, -3.0, 2.0, 1.5]
CLUSTER_SIZE = 5


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    coef: np.ndarray
    clusters: np.ndarray | None = None


def ar1(n, p, rng):
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + np.sqrt(0.75) * X[:, j]
    return X


def draw(shape, kind, seed):
    """AR(1) 0.5 columns. Each weak signal lies beside a strong one, or beside another weak one."""
    n, p = SHAPES[shape]
    rng = np.random.default_rng([seed, n, KINDS.index(kind)])
    X, errors, coef, clusters = ar1(n, p, rng), rng.standard_normal(n), np.zeros(p), None
    coef[[0, 5, 10, 11]] = STRONG
    coef[[1, 6, 20, 21]] = np.array(WEAK) / np.sqrt(n) * (2 if kind == "logistic" else 1)
    if kind == "clustered":  # half of the variance of X and of the errors is the cluster's
        clusters = np.arange(n) // CLUSTER_SIZE
        X = (X + ar1(n // CLUSTER_SIZE, p, rng)[clusters]) / np.sqrt(2)
        errors = (errors + rng.standard_normal(n // CLUSTER_SIZE)[clusters]) / np.sqrt(2)
    mean = X @ coef
    if kind == "logistic":
        return Sample(X, 1.0 * (rng.random(n) < expit(mean)), coef)
    if kind == "t3":
        errors = rng.standard_t(3, n)
    if kind == "growing":
        errors *= np.exp(0.5 * mean / mean.std() - 0.25)
    return spoilt(Sample(X, mean + errors, coef, clusters), kind, rng)


def spoilt(sample, kind, rng):
    """A tenth of the rows get a wrong y, or are moved far out in X and given a wrong y."""
    X, y, count = sample.X.copy(), sample.y.copy(), len(sample.y) // 10
    bad = rng.choice(len(y), count, replace=False)
    if kind == "outliers":
        y[bad] += 10 * y.std() * rng.choice([1, 1, 1, -1], count)
    if kind == "leverage":
        varied = np.array([len(np.unique(column)) > 2 for column in X.T])
        X[bad] += rng.normal(6, 1, (count, X.shape[1])) * X.std(axis=0) * varied
        y[bad] = y.mean() - y.std() * rng.normal(4, 0.5, count)
    return sample._replace(X=X, y=y)
