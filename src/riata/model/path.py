"""Solutions along λ."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from riata.arrays import Floats, Indices, Matrix, mostly_used
from riata.model.data import Data, by_output


@dataclass(frozen=True, eq=False)
class Path:
    """K models in the units of the data. Each one has met its optimality condition.

    Under a loss with several outputs, the intercept, each coefficient and each η is a vector with
    one number for each output.
    """

    lambdas: Floats
    intercept: Floats
    #: The columns that are in any model, ascending, and their (K, len(support)) coefficients.
    support: Indices
    values: Floats
    #: The weighted mean loss of each model on the rows it was fitted to.
    loss: Floats
    n_columns: int
    columns: Sequence[Hashable] | None = None

    @cached_property
    def coef(self) -> Floats:
        """The coefficients, (p, K) or (p, outputs, K)."""
        coef = np.zeros((self.n_columns, *self.values.shape[2:], len(self.lambdas)))
        coef[self.support] = np.moveaxis(self.values, 0, -1)
        return coef

    @property
    def sizes(self) -> Indices:
        """The number of columns in each model."""
        used = self.values if self.values.ndim == 2 else self.values.any(axis=2)
        return (used != 0).sum(axis=1)

    def coef_at(self, index: int) -> Floats:
        """The p coefficients of one model."""
        coef = np.zeros((self.n_columns, *self.values.shape[2:]))
        coef[self.support] = self.values[index]
        return coef

    def linear_predictor(self, X: Matrix) -> Floats:
        """Intercept plus Xβ for each model, (K, rows of X)."""
        return self._predictor(X[:, self.support])

    def fitted(self, data: Data, rows: Indices | slice = slice(None)) -> Floats:
        """η of each model at some rows of the data, offset included, (K, rows)."""
        if self.values.ndim == 2 and mostly_used(data.X, self.support):
            eta = self.coef.T @ data.X[rows].T
            eta += self.intercept[:, None]
        else:
            lines = rows if isinstance(rows, slice) else rows[:, None]
            eta = self._predictor(data.X[lines, self.support])
        return eta if data.offset is None else eta + by_output(data.offset[rows], eta.ndim > 2)

    def _predictor(self, block: Matrix) -> Floats:
        if self.values.ndim == 2:
            return self.values @ block.T + self.intercept[:, None]
        outputs = [slopes @ block.T for slopes in np.moveaxis(self.values, 2, 0)]
        return np.stack(outputs, axis=2) + self.intercept[:, None]

    def take(self, points: Indices | slice) -> Self:
        """The path of some of the models."""
        return replace(
            self,
            lambdas=self.lambdas[points],
            intercept=self.intercept[points],
            values=self.values[points],
            loss=self.loss[points],
        )

    @classmethod
    def join(cls, paths: Sequence[Self]) -> Self:
        """Several paths of one problem, end to end."""
        if len(paths) == 1:
            return paths[0]
        support = np.unique(np.concatenate([path.support for path in paths]))
        ends = np.cumsum([len(path.lambdas) for path in paths])
        values = np.zeros((ends[-1], len(support), *paths[0].values.shape[2:]))
        for path, end in zip(paths, ends, strict=True):
            values[end - len(path.lambdas) : end, support.searchsorted(path.support)] = path.values
        return replace(
            paths[0],
            lambdas=np.concatenate([path.lambdas for path in paths]),
            intercept=np.concatenate([path.intercept for path in paths]),
            support=support,
            values=values,
            loss=np.concatenate([path.loss for path in paths]),
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw each coefficient against λ."""
        from riata.drawing.paths import plot_path

        return plot_path(self, ax)
