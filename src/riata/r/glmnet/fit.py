"""glmnet, and the object it returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.path import Path
from riata.r import arguments as check
from riata.r import reading
from riata.r.glmnet.families import Family
from riata.r.glmnet.input import Setup, set_up
from riata.r.glmnet.relaxation import blend, refitted
from riata.r.glmnet.sample import Sample
from riata.r.inputs import Labels
from riata.r.printing import table
from riata.r.random import stream
from riata.support.parallel import using_threads


def glmnet(
    x: Any,
    y: Any,
    family: Any = "gaussian",
    *,
    weights: Any = None,
    offset: Any = None,
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: Any = None,
    penalty_factor: Any = None,
    lower_limits: Any = None,
    upper_limits: Any = None,
    maxit: float | None = None,
    type_gaussian: str = "covariance",
    type_logistic: str = "Newton",
    standardize_response: bool = False,
    type_multinomial: str = "ungrouped",
    relax: bool = False,
    maxp: int | None = None,
    path: bool = False,
    trace_it: int | None = None,
    cox_ties: str = "breslow",
    control: Mapping[str, Any] | None = None,
    **unsupported: Any,
) -> GlmnetFit:
    """The elastic-net path of R's ``glmnet``.

    Minimises Σ vᵢ·deviance(yᵢ, ηᵢ)/2 + λ·Σ wⱼ[α|sⱼβⱼ| + (1 − α)(sⱼβⱼ)²/(2·s_y)]. The weights v sum
    to 1 and the factors w to p; s holds 1/n deviations, and s_y is 1 unless the family is
    "gaussian". The others are "binomial", "poisson", "multinomial", "cox", "mgaussian", and objects
    such as ``Gamma("log")``. Every point is solved to its optimum, unless ``thresh`` is given.
    ``control`` takes the settings of ``glmnet_control``.

    Returns a ``GlmnetFit``. Raises ``InputError`` for an argument that cannot be used, and
    ``ConvergenceError`` for a λ that has no solution.

    >>> x = np.array([[1.0, 0], [2, 1], [3, 0], [4, 1]])
    >>> glmnet(x, [1, 2, 3, 4], lambda_=0.5).coef(s=0.5).round(2)
    array([1.12, 0.55, 0.  ])
    """
    call = {name: value for name, value in locals().items() if name in DEFAULTS}
    check.refuse("glmnet", unsupported)
    with using_threads():
        return GlmnetFit.solve(set_up(x, y, call), call)


DEFAULTS: dict[str, Any] = {"family": "gaussian", **(glmnet.__kwdefaults__ or {})}


def bigGlm(x: Any, y: Any, family: Any = "gaussian", **arguments: Any) -> GlmnetFit:
    """R's ``bigGlm``: ``glmnet`` with no penalty, so a GLM that takes limits and a sparse x.

    >>> bigGlm([[1.0], [2.0], [3.0]], [3, 5, 7]).coef().ravel().round(6)
    array([1., 2.])
    """
    arguments["lambda_"] = 0
    return glmnet(x, y, family, **arguments)


def relax_glmnet(fit: GlmnetFit, x: Any, y: Any, **arguments: Any) -> GlmnetFit:
    """R's ``relax.glmnet``: the fit, with the unpenalised refits that ``relax=True`` gives it.

    x and y are those of the fit. It remembers its other arguments. Models of more than ``maxp``
    variables are not refitted.
    """
    check.refuse("relax_glmnet", arguments.keys() - DEFAULTS.keys())
    call = {**(fit.call or DEFAULTS), **arguments, "relax": True}
    with using_threads():
        sample = set_up(x, y, call).sample
        if (sample.rows, len(sample.data.factors)) != (fit.nobs, fit.dim[0]):
            raise InputError("relax_glmnet needs the x and y that the model was fitted to.")
        return replace(fit, call=call).with_refits(sample)


@dataclass(frozen=True, repr=False, eq=False)
class GlmnetFit:
    """A glmnet path. An array has λ on its last axis, and any classes or responses on its first."""

    path: Path
    glm: Family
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
        fit = cls.of(setup.sample, setup.net.path(setup.sample), setup.labels, call=call)
        return fit.with_refits(setup.sample) if call["relax"] else fit

    @classmethod
    def of(cls, sample: Sample, path: Path, labels: Labels, **fields: Any) -> Self:
        """The result for some models of a sample."""
        data = sample.data
        return cls(
            path=path,
            glm=sample.model,
            dev_ratio=sample.explained(path),
            nulldev=sample.null_deviance,
            nobs=sample.rows,
            offset=data.offset is not None,
            labels=labels,
            factors=data.factors,
            **fields,
        )

    def with_refits(self, sample: Sample) -> Self:
        """A copy that is relaxed."""
        maxp = (self.call or DEFAULTS)["maxp"]
        refits = refitted(sample, self.path, None if maxp is None else check.count("maxp", maxp))
        stream.rnorm(self.dim[0])  # R draws these to tell the models apart
        return replace(self, relaxed=GlmnetFit.of(sample, refits, self.labels))

    @property
    def family(self) -> str | Family:
        """The name or the object that was given."""
        return self.glm.family if self.glm.built_in else self.glm

    @property
    def lambda_(self) -> Floats:
        """The λs, descending."""
        return self.path.lambdas

    @property
    def a0(self) -> Floats | None:
        """The intercepts. A Cox model has none."""
        return None if self.family == "cox" else self.path.intercept.T

    @property
    def beta(self) -> Floats:
        """The coefficients, (p, K) or (outputs, p, K)."""
        return reading.coefficients(self.path, None, intercept=False)

    @property
    def df(self) -> Indices:
        """The number of columns in each model."""
        return self.path.sizes

    @property
    def dfmat(self) -> Indices:
        """The number of non-zero coefficients of each class or response."""
        return np.count_nonzero(self.path.values, axis=1).T

    @property
    def dim(self) -> tuple[int, int]:
        """The numbers of columns and of λs."""
        return self.path.n_columns, len(self.lambda_)

    @property
    def classnames(self) -> np.ndarray | None:
        """The classes of y, or the names of its responses. Of two classes, the event is last."""
        return None if self.family == "cox" else self.labels.classes

    def deviance(self) -> Floats:
        """The deviance of each model."""
        return (1 - self.dev_ratio) * self.nulldev

    def coef(self, s: Any = None, **options: Any) -> Floats:
        """Any intercept, then the coefficients: a vector for one λ, else a column for each."""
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
        loss, kinds = self.glm.loss, ["link", "response", "coefficients", "nonzero"]
        classified = loss.family in ("binomial", "multinomial")
        type = check.choice("type", type, kinds + ["class"] * classified)
        path = self.at(s, exact, gamma, refit)
        if type == "coefficients":
            return reading.coefficients(path, s, intercept=self.family != "cox")
        if type == "nonzero":
            apart = path.values.ndim > 2 and not self.glm.grouped
            return (
                [reading.nonzero(p, s) for p in reading.by_output(path)]
                if apart
                else reading.nonzero(path, s)
            )
        eta = self.labels.linear_predictor(path, newx, "newx", newoffset)
        if type == "class":
            chosen = eta.argmax(axis=1) if eta.ndim > 2 else (loss.mean(eta) > 0.5).astype(np.intp)
            return reading.per_lambda(self.labels.classes_at(chosen), s)
        if type == "response":
            eta = loss.mean(eta.swapaxes(1, -1)).swapaxes(1, -1)
        return reading.per_lambda(eta, s)

    def plot(self, ax: Any = None, gamma: float = 1.0, **options: Any) -> Any:
        """Draw each coefficient against ``xvar``: "lambda", "norm" or "dev".

        It takes R's ``label``, ``sign_lambda`` and graphical parameters. Classes and responses get
        a panel each, and an array of axes is returned, unless ``type_coef`` is "2norm".
        """
        from riata.r.glmnet.plots import plot_path

        explained = self.dev_ratio
        if self.relaxed is not None:
            explained = gamma * explained + (1 - gamma) * self.relaxed.dev_ratio
        return plot_path(ax, self.at(None, False, gamma), explained, self.classnames, **options)

    def at(
        self, s: Any, exact: bool = False, gamma: float = 1.0, refit: Mapping[str, Any] = {}
    ) -> Path:
        """The models that ``predict`` reads."""
        lambdas = None if s is None else check.numbers("s", s)
        fit: GlmnetFit = self
        if not exact:
            check.refuse("coef or predict without exact=True", refit)
        elif lambdas is not None and not np.isin(lambdas, self.lambda_).all():
            if self.call is None or not {"x", "y"} <= refit.keys():
                raise InputError("exact=True refits a model from glmnet, so pass x= and y= again.")
            control = {**(self.call["control"] or {}), "dfmax": None, "pmax": None}
            unlimited = {"control": control, "lambda_": lambdas}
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
