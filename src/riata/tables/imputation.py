"""Filling missing cells with what the rest of their row predicts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riata import stats
from riata.arrays import BLOCK_CELLS, Floats, Mask, Matrix, dense
from riata.tables.coding import Coding

#: A cell this many robust standard deviations from its column's median teaches nothing. It is the
#: cut-off of Iglewicz and Hoaglin (1993), beyond which lies one normal value in 2000.
FAR = 3.5
#: The most factors, which keeps the work and the saved model linear in the number of columns.
MOST_FACTORS = 32
#: How often the correlations are estimated, each time from the cells that the last one filled.
ROUNDS = 4


@dataclass(frozen=True)
class Imputation:
    """A factor model of the standardised columns, whose covariance is LLᵀ + diag(1 − Σₖ L²).

    A missing cell gets its best linear prediction from the other cells of its row. Since
    E[y | known x] = βᵀE[x | known x], that leaves the slopes of a linear model unbiased, which a
    median does not where columns are correlated. The response takes no part, so new rows are
    filled as the fitted ones were.
    """

    centre: Floats
    scale: Floats
    #: The range of each column's usual values. A cell is clipped to it, both as input and result.
    low: Floats
    high: Floats
    loadings: Floats

    @classmethod
    def of(cls, X: Matrix, weights: Floats) -> Self:
        """Learn from a matrix in which NaN marks the missing cells."""
        X, weights = dense(X)[weights > 0], weights[weights > 0]
        usual = np.column_stack([_is_usual(column, weights) for column in X.T])
        shares = usual * weights[:, None]
        shares /= np.where(usual.any(axis=0), shares.sum(axis=0), 1.0)
        centre = np.sum(shares * X, axis=0, where=usual)
        cells = np.where(usual, X, centre)
        scale = np.sqrt(np.sum(shares * (cells - centre) ** 2, axis=0))
        low, high = cells.min(axis=0), cells.max(axis=0)
        varies = high - low > 1e-12 * np.abs(centre)
        low, high = np.where(varies, [low, high], centre)
        model = cls(centre, np.where(varies, scale, 1.0), low, high, np.zeros((len(low), 0)))
        for _ in range(ROUNDS):
            model = replace(model, loadings=_loadings(model._standardised(X, usual), weights))
        return model

    def filled(self, X: Matrix) -> Floats:
        """A dense copy of X with no NaN."""
        X = np.array(dense(X), order="F")
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        known = ~np.isnan(X[rows])
        guesses = self.centre + self.scale * self._standardised(X[rows], known)
        X[rows] = np.where(known, X[rows], guesses.clip(self.low, self.high))
        return X

    def _standardised(self, X: Floats, known: Mask) -> Floats:
        """Standardised rows, in which each cell that is not known is predicted from the factors."""
        Z = np.where(known, (X.clip(self.low, self.high) - self.centre) / self.scale, 0.0)
        L, partial = self.loadings, np.flatnonzero(~known.all(axis=1))
        weighted = L.T / (1 - np.sum(L**2, axis=1))
        step = 1 + BLOCK_CELLS // (1 + L.size)
        for rows in (partial[start : start + step] for start in range(0, len(partial), step)):
            precision = np.eye(L.shape[1]) + (weighted * known[rows, None, :]) @ L
            factors = np.linalg.solve(precision, (Z[rows] @ weighted.T)[..., None])[..., 0]
            Z[rows] = np.where(known[rows], Z[rows], factors @ L.T)
        return Z

    def matrix(self, coding: Coding, X: Any, needed: Mask) -> Matrix:
        """New rows, coded and filled. Only the needed columns must be there; the others help."""
        matrix = coding.matrix(X, needed, gaps=True)
        if not np.isnan(matrix[:, np.flatnonzero(needed)].sum()):
            return matrix
        return self.filled(coding.matrix(_with_all_columns(X, coding), gaps=True))

    @classmethod
    def from_json(cls, columns: int, **stored: Any) -> Self:
        """The imputation of so many columns whose fields these are."""
        fields = {name: np.array(values, dtype=float) for name, values in stored.items()}
        if not all(len(each) == columns and np.isfinite(each).all() for each in fields.values()):
            raise ValueError("the imputation does not match the columns")
        return cls(**fields)


def _is_usual(column: Floats, weights: Floats) -> Mask:
    known = ~np.isnan(column)
    if not known.any():
        return known
    values, weights = column[known], weights[known]
    return np.abs(column - stats.median(values, weights)) <= FAR * stats.spread(values, weights)


def _loadings(Z: Floats, weights: Floats) -> Floats:
    """The leading factors of Z's covariance, shrunk towards the identity.

    The shrinkage is the oracle-approximating one of Chen, Wiesel, Eldar and Hero (2010), so
    unrelated columns get no factors, and their cells get the mean of the usual values.
    """
    Z = Z * np.sqrt(weights / weights.sum())[:, None]
    Z /= np.maximum(np.linalg.norm(Z, axis=0), 1.0)
    total, rank = np.sum(Z**2), min(Z.shape)
    if not total:
        return np.zeros((Z.shape[1], 0))
    if rank > 10 * MOST_FACTORS:
        from scipy.sparse.linalg import svds

        _, roots, axes = svds(Z, MOST_FACTORS, v0=np.random.default_rng(0).normal(size=rank))
    else:
        _, roots, axes = np.linalg.svd(Z, full_matrices=False)
    # tr S², with the eigenvalues that were not computed taken to be equal.
    squares = np.sum(roots**4) + (total - np.sum(roots**2)) ** 2 / max(rank - len(roots), 1)
    signal = (stats.effective_rows(weights) + 1) * (squares - total**2 / Z.shape[1])
    kept = 1 - (squares + total**2) / signal if signal > squares + total**2 else 0.0
    return axes[:MOST_FACTORS].T * roots[:MOST_FACTORS] * np.sqrt(min(kept, 1 - 1e-6))


def _with_all_columns(X: Any, coding: Coding) -> Any:
    """A frame in which absent columns and unknown levels are missing cells."""
    if not coding.names:
        return X
    from riata.tables.frames import as_pandas, as_text, is_table, is_unknown

    if not is_table(X):
        return X
    frame = as_pandas(X)
    frame = frame.set_axis(list(map(str, frame.columns.tolist())), axis=1)
    frame = frame.loc[:, ~frame.columns.duplicated()].reindex(columns=list(map(str, coding.names)))
    for name, levels in coding.levels.items():
        text = as_text(frame[name])
        frame[name] = text.mask(is_unknown(text, levels, coding.declared.get(name, ())))
    return frame
