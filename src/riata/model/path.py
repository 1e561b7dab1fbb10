"""Solutions along λ."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats, Indices, Matrix

if TYPE_CHECKING:
    from riata.model.data import Data


@dataclass(frozen=True, eq=False)
class Path:
    """K models in the units of the data. Each one has met its optimality condition."""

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
        """The coefficients, (p, K)."""
        coef = np.zeros((self.n_columns, len(self.lambdas)))
        coef[self.support] = self.values.T
        return coef

    @property
    def sizes(self) -> Indices:
        """The number of non-zero coefficients of each model."""
        return np.count_nonzero(self.values, axis=1)

    def coef_at(self, index: int) -> Floats:
        """The p coefficients of one model."""
        coef = np.zeros(self.n_columns)
        coef[self.support] = self.values[index]
        return coef

    def linear_predictor(self, X: Matrix) -> Floats:
        """Intercept plus Xβ for each model, (K, rows of X)."""
        return self.values @ X[:, self.support].T + self.intercept[:, None]

    def fitted(self, data: Data, rows: Indices | slice = slice(None)) -> Floats:
        """η of each model at some rows of the data, offset included, (K, rows)."""
        if isinstance(rows, slice):
            block = data.X[rows, self.support]
        else:
            block = data.X[rows[:, None], self.support]
        eta = self.values @ block.T + self.intercept[:, None]
        return eta if data.offset is None else eta + data.offset[rows]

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
        values = np.zeros((ends[-1], len(support)))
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
