"""Drawing one data set of a scenario."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from riata.arrays import Floats, Indices, Mask
from riata.study.responses import LARGEST_ETA, RESPONSES
from riata.study.sample import CLASSES, Sample

if TYPE_CHECKING:
    from riata.study.scenario import Scenario

SHARES = ("response_outliers", "good_leverage", "bad_leverage")
SEVERAL_OUTPUTS = ("multinomial", "mgaussian")


def simulate(scenario: Scenario, rng: Generator) -> Sample:
    """Training and test rows with the same coefficients."""
    s, tested = scenario, scenario.test_size
    order = rng.permutation(s.p) if s.shuffle_columns else slice(None)
    coef = _coefficients(s, rng)
    real = None if s.X is None else s.standardised[rng.permutation(len(s.X))[: s.n + tested]]
    X = (_predictors(s, s.n, rng) if real is None else real[: s.n])[:, order]
    noise = s.noise if s.snr is None else float(np.sqrt(np.var(X @ coef) / s.snr))
    y, outliers = _respond(s, X, coef, noise, rng, contaminate=True)
    X_test = y_test = test_outliers = None
    if tested:
        X_test = (_predictors(s, tested, rng) if real is None else real[s.n :])[:, order]
        y_test, test_outliers = _respond(s, X_test, coef, noise, rng, s.contaminate_test)
    return Sample(
        *(X, y, coef, X_test, y_test, outliers),
        test_outliers=test_outliers if s.contaminate_test and s.quantile is None else None,
        clusters=_clusters(s, s.n) if s.cluster_size > 1 else None,
        groups=np.arange(s.p) // s.group_size if s.group_size > 1 else None,
        weights=np.full(s.n, float(s.trials)) if s.trials > 1 else None,
        family=s.family,
        quantile=s.quantile,
    )


def _coefficients(s: Scenario, rng: Generator) -> Floats:
    """Each value goes to all columns of one group. Over K outputs it runs through a cosine."""
    places, count = s.places, len(s.coef)
    if s.positions == "random":
        chosen = rng.choice(len(places), count, replace=False)
    else:
        chosen = np.arange(count) * (len(places) // max(count, 1) if s.positions == "spread" else 1)
    groups = np.arange(s.p) // s.group_size
    values, turns = np.zeros((2, groups[-1] + 1))
    values[places[chosen]], turns[places[chosen]] = s.coef, np.arange(count)
    if s.family not in SEVERAL_OUTPUTS:
        return values[groups]
    phases = 2 * np.pi * (np.arange(s.outputs) - turns[:, None]) / s.outputs
    return (values[:, None] * np.cos(phases))[groups]


def _clusters(s: Scenario, rows: int) -> Indices:
    return np.arange(rows) // s.cluster_size


def _predictors(s: Scenario, rows: int, rng: Generator) -> Floats:
    X = _normal_rows(s, rows, rng)
    if s.cluster_rho:
        shared = _normal_rows(s, math.ceil(rows / s.cluster_size), rng)[_clusters(s, rows)]
        X = math.sqrt(1 - s.cluster_rho) * X + math.sqrt(s.cluster_rho) * shared
    return X if s.rare is None else 1.0 * np.less(X, ndtri(s.rare))


def _normal_rows(s: Scenario, rows: int, rng: Generator) -> Floats:
    X = rng.standard_normal((s.p, rows))  # transposed, so that columns are contiguous
    if s.design == "ar1":
        X[1:] *= math.sqrt(1 - s.rho**2)
        for j in range(1, s.p):
            X[j] += s.rho * X[j - 1]
    elif s.design != "independent":
        size = s.block_size if s.design == "block" else s.p
        X *= math.sqrt(1 - s.rho)
        for start in range(0, s.p, size):
            X[start : start + size] += math.sqrt(s.rho) * rng.standard_normal(rows)
    return X.T


def _errors(s: Scenario, shape: tuple[int, ...], rng: Generator) -> Floats:
    """What is added to Xβ. A family with its own randomness gets only the clusters' effects."""
    if s.family in RESPONSES:
        return _cluster_effects(s, shape, rng) / math.sqrt(1 - s.cluster_rho)
    if s.errors in ("t", "cauchy"):
        errors = rng.standard_t(s.df if s.errors == "t" else 1, shape)
    elif s.errors == "laplace":
        errors = rng.laplace(size=shape)
    else:
        z = rng.standard_normal(shape)  # the normal is g = h = 0
        errors = (np.expm1(s.g * z) / s.g if s.g else z) * np.exp(s.h * z**2 / 2)
    return math.sqrt(1 - s.cluster_rho) * errors + _cluster_effects(s, shape, rng)


def _cluster_effects(s: Scenario, shape: tuple[int, ...], rng: Generator) -> Floats:
    if not s.cluster_rho:
        return np.zeros(shape)
    return rng.normal(0, math.sqrt(s.cluster_rho), shape)[_clusters(s, shape[0])]


def _respond(
    s: Scenario, X: Floats, coef: Floats, noise: float, rng: Generator, contaminate: bool
) -> tuple[Floats, Mask]:
    """The response and the outlying rows. Leverage, heavy tails and bad cells are written to X."""
    rows = len(X)
    wild, good, bad = (_last(getattr(s, key) * contaminate, rows) for key in SHARES)
    errors = noise * _errors(s, (rows, *coef.shape[1:]), rng)
    if s.row_df is not None:
        stretch = np.sqrt(s.row_df / rng.chisquare(s.row_df, rows))
        X *= stretch[:, None]
        errors = (errors.T * stretch).T
    X[good] = rng.normal(s.leverage_mean, s.leverage_sd, (good.sum(), s.p))
    y = _response(s, s.intercept + X @ coef, errors, wild, rng)
    X[bad] = rng.normal(s.leverage_mean, s.leverage_sd, (bad.sum(), s.p))
    if s.cellwise and contaminate:
        cells = rng.random(X.shape) < s.cellwise
        X[cells] = rng.normal(s.leverage_mean, s.leverage_sd, cells.sum())
        bad |= cells[:, coef.reshape(s.p, -1).any(axis=1)].any(axis=1)
    return y, wild | bad


def _response(s: Scenario, signal: Floats, errors: Floats, wild: Mask, rng: Generator) -> Floats:
    """A wild row gets a wild error or, where y is a class, the next class."""
    is_class = s.family in CLASSES
    if s.outlier_shift is not None:
        shift = s.outlier_shift * np.std(signal + errors)
        errors[wild] += shift * rng.choice([-1, 1], errors[wild].shape)
    elif not is_class:
        errors[wild] = rng.normal(s.outlier_mean, s.outlier_sd, errors[wild].shape)
    if s.family not in RESPONSES:
        return signal + errors
    y = RESPONSES[s.family](s, (signal + errors).clip(-LARGEST_ETA, LARGEST_ETA), rng)
    if is_class:
        y[wild] = 1 - y[wild] if y.ndim == 1 else np.roll(y[wild], 1, axis=1)
    return y


def _last(share: float, rows: int) -> Mask:
    count = math.ceil(round(share * rows, 9))  # 0.07 × 100 is just above 7
    return np.arange(rows) >= rows - count
