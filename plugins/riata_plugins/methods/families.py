"""The lasso for survival times, classes, several responses and the rarer likelihoods."""

from dataclasses import replace
from typing import Any

import numpy as np

import riata
from riata_plugins.methods.convex import adaptive

GLM = "Tay, Narasimhan and Hastie (2023)"
GROUPED = "Simon, Friedman and Hastie (2013)"
#: Each loss, what it models, and the source of its lasso.
MODELS = {
    "cox": ("survival times, with proportional hazards", "Tibshirani (1997)"),
    "multinomial": ("three or more classes", "Friedman, Hastie and Tibshirani (2010)"),
    "gamma": ("a positive y whose spread follows its mean, with the log link", GLM),
    "inverse_gaussian": ("a positive, very skewed y, with the log link", GLM),
    "tweedie": ("a positive y with exact zeros, with the log link", GLM),
    "negative_binomial": ("overdispersed counts, with the log link", GLM),
    "quasipoisson": ("a y with the variance φμ, with the log link", GLM),
    "quasibinomial": ("proportions with the variance φμ(1 − μ), with the logit link", GLM),
    "probit": ("two classes, with the probit link", GLM),
    "cloglog": ("two classes, with the complementary log-log link", GLM),
    "cauchit": ("two classes, with the Cauchy link", GLM),
}


class EqualResponses(riata.Method):
    """A method run on responses of equal spread, so that their units cannot sway the selection."""

    def estimate(self, data: riata.Data, context: riata.Context) -> riata.Estimate:
        if data.y.ndim == 1:
            return super().estimate(data, context)
        shares = data.weights / data.weights.sum()
        offset = 0.0 if data.offset is None else data.offset.reshape(len(shares), -1)
        spread = data.y - offset
        spread = spread - spread[shares.argmax()] * data.intercept  # a constant gives exactly 0
        spread = np.sqrt(shares @ (spread - shares @ spread * data.intercept) ** 2)
        spread[spread == 0] = 1.0
        scaled = data.replace(y=(data.y - offset) / spread, offset=None)
        found = super().estimate(scaled, context)
        changes: dict[str, Any] = {
            "intercept": found.intercept * spread,
            "coef": found.coef * spread,
        }
        if path := found.path:
            changes["path"] = replace(
                path, intercept=path.intercept * spread, values=path.values * spread
            )
        problem = found.problem.with_data(y=data.y, offset=data.offset)
        return found.replace(problem=problem, **changes)


LASSOS = {
    loss: riata.Method(name=f"{loss}_lasso", loss=loss, summary=f"The lasso for {y}", source=source)
    for loss, (y, source) in MODELS.items()
}
GROUP_LASSOS = {
    "multinomial": riata.Method(
        name="multinomial_group_lasso",
        loss="multinomial",
        penalty="group_lasso",
        summary="The lasso for three or more classes, which keeps a column for all or for none",
        source=GROUPED,
    ),
    "mgaussian": EqualResponses(
        name="mgaussian_group_lasso",
        loss="mgaussian",
        penalty="group_lasso",
        summary="The lasso for several responses, which keeps a column for all or for none",
        source=GROUPED,
    ),
}


def adapted(lasso: riata.Method) -> riata.Method:
    """The adaptive form of a lasso."""
    method = adaptive(lasso)
    return method.replace(selector="column_ebic") if lasso.penalty == "group_lasso" else method


def default(family: str, lasso: riata.Method) -> riata.Method:
    """What ``riata.fit`` runs for a family."""
    summary = lasso.summary.replace("The lasso", "The adaptive lasso")
    return adapted(lasso).replace(
        name=f"default_{family}", summary=f"{summary}; it is not robust to outliers"
    )


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    plain = [*LASSOS.values(), *GROUP_LASSOS.values()]
    defaults = [default(family, lasso) for family, lasso in (LASSOS | GROUP_LASSOS).items()]
    return [*plain, *map(adapted, plain), *defaults]
