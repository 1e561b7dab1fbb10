"""The object that pense returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.path import Path
from riata.r import arguments as check
from riata.r import inputs, reading
from riata.r.printing import table


class PenseEstimate(NamedTuple):
    """One model, with the value of its objective."""

    alpha: float
    lambda_: float
    intercept: float
    beta: Floats
    objf_value: float


@dataclass(frozen=True, repr=False, eq=False)
class PenseFit:
    """A PENSE path for each α."""

    alpha: Floats
    paths: list[Path]
    objectives: list[Floats]
    #: The breakdown point that was used.
    bdp: float
    labels: inputs.Labels
    #: The training data, for fitted values and residuals.
    x: Any
    y: Floats

    @property
    def lambda_(self) -> list[Floats]:
        """The λs of each α, descending."""
        return [path.lambdas for path in self.paths]

    @property
    def estimates(self) -> list[PenseEstimate]:
        """Every model, α by α."""
        return [
            PenseEstimate(alpha, path.lambdas[k], path.intercept[k], path.coef_at(k), values[k])
            for alpha, path, values in zip(self.alpha, self.paths, self.objectives, strict=True)
            for k in range(len(values))
        ]

    def coef(self, lambda_: Any, alpha: float | None = None) -> Floats:
        """The intercept, then the coefficients. Between the path's points they are interpolated."""
        return reading.coefficients(self._at(lambda_, alpha), lambda_)

    def predict(self, newdata: Any = None, lambda_: Any = None, alpha: float | None = None) -> Any:
        """Predictions for new rows, or without any for the training rows."""
        path = self._at(lambda_, alpha)
        if newdata is None:
            return reading.per_lambda(path.linear_predictor(self.x).T, lambda_)
        return reading.per_lambda(self.labels.linear_predictor(path, newdata, "newdata"), lambda_)

    def residuals(self, lambda_: Any, alpha: float | None = None) -> Floats:
        """y less the fitted values."""
        return (self.y - self.predict(None, lambda_, alpha).T).T

    def plot(self, ax: Any = None, alpha: float | None = None, **graphical: Any) -> Any:
        """Draw each coefficient against log λ."""
        from riata.r import plots

        path = self.paths[self.position(alpha)]
        return plots.coefficients(ax, path, plots.lambda_axis(path.lambdas), graphical, label=True)

    def position(self, alpha: float | None) -> int:
        """Where an α stands among those fitted. It may be left out if there is only one."""
        if alpha is None and len(self.alpha) == 1:
            return 0
        if (
            alpha is None
            or not (same := np.isclose(self.alpha, check.number("alpha", alpha))).any()
        ):
            raise InputError(f"alpha must be one of those fitted: {self.alpha.tolist()}.")
        return int(same.argmax())

    def _at(self, lambda_: Any, alpha: float | None) -> Path:
        path = self.paths[self.position(alpha)]
        if lambda_ is None:
            return path
        remedy = "To solve it, pass it to pense."
        return reading.read_at(path, lambda_, "lambda_", np.ones(path.n_columns), remedy)

    def __repr__(self) -> str:
        columns = {
            "Alpha": np.repeat(self.alpha, list(map(len, self.lambda_))),
            "Lambda": np.concatenate(self.lambda_),
            "Df": np.concatenate([path.sizes for path in self.paths]),
            "Objective": np.concatenate(self.objectives),
        }
        return table(f"PENSE, breakdown point {self.bdp:g}", columns)
