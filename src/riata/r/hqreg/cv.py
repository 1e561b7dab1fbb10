"""cv.hqreg, and the object it returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata import tuning
from riata.arrays import Floats
from riata.model.method import Context
from riata.r import arguments as check
from riata.r import folds
from riata.r.hqreg.fit import HqregFit, fitted
from riata.r.hqreg.path import Hq
from riata.r.printing import table
from riata.r.random import stream
from riata.support.parallel import using_threads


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

    Folds come from ``fold_id``, or else from the stream, which ``seed`` restarts. Returns a
    ``CvHqregFit``, and raises ``InputError`` for bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> cv_hqreg(x, x[:, 0] + r.rt(50, 2), nfolds=5, seed=1).coef("lambda.min").shape
    (4,)
    """
    function = check.choice("FUN", getattr(FUN, "__name__", FUN), ["hqreg", "hqreg_raw"])
    measure = check.choice("type_measure", type_measure, ["deviance", "mse", "mae"])
    threads = check.count("ncores", ncores, 1)
    fit, problem = fitted(function, X, y, arguments)
    data = problem.data
    n = len(data.y)
    with stream.seeded(seed) as draws:
        if fold_id is None:
            labels = ((draws.sample(n) + 1) * check.count("nfolds", nfolds, 2, n) - 1) // n
        else:
            labels = folds.labelled("fold_id", fold_id, n)
    parts = tuning.Folds.of(data.weights, labels)
    with using_threads():
        eta = fit.settings.held_out(problem, fit.lambda_, parts, Context(threads=threads))
    losses = _loss(fit.settings, measure, data.y[parts.rows] - eta)
    cve, cvse = tuning.mean_and_error(losses, data.weights)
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

    def plot(self, ax: Any = None, log_l: bool = True, nvars: bool = True, **graphical: Any) -> Any:
        """Draw the held-out loss against λ, under the number of variables if ``nvars``."""
        from riata.r import plots

        axis, band = (
            plots.lambda_axis(self.lambda_, log_l),
            (self.cve - self.cvse, self.cve + self.cvse),
        )
        sizes = self.fit.path.sizes[: len(self.cve)] if nvars else None
        name, marked = self.type_measure, self.index
        ax = plots.curve(ax, axis, name, self.cve, band, graphical, marked=marked, sizes=sizes)
        ax.xaxis.set_inverted(True)
        return ax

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
