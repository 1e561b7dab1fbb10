"""A robust guess at the largest useful λ, by winsorizing (Khan, Van Aelst and Zamar 2007)."""

from __future__ import annotations

from typing import Any

import numpy as np

from riata import stats
from riata.arrays import Floats
from riata.errors import InputError
from riata.model.data import Data
from riata.r import arguments as check
from riata.r import inputs

#: The MAD's consistency factor, as R rounds it.
R_MAD = 1.4826


def lambda0(
    x: Any,
    y: Any,
    normalize: bool = True,
    intercept: bool = True,
    const: float = 2.0,
    prob: float = 0.95,
) -> float:
    """R's ``lambda0``: 2/n times the largest |xⱼᵀy|, once each pair is pulled in to its ellipse.

    The ellipse holds the share ``prob`` of a normal law. Raises ``InputError`` for bad input.

    >>> lambda0([[1.0], [2.0], [3.0], [4.0]], [1, 3, 2, 4], normalize=False)
    2.0
    """
    data = inputs.numbers(x, y, intercept=bool(intercept))[0]
    limits = check.number("const", const, ends="(]"), check.number("prob", prob, 0, 1, ends="()")
    return largest_lambda(data, bool(normalize), *limits)


def largest_lambda(data: Data, normalize: bool, const: float = 2.0, prob: float = 0.95) -> float:
    """``lambda0`` of checked data. As in R, it passes over a column whose MAD is 0."""
    n, largest = len(data.y), 0.0
    for j in range(data.X.shape[1]):
        column = data.X[:, j] if isinstance(data.X, np.ndarray) else data.X[:, [j]].toarray()[:, 0]
        if stats.mad(column) and stats.mad(data.y):
            pair = _winsorized(np.array([column, data.y]), const, prob)
            x, y = pair - pair.mean(axis=1, keepdims=True) * data.intercept
            largest = max(largest, abs(x @ y) / (np.linalg.norm(x) if normalize else 1.0))
    if not largest:
        raise InputError(
            "lambda0 needs a MAD above 0 in y and in a column of x. Give sparseLTS a lambda_ of "
            "your own, with mode='lambda'."
        )
    return float(2 * largest / n)


def _winsorized(pair: Floats, const: float, prob: float) -> Floats:
    centre = stats.medians(pair)[:, None]
    z = (pair - centre) / [[stats.mad(values) * R_MAD / stats.NORMAL_MAD] for values in pair]
    # A first correlation, from values clipped more tightly in the two emptier quadrants.
    quadrant = np.sign(z[0] * z[1])
    major = 1 if quadrant.sum() >= 0 else -1
    minor = quadrant == -major
    limit = const * np.where(minor, np.sqrt(minor.sum() / np.sum(~minor)), 1)
    first = _correlation(np.clip(z, -limit, limit))
    second = _correlation(z * _shrinkage(z, first, prob))
    return centre + (pair - centre) * _shrinkage(z, second, prob)


def _correlation(pair: Floats) -> float:
    x, y = pair - pair.mean(axis=1, keepdims=True)
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or 1.0))


def _shrinkage(z: Floats, correlation: float, prob: float) -> Floats:
    """The factor that brings each point onto the ellipse, or 1 if it is inside."""
    if not abs(correlation) < 1 - 1e-8:
        return np.ones(z.shape[1])
    squares = (z[0] ** 2 - 2 * correlation * z[0] * z[1] + z[1] ** 2) / (1 - correlation**2)
    edge = -2 * np.log1p(-prob)  # the χ² quantile with 2 degrees of freedom
    return np.sqrt(edge / np.maximum(squares, edge))
