"""The object that cv.glmnet returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riata.arrays import Floats, Indices
from riata.r import arguments as check
from riata.r.glmnet.fit import GlmnetFit
from riata.r.printing import table

RULES = ("min", "1se")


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
    #: With ``keep=True``, the held-out η: (n, K) or (n, outputs, K), or one such for each γ.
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
        """The number of non-zero coefficients; for ungrouped classes, the median over them."""
        fit = self.glmnet_fit
        if fit.family == "multinomial" and not fit.glm.grouped:
            return np.ceil(np.median(fit.dfmat, axis=0)).astype(np.intp)
        return fit.df

    def coef(self, s: Any = "lambda.1se", **options: Any) -> Floats:
        """Any intercept, then the coefficients, at "lambda.1se", "lambda.min" or given λs."""
        return self.predict(None, s, "coefficients", **options)

    def predict(
        self, newx: Any = None, s: Any = "lambda.1se", type: str = "link", **options: Any
    ) -> Any:
        """As for ``glmnet``, at "lambda.1se", "lambda.min" or given λs."""
        s, options = self.chosen(s, options)
        return self.glmnet_fit.predict(newx, s, type, **options)

    def chosen(self, s: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """s and the options, with numbers in place of the rules that name λ and γ."""
        rule = "1se"
        if isinstance(s, str):
            rule = check.rule("s", s, "lambda")
            s = getattr(self.relaxed or self, f"lambda_{rule}")
        gamma = options.get("gamma", f"gamma.{rule}")
        if isinstance(gamma, str):
            name = f"gamma_{check.rule('gamma', gamma, 'gamma')}"
            options = options | {"gamma": getattr(self.relaxed, name, 1.0)}
        return s, options

    def plot(
        self, ax: Any = None, *, sign_lambda: float = -1, se_bands: bool = True, **graphical: Any
    ) -> Any:
        """Draw the measure against λ, with a curve for each γ if the fit is relaxed."""
        from riata.r import plots

        found = self.relaxed or self
        marked = np.array(found.index).reshape(2, -1)[:, 0]
        band = (found.cvm - found.cvsd, found.cvm + found.cvsd) if se_bands else None
        axis = plots.lambda_axis(self.lambda_, sign=sign_lambda)
        ax = plots.curve(
            ax, axis, self.name, found.cvm, band, graphical, marked=marked, sizes=self.nzero
        )
        if self.relaxed is not None:
            ax.legend(
                ax.lines[: len(found.cvm)],
                [f"{gamma:g}" for gamma in self.relaxed.gamma],
                title="γ",
            )
        return ax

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


def print_cv_glmnet(fit: CvGlmnetFit) -> None:
    """R's ``print.cv.glmnet``: print the choices of λ, and for a relaxed fit those at γ = 1."""
    print(replace(fit, relaxed=None))
