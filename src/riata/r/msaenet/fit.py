"""The object that msaenet's functions return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.errors import InputError
from riata.r import arguments as check
from riata.r.glmnet.fit import GlmnetFit
from riata.r.printing import table

# The one-step functions name each stage's tuning values after its method.
_STAGE_OF = {"enet": 0, "snet": 0, "mnet": 0, "aenet": 1, "asnet": 1, "amnet": 1}
# R's ways to keep labels apart. Here they are spread out along the margin.
_LABEL_PLACING = ("label_pos", "label_offset", "label_cex")


@dataclass(frozen=True, repr=False, eq=False)
class MsaenetFit:
    """The stages of an adaptive fit, from the initial one at position 0.

    R's fields ``best.alpha.enet``, ``best.lambda.asnet`` and their like are attributes too.
    """

    function: str
    model_list: list[GlmnetFit]
    #: The position of the stage that was chosen.
    best_step: int
    best_alphas: Floats
    #: NaN for an elastic-net stage.
    best_gammas: Floats
    step_criterion: Floats
    post_criterion: Floats | None
    #: The penalty factors of each adaptive stage.
    adapen_list: list[Floats]
    #: For each stage, whether λ is the last of its grid, so that a smaller one might score better.
    on_edge: list[bool]
    #: The first stage that kept no penalised variable. Those after it repeat it.
    null_step: int | None
    seed: int

    @property
    def model(self) -> GlmnetFit:
        """The chosen stage."""
        return self.model_list[self.best_step]

    @property
    def beta(self) -> Floats:
        """The coefficients of the chosen stage, without the intercept."""
        return self.model.path.coef_at(0)

    @property
    def beta_list(self) -> list[Floats]:
        """The coefficients of every stage."""
        return [model.path.coef_at(0) for model in self.model_list]

    @property
    def best_lambdas(self) -> Floats:
        """The λ of every stage, on R's scale."""
        return np.array([model.lambda_[0] for model in self.model_list])

    @property
    def model_first(self) -> GlmnetFit:
        """The initial stage."""
        return self.model_list[0]

    @property
    def beta_first(self) -> Floats:
        """The coefficients of the initial stage."""
        return self.model_first.path.coef_at(0)

    @property
    def adpen(self) -> Floats:
        """The penalty factors of the first adaptive stage."""
        return self.adapen_list[0]

    def __getattr__(self, name: str) -> float:
        field, _, method = name.rpartition("_")
        if field not in ("best_alpha", "best_gamma", "best_lambda") or method not in _STAGE_OF:
            raise AttributeError(f"An msaenet fit has no field {name!r}.")
        return float(getattr(self, f"{field}s")[_STAGE_OF[method]])

    def coef(self) -> Floats:
        """The coefficients, without the intercept as in R. That is ``model.a0[0]``."""
        return self.beta

    def predict(self, newx: Any, type: str = "link") -> Any:
        """The "link", "response" or "class" of new rows."""
        return self.model.predict(newx, type=type)[..., 0]

    def plot(
        self,
        ax: Any = None,
        type: str = "coef",
        nsteps: int | None = None,
        highlight: bool = True,
        label: bool = False,
        label_vars: Any = None,
        label_srt: float = 90,
        abs: bool = False,
        **graphical: Any,
    ) -> Any:
        """Draw each "coef" or the "criterion" against the stage, or a "dotplot" of the chosen one.

        ``nsteps`` limits the stages shown, and ``highlight`` marks the chosen one. ``label`` names
        the selected variables, by ``label_vars`` if that has a name for each column.
        """
        from riata.r import plots

        type = check.choice("type", type, ["coef", "criterion", "dotplot"])
        count = len(self.model_list)
        count = count if nsteps is None else check.count("nsteps", nsteps, 1, count)
        style = {name: value for name, value in graphical.items() if name not in _LABEL_PLACING}
        names = self._names(label_vars) if label else {}
        if type == "dotplot":
            return plots.dots(ax, np.abs(self.beta) if abs else self.beta, names, label_srt, style)
        marked = [self.best_step] * (bool(highlight) and self.best_step < count)
        if type == "coef":
            coefs = np.array(self.beta_list[:count])
            return plots.stages(ax, coefs, self.beta != 0, marked, names, style)
        if self.post_criterion is None:
            raise InputError("type='criterion' needs a fit with tune_nsteps other than 'max'.")
        axis, score = (np.arange(count, dtype=float), "Stage"), self.post_criterion[:count]
        ax = plots.curve(ax, axis, "Criterion", score, None, style, marked=marked)
        ax.set_xticks(range(count))
        return ax

    def _names(self, given: Any) -> dict[int, Any]:
        p, columns = len(self.beta), self.model.path.columns
        names = list((range(p) if columns is None else columns) if given is None else given)
        if len(names) != p:
            raise InputError(f"label_vars has {len(names)} names, but there are {p} columns.")
        return {j: names[j] for j in np.flatnonzero(self.beta).tolist()}

    def __repr__(self) -> str:
        columns = {
            "Df": [model.df[0] for model in self.model_list],
            "%Dev": [round(100 * model.dev_ratio[0], 2) for model in self.model_list],
            "Alpha": self.best_alphas,
            "Lambda": self.best_lambdas,
            "Criterion": self.step_criterion,
            "Last of grid": self.on_edge,
        }
        if not np.isnan(self.best_gammas).all():
            columns["Gamma"] = self.best_gammas
        title = f"{self.function}: stage {self.best_step} is chosen."
        if self.null_step is not None:
            title += f" Stage {self.null_step} kept no penalised variable."
        return table(title, columns)
