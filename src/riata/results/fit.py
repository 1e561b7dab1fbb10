"""The fitted model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.contexts import as_context
from riata.model.estimate import Estimate, HeldOut
from riata.model.families import COX
from riata.model.inference import Inference
from riata.model.protocols import Loss
from riata.results.hazard import Hazard
from riata.results.predictor import Predictor
from riata.results.record import Record, Training
from riata.results.summary import Summary
from riata.support.files import FileName

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Fit(Predictor):
    """A sparse model in the units of the data, as ``riata.fit`` and ``riata.load`` return it.

    It predicts g⁻¹(intercept + Σⱼ coefⱼ·xⱼ + offset), where g is the link of its ``family``.
    With more than two classes or several responses, each has its own intercept and coefficients.
    A saved or pickled fit keeps no training data: it predicts and summarises, but has no
    ``estimate``, ``residuals``, ``plot``, ``infer`` or ``stability``.
    """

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

    def classify(self, X: Any, offset: Any = None) -> Any:
        """An array of each row's most probable class. See ``predict``."""
        import pandas as pd

        if not self.classes:
            raise InputError(f"This {self.family} model has no classes. Use predict.")
        chances = self.predict(X, offset)
        likeliest = chances.argmax(axis=1) if chances.ndim > 1 else (chances > 0.5) * 1
        return pd.Index(self.classes, tupleize_cols=False).to_numpy()[likeliest]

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
