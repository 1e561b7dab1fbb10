"""The fitted model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats, product
from riata.errors import InputError
from riata.model.estimate import Estimate, HeldOut
from riata.model.protocols import Loss
from riata.results.record import Record, Training
from riata.results.summary import Summary
from riata.support.files import FileName
from riata.tables.coding import Coding
from riata.tables.imputation import Imputation
from riata.tables.offsets import OffsetRule, as_offset

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Fit:
    """A sparse model in the units of the data, as ``riata.fit`` and ``riata.load`` return it.

    It predicts g⁻¹(intercept + Σⱼ coefⱼ·xⱼ + offset), where g is the link of its ``family``.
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
    #: What gives new rows their offset, unless it was fitted as one number for each row.
    offset: OffsetRule | None = None
    imputation: Imputation | None = None
    _training: Training | None = None

    @classmethod
    def of(cls, training: Training) -> Self:
        """The fit that a method's estimate stands for."""
        estimate, intake = training.estimate, training.intake
        loss = estimate.problem.loss
        return cls(
            float(estimate.intercept),
            estimate.coef,
            intake.coding,
            link=None if type(loss).mean is Loss.mean else loss,
            has_offset=intake.data.offset is not None,
            offset=intake.offset,
            imputation=intake.imputation,
            _training=training,
        )

    @property
    def family(self) -> str:
        """The kind of response, such as "gaussian", "binomial" or "poisson"."""
        return self.record.family

    @property
    def classes(self) -> list[Hashable] | None:
        """The two values of a binomial y. ``predict`` gives the probability of the second."""
        return self.record.classes and list(self.record.classes)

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
    def signals(self) -> list[list[Hashable]]:
        """Lists of labels, each of which holds a signal. ``selected`` are the lists of one.

        Longer lists come from selectors that can tell that one of several alike columns matters,
        but not which.
        """
        if self.record.signals is None:
            return [[label] for label in self.selected]
        return [list(signal) for signal in self.record.signals]

    @property
    def held_out(self) -> HeldOut | None:
        """The score on held-out rows, beside the null model's, if the method held any out."""
        return self.record.held_out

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
        return Record.of(self.training)

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The predicted mean response of each row: for two classes, the second's probability.

        Args:
            X: New rows. A frame's columns are matched by name, and only those of the selected
                terms are needed. Missing cells are filled if the fit had ``missing="impute"``.
            offset: In any form that ``riata.fit`` takes. It is needed only if the fit was given one
                number for each row, and otherwise replaces the fit's own.

        Raises:
            InputError: If a needed column is absent, has a missing cell or has an unknown level.

        Examples:
            >>> import riata
            >>> X, y = [[1.0], [2.0], [3.0], [4.0]], [3.0, 5.0, 7.0, 9.0]
            >>> riata.fit(X, y, selector=riata.selector("fixed", lambda_=0)).predict([[10.0]])
            array([21.])
        """
        eta = self.linear_predictor(X, offset)
        return eta if self.link is None else self.link.mean(eta)

    def linear_predictor(self, X: Any, offset: Any = None) -> Floats:
        """The prediction before the inverse link, such as the log odds. See ``predict``."""
        offset = self.offset if offset is None else offset
        if self.has_offset and offset is None:
            raise InputError("The model was fitted with an offset, so predict needs one too.")
        if self.imputation is None:
            matrix = self.coding.matrix(X, self.values != 0)
        else:
            matrix = self.imputation.matrix(self.coding, X, self.values != 0)
        eta = self.intercept + product(matrix, self.values)
        return eta if offset is None else eta + as_offset(offset, X, len(eta))

    def summary(self) -> Summary:
        """The model as text, for a reader.

        Terms are ranked by their effect "per SD": the coefficient times the standard deviation of
        its column. Below them come the held-out score, the outlying rows, and how missing cells
        and weights were read.
        """
        values = self.values[self.values != 0]
        return Summary.of(self.record, self.intercept, self.selected, values, len(self.values))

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
