"""glmnet, and the object it returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model import lookup
from riata.model.path import Path
from riata.r import arguments as check
from riata.r import reading
from riata.r.glmnet.input import Setup, set_up
from riata.r.glmnet.measures import LOSSES
from riata.r.glmnet.path import Sample, blend, refitted
from riata.r.inputs import Labels
from riata.r.printing import table
from riata.support.parallel import using_threads


def glmnet(
    x: Any,
    y: Any,
    family: str = "gaussian",
    *,
    weights: Any = None,
    offset: Any = None,
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float = 1e-7,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: Any = None,
    penalty_factor: Any = None,
    lower_limits: Any = None,
    upper_limits: Any = None,
    maxit: float = 1e5,
    type_gaussian: str = "covariance",
    type_logistic: str = "Newton",
    relax: bool = False,
    control: Mapping[str, Any] | None = None,
    **unsupported: Any,
) -> GlmnetFit:
    """The elastic-net path of R's ``glmnet``, for the gaussian, binomial or poisson family.

    Minimises Σ vᵢ·deviance(yᵢ, ηᵢ)/2 + λ·Σ wⱼ[α|sⱼβⱼ| + (1 − α)(sⱼβⱼ)²/(2·s_y)]. The weights v sum
    to 1 and the factors w to p; s holds 1/n deviations, and s_y is 1 unless the family is gaussian.
    Every point is solved to its optimum, whatever ``thresh``, ``maxit`` and the ``type_`` say.
    ``control`` takes fdev, devmax, mnlam, dfmax, pmax, thresh and maxit.
    """
    call = {name: value for name, value in locals().items() if name in DEFAULTS}
    check.refuse("glmnet", unsupported)
    with using_threads():
        return GlmnetFit.solve(set_up(x, y, call), call)


DEFAULTS: dict[str, Any] = {"family": "gaussian", **(glmnet.__kwdefaults__ or {})}


@dataclass(frozen=True, repr=False, eq=False)
class GlmnetFit:
    """A glmnet path. Arrays have one entry, or one column, for each λ."""

    path: Path
    family: str
    dev_ratio: Floats
    nulldev: float
    nobs: int
    #: Whether the model has an offset.
    offset: bool
    labels: Labels
    #: The penalty factors.
    factors: Floats
    #: The unpenalised refits, with ``relax=True``.
    relaxed: GlmnetFit | None = None
    #: The arguments other than x and y, for ``exact=True``.
    call: Mapping[str, Any] | None = None

    @classmethod
    def solve(cls, setup: Setup, call: Mapping[str, Any]) -> Self:
        """Fit a checked call."""
        sample, net, labels = setup
        path = net.path(sample)
        relaxed = cls.of(sample, refitted(sample, path), labels) if call["relax"] else None
        return cls.of(sample, path, labels, relaxed=relaxed, call=call)

    @classmethod
    def of(cls, sample: Sample, path: Path, labels: Labels, **fields: Any) -> Self:
        """The result for some models of a sample."""
        data = sample.problem.data
        return cls(
            path=path,
            family=sample.family,
            dev_ratio=sample.explained(path),
            nulldev=float(2 * sample.null_loss * data.weights.sum()),
            nobs=sample.rows,
            offset=data.offset is not None,
            labels=labels,
            factors=data.factors,
            **fields,
        )

    @property
    def lambda_(self) -> Floats:
        """The λs, descending."""
        return self.path.lambdas

    @property
    def a0(self) -> Floats:
        """The intercepts."""
        return self.path.intercept

    @property
    def beta(self) -> Floats:
        """The coefficients, (p, K)."""
        return self.path.coef

    @property
    def df(self) -> Indices:
        """The number of non-zero coefficients."""
        return self.path.sizes

    @property
    def dim(self) -> tuple[int, int]:
        """The shape of ``beta``."""
        return self.path.n_columns, len(self.lambda_)

    @property
    def classnames(self) -> np.ndarray | None:
        """The two values of a binomial y. The second is the event."""
        return self.labels.classes

    def deviance(self) -> Floats:
        """The deviance of each model."""
        return (1 - self.dev_ratio) * self.nulldev

    def coef(self, s: Any = None, **options: Any) -> Floats:
        """The intercept, then the coefficients: a vector for one λ, else a column for each."""
        return self.predict(None, s, "coefficients", **options)

    def predict(
        self,
        newx: Any = None,
        s: Any = None,
        type: str = "link",
        *,
        exact: bool = False,
        newoffset: Any = None,
        gamma: float = 1.0,
        **refit: Any,
    ) -> Any:
        """The "link", "response", "class", "coefficients" or "nonzero" positions at the λs in s.

        Between the path's points the models are interpolated, and beyond them the last one is used,
        with a warning. ``exact=True`` solves them instead, and needs ``x=`` and ``y=`` again.
        ``gamma`` blends in the refits of ``relax=True``.
        """
        kinds = ["link", "response", "coefficients", "nonzero"]
        type = check.choice("type", type, kinds + ["class"] * (self.family == "binomial"))
        path = self._at(s, exact, gamma, refit)
        if type == "coefficients":
            return reading.coefficients(path, s)
        if type == "nonzero":
            return reading.nonzero(path, s)
        eta = reading.per_lambda(self.labels.linear_predictor(path, newx, "newx", newoffset), s)
        if type == "class":
            return self.labels.classes_at((eta > 0).astype(np.intp))
        return lookup.loss(LOSSES[self.family]).mean(eta) if type == "response" else eta

    def plot(self, ax: Any = None, gamma: float = 1.0) -> Any:
        """Draw each coefficient against λ."""
        return self._at(None, False, gamma, {}).plot(ax)

    def _at(self, s: Any, exact: bool, gamma: float, refit: dict[str, Any]) -> Path:
        lambdas = None if s is None else check.numbers("s", s)
        fit: GlmnetFit = self
        if not exact:
            check.refuse("coef or predict without exact=True", refit)
        elif lambdas is not None and not np.isin(lambdas, self.lambda_).all():
            if self.call is None or not {"x", "y"} <= refit.keys():
                raise InputError("exact=True refits a model from glmnet, so pass x= and y= again.")
            unlimited = {"dfmax": None, "pmax": None, "control": None, "lambda_": lambdas}
            fit = glmnet(**{**self.call, **refit, **unlimited})
        if check.number("gamma", gamma, 0, 1) < 1 and fit.relaxed is None:
            raise InputError("gamma needs a model that was fitted with relax=True.")
        path = blend(fit.path, fit.relaxed.path if fit.relaxed else None, gamma)
        remedy = "To solve it, pass exact=True with x= and y=."
        return path if s is None else reading.read_at(path, s, "s", fit.factors, remedy)

    def __repr__(self) -> str:
        columns = {"Df": self.df, "%Dev": np.round(100 * self.dev_ratio, 2)}
        if self.relaxed is not None:
            columns["%Dev R"] = np.round(100 * self.relaxed.dev_ratio, 2)
        return table(f"glmnet, {self.family} family", columns | {"Lambda": self.lambda_})
