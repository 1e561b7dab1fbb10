"""The fitted model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats, product
from riata.errors import InputError
from riata.model.estimate import Estimate
from riata.model.method import Method
from riata.model.parts import PARTS
from riata.model.protocols import Loss
from riata.results.outliers import scale_and_outliers
from riata.results.summary import Record, Summary
from riata.support.checks import Labels, per_row
from riata.support.files import FileName
from riata.tables.coding import Coding

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Training:
    """What a fit knows while it still has its data."""

    method: Method
    estimate: Estimate
    rows: Labels
    residuals: Floats


@dataclass(eq=False, repr=False)
class Fit:
    """A sparse model in the units of the data.

    A saved or pickled fit keeps no training data: it predicts and summarises, but has no
    ``estimate``, ``residuals`` or ``plot``.
    """

    intercept: float
    #: The coefficients as a plain array.
    values: Floats
    coding: Coding
    #: The loss, if predictions go through its inverse link.
    link: Loss | None = None
    has_offset: bool = False
    _training: Training | None = None

    @classmethod
    def of(cls, method: Method, estimate: Estimate, coding: Coding, rows: Labels = None) -> Self:
        """The fit that a method's estimate stands for."""
        loss, data = estimate.problem.loss, estimate.problem.data
        link = None if type(loss).mean is Loss.mean else loss
        # X is the caller's and may change later, so the residuals cannot wait.
        training = Training(method, estimate, rows, estimate.residuals())
        has_offset = data.offset is not None
        return cls(float(estimate.intercept), estimate.coef, coding, link, has_offset, training)

    @property
    def coef(self) -> pd.Series:
        """The coefficients by column label, or by position for an array."""
        import pandas as pd

        labels = pd.Index(self.coding.columns, tupleize_cols=False)
        return pd.Series(self.values, labels, name="coef", copy=True)

    @property
    def selected(self) -> list[Hashable]:
        """The labels of the columns whose coefficient is not zero."""
        columns = self.coding.columns
        return [columns[j] for j in np.flatnonzero(self.values).tolist()]

    @property
    def outliers(self) -> list[Hashable]:
        """The labels of the rows that the model does not fit."""
        return list(self.record.outliers)

    @property
    def scale(self) -> float | None:
        """A robust standard deviation of the errors. None for a likelihood."""
        return self.record.scale

    @property
    def tuning(self) -> dict[str, Any]:
        """The values that the selector chose, such as ``lambda``."""
        return dict(self.record.tuning)

    @property
    def training(self) -> Training:
        if self._training is None:
            raise InputError("A saved fit keeps no training data. Fit it again to get this.")
        return self._training

    @property
    def estimate(self) -> Estimate:
        """The selector's whole result, with its ``path``, ``curve`` and ``details``."""
        return self.training.estimate

    @property
    def residuals(self) -> pd.Series:
        """y minus the prediction, by row label."""
        import pandas as pd

        return pd.Series(self.training.residuals, self.training.rows, name="residual", copy=True)

    @cached_property
    def record(self) -> Record:
        """How the model was found."""
        method, estimate, rows = self.training.method, self.estimate, self.training.rows
        scale, outlying = scale_and_outliers(estimate, self.training.residuals)
        positions: Any = np.flatnonzero(outlying)
        return Record(
            method=method.name,
            parts={k: method.part(k).name for k in PARTS},
            rows=int(np.count_nonzero(estimate.problem.data.weights)),
            tuning=estimate.tuning,
            scale=None if scale is None else float(scale),
            outliers=(positions if rows is None else rows[positions]).tolist(),
            notes=list(estimate.notes),
        )

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The predicted response of each row. A frame's columns are matched by name."""
        if self.has_offset and offset is None:
            raise InputError("The model was fitted with an offset, so predict needs one too.")
        eta = self.intercept + product(self.coding.matrix(X), self.values)
        if offset is not None:
            eta += per_row(offset, "offset", len(eta))
        return eta if self.link is None else self.link.mean(eta)

    def summary(self) -> Summary:
        """The method, the selected coefficients and the outliers, as text."""
        terms = list(zip(self.selected, self.values[self.values != 0], strict=True))
        return Summary.of(self.record, self.intercept, terms, len(self.values))

    def plot(self, kind: str | None = None, ax: Any = None) -> Any:
        """Draw one of "path", "curve", "details" and "residuals", or a figure of all that apply."""
        from riata.results.plots import plot_fit

        return plot_fit(self, kind, ax)

    def save(self, file: FileName) -> None:
        """Write the model as JSON, for ``riata.load``."""
        from riata.results.storage import save

        save(self, file)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"record": self.record, "_training": None}

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().html
