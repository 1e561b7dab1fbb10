"""hqreg and hqreg_raw, and the object they return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.model.data import Data
from riata.model.path import Path
from riata.model.problem import Problem
from riata.r import arguments as check
from riata.r import inputs, reading
from riata.r.hqreg.path import Hq
from riata.r.printing import table
from riata.registry.named import MOST_COUNT
from riata.support.parallel import using_threads


def hqreg(
    X: Any,
    y: Any,
    method: str = "huber",
    *,
    gamma: float | None = None,
    tau: float = 0.5,
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min: float = 0.05,
    lambda_: Any = None,
    preprocess: str = "standardize",
    screen: str = "ASR",
    max_iter: int = 10_000,
    eps: float = 1e-7,
    dfmax: int | None = None,
    penalty_factor: Any = None,
    message: bool = False,
    **unsupported: Any,
) -> HqregFit:
    """The "huber", "quantile" or "ls" elastic-net path of R's ``hqreg``.

    Minimises mean ℓ(r) + λ·Σ wⱼ[α|βⱼ| + (1 − α)βⱼ²/2] on standardised or rescaled columns. The
    Huber loss is r²/(2γ) up to ``gamma``, by default IQR(y)/10. The quantile loss is smoothed as
    in R; ``riata.path`` has the exact one. ``lambda_min`` is a ratio. Every point is solved to its
    optimum, whatever ``screen``, ``max_iter`` and ``eps`` say, and ``message`` prints nothing.
    Returns an ``HqregFit``, and raises ``InputError`` for bad input.

    >>> from riata import r
    >>> x = r.rnorm(150).reshape(50, 3)
    >>> hqreg(x, x[:, 0] + r.rt(50, 2), "quantile", tau=0.25).beta.shape
    (4, 100)
    """
    call = {name: value for name, value in locals().items() if name in DEFAULTS}
    return fitted("hqreg", X, y, call | unsupported)[0]


DEFAULTS: dict[str, Any] = {"method": "huber", **(hqreg.__kwdefaults__ or {})}


def hqreg_raw(
    X: Any, y: Any, method: str = "huber", *, intercept: bool = True, **arguments: Any
) -> HqregFit:
    """``hqreg`` on the columns as they are, with or without an intercept."""
    return fitted("hqreg_raw", X, y, arguments | {"method": method, "intercept": intercept})[0]


def fitted(function: str, X: Any, y: Any, arguments: Mapping[str, Any]) -> tuple[HqregFit, Problem]:
    """The fit of ``hqreg`` or ``hqreg_raw``, and the problem that folds can share."""
    raw = function == "hqreg_raw"
    known = {*DEFAULTS, "intercept"} - {"preprocess" if raw else "intercept"}
    check.refuse(function, arguments.keys() - known)
    call = DEFAULTS | {"intercept": True} | dict(arguments)
    data, labels = inputs.numbers(
        X, y, penalty_factor=call["penalty_factor"], intercept=bool(call["intercept"])
    )
    check.accuracy(eps=call["eps"], max_iter=call["max_iter"])
    check.choice("screen", call["screen"], ["ASR", "SR", "none"])
    method = check.choice("method", call["method"], ["huber", "quantile", "ls"])
    preprocess = check.choice("preprocess", call["preprocess"], ["standardize", "rescale"])
    settings = Hq(
        method=method,
        gamma=_gamma(call["gamma"], data.y, method),
        tau=check.number("tau", call["tau"], 0, 1, ends="()"),
        alpha=check.number("alpha", call["alpha"], 0, 1),
        preprocess="none" if raw else preprocess,
        dfmax=None if call["dfmax"] is None else check.count("dfmax", call["dfmax"]),
        nlambda=check.count("nlambda", call["nlambda"], 1, MOST_COUNT),
        ratio=check.number("lambda_min", call["lambda_min"], 0, 1, ends="[)") or 1e-3,
    )
    lambdas = None if call["lambda_"] is None else check.numbers("lambda_", call["lambda_"])
    with using_threads():
        problem = settings.problem(data)
        path = settings.path(problem, lambdas)
    plain = data.replace(X=data.X)  # without the engine's working memory
    return HqregFit(path, settings, plain, labels), problem


def _gamma(given: Any, y: Floats, method: str) -> float:
    if given is not None:
        return check.number("gamma", given, ends="(]")
    gamma = float(np.ptp(np.quantile(y, [0.25, 0.75]))) / 10
    if not gamma and method == "huber":
        raise InputError("The default gamma, IQR(y)/10, is 0 for this y. Pass a positive gamma.")
    return gamma


@dataclass(frozen=True, repr=False, eq=False)
class HqregFit:
    """An hqreg path. Arrays have one entry, or one column, for each λ."""

    path: Path
    settings: Hq
    #: Kept for ``exact=True``.
    data: Data
    labels: inputs.Labels

    @property
    def lambda_(self) -> Floats:
        """The λs, in the order they were solved."""
        return self.path.lambdas

    @property
    def beta(self) -> Floats:
        """The intercepts, if the model has one, over the coefficients."""
        return self.coef()

    @property
    def saturated(self) -> bool:
        """Whether ``dfmax`` ended the path."""
        limit = self.settings.max_size(self.data.intercept)
        return limit is not None and bool(self.path.sizes[-1] > limit)

    @property
    def method(self) -> str:
        """The name of the loss."""
        return self.settings.method

    @property
    def alpha(self) -> float:
        """The lasso's share of the penalty."""
        return self.settings.alpha

    @property
    def gamma(self) -> float | None:
        """The threshold of the Huber loss."""
        return self.settings.gamma if self.method == "huber" else None

    @property
    def tau(self) -> float | None:
        """The level of the quantile loss."""
        return self.settings.tau if self.method == "quantile" else None

    @property
    def penalty_factor(self) -> Floats:
        """The penalty factors, which are used as given."""
        return self.data.factors

    def coef(self, lambda_: Any = None, exact: bool = False, *, s: Any = None) -> Floats:
        """The rows of ``beta``: a vector for one λ, else a column for each."""
        return self.predict(None, lambda_, "coefficients", exact, s=s)

    def predict(
        self,
        X: Any = None,
        lambda_: Any = None,
        type: str = "response",
        exact: bool = False,
        *,
        s: Any = None,
    ) -> Any:
        """The "response", "coefficients" or "nvars" at some λs, which may also be called ``s``.

        Between the path's points the models are interpolated; ``exact=True`` solves them instead.
        """
        type = check.choice("type", type, ["response", "coefficients", "nvars"])
        if lambda_ is not None and s is not None:
            raise InputError("s is another name for lambda_. Give only one of them.")
        asked = s if lambda_ is None else lambda_
        path = self.path if asked is None else self._at(check.numbers("lambda_", asked), exact)
        if type == "response":
            return reading.per_lambda(self.labels.linear_predictor(path, X, "X"), asked)
        if type == "nvars":
            return reading.per_lambda(path.sizes, asked)
        return reading.coefficients(path, asked, self.data.intercept)

    def plot(
        self,
        ax: Any = None,
        xvar: str = "lambda",
        log_l: bool = True,
        nvars: bool = True,
        alpha: float = 1.0,
        **graphical: Any,
    ) -> Any:
        """Draw each coefficient against "lambda" or the "norm", with the opacity ``alpha``."""
        from riata.r import plots

        by_norm = check.choice("xvar", xvar, ["lambda", "norm"]) == "norm"
        axis = plots.norm_axis(self.path) if by_norm else plots.lambda_axis(self.lambda_, log_l)
        ax = plots.coefficients(ax, self.path, axis, graphical, counts=nvars, opacity=alpha)
        ax.xaxis.set_inverted(not by_norm)
        return ax

    def _at(self, lambdas: Floats, exact: bool) -> Path:
        path = self.path
        if exact and not np.isin(lambdas, path.lambdas).all():
            merged = np.union1d(lambdas, path.lambdas)[::-1].copy()
            problem = self.settings.problem(self.data.replace(X=self.data.X))
            with using_threads():
                path = replace(self.settings, dfmax=None).path(problem, merged)
        remedy = "To solve it, pass exact=True."
        return reading.read_at(path, lambdas, "lambda_", self.data.factors, remedy)

    def __repr__(self) -> str:
        return table(f"hqreg, {self.method} loss", {"Df": self.path.sizes, "Lambda": self.lambda_})
