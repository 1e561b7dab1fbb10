"""ncvreg and ncvsurv, and the object they return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.data import Data
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r import arguments as check
from riata.r import grids, inputs, reading
from riata.r.ncvreg import path as core
from riata.r.ncvreg.convexity import last_convex
from riata.r.ncvreg.input import read
from riata.r.printing import table
from riata.registry.named import MOST_COUNT
from riata.support.parallel import using_threads

FAMILIES = ("gaussian", "binomial", "poisson")


def ncvreg(
    X: Any,
    y: Any,
    family: str = "gaussian",
    penalty: str = "MCP",
    *,
    gamma: float | None = None,
    alpha: float = 1.0,
    lambda_min: float | None = None,
    nlambda: int = 100,
    lambda_: Any = None,
    eps: float = 1e-4,
    max_iter: int = 10_000,
    convex: bool = True,
    dfmax: int | None = None,
    penalty_factor: Any = None,
    warn: bool = True,
    returnX: bool | None = None,
    **unsupported: Any,
) -> NcvregFit:
    """The "MCP", "SCAD" or "lasso" path of R's ``ncvreg``: gaussian, binomial or poisson.

    Minimises RSS/(2n) + Σ P(|bⱼ|; αλwⱼ, γ) + (1 − α)λwⱼbⱼ²/2 over the standardised coefficients
    b. For binomial and poisson, the penalty's slope is taken at vⱼ|bⱼ|, where vⱼ is the loss's
    curvature along column j; ``riata.path`` takes it at |bⱼ|. ``lambda_min`` is a ratio.
    Every point is solved in full, whatever ``eps`` and ``max_iter`` say. Returns an ``NcvregFit``,
    and raises ``InputError`` for bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> ncvreg(x, x[:, 0] + r.rnorm(50), penalty="SCAD").beta.shape
    (4, 100)
    """
    call = {name: value for name, value in locals().items() if name in DEFAULTS}
    with using_threads():
        return fitted("ncvreg", X, y, call | unsupported)[0]


DEFAULTS: dict[str, Any] = {"family": "gaussian", "penalty": "MCP", **(ncvreg.__kwdefaults__ or {})}


def ncvsurv(X: Any, y: Any, penalty: str = "MCP", **arguments: Any) -> NcvregFit:
    """``ncvreg`` for Cox's partial likelihood. y has two columns: the time and the event.

    As in R, tied times count as if they came in the order of the rows.
    """
    with using_threads():
        return fitted("ncvsurv", X, y, arguments | {"penalty": penalty})[0]


def fitted(
    function: str, X: Any, y: Any, arguments: Mapping[str, Any]
) -> tuple[NcvregFit, Problem]:
    """The fit of ``ncvreg`` or ``ncvsurv``, and the lasso that folds can share."""
    cox = function == "ncvsurv"
    check.refuse(function, arguments.keys() - (DEFAULTS.keys() - ({"family"} if cox else set())))
    call = DEFAULTS | dict(arguments)
    family = "cox" if cox else check.choice("family", call["family"], FAMILIES)
    lasso, labels = read(X, y, family, call["penalty_factor"])
    check.accuracy(eps=call["eps"], max_iter=call["max_iter"])
    shape = core.SHAPES[penalty := check.choice("penalty", call["penalty"], core.SHAPES)]
    gamma, ratio = shape.gamma if call["gamma"] is None else call["gamma"], call["lambda_min"]
    settings = core.Concave(
        penalty=penalty,
        gamma=check.number("gamma", gamma, shape.least, ends="(]"),
        alpha=check.number("alpha", call["alpha"], 0, 1, ends="(]"),
        dfmax=np.inf if call["dfmax"] is None else check.count("dfmax", call["dfmax"]),
    )
    if call["lambda_"] is None:
        ratio = core.default_ratio(lasso) if ratio is None else ratio
        ratio = check.number("lambda_min", ratio, 0, 1, ends="[)")
        count = check.count("nlambda", call["nlambda"], 2, MOST_COUNT)
        lambdas = core.lasso_grid(lasso, ratio, count) / settings.alpha
    else:
        lambdas = -np.sort(-check.numbers("lambda_", call["lambda_"]))
    (path,) = core.paths([settings], lasso, [lambdas], bool(call["warn"]))
    plain = lasso.data.replace(X=lasso.data.X)  # without the engine's working memory
    return NcvregFit(path, settings, family, plain, labels), lasso


@dataclass(frozen=True, repr=False, eq=False)
class NcvregFit:
    """An ncvreg path. Arrays have one entry, or one column, for each λ."""

    path: Path
    settings: core.Concave
    family: str
    data: Data
    labels: inputs.Labels

    def __getattr__(self, name: str) -> Any:
        if name not in ("penalty", "gamma", "alpha"):
            raise AttributeError(f"An ncvreg fit has no field {name!r}.")
        return getattr(self.settings, name)

    @property
    def lambda_(self) -> Floats:
        """The λs, descending."""
        return self.path.lambdas

    @property
    def beta(self) -> Floats:
        """The intercepts, except for Cox, over the coefficients."""
        return self.coef()

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.data.y)

    @property
    def penalty_factor(self) -> Floats:
        """The penalty factors, which are used as given."""
        return self.data.factors

    @property
    def loss(self) -> Floats:
        """The residual sum of squares or, as in R, half the deviance of the other families."""
        return self.path.loss * self.n * (2 if self.family == "gaussian" else 1)

    @property
    def linear_predictors(self) -> Floats:
        """η of the training rows."""
        eta = self.path.fitted(self.data).T
        return eta - eta.mean(axis=0) if self.family == "cox" else eta

    @cached_property
    def convex_min(self) -> int | None:
        """The last position at which the objective is locally convex; None if it always is."""
        return last_convex(self.settings, self._lasso(), self.path)

    def logLik(self) -> Floats:
        """The log-likelihood of each model."""
        y, n = self.data.y, self.n
        if self.family == "gaussian":
            return -n / 2 * (np.log(2 * np.pi * self.loss / n) + 1)
        saturated = np.sum(xlogy(y, y) - y - gammaln(y + 1)) if self.family == "poisson" else 0.0
        return saturated - self.loss

    def coef(self, lambda_: Any = None, which: Any = None) -> Floats:
        """The rows of ``beta``, at some λs or at the positions ``which``."""
        return self.predict(None, "coefficients", lambda_, which)

    def predict(
        self, X: Any = None, type: str = "link", lambda_: Any = None, which: Any = None
    ) -> Any:
        """The "link", "response", "class", "coefficients", "vars" or "nvars".

        Between the path's points the models are interpolated. A λ beyond its ends is refused.
        """
        kinds = ["link", "response", "coefficients", "vars", "nvars"]
        type = check.choice("type", type, kinds + ["class"] * (self.family == "binomial"))
        path, asked = self._at(lambda_, which), which if lambda_ is None else lambda_
        if type == "coefficients":
            return reading.coefficients(path, asked, self.family != "cox")
        if type == "vars":
            return reading.nonzero(path, asked)
        if type == "nvars":
            return reading.per_lambda(path.sizes, asked)
        eta = reading.per_lambda(self.labels.linear_predictor(path, X, "X"), asked)
        if type == "class":
            return self.labels.classes_at((eta > 0).astype(np.intp))
        return self._lasso().loss.mean(eta) if type == "response" else eta

    def residuals(self, lambda_: Any = None, which: Any = None) -> Floats:
        """The deviance residuals of the training rows, interpolated between the path's points."""
        lasso, y, eta = self._lasso(), self.data.y, self.path.fitted(self.data)
        if self.family == "cox":  # those of a Poisson count, whose mean is the cumulative hazard
            scores = [lasso.loss.derivatives(y, each, self.data.weights)[0] for each in eta]
            y, mean = y[:, 1], np.maximum(y[:, 1] + self.n * np.array(scores), 0)
            squares = 2 * np.maximum(mean - y - xlogy(y, mean), 0)
        else:
            mean, squares = lasso.loss.mean(eta), core.deviances(lasso, eta)
        signed = np.sign(y - mean) * np.sqrt(squares)
        asked = self._at(lambda_, which).lambdas
        read = np.array([np.interp(asked, self.lambda_[::-1], row[::-1]) for row in signed.T])
        return reading.per_lambda(read, which if lambda_ is None else lambda_)

    def plot(
        self,
        ax: Any = None,
        alpha: float = 1.0,
        log_l: bool = False,
        shade: bool = True,
        **graphical: Any,
    ) -> Any:
        """Draw each coefficient against λ, and shade where the objective is not convex."""
        from riata.r import plots

        axis = plots.lambda_axis(self.lambda_, log_l)
        ax = plots.coefficients(ax, self.path, axis, graphical, counts=False, opacity=alpha)
        if shade and self.convex_min is not None:
            ax.axvspan(axis[0][self.convex_min], np.nanmin(axis[0]), color="0.9", zorder=0)
        ax.xaxis.set_inverted(True)
        return ax

    def _lasso(self) -> Problem:
        return core.lasso_of(self.data.replace(X=self.data.X), self.family)

    def _at(self, lambda_: Any, which: Any) -> Path:
        path = self.path
        if lambda_ is None:
            count = len(path.lambdas)
            return path if which is None else path.take(check.positions("which", which, count))
        lambdas = check.numbers("lambda_", lambda_)
        if lambdas.min() < path.lambdas[-1] or lambdas.max() > path.lambdas[0]:
            raise InputError(
                f"lambda_ must lie on the path, from {path.lambdas[-1]:g} to {path.lambdas[0]:g}."
            )
        return grids.interpolate(path, lambdas)

    def __repr__(self) -> str:
        columns = {"Df": self.path.sizes, "Loss": self.loss, "Lambda": self.lambda_}
        return table(f"ncvreg, {self.family} family, {self.penalty} penalty", columns)
