"""The fitted model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats, Mask, product, require_room
from riata.errors import InputError
from riata.model.contexts import as_context
from riata.model.estimate import Estimate, HeldOut, in_model
from riata.model.families import COX
from riata.model.inference import Inference
from riata.model.protocols import Loss
from riata.results.hazard import Hazard
from riata.results.record import Record, Training
from riata.results.summary import Summary
from riata.support.checks import row_labels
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
    With more than two classes or several responses, each has its own intercept and coefficients.
    A saved or pickled fit keeps no training data: it predicts and summarises, but has no
    ``estimate``, ``residuals``, ``plot``, ``infer`` or ``stability``.
    """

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
    _training: Training | None = None

    @classmethod
    def of(cls, training: Training) -> Self:
        """The fit that a method's estimate stands for."""
        estimate, intake = training.estimate, training.intake
        loss, hazard = estimate.problem.loss, None
        intercept = estimate.intercept if estimate.coef.ndim > 1 else float(estimate.intercept)
        if loss.family == COX:  # any intercept fits alike, and this one keeps exp(η) near 1
            data, centre = training.data, np.average(training.eta, weights=training.data.weights)
            intercept -= float(centre)
            strata = intake.response.names, intake.strata
            hazard = Hazard.of(loss, data, training.eta - centre, *strata)
        return cls(
            intercept,
            estimate.coef,
            intake.coding,
            link=None if type(loss).mean is Loss.mean else loss,
            has_offset=intake.data.offset is not None,
            offset=intake.offset,
            imputation=intake.imputation,
            hazard=hazard,
            _training=training,
        )

    @property
    def family(self) -> str:
        """The kind of response, such as "gaussian", "binomial" or "cox"."""
        return self.record.family

    @property
    def classes(self) -> list[Hashable] | None:
        """The classes of y. ``predict`` gives their probabilities or, of two, the second's."""
        return self.record.classes and list(self.record.classes)

    @property
    def coef(self) -> pd.Series | pd.DataFrame:
        """The coefficients by column label, or by position for an array.

        With more than two classes or several responses, it is a frame with a column for each.
        """
        import pandas as pd

        labels = pd.Index(self.coding.columns, tupleize_cols=False)
        return self._labelled(self.values, labels, "coef")

    @property
    def active(self) -> Mask:
        """Whether each column is selected."""
        return in_model(self.values)

    @property
    def selected(self) -> list[Hashable]:
        """The labels of the columns whose coefficient is not zero."""
        columns = self.coding.columns
        return [columns[j] for j in np.flatnonzero(self.active).tolist()]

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
    def residuals(self) -> pd.Series | pd.DataFrame:
        """y minus the prediction, by row label. For survival times, martingale residuals."""
        return self._labelled(self.training.residuals, self.training.rows, "residual")

    @cached_property
    def record(self) -> Record:
        """How the model was found."""
        return Record.of(self.training)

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

    def classify(self, X: Any, offset: Any = None) -> Any:
        """An array of each row's most probable class. See ``predict``."""
        import pandas as pd

        if not self.classes:
            raise InputError(f"This {self.family} model has no classes. Use predict.")
        chances = self.predict(X, offset)
        likeliest = chances.argmax(axis=1) if chances.ndim > 1 else (chances > 0.5) * 1
        return pd.Index(self.classes, tupleize_cols=False).to_numpy()[likeliest]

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

    def infer(
        self,
        level: float = 0.95,
        columns: Any = "selected",
        *,
        adjust: str = "holm",
        inference: str | Inference = "debiased",
        random_state: Any = None,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Intervals and p-values for coefficients of the model with every column.

        They hold although the columns were selected on the same data, and honour the fit's loss,
        weights, clusters and rows set aside.

        Args:
            level: The chance that an interval holds its coefficient.
            columns: "selected", "all", or labels of columns or categories. With the first two,
                the rows of selected columns allow for their having been picked.
            adjust: "holm", "bh" or "by": how ``p_adjusted`` allows for the number of columns.
            inference: A way to infer, such as "split".
            random_state: The seed of a way that draws random numbers.
            threads: The most threads to use. The result does not depend on it.

        Returns:
            A frame by column, with ``estimate``, ``lower``, ``upper``, ``p_value``, ``std_error``
            and ``p_adjusted``. With categories or groups, ``p_term`` tests each as a whole, and
            ``versus`` names the level that a level is compared with.

        Raises:
            InputError: If no interval would be valid, or the fit was loaded. It says why.

        Warns:
            RuntimeWarning: If the data put no bound on a coefficient.

        Examples:
            >>> import riata
            >>> X = np.random.default_rng(0).normal(size=(100, 5))
            >>> riata.fit(X, 3 * X[:, 1] + np.sin(np.arange(100))).infer().lower.round().tolist()
            [3.0]
        """
        from riata.results.inference import infer

        return infer(
            self, level, columns, adjust, inference, as_context(random_state, threads, True)
        )

    def stability(
        self,
        resamples: int = 50,
        share: float = 0.5,
        *,
        random_state: Any = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> pd.Series:
        """How often the method selects each column from a random ``share`` of the rows or clusters.

        Returns:
            The frequencies by column. ``attrs["substitutes"]`` maps a selected column to the
            correlated ones that take its place, with their frequencies where it is not selected.

        Raises:
            InputError: If the method refuses most subsamples, or the fit was loaded.

        Examples:
            >>> import riata
            >>> X = np.random.default_rng(0).normal(size=(100, 5))
            >>> float(riata.fit(X, 3 * X[:, 1] + np.sin(np.arange(100))).stability(10)[1])
            1.0
        """
        from riata.results.stability import stability

        return stability(self, resamples, share, as_context(random_state, threads, progress))

    def summary(self) -> Summary:
        """The model as text, for a reader.

        Terms are ranked by their effect "per SD": the coefficient times the standard deviation of
        its column. Below them come the held-out score, the outlying rows, and how missing cells
        and weights were read.
        """
        return Summary.of(self)

    def plot(self, kind: str | None = None, ax: Any = None) -> Any:
        """Draw one plot on ``ax`` and return the axes, or return a figure of all that apply.

        The kinds are "path", "curve", "details", "signals", "calibration", "survival" and
        "residuals". One that the fit lacks raises ``InputError``, which names those that it has.
        "inference" runs ``infer`` and ``stability``, so it is drawn only when it is named.
        """
        from riata.results.plots import plot_fit

        return plot_fit(self, kind, ax)

    def save(self, file: FileName) -> None:
        """Write the model as JSON, for ``riata.load``."""
        from riata.results.storage import save

        save(self, file)

    def _labelled(self, values: Floats, index: Any, name: str) -> pd.Series | pd.DataFrame:
        import pandas as pd

        if values.ndim == 1:
            return pd.Series(values, index, name=name, copy=True)
        outputs = pd.Index(self.record.outputs, tupleize_cols=False)
        return pd.DataFrame(values, index, outputs, copy=True)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"record": self.record, "_training": None}

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().html
