"""The object that sparseLTS returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riata.arrays import Floats, Indices
from riata.model.data import Data
from riata.r import arguments as check
from riata.r import inputs, reading
from riata.r.printing import coefficient_table
from riata.r.robusthd.path import Models, Solution

FITS = ("reweighted", "raw")


class Criterion(NamedTuple):
    """BIC or PE, with a column of values and a best position for reweighted and for raw fits."""

    name: str
    values: Floats
    best: Indices


@dataclass(frozen=True, repr=False, eq=False)
class SparseLtsFit:
    """Sparse LTS at some λs.

    coefficients, fitted_values, residuals, center, scale, wt and df are those of the reweighted
    fits, and with ``raw_`` before them those of the raw ones. Their last axis is that of λ, and is
    dropped if there is only one.
    """

    solution: Solution
    crit: Criterion
    alpha: float
    data: Data
    labels: inputs.Labels

    def __getattr__(self, name: str) -> Any:
        field = name.removeprefix("raw_")
        if field not in _FIELDS:
            raise AttributeError(f"A sparseLTS fit has no field {name!r}.")
        models = self.solution.reweighted if field == name else self.solution.raw
        return self._per_lambda(_FIELDS[field](models, self.data))

    @property
    def lambda_(self) -> Any:
        """The λs, descending."""
        return self._per_lambda(self.solution.raw.path.lambdas)

    @property
    def best(self) -> Indices:
        """The rows of the raw fits."""
        return self._per_lambda(self.solution.best)

    @property
    def objective(self) -> Any:
        """The raw fits' objective."""
        return self._per_lambda(self.solution.objective)

    @property
    def quan(self) -> int:
        """h, the number of rows in a raw fit."""
        return len(self.solution.best)

    def coef(self, s: Any = "best", fit: str = "reweighted") -> Floats:
        """The coefficients of the "reweighted", the "raw" or "both" fits.

        s holds positions among the λs. By default it is the best one, and None is all of them.
        """
        return self._read(lambda models: _coefficients(models, self.data), s, fit)

    def predict(self, newdata: Any = None, s: Any = "best", fit: str = "reweighted") -> Floats:
        """Predictions for new rows, or without any for the training rows."""
        if newdata is None:
            return self._read(lambda models: models.path.fitted(self.data).T, s, fit)
        return self._read(
            lambda m: self.labels.linear_predictor(m.path, newdata, "newdata"), s, fit
        )

    def weights(self, s: Any = "best", fit: str = "reweighted") -> Indices:
        """1 for a row that the model fits, and 0 for an outlier."""
        return self._read(lambda models: _flags(models, self.data), s, fit)

    def plot(
        self,
        ax: Any = None,
        method: str = "coefficients",
        fit: str = "reweighted",
        **graphical: Any,
    ) -> Any:
        """Draw the "coefficients" or the "crit" against λ."""
        from riata.r import plots

        which = FITS.index(check.choice("fit", fit, FITS))
        models, best = getattr(self.solution, FITS[which]), self.crit.best[which]
        axis = plots.lambda_axis(models.path.lambdas, log=False)
        if check.choice("method", method, ["coefficients", "crit"]) == "coefficients":
            return plots.coefficients(ax, models.path, axis, graphical, label=True)
        values = self.crit.values[:, which]
        return plots.curve(ax, axis, self.crit.name, values, None, graphical, marked=[best])

    def _read(self, part: Callable[[Models], Any], s: Any, fit: str) -> Any:
        fit = check.choice("fit", fit, [*FITS, "both"])
        if fit == "both":
            return np.column_stack([self._read(part, s, each) for each in FITS])
        values = part(getattr(self.solution, fit))
        s = self.crit.best[FITS.index(fit)] if isinstance(s, str) and s == "best" else s
        if s is None:
            return values
        at = check.positions("s", s, values.shape[1])
        return values[:, at if np.ndim(s) else at[0]]

    def _per_lambda(self, values: Any) -> Any:
        return np.take(values, 0, axis=-1) if values.shape[-1] == 1 else values

    def __repr__(self) -> str:
        models, best = self.solution.reweighted, self.crit.best[0]
        title = f"sparseLTS: Lambda {models.path.lambdas[best]:.4g}, scale {models.scale[best]:.4g}"
        return coefficient_table(
            title, reading.coefficients(models.path, None)[:, best], self.data.columns
        )


def _coefficients(models: Models, data: Data) -> Floats:
    return reading.coefficients(models.path, None, data.intercept)


def _residuals(models: Models, data: Data) -> Floats:
    return (data.y - models.path.fitted(data)).T


def _flags(models: Models, data: Data) -> Indices:
    return models.inliers(data).T.astype(int)


_FIELDS: dict[str, Any] = {
    "coefficients": _coefficients,
    "fitted_values": lambda models, data: models.path.fitted(data).T,
    "residuals": _residuals,
    "center": lambda models, data: models.center,
    "scale": lambda models, data: models.scale,
    "wt": _flags,
    "df": lambda models, data: models.path.sizes + data.intercept,
}
