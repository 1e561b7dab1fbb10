"""The numbers of one fit, and the user's constraints on it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats, Indices, Matrix, product

if TYPE_CHECKING:
    from riata.engine.design.design import Design


@dataclass(frozen=True, eq=False)
class Data:
    """Checked, finite arrays. Nothing here is ever written to."""

    X: Matrix
    #: One number for each row or, for a structured loss, several.
    y: Floats
    #: Observation weights; k counts as k equal rows, and 0 leaves a row out.
    weights: Floats
    #: Penalty factors; 0 keeps a column and infinity drops it.
    factors: Floats
    #: Bounds on the coefficients, in the units of the data. They enclose 0.
    lower: Floats
    upper: Floats
    #: A known part of η: one number for each row, or for each row and output.
    offset: Floats | None = None
    intercept: bool = True
    #: Column labels, for messages.
    columns: Sequence[Hashable] | None = None
    #: The cluster of each row, numbered from 0. Rows of one cluster may depend on one another.
    clusters: Indices | None = None
    #: The group of each column, numbered from 0, for penalties that act on groups.
    groups: Indices | None = None
    _designs: dict[tuple[str, bool], Design] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, X: Matrix, y: Floats, **given: Any) -> Self:
        """Data with unit weights and factors and no bounds, unless they are given."""
        if not isinstance(X, np.ndarray):
            from scipy.sparse import csc_array

            X = csc_array(X)  # for the older matrix classes, * and ** are matrix products
        n, p = X.shape
        defaults: dict[str, Any] = {
            "weights": np.ones(n),
            "factors": np.ones(p),
            "lower": np.full(p, -np.inf),
            "upper": np.full(p, np.inf),
        }
        return cls(X, y, **defaults | {k: v for k, v in given.items() if v is not None})

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed.

        Unless X is among them, the copy keeps this data's standardisation and the work done on it.
        """
        if "X" in fields:
            fields["_designs"] = {}
        return replace(self, **fields)

    def reweighted(self, weights: Floats) -> Self:
        """A copy with other row weights, which is standardised afresh under them."""
        return replace(self, weights=weights, _designs={})

    def take(self, columns: Indices) -> Self:
        """The data of some columns, for work that would waste time on the others."""
        return self.replace(
            X=self.X[:, columns],
            factors=self.factors[columns],
            lower=self.lower[columns],
            upper=self.upper[columns],
            columns=None if self.columns is None else [self.columns[j] for j in columns],
            groups=None
            if self.groups is None
            else np.unique(self.groups[columns], return_inverse=True)[1],
        )

    def design(self, standardize: str) -> Design:
        """X as the solvers read it."""
        from riata.engine.design.design import design_of  # imports numba

        key = (standardize, self.intercept)
        if key not in self._designs:
            self._designs[key] = design_of(self.X, self.weights, *key)
        return self._designs[key]

    @property
    def response(self) -> Floats:
        """y less the offset."""
        return self.y if self.offset is None else self.y - self.offset

    def linear_predictor(self, intercept: float | Floats, coef: Floats) -> Floats:
        """η of one model, for every row: (n,), or (n, outputs) if ``coef`` is (p, outputs)."""
        if coef.ndim > 1:
            eta = intercept + np.column_stack([product(self.X, each) for each in coef.T])
            return eta if self.offset is None else eta + by_output(self.offset, True)
        eta = intercept + product(self.X, coef)
        return eta if self.offset is None else eta + self.offset


def by_output(offset: Floats, several: bool) -> Floats:
    """An offset in the shape that adds to η, which may have several outputs."""
    return offset[:, None] if several and offset.ndim == 1 else offset
