"""cv.glmnet, and the object it returns."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.errors import InputError
from riata.model.estimate import Curve
from riata.r import arguments as check
from riata.r import folds, grids
from riata.r.glmnet.fit import DEFAULTS, GlmnetFit
from riata.r.glmnet.input import Setup, set_up
from riata.r.glmnet.measures import measure_of
from riata.r.glmnet.path import blend, refitted
from riata.r.printing import table
from riata.r.random import stream
from riata.support.parallel import available_cores, share, using_threads

RULES = ("min", "1se")


def cv_glmnet(
    x: Any,
    y: Any,
    *,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: Any = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    gamma: Any = None,
    **arguments: Any,
) -> CvGlmnetFit:
    """R's ``cv.glmnet``. Other arguments are those of ``glmnet``.

    Folds come from the stream of ``set_seed``. Each builds its own path, which is then read at the
    λs of the whole data. With ``relax=True``, ``gamma`` (0, ¼, ½, ¾ and 1) is searched too.
    """
    check.refuse("cv_glmnet", {name: None for name in arguments if name not in DEFAULTS})
    call = DEFAULTS | arguments
    by_position = check.choice("alignment", alignment, ["lambda", "fraction"]) == "fraction"
    if gamma is not None and not call["relax"]:
        raise InputError("gamma needs relax=True.")
    searched = np.unique(check.numbers("gamma", np.arange(5) / 4 if gamma is None else gamma, 0, 1))
    gammas = np.union1d(searched, [1.0]) if call["relax"] else np.ones(1)
    with using_threads(available_cores() if parallel else 1):
        setup = set_up(x, y, call)
        data, n = setup.sample.problem.data, setup.sample.rows
        labels = (
            folds.dealt(stream, n, nfolds)
            if foldid is None
            else folds.labelled("foldid", foldid, n)
        )
        parts = folds.held_out(labels)
        measure = measure_of(setup.sample.family, type_measure, n / len(parts))
        fit = GlmnetFit.solve(setup, call)
        predictions = share(lambda rows: _predictions(setup, fit, rows, gammas, by_position), parts)
    if grouped and n / len(parts) < 3:
        warnings.warn("Under 3 rows per fold; using grouped=False.", stacklevel=2)
        grouped = False
    weights = [data.weights[rows] for rows in parts]
    curves = []
    for etas in zip(*predictions, strict=True):
        losses = [
            measure.score(data.y[r], eta, data.weights[r])
            for r, eta in zip(parts, etas, strict=True)
        ]
        curves.append(folds.mean_and_error(losses, weights, grouped or measure.name == "AUC"))
    cvm, cvsd = np.array(curves).transpose(1, 0, 2)
    preval = None
    if keep:
        by_fold = np.concatenate(predictions, axis=-1).transpose(0, 2, 1)
        preval = by_fold[:, np.argsort(np.concatenate(parts))]
    return CvGlmnetFit(
        glmnet_fit=fit,
        name=measure.name,
        cvm=cvm[-1],
        cvsd=cvsd[-1],
        index=folds.best_and_simplest(measure.sign * cvm[-1], cvsd[-1]),
        foldid=labels,
        fit_preval=preval if preval is None or call["relax"] else preval[0],
        relaxed=_relaxed(fit, searched, cvm, cvsd, measure.sign) if call["relax"] else None,
    )


def _predictions(
    setup: Setup, fit: GlmnetFit, rows: Indices, gammas: Floats, by_position: bool
) -> list[Floats]:
    """η of one fold's rows, (K, rows), for each γ."""
    sample = setup.sample.without(rows)
    own = setup.net.path(sample, read_down_to=0.0 if by_position else fit.lambda_[-1])
    refit = refitted(sample, own) if fit.relaxed else None
    positions = np.minimum(np.arange(len(fit.lambda_)), len(own.lambdas) - 1)
    paths = [blend(own, refit, gamma) for gamma in gammas]
    read = [p.take(positions) if by_position else grids.interpolate(p, fit.lambda_) for p in paths]
    return [path.fitted(sample.problem.data, rows) for path in read]


def _relaxed(fit: GlmnetFit, gammas: Floats, cvm: Floats, cvsd: Floats, sign: float) -> Relaxed:
    cvm, cvsd = cvm[: len(gammas)], cvsd[: len(gammas)]
    # Both rules prefer the largest λ, then the largest γ.
    chosen = folds.best_and_simplest(sign * cvm[::-1].T.ravel(), cvsd[::-1].T.ravel())
    points, from_last = np.divmod(chosen, len(gammas))
    index = np.column_stack([points, len(gammas) - 1 - from_last])
    lambda_min, lambda_1se = fit.lambda_[index[:, 0]].tolist()
    gamma_min, gamma_1se = gammas[index[:, 1]].tolist()
    return Relaxed(gammas, cvm, cvsd, index, lambda_min, lambda_1se, gamma_min, gamma_1se)


@dataclass(frozen=True, eq=False)
class Relaxed:
    """The joint search over γ and λ. ``cvm`` and ``cvsd`` have a row for each γ."""

    gamma: Floats
    cvm: Floats
    cvsd: Floats
    #: The positions of λ and γ, in a row for each of the two rules.
    index: Indices
    lambda_min: float
    lambda_1se: float
    gamma_min: float
    gamma_1se: float


@dataclass(frozen=True, repr=False, eq=False)
class CvGlmnetFit:
    """A cross-validated glmnet path."""

    glmnet_fit: GlmnetFit
    #: The name of the measure, its mean at each λ, and the standard error of that.
    name: str
    cvm: Floats
    cvsd: Floats
    #: The positions of ``lambda_min`` and ``lambda_1se``.
    index: tuple[int, int]
    #: Each row's fold, from 0.
    foldid: Indices
    #: With ``keep=True``, the held-out η: (n, K), or one such matrix for each γ.
    fit_preval: Floats | None
    relaxed: Relaxed | None

    @property
    def lambda_(self) -> Floats:
        """The λs, descending."""
        return self.glmnet_fit.lambda_

    @property
    def lambda_min(self) -> float:
        """The largest λ with the best score."""
        return float(self.lambda_[self.index[0]])

    @property
    def lambda_1se(self) -> float:
        """The largest λ within one standard error of the best score."""
        return float(self.lambda_[self.index[1]])

    @property
    def cvup(self) -> Floats:
        """``cvm + cvsd``."""
        return self.cvm + self.cvsd

    @property
    def cvlo(self) -> Floats:
        """``cvm − cvsd``."""
        return self.cvm - self.cvsd

    @property
    def nzero(self) -> Indices:
        """The number of non-zero coefficients."""
        return self.glmnet_fit.df

    def coef(self, s: Any = "lambda.1se", **options: Any) -> Floats:
        """The intercept, then the coefficients, at "lambda.1se", "lambda.min" or given λs."""
        return self.predict(None, s, "coefficients", **options)

    def predict(
        self, newx: Any = None, s: Any = "lambda.1se", type: str = "link", **options: Any
    ) -> Any:
        """As for ``glmnet``, at "lambda.1se", "lambda.min" or given λs."""
        rule = "1se"
        if isinstance(s, str):
            rule = check.rule("s", s, "lambda")
            s = getattr(self.relaxed or self, f"lambda_{rule}")
        if self.relaxed and isinstance(gamma := options.get("gamma", f"gamma.{rule}"), str):
            options["gamma"] = getattr(self.relaxed, f"gamma_{check.rule('gamma', gamma, 'gamma')}")
        return self.glmnet_fit.predict(newx, s, type, **options)

    def plot(self, ax: Any = None) -> Any:
        """Draw the measure against λ; for a relaxed fit, at the best γ."""
        from riata.drawing.paths import plot_curve

        curve = Curve(self.name, self.lambda_, self.cvm, self.cvsd, self.index[0])
        if self.relaxed is not None:
            point, row = self.relaxed.index[0]
            curve = Curve(
                self.name, self.lambda_, self.relaxed.cvm[row], self.relaxed.cvsd[row], point
            )
        return plot_curve(curve, ax)

    def __repr__(self) -> str:
        columns: dict[str, Any] = {}
        points = np.array(self.index)
        cvm, cvsd = self.cvm[points], self.cvsd[points]
        if self.relaxed is not None:
            points, rows = self.relaxed.index.T
            cvm, cvsd = self.relaxed.cvm[rows, points], self.relaxed.cvsd[rows, points]
            columns["Gamma"] = self.relaxed.gamma[rows]
        columns |= {"Lambda": self.lambda_[points], "Index": points, "Measure": cvm, "SE": cvsd}
        return table(f"Measure: {self.name}", columns | {"Nonzero": self.nzero[points]}, RULES)
