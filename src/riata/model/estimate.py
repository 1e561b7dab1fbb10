"""What a selector hands back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riata.arrays import Floats, Mask

if TYPE_CHECKING:
    from riata.model.path import Path
    from riata.model.problem import Problem


@dataclass(frozen=True)
class Curve:
    """A tuning criterion along λ, with standard errors where it has them."""

    criterion: str
    lambdas: Floats
    score: Floats
    error: Floats | None
    chosen: int


@dataclass(frozen=True)
class HeldOut:
    """A score on rows that the fit did not see, beside the null model's. Lower is better."""

    measure: str
    model: float
    null: float


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One model, by column position and in the units of the data."""

    #: A number and (p,) or, under a loss with several outputs, (outputs,) and (p, outputs).
    intercept: Any
    coef: Floats
    #: The problem that the model solves, with its loss calibrated.
    problem: Problem
    #: The chosen values, such as ``{"lambda": 0.1, "exponent": 2.0}``.
    tuning: dict[str, Any] = field(default_factory=dict)
    #: The residual scale and outlying rows, if the method has its own view of them.
    scale: float | None = None
    outliers: Mask | None = None
    #: The outlying rows again, by the reason for which they were set aside.
    reasons: dict[str, Mask] = field(default_factory=dict)
    held_out: HeldOut | None = None
    #: Sets of columns that each hold a signal, from a selector that can find those.
    signals: list[list[int]] | None = None
    path: Path | None = None
    curve: Curve | None = None
    #: Sentences for the summary.
    notes: tuple[str, ...] = ()
    #: The selector's own result, such as T-Rex's calibration. Its ``plot()`` is used if it has one.
    details: Any = None

    def __post_init__(self) -> None:
        if self.outliers is None and (aside := self.problem.aside) is not None:
            nobody = np.zeros(len(self.problem.data.weights), bool)
            object.__setattr__(self, "outliers", np.any([nobody, *aside.values()], axis=0))
            object.__setattr__(self, "reasons", aside)

    @property
    def active(self) -> Mask:
        """Whether each column is in the model."""
        return in_model(self.coef)

    def residuals(self) -> Floats:
        """y minus the prediction, for every row of the data.

        Where y is not what is predicted, they are minus the loss's slope in each row's η. For
        survival times those are the martingale residuals: the event, less the expected events.
        """
        data, loss = self.problem.data, self.problem.loss
        eta = data.linear_predictor(self.intercept, self.coef)
        if eta.shape == data.y.shape:
            return data.y - loss.mean(eta)
        shares = np.where(data.weights > 0, data.weights / data.weights.sum(), np.nan)
        return -(loss.derivatives(data.y, eta, data.weights)[0].T / shares).T

    def replace(self, **fields: Any) -> Self:
        """A copy with some fields changed."""
        return replace(self, **fields)


def in_model(coef: Floats) -> Mask:
    """Whether each column has a coefficient other than zero, for any output."""
    return np.count_nonzero(coef.reshape(len(coef), -1), axis=1) > 0
