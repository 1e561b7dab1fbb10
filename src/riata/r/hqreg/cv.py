"""cv.hqreg, and the object it returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.model.estimate import Curve
from riata.r import arguments as check
from riata.r import folds
from riata.r.hqreg.fit import HqregFit, fitted
from riata.r.hqreg.path import Hq
from riata.r.printing import table
from riata.r.random import Stream, stream
from riata.support.parallel import share, using_threads


def cv_hqreg(
    X: Any,
    y: Any,
    *,
    FUN: Any = "hqreg",
    ncores: int = 1,
    nfolds: int = 10,
    fold_id: Any = None,
    type_measure: str = "deviance",
    seed: int | None = None,
    **arguments: Any,
) -> CvHqregFit:
    """R's ``cv.hqreg``. Other arguments are those of ``FUN``, "hqreg" or "hqreg_raw".

    Folds come from ``fold_id``, from ``seed``, or else from the stream of ``set_seed``.
    """
    function = check.choice("FUN", getattr(FUN, "__name__", FUN), ["hqreg", "hqreg_raw"])
    measure = check.choice("type_measure", type_measure, ["deviance", "mse", "mae"])
    threads = check.count("ncores", ncores, 1)
    fit, problem = fitted(function, X, y, arguments)
    data = problem.data
    n = len(data.y)
    if fold_id is None:
        order = (stream if seed is None else Stream(seed)).sample(n)
        labels = ((order + 1) * check.count("nfolds", nfolds, 2, n) - 1) // n
    else:
        labels = folds.labelled("fold_id", fold_id, n)

    def held_out_loss(rows: Indices) -> Floats:
        training = problem.with_data(weights=folds.without(data.weights, rows))
        path = fit.settings.path(training, fit.lambda_)
        return _loss(fit.settings, measure, data.y[rows] - path.fitted(data, rows))

    with using_threads(threads):
        losses = share(held_out_loss, folds.held_out(labels))
    shared = min(len(loss) for loss in losses)  # dfmax may end a fold's path early
    cve, cvse = folds.mean_and_error([loss[:shared] for loss in losses], [np.ones(n)], False)
    best = int(cve.argmin())
    close = np.flatnonzero(cve < cve[best] + cvse[best])
    return CvHqregFit(fit, measure, cve, cvse, (best, int(close.min(initial=best))))


def _loss(settings: Hq, measure: str, residuals: Floats) -> Floats:
    size = np.abs(residuals)
    if measure == "mae":
        return size
    if measure == "mse" or settings.method == "ls":
        return size**2
    if settings.method == "quantile":
        return residuals * (settings.tau - (residuals < 0))
    inner = np.minimum(size, settings.gamma)
    return inner * (size - inner / 2) / settings.gamma


@dataclass(frozen=True, repr=False, eq=False)
class CvHqregFit:
    """A cross-validated hqreg path."""

    fit: HqregFit
    type_measure: str
    #: The mean held-out loss at each λ, and its standard error over the rows.
    cve: Floats
    cvse: Floats
    #: The positions of ``lambda_min`` and ``lambda_1se``.
    index: tuple[int, int]

    @property
    def lambda_(self) -> Floats:
        """The λs that every fold reached."""
        return self.fit.lambda_[: len(self.cve)]

    @property
    def lambda_min(self) -> float:
        """The first λ with the least loss."""
        return float(self.lambda_[self.index[0]])

    @property
    def lambda_1se(self) -> float:
        """The first λ less than one standard error above the least loss."""
        return float(self.lambda_[self.index[1]])

    def coef(self, lambda_: Any = None, **options: Any) -> Floats:
        """The coefficients at "lambda.1se" (the default), "lambda.min" or given λs."""
        return self.predict(None, lambda_, "coefficients", **options)

    def predict(
        self, X: Any = None, lambda_: Any = None, type: str = "response", **options: Any
    ) -> Any:
        """As for ``hqreg``, at "lambda.1se" (the default), "lambda.min" or given λs."""
        asked = options.pop("s", "lambda.1se") if lambda_ is None else lambda_
        if isinstance(asked, str):
            asked = getattr(self, f"lambda_{check.rule('lambda_', asked, 'lambda')}")
        return self.fit.predict(X, asked, type, **options)

    def plot(self, ax: Any = None) -> Any:
        """Draw the held-out loss against λ."""
        from riata.drawing.paths import plot_curve

        curve = Curve(self.type_measure, self.lambda_, self.cve, self.cvse, self.index[0])
        return plot_curve(curve, ax)

    def __repr__(self) -> str:
        points = np.array(self.index)
        columns = {
            "Lambda": self.lambda_[points],
            "Index": points,
            "Measure": self.cve[points],
            "SE": self.cvse[points],
            "Nonzero": self.fit.path.sizes[points],
        }
        return table(f"Measure: {self.type_measure}", columns, ["min", "1se"])
