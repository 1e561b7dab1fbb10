"""sparseLTS, and its choice of λ."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from riata import tuning
from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.data import Data
from riata.model.path import Path
from riata.r import arguments as check
from riata.r import folds, inputs
from riata.r.random import Stream, stream
from riata.r.robusthd.path import Models, Solution, Trimming
from riata.r.robusthd.result import FITS, Criterion, SparseLtsFit
from riata.r.robusthd.winsorizing import largest_lambda
from riata.registry.named import MOST_COUNT
from riata.support.parallel import using_threads

#: R's tolerances, and its ways to compute and store. They change nothing here, and nor does its
#: rule for the best λ: one round of folds gives it no standard error.
INERT = frozenset({"use_correction", "tol", "eps", "use_Gram", "ncores", "model", "selectBest"})


def sparseLTS(
    x: Any,
    y: Any,
    lambda_: Any = None,
    mode: str = "lambda",
    *,
    alpha: float = 0.75,
    normalize: bool = True,
    intercept: bool = True,
    nsamp: Any = (500, 10),
    ncstep: int = 2,
    crit: str = "BIC",
    splits: Any = 5,
    seed: int | None = None,
    **others: Any,
) -> SparseLtsFit:
    """R's ``sparseLTS``: the lasso of the share ``alpha`` of the rows that fit best, reweighted.

    The raw fit minimises Σ_H r² + hλ·Σ dⱼ|βⱼ| over β and the sets H of h = ⌈alpha·n⌉ rows, where dⱼ
    is column j's norm on H, or 1 without ``normalize``. With ``mode="fraction"``, λs are shares of
    ``lambda0``; the default is 0.05 of it. ``crit`` chooses among several: "BIC", or "PE" for the
    trimmed error over ``splits``, a number of folds or their labels. H is sought as in R, from
    ``nsamp[0]`` random triples of rows. Returns a ``SparseLtsFit``, and raises ``InputError`` for
    bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> sparseLTS(x, x[:, 0] + r.rt(50, 2), 0.1, mode="fraction").coef().shape
    (4,)
    """
    check.refuse("sparseLTS", others.keys() - INERT)
    data, labels = inputs.numbers(x, y, intercept=bool(intercept))
    if (n := len(data.y)) < 4:
        raise InputError(f"sparseLTS needs at least 4 rows, not {n}.")
    counts = [check.count("nsamp", k, 1, MOST_COUNT) for k in check.vector("nsamp", nsamp).tolist()]
    keep, steps = check.number("alpha", alpha, 0.5, 1), check.count("ncstep", ncstep)
    trimming = Trimming(keep, bool(normalize), counts[0], steps, counts[-1])
    given = np.unique(check.numbers("lambda_", 0.05 if lambda_ is None else lambda_))[::-1]
    relative = check.choice("mode", mode, ["lambda", "fraction"]) == "fraction" or lambda_ is None
    validated = check.choice("crit", crit, ["BIC", "PE"]) == "PE" and len(given) > 1

    with using_threads(), stream.seeded(seed) as draws:

        def solve(part: Data) -> Solution:
            unit = largest_lambda(part, trimming.normalize) if relative else 1.0
            return trimming.solve(part, given * unit, draws)

        if validated:
            parts = tuning.Folds.of(data.weights, _fold_labels(draws, splits, n))
            criterion = _prediction_error(solve, len(given), data, parts)
        solution = solve(data)
        if not validated:
            values = np.column_stack([_bic(getattr(solution, fit), data) for fit in FITS])
            criterion = Criterion("BIC", values, values.argmin(axis=0))
    return SparseLtsFit(solution, criterion, trimming.keep, data.replace(X=data.X), labels)


def _fold_labels(draws: Stream, splits: Any, n: int) -> Indices:
    if np.ndim(splits):
        return folds.labelled("splits", splits, n)
    return np.argsort(draws.sample(n)) % check.count("splits", splits, 2, n)


def _bic(models: Models, data: Data) -> Floats:
    n, df = len(data.y), models.path.sizes + data.intercept
    with np.errstate(divide="ignore"):  # an exact fit is the best
        return n * (np.log(2 * np.pi * models.scale**2) + 1) + df * np.log(n)


def _prediction_error(
    solve: Callable[[Data], Solution], count: int, data: Data, parts: tuning.Folds
) -> Criterion:
    """The root mean of the smallest three quarters of the squared held-out errors."""

    def both_fits(k: int) -> Path:
        rows = np.flatnonzero(parts.weights[k])
        found = solve(data.replace(X=data.X[rows], y=data.y[rows], weights=data.weights[rows]))
        return Path.join([found.reweighted.path, found.raw.path])

    eta: Any = tuning.predict_folds(both_fits, 2 * count, data, parts).eta
    kept = len(data.y) - len(data.y) // 4
    squares = np.sort((data.y[parts.rows] - eta) ** 2)[:, :kept]
    scores = np.sqrt(squares.mean(axis=1)).reshape(2, count).T
    return Criterion("PE", scores, scores.argmin(axis=0))
