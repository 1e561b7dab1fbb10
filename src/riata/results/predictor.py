"""The part of a fit that predicts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from riata.arrays import Floats, Mask, product, require_room
from riata.errors import InputError
from riata.model.estimate import in_model
from riata.model.protocols import Loss
from riata.results.hazard import Hazard
from riata.support.checks import row_labels
from riata.tables.coding import Coding
from riata.tables.imputation import Imputation
from riata.tables.offsets import OffsetRule, as_offset

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Predictor:
    """Coefficients, with all that it takes to apply them to the user's new rows."""

    intercept: Any
    #: The coefficients as a plain array, (columns,) or (columns, outputs).
    values: Floats
    coding: Coding
    #: The loss, if predictions go through its inverse link.
    link: Loss | None = None
    has_offset: bool = False
    #: What gives new rows their offset, unless it was fitted as one number for each row.
    offset: OffsetRule | None = None
    imputation: Imputation | None = None
    #: The baseline hazard of a survival model.
    hazard: Hazard | None = None

    @property
    def active(self) -> Mask:
        """Whether each column is selected."""
        return in_model(self.values)

    def predict(self, X: Any, offset: Any = None) -> Floats:
        """The predicted mean response of each row: for two classes, the second's probability.

        More classes, or several responses, give a column for each. A survival model gives the
        hazard relative to the average training row's.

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
            matrix = self.coding.matrix(X, self.active)
        else:
            matrix = self.imputation.matrix(self.coding, X, self.active)
        if self.values.ndim == 1:
            eta = self.intercept + product(matrix, self.values)
        else:
            eta = self.intercept + np.column_stack([product(matrix, v) for v in self.values.T])
        if offset is None:
            return eta
        if (offset := as_offset(offset, X, len(eta))).shape not in (eta.shape, eta.shape[:1]):
            raise InputError(f"offset has {offset.shape[1]} columns, not one for each output.")
        return (eta.T + offset.T).T

    def survival(
        self, X: Any, times: Any = None, strata: Any = None, offset: Any = None
    ) -> pd.DataFrame:
        """The survival curves of a Cox model: S(t) = exp(−H(t)·exp(η)), with H the baseline hazard.

        Args:
            X: New rows, as for ``predict``.
            times: The times t. Left out, those of all events in the training rows.
            strata: Each row's stratum, or the name of their column. It is needed only if the fit
                was given strata by value.
            offset: As for ``predict``.

        Returns:
            A frame with a row for each of X's and a column for each time. Past the last time at
            which any training row of the stratum was followed, S is unknown, and NaN.

        Raises:
            InputError: If the model is of another family, or a stratum is unknown.

        Examples:
            >>> import riata
            >>> y = riata.survival([1, 2, 3, 4], [1, 1, 0, 1])
            >>> fit = riata.fit([0, 1, 1, 0], y, selector=riata.selector("fixed", lambda_=9))
            >>> fit.survival([[0]], [0.5, 1]).round(2).to_numpy()
            array([[1.  , 0.78]])
        """
        import pandas as pd

        if self.hazard is None:
            raise InputError("Only a fit to riata.survival(time, event) has survival curves.")
        eta, times = self.linear_predictor(X, offset), self.hazard.as_times(times)
        require_room("These curves", 3 * len(eta) * len(times), "Ask for fewer times.")
        curves = self.hazard.survival(eta, self.hazard.codes(strata, X, len(eta)), times)
        return pd.DataFrame(curves, row_labels(X), pd.Index(times, name="time"), copy=False)
