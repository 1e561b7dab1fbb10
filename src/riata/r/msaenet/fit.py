"""The object that msaenet's functions return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from riata.arrays import Floats
from riata.r.glmnet.fit import GlmnetFit
from riata.r.printing import table

# The one-step functions name each stage's tuning values after its method.
_STAGE_OF = {"enet": 0, "snet": 0, "mnet": 0, "aenet": 1, "asnet": 1, "amnet": 1}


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

    def plot(self, ax: Any = None) -> Any:
        """Draw each coefficient against the stage, and mark the chosen stage."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        coefs = np.array(self.beta_list)
        chosen = self.beta != 0
        for shown, style in ((coefs.any(axis=0) & ~chosen, {"color": "0.8"}), (chosen, {})):
            if shown.any():
                ax.plot(coefs[:, shown], marker=".", **style)
        ax.axvline(self.best_step, color="0.4", linestyle=":")
        ax.set(xlabel="Stage", ylabel="Coefficient", xticks=range(len(coefs)))
        return ax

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
