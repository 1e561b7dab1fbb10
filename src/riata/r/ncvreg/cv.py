"""cv.ncvreg and cv.ncvsurv, and the object they return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata import tuning
from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.r import arguments as check
from riata.r import folds
from riata.r.ncvreg.fit import NcvregFit, fitted
from riata.r.ncvreg.path import dealt, deviances, held_out
from riata.r.printing import table
from riata.r.random import Stream, stream
from riata.support.parallel import using_threads
from riata.tables.response import as_response


def cv_ncvreg(
    X: Any, y: Any, *, nfolds: int = 10, fold: Any = None, returnY: bool = False, **arguments: Any
) -> CvNcvregFit:
    """R's ``cv.ncvreg``: the held-out deviance at each λ. Other arguments are those of ``ncvreg``.

    Folds come from ``fold`` or from ``assign_fold``. λs that some fold did not reach are left out.
    Returns a ``CvNcvregFit``, and raises ``InputError`` for bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> cv_ncvreg(x, x[:, 0] + r.rnorm(50), nfolds=5).coef().shape
    (4,)
    """
    return _validated("ncvreg", X, y, nfolds, fold, returnY, arguments)


def cv_ncvsurv(
    X: Any, y: Any, *, nfolds: int = 10, fold: Any = None, returnY: bool = False, **arguments: Any
) -> CvNcvregFit:
    """``cv_ncvreg`` for ``ncvsurv``: the deviance per event of all held-out predictions pooled."""
    return _validated("ncvsurv", X, y, nfolds, fold, returnY, arguments)


def _validated(
    function: str, X: Any, y: Any, nfolds: int, fold: Any, keep: bool, arguments: dict[str, Any]
) -> CvNcvregFit:
    arguments.pop("trace", None)
    with using_threads():
        fit, lasso = fitted(function, X, y, arguments)
        y, cox = lasso.data.y, fit.family == "cox"
        if fold is None:
            labels = dealt(stream, y, check.count("nfolds", nfolds, 2, fit.n))
        else:
            labels = folds.labelled("fold", fold, fit.n)
        (eta,) = held_out([fit.settings], lasso, [fit.lambda_], labels)
    losses = deviances(lasso, eta)
    cve, cvse = tuning.mean_and_error(losses, np.ones(losses.shape[1]))
    best, null_dev, bias = folds.least(cve), cve[0], None
    if not cox:
        constant = y.mean() if lasso.loss.quadratic else lasso.loss.start(y, lasso.data.weights)
        null_dev = deviances(lasso, np.full((1, fit.n), constant)).mean()
        by_fold = np.array([np.bincount(labels, each) for each in losses]) / np.bincount(labels)
        bias = float(np.mean(by_fold[best] - by_fold.min(axis=0)))
    return CvNcvregFit(
        fit=fit,
        cve=cve,
        cvse=cvse,
        fold=labels,
        min=best,
        null_dev=float(null_dev),
        Bias=bias,
        pe=np.mean(y != (eta >= 0), axis=1) if fit.family == "binomial" else None,
        Y=(eta if cox else lasso.loss.mean(eta)).T if keep else None,
    )


def assign_fold(y: Any, folds: int, seed: int | None = None) -> Indices:
    """R's ``assign_fold``: each row's fold, from 0. A y of two values has each spread evenly.

    As in R, ``seed`` leaves the stream where it was.

    >>> np.bincount(assign_fold([0, 1] * 6, 3, seed=1))
    array([4, 4, 4])
    """
    values = as_response(y).values
    count = check.count("folds", folds, 2, len(values))
    return dealt(stream if seed is None else Stream(seed), values, count)


@dataclass(frozen=True, repr=False, eq=False)
class CvNcvregFit:
    """A cross-validated ncvreg path."""

    fit: NcvregFit
    #: The mean held-out deviance at each λ, and its standard error over the rows.
    cve: Floats
    cvse: Floats
    fold: Indices
    #: The position of ``lambda_min``.
    min: int
    null_dev: float
    #: How far the least ``cve`` is too low, by Tibshirani and Tibshirani (2009).
    Bias: float | None
    #: The share of rows in the wrong class, for the binomial family.
    pe: Floats | None
    #: With ``returnY=True``, the held-out means or, for Cox, η, as (n, K).
    Y: Floats | None

    @property
    def lambda_(self) -> Floats:
        """The λs that every fold reached."""
        return self.fit.lambda_[: len(self.cve)]

    @property
    def lambda_min(self) -> float:
        """The first λ with the least deviance."""
        return float(self.lambda_[self.min])

    @property
    def r_squared(self) -> Floats:
        """The held-out R²; for a likelihood, that of Cox and Snell."""
        return self._explained(self.cve)

    @property
    def snr(self) -> Floats:
        """The held-out signal-to-noise ratio, R²/(1 − R²)."""
        return self._curve("snr")[1][0]

    def coef(self, lambda_: Any = None, which: Any = None) -> Floats:
        """The intercept, then the coefficients, by default at ``lambda_min``."""
        return self.predict(None, "coefficients", lambda_, which)

    def predict(
        self, X: Any = None, type: str = "link", lambda_: Any = None, which: Any = None
    ) -> Any:
        """As for ``ncvreg``, by default at ``lambda_min``."""
        return self.fit.predict(X, type, lambda_, self.min if which is None else which)

    def summary(self) -> str:
        """The size, deviance, R² and signal-to-noise ratio of the model at ``lambda_min``."""
        return repr(self)

    def plot(
        self,
        ax: Any = None,
        log_l: bool = True,
        type: str = "cve",
        selected: bool = True,
        vertical_line: bool = True,
        **graphical: Any,
    ) -> Any:
        """Draw the "cve", "rsq", "snr", "scale" or "pred" error against λ.

        "all" draws those of the family, each on one of a list of axes.
        """
        from riata.r import plots

        if type == "all":
            own = {"gaussian": ["scale"], "binomial": ["pred"]}.get(self.fit.family, [])
            kinds = ["cve", "rsq", "snr", *own]
            pairs = zip([None] * len(kinds) if ax is None else np.ravel(ax), kinds, strict=False)
            return [self.plot(a, log_l, k, selected, vertical_line, **graphical) for a, k in pairs]
        name, (score, low, high) = self._curve(type)
        sizes = self.fit.path.sizes[: len(score)] if selected else None
        axis, marked = plots.lambda_axis(self.lambda_, log_l), [self.min] * vertical_line
        ax = plots.curve(ax, axis, name, score, (low, high), graphical, marked=marked, sizes=sizes)
        ax.xaxis.set_inverted(True)
        return ax

    def _curve(self, type: str) -> tuple[str, Floats]:
        """A name, and a score over the two ends of its band."""
        type = check.choice("type", type, ["cve", "rsq", "snr", "scale", "pred"])
        steps = np.array([[0], [-1], [1]])
        if type == "pred":
            if self.pe is None:
                raise InputError("type='pred' needs the binomial family.")
            error = np.sqrt(self.pe * (1 - self.pe) / self.fit.n)
            return "Prediction error", self.pe + steps * error
        deviance = np.maximum(self.cve + steps * self.cvse, 0)
        explained = self._explained(deviance)
        return {
            "cve": ("Cross-validation error", deviance),
            "rsq": ("R²", explained),
            "snr": ("Signal-to-noise ratio", explained / np.maximum(1 - explained, 1e-300)),
            "scale": ("Scale", np.sqrt(deviance)),
        }[type]

    def _explained(self, deviance: Floats) -> Floats:
        if self.fit.family == "gaussian":
            return np.maximum(1 - deviance / self.null_dev, 0)
        return -np.expm1(np.minimum(deviance - self.null_dev, 0))

    def __repr__(self) -> str:
        columns = {
            "Lambda": self.lambda_,
            "Deviance": self.cve,
            "SE": self.cvse,
            "R-squared": self.r_squared,
            "SNR": self.snr,
            "Nonzero": self.fit.path.sizes,
        }
        columns |= {} if self.pe is None else {"Misclassified": self.pe}
        title = f"cv_ncvreg, {self.fit.family} family, {self.fit.penalty} penalty"
        return table(title, {name: [row[self.min]] for name, row in columns.items()}, ["min"])
